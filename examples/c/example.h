/* What the examples share: ending on an error, and loops that are kernels under nvcc. */
#ifndef TERN_EXAMPLE_H
#define TERN_EXAMPLE_H

#include <stdio.h>
#include <stdlib.h>

#include <tern/gpu_utils.h>

#ifdef __CUDACC__
#define BACKEND TERN_BACKEND_CUDA
#define KERNEL static __global__ void
#define FOR_EACH(i, count) for (int i = blockIdx.x * 64 + threadIdx.x; i < (count); i += 64 * 64)
#define LAUNCH(kernel, stream, ...) kernel<<<64, 64, 0, (cudaStream_t)(stream)>>>(__VA_ARGS__)
#else
#define BACKEND TERN_BACKEND_CPU
#define KERNEL static void
#define FOR_EACH(i, count) for (int i = 0; (i) < (count); (i)++)
#define LAUNCH(kernel, stream, ...) kernel(__VA_ARGS__)
#endif

static inline void check(const tern_context *ctx, tern_status status)
{
    if (status == TERN_OK)
        return;
    fprintf(stderr, "%s\n", ctx ? tern_context_message(ctx) : tern_status_string(status));
    exit(EXIT_FAILURE);
}

static inline tern_context *open_context(tern_backend backend, void *stream)
{
    tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
    options.backend = backend;
    options.stream = stream;
    tern_context *ctx = NULL;
    check(NULL, tern_context_create(&options, &ctx));
    return ctx;
}

#endif
