// The search on the GPU, with CUB for sorting and scanning.
#include <algorithm>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "gpu_utils/kernel.cuh"
#include "nbnxm/group_kernels.h"
#include "nbnxm/pairs_cuda.cuh"
#include "nbnxm/search_kernels.h"

TERN_CUDA_MAP(grid_keys)
TERN_CUDA_MAP(grid_columns)
TERN_CUDA_TEAMS(grid_cells, HALF_CELL)
TERN_CUDA_WARPS(count_partners)
TERN_CUDA_WARPS(list_partners)
TERN_CUDA_SUM(excluded_mesh, MESH_SUMS)
TERN_CUDA_MAP(group_energies)
TERN_CUDA_MAP(close_energies)

namespace
{

// With no scratch memory, each of these only says how much it needs.
cudaError_t sort_keys(const tern_nbnxm *self, const CudaState &s, size_t &bytes)
{
    int bits = HEIGHT_BITS;
    while (self->column_count > 1 << (bits - HEIGHT_BITS))
        bits++;
    return cub::DeviceRadixSort::SortPairs(
        s.scratch, bytes, self->unsorted_keys, self->grid.keys, s.identity, self->grid.order,
        self->workspace->atom_count, 0, bits, cuda_stream(self->pool.ctx));
}

cudaError_t scan_cells(const tern_nbnxm *self, const CudaState &s, size_t &bytes)
{
    return cub::DeviceScan::ExclusiveSum(s.scratch, bytes, self->cell_counts, self->grid.first_cell,
                                         self->column_count + 1, cuda_stream(self->pool.ctx));
}

cudaError_t scan_partners(const tern_nbnxm *self, const CudaState &s, size_t &bytes)
{
    return cub::DeviceScan::ExclusiveSum(s.scratch, bytes, self->counts, self->starts,
                                         self->slot_count / CLUSTER + 1,
                                         cuda_stream(self->pool.ctx));
}

template <cudaError_t (*Stage)(const tern_nbnxm *, const CudaState &, size_t &)>
tern_status run(tern_nbnxm *self)
{
    const CudaState &state = cuda_state(self);
    size_t bytes = state.scratch_bytes;
    TERN_TRY(cuda_enter(self->pool.ctx));
    return cuda_status(self->pool.ctx, Stage(self, state, bytes), "the pair search");
}

__global__ void count_up(int32_t *values, int32_t count)
{
    if (thread_index() < count)
        values[thread_index()] = thread_index();
}

tern_status prepare(tern_nbnxm *self)
{
    tern_pool *pool = &self->pool;
    const int32_t atoms = self->workspace->atom_count;
    auto *state = static_cast<CudaState *>(tern_pool_host(pool, 1, sizeof(CudaState)));
    TERN_TRY(pool->status);
    self->private_state = state;
    state->identity = static_cast<int32_t *>(tern_pool_buffer(pool, atoms, sizeof(int32_t)));

    if (self->has_exclusions) {
        state->excluded = static_cast<ExcludedSlots *>(
            tern_pool_buffer(pool, self->slot_count, sizeof(ExcludedSlots)));
        state->excluded_rest =
            static_cast<int32_t *>(tern_pool_buffer(pool, self->excluded_count, sizeof(int32_t)));
    }
    TERN_TRY(pool->status);
    TERN_TRY(cuda_launch(pool->ctx, count_up, atoms, MAP_BLOCK, state->identity, atoms));
    for (const auto stage : {sort_keys, scan_cells, scan_partners}) {
        size_t bytes = 0;
        CUDA_TRY(pool->ctx, stage(self, *state, bytes));
        state->scratch_bytes = std::max(state->scratch_bytes, bytes);
    }
    state->scratch = tern_pool_buffer(pool, state->scratch_bytes, 1);
    return pool->status;
}

tern_status finish_grid(tern_nbnxm *self)
{
    return tern_run_beside(
        self->pool.ctx,
        [](void *module) {
            return tern_nbnxm_list_excluded_cuda(static_cast<tern_nbnxm *>(module));
        },
        [](void *module) { return run<scan_partners>(static_cast<tern_nbnxm *>(module)); }, self);
}

tern_status compute(tern_nbnxm *self, uint32_t flags)
{
    struct Call {
        tern_nbnxm *self;
        uint32_t flags;
    } call = {self, flags};
    const tern_work excluded = [](void *data) {
        const Call *c = static_cast<Call *>(data);
        return tern_nbnxm_excluded_cuda(c->self, c->flags & TERN_COMPUTE_ENERGY);
    };
    const tern_work pairs = [](void *data) {
        const Call *c = static_cast<Call *>(data);
        return tern_nbnxm_pairs_cuda(c->self, c->flags);
    };
    return tern_run_beside(self->pool.ctx, excluded, pairs, &call);
}

} // namespace

const nbnxm_backend *tern_nbnxm_backend_cuda(void)
{
    static const nbnxm_backend backend = {prepare,     run<sort_keys>,        run<scan_cells>,
                                          finish_grid, tern_nbnxm_prune_cuda, compute};
    return &backend;
}
