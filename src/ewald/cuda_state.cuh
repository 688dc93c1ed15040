// The CUDA back end's state, and the convolution between its spreading and gathering.
#ifndef TERN_EWALD_CUDA_STATE_CUH
#define TERN_EWALD_CUDA_STATE_CUH

#include <cuda_pipeline_primitives.h>

#include "ewald/backend.h"
#include "gpu_utils/cuda.cuh"

// A mesh point may hold this much before that counts as a fault, and twice that before it wraps.
constexpr int32_t POINT_LIMIT = 1 << 30;

// The box of mesh points that the atoms of a cell reach. Empty where they have no tile.
struct __align__(16) TileBounds
{
    int16_t start[3], extent[3];
    int16_t unused[2];
};

struct CudaMesh {
    int32_t *charges; // zero between steps
    float *potential;
    tern_complex *spectrum;
    TileBounds *bounds; // per cell
    float window_peak;
    bool starts_early;
    bool whole_planes; // whether a block transforms along y together with z
    fft_plan plans[3];
    int32_t rows; // per block along z
};

// Starts to copy a value into shared memory. finish_copies() waits for the thread's own.
template <typename T>
static __device__ __forceinline__ void start_copy(T *to, const void *from)
{
    __pipeline_memcpy_async(to, from, sizeof(T));
}

static __device__ __forceinline__ void finish_copies()
{
    __pipeline_commit();
    __pipeline_wait_prior(0);
}

tern_status tern_plan_convolution(tern_pme *self, CudaMesh *mesh);

// Turns the charges, which count in steps of `unit`, into the potential, and clears them.
tern_status tern_convolve_cuda(tern_pme *self, const solve_args *solve, float unit);

#endif
