#include "faults/injection.h"

#include <sys/types.h>

#include <cerrno>
#include <cstdio>

#if TERN_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

Allocations allocations;
std::function<int()> before_file_change;
const PretendedGpu *pretended_gpu = nullptr;

// Declares real_NAME and begins wrap_NAME, under the names that the linker gives them. The name is
// expanded first, as some of CUDA's are macros.
#define WRAP(result, name, ...) WRAP_AS(result, real_##name, wrap_##name, name, __VA_ARGS__)
#define WRAP_AS(result, real, wrap, symbol, ...)                                                   \
    result real(__VA_ARGS__) asm("__real_" QUOTE(symbol));                                         \
    result wrap(__VA_ARGS__) asm("__wrap_" QUOTE(symbol));                                         \
    result wrap(__VA_ARGS__)
#define QUOTE(symbol) #symbol

namespace
{

bool denied()
{
    return allocations.made++ == allocations.failing;
}

void *counted(void *memory)
{
    allocations.live += memory != nullptr;
    return memory;
}

bool change_fails()
{
    const int error = before_file_change ? before_file_change() : 0;
    errno = error ? error : errno;
    return error != 0;
}

} // namespace

WRAP(void *, malloc, size_t size)
{
    return denied() ? nullptr : counted(real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return denied() ? nullptr : counted(real_calloc(count, size));
}

WRAP(int, posix_memalign, void **out, size_t alignment, size_t size)
{
    const int error = denied() ? ENOMEM : real_posix_memalign(out, alignment, size);
    allocations.live += error == 0;
    return error;
}

WRAP(void, free, void *memory)
{
    allocations.live -= memory != nullptr;
    real_free(memory);
}

// A write of several bytes takes two calls.
WRAP(ssize_t, write, int descriptor, const void *bytes, size_t size)
{
    static thread_local bool second = false;
    second = before_file_change && !second && size > 1;
    return change_fails() ? -1 : real_write(descriptor, bytes, second ? size / 2 : size);
}

WRAP(int, rename, const char *from, const char *to)
{
    return change_fails() ? -1 : real_rename(from, to);
}

WRAP(int, link, const char *from, const char *to)
{
    return change_fails() ? -1 : real_link(from, to);
}

#if TERN_HAVE_CUDA

namespace
{

cudaError_t counted(cudaError_t error)
{
    allocations.live += error == cudaSuccess;
    return error;
}

cudaError_t pretend(decltype(PretendedGpu::trouble) trouble, cudaError_t error)
{
    return pretended_gpu->trouble == trouble ? error : cudaSuccess;
}

} // namespace

WRAP(cudaError_t, cudaMalloc, void **out, size_t size)
{
    return denied() ? cudaErrorMemoryAllocation : counted(real_cudaMalloc(out, size));
}

WRAP(cudaError_t, cudaHostAlloc, void **out, size_t size, unsigned flags)
{
    return denied() ? cudaErrorMemoryAllocation : counted(real_cudaHostAlloc(out, size, flags));
}

WRAP(cudaError_t, cudaFree, void *memory)
{
    allocations.live -= memory != nullptr;
    return real_cudaFree(memory);
}

WRAP(cudaError_t, cudaFreeHost, void *memory)
{
    allocations.live -= memory != nullptr;
    return real_cudaFreeHost(memory);
}

WRAP(cudaError_t, cudaDriverGetVersion, int *version)
{
    if (!pretended_gpu)
        return real_cudaDriverGetVersion(version);
    *version = pretended_gpu->driver_version;
    return cudaSuccess;
}

WRAP(cudaError_t, cudaGetDeviceCount, int *count)
{
    if (!pretended_gpu)
        return real_cudaGetDeviceCount(count);
    *count = 1;
    return pretended_gpu->trouble == PretendedGpu::HIDDEN
               ? cudaErrorNoDevice
               : pretend(PretendedGpu::OLD_DRIVER, cudaErrorInsufficientDriver);
}

WRAP(cudaError_t, cudaGetDeviceProperties, cudaDeviceProp *properties, int device)
{
    if (!pretended_gpu)
        return real_cudaGetDeviceProperties(properties, device);
    *properties = {};
    snprintf(properties->name, sizeof properties->name, "Pretended");
    properties->major = pretended_gpu->capability / 10;
    properties->minor = pretended_gpu->capability % 10;
    properties->unifiedAddressing = properties->canMapHostMemory = 1;
    return cudaSuccess;
}

WRAP(cudaError_t, cudaSetDevice, int device)
{
    if (!pretended_gpu)
        return real_cudaSetDevice(device);
    return pretended_gpu->trouble == PretendedGpu::FULL
               ? cudaErrorMemoryAllocation
               : pretend(PretendedGpu::BUSY, cudaErrorDevicesUnavailable);
}

WRAP(cudaError_t, cudaFuncGetAttributes, cudaFuncAttributes *attributes, const void *kernel)
{
    return pretended_gpu ? pretend(PretendedGpu::NO_CODE, cudaErrorNoKernelImageForDevice)
                         : real_cudaFuncGetAttributes(attributes, kernel);
}

#endif
