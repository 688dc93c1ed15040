// All bonded forces in one launch: a block per batch and a thread per entry. The entries of a
// batch share most of their atoms, so the block adds up each atom's forces before the workspace
// does.
#include "bonded/entry.h"
#include "gpu_utils/cuda.cuh"

namespace
{

template <int Arity, bool Rare>
__device__ __forceinline__ void run_entry(const bonded_args &a, const bonded_list *list,
                                          int32_t entry, tern_vec4 *forces, double *tally)
{
    const tern_lattice lattice = *a.slots.lattice;
    int32_t slots[Arity];
    uint32_t places[Arity];
    TERN_UNROLL
    for (int k = 0; k < Arity; k++)
        places[k] = __ldg(a.places + (list->first_output + entry * Arity + k));
    tern_vec3 f[Arity];
    entry_forces(&a, &lattice, list, Arity, Rare, entry, slots, f, tally);
    TERN_UNROLL
    for (int k = 0; k < Arity; k++)
        forces[places[k]] = vec4(f[k], 0.0f);
}

template <bool Rare>
__device__ __forceinline__ void run_any_entry(const bonded_args &a, const bonded_list *list,
                                              int32_t entry, tern_vec4 *forces, double *tally)
{
    if (list->arity == 1)
        run_entry<1, Rare>(a, list, entry, forces, tally);
    else if (list->arity == 2)
        run_entry<2, Rare>(a, list, entry, forces, tally);
    else if (list->arity == 3)
        run_entry<3, Rare>(a, list, entry, forces, tally);
    else if (list->arity == 4)
        run_entry<4, Rare>(a, list, entry, forces, tally);
    else if (!Rare)
        run_entry<MAX_ARITY, false>(a, list, entry, forces, tally);
}

template <bool Energy, bool HasRare>
__global__ void __launch_bounds__(BATCH) bonded_kernel(const __grid_constant__ bonded_args a)
{
    __shared__ tern_vec4 forces[BATCH * MAX_ARITY];
    int32_t next = a.first_target[blockIdx.x] + static_cast<int32_t>(threadIdx.x);
    const int32_t end = a.first_target[blockIdx.x + 1];
    batch_target target = a.targets[min_int(next, end - 1)];
    int32_t entry;
    const bonded_list *list = batch_list(&a, static_cast<int32_t>(blockIdx.x), &entry);
    entry += static_cast<int32_t>(threadIdx.x);
    double sums[TALLY_SIZE] = {}, *tally = Energy ? sums : nullptr;
    if (entry < list->count) {
        if (HasRare && list->rare)
            run_any_entry<true>(a, list, entry, forces, tally);
        else
            run_any_entry<false>(a, list, entry, forces, tally);
    }
    int32_t slot = a.slots.place[target.atom].slot;
    __syncthreads();
    while (next < end) {
        tern_vec3 f = vec3_zero();
        for (int k = 0; k < target.count; k++)
            f = vec3_add(f, vec3_of(forces[target.first + k]));
        slots_add_shared_force(&a.slots, slot, f);
        next += BATCH;
        if (next < end) {
            target = a.targets[next];
            slot = a.slots.place[target.atom].slot;
        }
    }
    if (Energy)
        block_add_sums<BATCH>(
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
