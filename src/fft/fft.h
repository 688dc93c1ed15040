/* Three-dimensional transforms of a real mesh, in context memory and without normalisation.
 * The last axis is contiguous; the spectrum keeps size[2] / 2 + 1 points of it. */
#ifndef TERN_FFT_FFT_H
#define TERN_FFT_FFT_H

#include "fft/plan.h"

TERN_BEGIN_DECLS

typedef struct tern_fft tern_fft;

typedef struct fft_backend {
    tern_status (*plan)(tern_fft *self);
    tern_status (*run)(tern_fft *self, bool forward);
    void (*release)(tern_fft *self);
} fft_backend;

const fft_backend *tern_fft_backend_cpu(void);
const fft_backend *tern_fft_backend_cuda(void);

struct tern_fft {
    tern_pool pool;
    const fft_backend *backend;
    void *plans;
    int32_t size[3];
    float *mesh;
    tern_complex *spectrum;
};

tern_status tern_fft_create(tern_context *ctx, const int32_t *size, tern_fft **out);
void tern_fft_destroy(tern_fft *self);

/* Both queue their work. The backward transform destroys the spectrum. */
static inline tern_status tern_fft_forward(tern_fft *self)
{
    return self->backend->run(self, true);
}

static inline tern_status tern_fft_backward(tern_fft *self)
{
    return self->backend->run(self, false);
}

TERN_END_DECLS
#endif
