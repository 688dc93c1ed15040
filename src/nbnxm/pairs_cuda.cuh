// What the GPU's list kernels share.
#ifndef TERN_NBNXM_PAIRS_CUDA_CUH
#define TERN_NBNXM_PAIRS_CUDA_CUH

#include "gpu_utils/cuda.cuh"
#include "nbnxm/backend.h"

// The charged atoms that a slot excludes, as slots. Those of a water need no further load.
struct __align__(16) ExcludedSlots
{
    int32_t count;
    int32_t first[2];
    int32_t rest; // where the others begin in CudaState::excluded_rest
};

struct CudaState {
    int32_t *identity; // 0, 1, 2...: what the sort permutes into the grid's order
    void *scratch;
    size_t scratch_bytes;
    ExcludedSlots *excluded;
    int32_t *excluded_rest;
};

inline const CudaState &cuda_state(const tern_nbnxm *self)
{
    return *static_cast<const CudaState *>(self->private_state);
}

tern_status tern_nbnxm_prune_cuda(tern_nbnxm *self);
tern_status tern_nbnxm_pairs_cuda(tern_nbnxm *self, uint32_t flags);

// Once the atoms have their slots.
tern_status tern_nbnxm_list_excluded_cuda(tern_nbnxm *self);
tern_status tern_nbnxm_excluded_cuda(tern_nbnxm *self, bool energy);

static __device__ __forceinline__ tern_vec4 load_vec4(const tern_vec4 *place)
{
    const float4 v = __ldg(reinterpret_cast<const float4 *>(place));
    return {v.x, v.y, v.z, v.w};
}

static __device__ __forceinline__ tern_vec4 load_atom(const tern_slots &slots, uint32_t slot)
{
    return load_vec4(slots.xq + slot);
}

// The block must have a thread for each shift.
static __device__ __forceinline__ void load_shifts(const tern_slots &slots, tern_vec4 *shifts)
{
    if (threadIdx.x < SHIFT_COUNT)
        shifts[threadIdx.x] =
            vec4(shift_vector(&slots.lattice->box, static_cast<int32_t>(threadIdx.x)), 0.0f);
    __syncthreads();
}

#endif
