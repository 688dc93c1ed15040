/* Kernels that are written once and run on either back end.
 *
 * A kernel `name` is a struct `name_args` and an inline function `name_item` in a header, which
 * ends with TERN_KERNEL(name). One C file gives it a CPU loop (below), one .cu file gives it a
 * launch (kernel.cuh), and TERN_RUN picks between them. There are four forms:
 *
 *   MAP    name_item(args, i) for independent items.
 *   SUM    name_item(args, i, double sums[N]). The sums are added to the tern_sums at
 *          args->sums, whatever the thread count; where that is NULL it runs as a MAP.
 *   TEAMS  name_item(args, i) for a block of threads that use team_*(). A CPU team has one member.
 *   WARPS  name_item(args, i) for a warp that uses lanes_*(). The CPU runs it as TEAMS. */
#ifndef TERN_GPU_UTILS_KERNEL_H
#define TERN_GPU_UTILS_KERNEL_H

#include "gpu_utils/context.h"

#ifdef __cplusplus
#define TERN_C_LINKAGE extern "C"
#else
#define TERN_C_LINKAGE
#endif

#define TERN_KERNEL(name)                                                                          \
    TERN_C_LINKAGE tern_status tern_##name##_cpu(tern_context *ctx, const name##_args *args,       \
                                                 int32_t count);                                   \
    TERN_C_LINKAGE tern_status tern_##name##_cuda(tern_context *ctx, const name##_args *args,      \
                                                  int32_t count)

#define TERN_RUN(ctx, name, args, count)                                                           \
    ((ctx)->backend == TERN_BACKEND_CUDA                                                           \
         ? TERN_IF_CUDA(tern_##name##_cuda(ctx, args, (int32_t)(count)), tern_cuda_missing(ctx))   \
         : tern_##name##_cpu(ctx, args, (int32_t)(count)))

enum { CPU_CHUNK = 256, WARPS_PER_TEAM = 4 };

/* An OpenMP directive in a macro. _Pragma takes one literal, which a formatter must not split. */
#define TERN_OMP(...) TERN_PRAGMA(omp __VA_ARGS__)
#define TERN_PRAGMA(...) _Pragma(#__VA_ARGS__)

#define TERN_CPU_MAP(name)                                                                         \
    tern_status tern_##name##_cpu(tern_context *ctx, const name##_args *args, int32_t count)       \
    {                                                                                              \
        TERN_OMP(parallel num_threads(ctx->threads) if (count > CPU_CHUNK))                        \
        {                                                                                          \
            const name##_args local = *args;                                                       \
            TERN_OMP(for schedule(static, CPU_CHUNK) nowait)                                       \
            for (int32_t i = 0; i < count; i++)                                                    \
                name##_item(&local, i);                                                            \
        }                                                                                          \
        return TERN_OK;                                                                            \
    }

#define TERN_CPU_TEAMS(name)                                                                       \
    tern_status tern_##name##_cpu(tern_context *ctx, const name##_args *args, int32_t count)       \
    {                                                                                              \
        TERN_OMP(parallel for num_threads(ctx->threads) schedule(guided) if (count > 1))           \
        for (int32_t i = 0; i < count; i++)                                                        \
            name##_item(args, i);                                                                  \
        return TERN_OK;                                                                            \
    }

#define TERN_CPU_SUM(name, width)                                                                   \
    tern_status tern_##name##_cpu(tern_context *ctx, const name##_args *args, int32_t count)        \
    {                                                                                               \
        TERN_OMP(parallel for num_threads(ctx->threads) schedule(static, 1) if (count > CPU_CHUNK)) \
        for (int32_t first = 0; first < count; first += CPU_CHUNK) {                                \
            const name##_args local = *args;                                                        \
            const int32_t end = min_int(count, first + CPU_CHUNK);                                  \
            if (!local.sums) {                                                                      \
                for (int32_t i = first; i < end; i++)                                               \
                    name##_item(&local, i, NULL);                                                   \
                continue;                                                                           \
            }                                                                                       \
            double sums[width] = {0};                                                               \
            for (int32_t i = first; i < end; i++)                                                   \
                name##_item(&local, i, sums);                                                       \
            for (int k = 0; k < (width); k++)                                                       \
                sum_add(local.sums + k, sums[k], ctx->faults);                                      \
        }                                                                                           \
        return TERN_OK;                                                                             \
    }

#if TERN_ON_DEVICE

#define TEAM_SHARED __shared__
TERN_INLINE int32_t team_member(void)
{
    return (int32_t)threadIdx.x;
}
TERN_INLINE int32_t team_size(void)
{
    return (int32_t)blockDim.x;
}
TERN_INLINE void team_sync(void)
{
    __syncthreads();
}

enum { LANE_COUNT = 32 };
TERN_INLINE int32_t lanes_self(void)
{
    return (int32_t)(threadIdx.x % LANE_COUNT);
}
TERN_INLINE void lanes_sync(void)
{
    __syncwarp();
}
TERN_INLINE uint32_t lanes_vote(bool yes)
{
    return __ballot_sync(0xffffffffu, yes);
}

/* The sum over the lanes before this one; *total gets the sum over all. */
TERN_INLINE int32_t lanes_scan(int32_t value, int32_t *total)
{
    int32_t sum = value;
    for (int distance = 1; distance < LANE_COUNT; distance *= 2) {
        const int32_t below = __shfl_up_sync(0xffffffffu, sum, distance);
        if (lanes_self() >= distance)
            sum += below;
    }
    *total = __shfl_sync(0xffffffffu, sum, LANE_COUNT - 1);
    return sum - value;
}

/* A lane's value, for all lanes. */
TERN_INLINE int32_t lanes_read(int32_t value, int32_t lane)
{
    return __shfl_sync(0xffffffffu, value, lane);
}

TERN_INLINE uint64_t lanes_or(uint64_t bits)
{
    TERN_UNROLL
    for (int distance = LANE_COUNT / 2; distance > 0; distance /= 2)
        bits |= __shfl_xor_sync(0xffffffffu, bits, distance);
    return bits;
}

/* The sum over all lanes, in a fixed order. */
TERN_INLINE double lanes_total(double value)
{
    TERN_UNROLL
    for (int distance = LANE_COUNT / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffffu, value, distance);
    return value;
}

#else

#define TEAM_SHARED
TERN_INLINE int32_t team_member(void)
{
    return 0;
}
TERN_INLINE int32_t team_size(void)
{
    return 1;
}
TERN_INLINE void team_sync(void) {}

enum { LANE_COUNT = 1 };
TERN_INLINE int32_t lanes_self(void)
{
    return 0;
}
TERN_INLINE void lanes_sync(void) {}
TERN_INLINE uint32_t lanes_vote(bool yes)
{
    return yes;
}

TERN_INLINE int32_t lanes_scan(int32_t value, int32_t *total)
{
    *total = value;
    return 0;
}

TERN_INLINE int32_t lanes_read(int32_t value, int32_t lane)
{
    (void)lane;
    return value;
}

TERN_INLINE uint64_t lanes_or(uint64_t bits)
{
    return bits;
}

TERN_INLINE double lanes_total(double value)
{
    return value;
}

#endif

/* Adds each of `count` values, summed over the lanes, to a tern_sum. */
TERN_INLINE void lanes_add_sums(tern_sum *sums, const double *values, int count,
                                tern_faults *faults)
{
    double mine = 0.0;
    lanes_sync();
    TERN_UNROLL
    for (int i = 0; i < count; i++) {
        const double total = lanes_total(values[i]);
        if (LANE_COUNT == 1)
            sum_add(sums + i, total, faults);
        else if (lanes_self() == i)
            mine = total;
    }
    if (mine != 0.0)
        sum_add(sums + lanes_self(), mine, faults);
}

/* How many lanes voted yes. */
TERN_INLINE int32_t lanes_count(uint32_t votes)
{
    return LANE_COUNT == 1 ? (int32_t)votes : count_bits(votes);
}

/* The first lane that voted yes; there must be one. */
TERN_INLINE int32_t lanes_first(uint32_t votes)
{
    return LANE_COUNT == 1 ? 0 : count_bits(~votes & (votes - 1u));
}

/* How many of those before this one did. */
TERN_INLINE int32_t lanes_rank(uint32_t votes)
{
    return lanes_count(votes & ((1u << lanes_self()) - 1u));
}

#endif
