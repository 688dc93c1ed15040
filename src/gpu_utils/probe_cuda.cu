// Whether a GPU can be used, and if not, the cause and the remedy.
#include <cstdio>

#include "gpu_utils/cuda.cuh"

namespace
{

constexpr int LEAST_CAPABILITY = 75;
constexpr int NEEDED_CUDA = CUDART_VERSION / 1000;

// Its attributes can be read only where the binary has code for the device.
__global__ void probe_kernel() {}

template <typename... Arguments>
tern_status unusable(tern_device_info *info, const char *format, Arguments... arguments)
{
    (void)cudaGetLastError();
    snprintf(info->problem, sizeof info->problem, format, arguments...);
    return TERN_ERR_DEVICE;
}

tern_status check_driver(int32_t device, tern_device_info *info)
{
    int driver = 0, count = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return unusable(info, "no NVIDIA driver was found; install one for CUDA %d or later",
                        NEEDED_CUDA);
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaErrorInsufficientDriver)
        return unusable(
            info,
            "the NVIDIA driver supports CUDA %d.%d and this build needs %d; update the driver",
            driver / 1000, driver % 1000 / 10, NEEDED_CUDA);
    if (error != cudaSuccess)
        return unusable(info, "%s; check nvidia-smi and CUDA_VISIBLE_DEVICES",
                        cudaGetErrorString(error));
    if (device < 0 || device >= count)
        return unusable(info, "there is no GPU %d; this machine has %d, counted from 0", device,
                        count);
    return TERN_OK;
}

tern_status check_card(int32_t device, tern_device_info *info)
{
    cudaDeviceProp properties;
    const cudaError_t error = cudaGetDeviceProperties(&properties, device);
    if (error != cudaSuccess)
        return unusable(info, "GPU %d: %s; check nvidia-smi", device, cudaGetErrorString(error));
    snprintf(info->name, sizeof info->name, "%s", properties.name);
    info->memory = properties.totalGlobalMem;
    info->max_shared_memory = properties.sharedMemPerBlock;
    info->max_block_size = static_cast<uint32_t>(properties.maxThreadsPerBlock);
    info->max_block_count = static_cast<uint32_t>(properties.maxGridSize[0]);
    info->processor_count = properties.multiProcessorCount;
    info->capability = 10 * properties.major + properties.minor;
    if (info->capability < LEAST_CAPABILITY)
        return unusable(
            info, "GPU %d (%.80s) has compute capability %d.%d; use a card with %d.%d or later",
            device, info->name, properties.major, properties.minor, LEAST_CAPABILITY / 10,
            LEAST_CAPABILITY % 10);
    if (!properties.unifiedAddressing || !properties.canMapHostMemory)
        return unusable(info, "GPU %d cannot address host memory; use another card", device);
    return TERN_OK;
}

tern_status check_use(int32_t device, tern_device_info *info)
{
    cudaFuncAttributes attributes;
    cudaError_t error = cudaSetDevice(device);
    if (error == cudaSuccess)
        error = cudaFuncGetAttributes(&attributes, probe_kernel);
    if (error == cudaErrorMemoryAllocation || error == cudaErrorDevicesUnavailable)
        return unusable(info, "GPU %d: %s; end other programs on it, or choose another", device,
                        cudaGetErrorString(error));
    if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
        error == cudaErrorUnsupportedPtxVersion)
        return unusable(info, "GPU %d: %s; build with -DCMAKE_CUDA_ARCHITECTURES=%d", device,
                        cudaGetErrorString(error), info->capability);
    if (error != cudaSuccess)
        return unusable(info, "GPU %d: %s; check nvidia-smi", device, cudaGetErrorString(error));
    return TERN_OK;
}

} // namespace

tern_status tern_device_probe(int32_t device, tern_device_info *info)
{
    if (!info)
        return TERN_ERR_ARGUMENT;
    *info = {};
    TERN_TRY(check_driver(device, info));
    TERN_TRY(check_card(device, info));
    return check_use(device, info);
}
