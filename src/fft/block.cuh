// A block's transforms of lines in its shared memory.
#ifndef TERN_FFT_BLOCK_CUH
#define TERN_FFT_BLOCK_CUH

#include "gpu_utils/cuda.cuh"
#include "gpu_utils/kernel.h"

using fft_real = float;
#define fft_scale_add fmaf
#include "fft/butterflies.h"

// The values, and as much room again.
struct FftBuffers {
    fft_value *values, *spare;

    // For when the block has written its results into the spare buffer.
    __device__ __forceinline__ void exchange()
    {
        fft_value *const written = spare;
        spare = values;
        values = written;
        __syncthreads();
    }
};

static __device__ __forceinline__ fft_butterfly block_butterfly(const fft_pass &pass, int32_t item,
                                                                const tern_complex *roots,
                                                                const FftBuffers &buffers)
{
    const int32_t p = fft_divide(item, pass.run);
    return {buffers.values + item,
            buffers.spare + (item + p * pass.run.value * (pass.radix - 1)),
            pass.count,
            pass.run.value,
            roots,
            p * pass.step};
}

// The values and the copy of the plan's roots must be complete. Ends with a barrier.
static __device__ __forceinline__ void
block_transform(const fft_plan &plan, const tern_complex *roots, FftBuffers &buffers)
{
    TERN_ROLLED
    for (int32_t i = 0; i < plan.pass_count; i++) {
        const fft_pass pass = plan.passes[i];
        const bool rotate = i + 1 < plan.pass_count;
        switch (pass.radix) {
#define RUN_RADIX(radix)                                                                           \
    case radix:                                                                                    \
        TERN_ROLLED                                                                                \
        for (int32_t item = team_member(); item < pass.count; item += team_size())                 \
            fft_run_butterfly(radix, block_butterfly(pass, item, roots, buffers), rotate);         \
        break;
            FFT_RADICES(RUN_RADIX)
#undef RUN_RADIX
        default:
            __builtin_unreachable();
        }
        buffers.exchange();
    }
}

#endif
