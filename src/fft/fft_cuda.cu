// cuFFT.
#include <cufft.h>

#include "fft/fft.h"
#include "gpu_utils/cuda.cuh"

namespace
{

struct Plans {
    cufftHandle handles[2]; // forward, backward
    int count;
};

tern_status fft_status(const tern_fft *self, cufftResult result, const char *call)
{
    if (result == CUFFT_SUCCESS)
        return TERN_OK;
    return tern_fail(self->pool.ctx,
                     result == CUFFT_ALLOC_FAILED ? TERN_ERR_MEMORY : TERN_ERR_DEVICE,
                     "cuFFT error %d on a %d x %d x %d mesh, in %s", static_cast<int>(result),
                     self->size[0], self->size[1], self->size[2], call);
}

#define CUFFT_TRY(self, call) TERN_TRY(fft_status(self, call, #call))

tern_status plan(tern_fft *self)
{
    auto *plans = static_cast<Plans *>(tern_pool_host(&self->pool, 1, sizeof(Plans)));
    TERN_TRY(self->pool.status);
    self->plans = plans;
    TERN_TRY(cuda_enter(self->pool.ctx));
    const int32_t *n = self->size;
    for (; plans->count < 2; plans->count++)
        CUFFT_TRY(self, cufftPlan3d(&plans->handles[plans->count], n[0], n[1], n[2],
                                    plans->count == 0 ? CUFFT_R2C : CUFFT_C2R));
    return TERN_OK;
}

tern_status run(tern_fft *self, bool forward)
{
    const cufftHandle handle = static_cast<const Plans *>(self->plans)->handles[forward ? 0 : 1];
    auto *spectrum = reinterpret_cast<cufftComplex *>(self->spectrum);
    TERN_TRY(cuda_enter(self->pool.ctx));
    CUFFT_TRY(self, cufftSetStream(handle, cuda_stream(self->pool.ctx)));
    if (forward)
        CUFFT_TRY(self, cufftExecR2C(handle, self->mesh, spectrum));
    else
        CUFFT_TRY(self, cufftExecC2R(handle, spectrum, self->mesh));
    return TERN_OK;
}

void release(tern_fft *self)
{
    const auto *plans = static_cast<const Plans *>(self->plans);
    (void)tern_context_finish(self->pool.ctx);
    for (int i = 0; i < plans->count; i++)
        (void)fft_status(self, cufftDestroy(plans->handles[i]), "cufftDestroy");
}

} // namespace

const fft_backend *tern_fft_backend_cuda(void)
{
    static const fft_backend backend = {plan, run, release};
    return &backend;
}
