#include "fft/fft.h"

#include <string.h>

static tern_status build(void *object, tern_pool *scratch, const void *size)
{
    tern_fft *self = object;
    memcpy(self->size, size, sizeof self->size);
    const size_t rows = (size_t)self->size[0] * (size_t)self->size[1];
    self->mesh = tern_pool_buffer(&self->pool, rows * (size_t)self->size[2], sizeof *self->mesh);
    self->spectrum = tern_pool_buffer(&self->pool, rows * (size_t)(self->size[2] / 2 + 1),
                                      sizeof *self->spectrum);
    TERN_TRY(self->pool.status);
    self->backend = scratch->ctx->backend == TERN_BACKEND_CUDA
                        ? TERN_IF_CUDA(tern_fft_backend_cuda(), NULL)
                        : tern_fft_backend_cpu();
    return self->backend ? self->backend->plan(self) : tern_cuda_missing(scratch->ctx);
}

static void release(void *object)
{
    tern_fft *self = object;
    if (self->plans)
        self->backend->release(self);
}

static const tern_class fft_class = {sizeof(tern_fft), build, release};

tern_status tern_fft_create(tern_context *ctx, const int32_t *size, tern_fft **out)
{
    return tern_object_create(ctx, &fft_class, size, out);
}

void tern_fft_destroy(tern_fft *self)
{
    tern_object_destroy(&fft_class, self);
}
