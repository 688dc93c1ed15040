// The CUDA launches of the kernel forms in kernel.h.
#ifndef TERN_GPU_UTILS_KERNEL_CUH
#define TERN_GPU_UTILS_KERNEL_CUH

#include "gpu_utils/cuda.cuh"
#include "gpu_utils/kernel.h"

// Small blocks, so that a small system still reaches every multiprocessor.
constexpr int MAP_BLOCK = 64;
constexpr int SUM_BLOCK = 256;
constexpr int WARPS_BLOCK = WARPS_PER_TEAM * WARP;

#define TERN_CUDA_ENTRY(name)                                                                      \
    tern_status tern_##name##_cuda(tern_context *ctx, const name##_args *args, int32_t count)

#define TERN_CUDA_MAP(name)                                                                        \
    static __global__ void name##_kernel(const __grid_constant__ name##_args args, int32_t count)  \
    {                                                                                              \
        if (thread_index() < count)                                                                \
            name##_item(&args, thread_index());                                                    \
    }                                                                                              \
    TERN_CUDA_ENTRY(name)                                                                          \
    {                                                                                              \
        return cuda_launch(ctx, name##_kernel, count, MAP_BLOCK, *args, count);                    \
    }

#define TERN_CUDA_SUM(name, width)                                                                 \
    static __global__ void name##_kernel(const __grid_constant__ name##_args args, int32_t count)  \
    {                                                                                              \
        if (thread_index() < count)                                                                \
            name##_item(&args, thread_index(), nullptr);                                           \
    }                                                                                              \
    static __global__ void name##_sum_kernel(const __grid_constant__ name##_args args,             \
                                             int32_t count, tern_faults *faults)                   \
    {                                                                                              \
        double sums[width] = {};                                                                   \
        if (thread_index() < count)                                                                \
            name##_item(&args, thread_index(), sums);                                              \
        block_add_sums<SUM_BLOCK>(                                                                 \
            sums, [&](int i) { return args.sums + i; }, faults);                                   \
    }                                                                                              \
    TERN_CUDA_ENTRY(name)                                                                          \
    {                                                                                              \
        return args->sums ? cuda_launch(ctx, name##_sum_kernel, count, SUM_BLOCK, *args, count,    \
                                        ctx->faults)                                               \
                          : cuda_launch(ctx, name##_kernel, count, MAP_BLOCK, *args, count);       \
    }

// `width` is an expression in `args` of at most `limit`, and is rounded up to whole warps.
#define TERN_CUDA_FITTED_TEAMS(name, limit, width)                                                 \
    static __global__ void __launch_bounds__(limit)                                                \
        name##_kernel(const __grid_constant__ name##_args args)                                    \
    {                                                                                              \
        name##_item(&args, static_cast<int32_t>(blockIdx.x));                                      \
    }                                                                                              \
    TERN_CUDA_ENTRY(name)                                                                          \
    {                                                                                              \
        const uint32_t size = ((width) + WARP - 1) / WARP * WARP;                                  \
        return cuda_launch(ctx, name##_kernel, static_cast<size_t>(count) * size, size, *args);    \
    }

#define TERN_CUDA_TEAMS(name, size) TERN_CUDA_FITTED_TEAMS(name, size, size)

#define TERN_CUDA_WARPS(name)                                                                      \
    static __global__ void name##_kernel(const __grid_constant__ name##_args args, int32_t count)  \
    {                                                                                              \
        if (warp_index() < count)                                                                  \
            name##_item(&args, warp_index());                                                      \
    }                                                                                              \
    TERN_CUDA_ENTRY(name)                                                                          \
    {                                                                                              \
        return cuda_launch(ctx, name##_kernel, static_cast<size_t>(count) * WARP, WARPS_BLOCK,     \
                           *args, count);                                                          \
    }

#endif
