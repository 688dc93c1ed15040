// cuFFT. Few meshes need it, so it is loaded only then, and Tern starts without the CUDA Toolkit.
#include <cstdio>

#include <cufft.h>
#include <dlfcn.h>

#include "fft/fft.h"
#include "gpu_utils/cuda.cuh"

namespace
{

struct Plans {
    cufftHandle handles[2]; // forward, backward
    int count;
    decltype(&cufftPlan3d) plan;
    decltype(&cufftSetStream) set_stream;
    decltype(&cufftExecR2C) forward;
    decltype(&cufftExecC2R) backward;
    decltype(&cufftDestroy) destroy;
};

// The library stays loaded for the life of the process.
tern_status load(const tern_fft *self, Plans *plans)
{
    char name[32];
    snprintf(name, sizeof name, "libcufft.so.%d", CUFFT_VER_MAJOR);
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    const auto find = [library](auto &function, const char *symbol) {
        void *address = library ? dlsym(library, symbol) : nullptr;
        memcpy(&function, &address, sizeof function);
        return address != nullptr;
    };
    if (find(plans->plan, "cufftPlan3d") && find(plans->set_stream, "cufftSetStream") &&
        find(plans->forward, "cufftExecR2C") && find(plans->backward, "cufftExecC2R") &&
        find(plans->destroy, "cufftDestroy"))
        return TERN_OK;
    return tern_fail(self->pool.ctx, TERN_ERR_DEVICE,
                     "a %d x %d x %d mesh needs cuFFT, and %s cannot be loaded; add the CUDA "
                     "Toolkit's libraries to LD_LIBRARY_PATH",
                     self->size[0], self->size[1], self->size[2], name);
}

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
    TERN_TRY(load(self, plans));
    TERN_TRY(cuda_enter(self->pool.ctx));
    const int32_t *n = self->size;
    for (; plans->count < 2; plans->count++)
        CUFFT_TRY(self, plans->plan(&plans->handles[plans->count], n[0], n[1], n[2],
                                    plans->count == 0 ? CUFFT_R2C : CUFFT_C2R));
    return TERN_OK;
}

tern_status run(tern_fft *self, bool forward)
{
    const auto *plans = static_cast<const Plans *>(self->plans);
    const cufftHandle handle = plans->handles[forward ? 0 : 1];
    auto *spectrum = reinterpret_cast<cufftComplex *>(self->spectrum);
    TERN_TRY(cuda_enter(self->pool.ctx));
    CUFFT_TRY(self, plans->set_stream(handle, cuda_stream(self->pool.ctx)));
    if (forward)
        CUFFT_TRY(self, plans->forward(handle, self->mesh, spectrum));
    else
        CUFFT_TRY(self, plans->backward(handle, spectrum, self->mesh));
    return TERN_OK;
}

void release(tern_fft *self)
{
    const auto *plans = static_cast<const Plans *>(self->plans);
    (void)tern_context_finish(self->pool.ctx);
    for (int i = 0; i < plans->count; i++)
        (void)fft_status(self, plans->destroy(plans->handles[i]), "cufftDestroy");
}

} // namespace

const fft_backend *tern_fft_backend_cuda(void)
{
    static const fft_backend backend = {plan, run, release};
    return &backend;
}
