/* The CPU back end: host memory, and work that is done when the call returns. */
#define _GNU_SOURCE /* NOLINT: the C library's switch for sched_setaffinity() */
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu_utils/context.h"

enum { MAX_THREADS = 1024, ALIGNMENT = 64 };

static tern_simd widest_simd(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return TERN_SIMD_PORTABLE;
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    return avx512 ? TERN_SIMD_AVX512 : TERN_SIMD_AVX2;
#else
    return TERN_SIMD_PORTABLE;
#endif
}

static tern_status open_cpu(tern_context *ctx, const tern_context_options *options)
{
    static const char *const names[] = {"", "portable", "AVX2", "AVX-512"};
    if (options->thread_count < 0 || options->thread_count > MAX_THREADS ||
        (unsigned)options->simd > TERN_SIMD_AVX512)
        return TERN_ERR_ARGUMENT;
    if (options->simd > widest_simd())
        return TERN_ERR_UNSUPPORTED;
    ctx->simd = options->simd == TERN_SIMD_AUTO ? widest_simd() : options->simd;
    ctx->threads =
        options->thread_count ? options->thread_count : min_int(omp_get_max_threads(), MAX_THREADS);
    /* The limits that every CUDA device has, so that launch shapes can be tested anywhere. */
    ctx->info = (tern_device_info){.max_shared_memory = 49152,
                                   .max_block_size = 1024,
                                   .max_block_count = INT32_MAX,
                                   .processor_count = ctx->threads};
    snprintf(ctx->info.name, sizeof ctx->info.name, "CPU (%s)", names[ctx->simd]);
    return TERN_OK;
}

int32_t tern_context_pin(const tern_context *ctx)
{
    int32_t bound = 0;
#ifdef __linux__
    cpu_set_t allowed;
    if (ctx->backend != TERN_BACKEND_CPU || sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        CPU_COUNT(&allowed) != ctx->threads)
        return 0;
#pragma omp parallel num_threads(ctx->threads) reduction(+ : bound)
    {
        cpu_set_t own;
        CPU_ZERO(&own);
        for (int core = 0, rank = 0; core < CPU_SETSIZE; core++)
            if (CPU_ISSET(core, &allowed) && rank++ == omp_get_thread_num())
                CPU_SET(core, &own);
        bound += omp_get_thread_num() > 0 && sched_setaffinity(0, sizeof own, &own) == 0;
    }
#else
    (void)ctx;
#endif
    return bound;
}

static tern_status allocate(tern_context *ctx, size_t bytes, bool pinned, void **out)
{
    (void)pinned;
    if (bytes > PTRDIFF_MAX / 2 || posix_memalign(out, ALIGNMENT, bytes) != 0)
        return tern_fail(ctx, TERN_ERR_MEMORY, "out of host memory for %zu more bytes", bytes);
    memset(*out, 0, bytes);
    return TERN_OK;
}

static void release(tern_context *ctx, void *memory, bool pinned)
{
    (void)ctx, (void)pinned;
    free(memory);
}

static tern_status copy(tern_context *ctx, void *to, const void *from, size_t bytes)
{
    (void)ctx;
    memcpy(to, from, bytes);
    return TERN_OK;
}

static tern_status zero(tern_context *ctx, void *buffer, size_t bytes)
{
    (void)ctx;
    memset(buffer, 0, bytes);
    return TERN_OK;
}

const tern_runtime *tern_runtime_cpu(void)
{
    static const tern_runtime runtime = {
        .open = open_cpu, .allocate = allocate, .release = release, .copy = copy, .zero = zero};
    return &runtime;
}
