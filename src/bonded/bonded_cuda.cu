// All bonded forces in one launch: a block per batch and a thread per entry.
#include "bonded/entry.h"
#include "gpu_utils/cuda.cuh"

namespace
{

template <int Arity, bool Rare>
__device__ __forceinline__ void run_entry(const bonded_args &a, const bonded_list *list,
                                          int32_t entry, double *tally)
{
    const tern_lattice lattice = *a.slots.lattice;
    int32_t slots[Arity];
    tern_vec3 f[Arity];
    entry_forces(&a, &lattice, list, Arity, Rare, entry, slots, f, tally);
    TERN_UNROLL
    for (int k = 0; k < Arity; k++)
        slots_add_shared_force(&a.slots, slots[k], f[k]);
}

template <bool Rare>
__device__ __forceinline__ void run_any_entry(const bonded_args &a, const bonded_list *list,
                                              int32_t entry, double *tally)
{
    if (list->arity == 1)
        run_entry<1, Rare>(a, list, entry, tally);
    else if (list->arity == 2)
        run_entry<2, Rare>(a, list, entry, tally);
    else if (list->arity == 3)
        run_entry<3, Rare>(a, list, entry, tally);
    else if (list->arity == 4)
        run_entry<4, Rare>(a, list, entry, tally);
    else if (!Rare)
        run_entry<MAX_ARITY, false>(a, list, entry, tally);
}

template <bool Energy, bool HasRare>
__global__ void __launch_bounds__(BATCH) bonded_kernel(const __grid_constant__ bonded_args a)
{
    int32_t entry;
    const bonded_list *list = batch_list(&a, static_cast<int32_t>(blockIdx.x), &entry);
    entry += static_cast<int32_t>(threadIdx.x);
    double sums[TALLY_SIZE] = {}, *tally = Energy ? sums : nullptr;
    if (entry < list->count) {
        if (HasRare && list->rare)
            run_any_entry<true>(a, list, entry, tally);
        else
            run_any_entry<false>(a, list, entry, tally);
    }
    if (Energy)
        warp_add_sums(
            sums,
            [&](int i) {
                return tally_target(a.slots.sums, i, first_energy(list), second_energy(list));
            },
            a.slots.faults);
}

} // namespace

tern_status tern_bonded_compute_cuda(tern_bonded *self, bool energy)
{
    const auto common = energy ? bonded_kernel<true, false> : bonded_kernel<false, false>;
    const auto general = energy ? bonded_kernel<true, true> : bonded_kernel<false, true>;
    return cuda_launch(self->pool.ctx, self->has_rare ? general : common,
                       static_cast<size_t>(self->args.batch_count) * BATCH, BATCH, self->args);
}
