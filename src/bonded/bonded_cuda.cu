// All bonded forces in one launch: a block per batch and a thread per entry.
#include "bonded/entry.h"
#include "gpu_utils/cuda.cuh"

namespace
{

template <int Arity>
__device__ __forceinline__ void run_entry(const bonded_args &a, const bonded_list *list,
                                          int32_t entry, double *tally)
{
    const tern_lattice lattice = *a.slots.lattice;
    int32_t slots[Arity];
    tern_vec3 f[Arity];
    entry_forces(&a, &lattice, list, Arity, entry, slots, f, tally);
    TERN_UNROLL
    for (int k = 0; k < Arity; k++)
        slots_add_shared_force(&a.slots, slots[k], f[k]);
}

template <bool Energy>
__global__ void __launch_bounds__(BATCH) bonded_kernel(const __grid_constant__ bonded_args a)
{
    int32_t entry;
    const bonded_list *list = batch_list(&a, static_cast<int32_t>(blockIdx.x), &entry);
    entry += static_cast<int32_t>(threadIdx.x);
    double sums[TALLY_SIZE] = {}, *tally = Energy ? sums : nullptr;
    switch (entry < list->count ? term_arity(list->term) : 0) {
    case 1:
        run_entry<1>(a, list, entry, tally);
        break;
    case 2:
        run_entry<2>(a, list, entry, tally);
        break;
    case 3:
        run_entry<3>(a, list, entry, tally);
        break;
    case 4:
        run_entry<4>(a, list, entry, tally);
        break;
    case MAX_ARITY:
        run_entry<MAX_ARITY>(a, list, entry, tally);
        break;
    default:
        break;
    }
    if (Energy)
        warp_add_sums(
            sums,
            [&](int i) { return tally_target(a.slots.sums, i, list->term, TERN_TERM_COULOMB_14); },
            a.slots.faults);
}

} // namespace

tern_status tern_bonded_compute_cuda(tern_bonded *self, bool energy)
{
    return cuda_launch(self->pool.ctx, energy ? bonded_kernel<true> : bonded_kernel<false>,
                       static_cast<size_t>(self->args.batch_count) * BATCH, BATCH, self->args);
}
