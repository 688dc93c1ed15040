// Checked CUDA calls and kernel launches.
#ifndef TERN_GPU_UTILS_CUDA_CUH
#define TERN_GPU_UTILS_CUDA_CUH

#include <cuda_runtime.h>

#include "gpu_utils/context.h"

constexpr int WARP = 32;
constexpr unsigned WHOLE_WARP = 0xffffffffu;

inline tern_status cuda_status(tern_context *ctx, cudaError_t error, const char *call)
{
    if (error == cudaSuccess)
        return TERN_OK;
    (void)cudaGetLastError(); // so that the caller's next check does not find this error
    return tern_fail(ctx, error == cudaErrorMemoryAllocation ? TERN_ERR_MEMORY : TERN_ERR_DEVICE,
                     "%s: %s, in %s", ctx->info.name, cudaGetErrorString(error), call);
}

#define CUDA_TRY(ctx, call) TERN_TRY(cuda_status(ctx, call, #call))

// For clean-up, which has no status to return: a failure only leaves its message.
#define CUDA_NOTE(ctx, call) (void)cuda_status(ctx, call, #call)

inline cudaStream_t cuda_stream(const tern_context *ctx)
{
    return static_cast<cudaStream_t>(ctx->stream);
}

inline tern_status cuda_enter(tern_context *ctx)
{
    CUDA_TRY(ctx, cudaSetDevice(ctx->device));
    return TERN_OK;
}

// Whether a kernel of the current device can start before the one ahead of it has ended.
inline bool cuda_can_start_early(const void *kernel)
{
    int driver = 0;
    cudaFuncAttributes attributes;
    return CUDART_VERSION >= 12030 && cudaDriverGetVersion(&driver) == cudaSuccess &&
           driver >= 12030 && cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess &&
           attributes.ptxVersion >= 90;
}

// A kernel that starts early must call this before it writes to global memory, or reads what the
// kernel ahead of it writes. It also lets the next kernel start.
static __device__ __forceinline__ void await_predecessor()
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

struct LaunchExtras {
    size_t shared_bytes; // dynamic, per block
    bool early;          // only where cuda_can_start_early()
};

template <typename... Parameters, typename... Arguments>
tern_status cuda_launch_with(tern_context *ctx, void (*kernel)(Parameters...), size_t thread_count,
                             uint32_t block_size, LaunchExtras extras,
                             const Arguments &...arguments)
{
    tern_launch_shape shape;
    TERN_TRY(tern_launch_configure(ctx, thread_count, block_size, extras.shared_bytes, &shape));
    if (shape.block_count == 0)
        return TERN_OK;
    TERN_TRY(cuda_enter(ctx));
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(shape.block_count);
    config.blockDim = dim3(shape.block_size);
    config.dynamicSmemBytes = shape.shared_memory;
    config.stream = cuda_stream(ctx);
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    config.attrs = &early;
    config.numAttrs = extras.early ? 1 : 0;
    CUDA_TRY(ctx, cudaLaunchKernelEx(&config, kernel, arguments...));
    return TERN_OK;
}

template <typename... Parameters, typename... Arguments>
tern_status cuda_launch(tern_context *ctx, void (*kernel)(Parameters...), size_t thread_count,
                        uint32_t block_size, const Arguments &...arguments)
{
    return cuda_launch_with(ctx, kernel, thread_count, block_size, {0, false}, arguments...);
}

static __device__ __forceinline__ int32_t thread_index()
{
    return static_cast<int32_t>(blockIdx.x * blockDim.x + threadIdx.x);
}

static __device__ __forceinline__ int lane_index()
{
    return static_cast<int>(threadIdx.x % WARP);
}

static __device__ __forceinline__ int32_t warp_index()
{
    return static_cast<int32_t>(blockIdx.x * (blockDim.x / WARP) + threadIdx.x / WARP);
}

// For a value that is the same in all lanes. The compiler then knows so, and may keep it in one of
// the warp's registers instead of one per lane.
template <typename T>
static __device__ __forceinline__ T uniform(T value)
{
#if __CUDA_ARCH__ >= 800
    uint32_t bits;
    static_assert(sizeof value == sizeof bits);
    memcpy(&bits, &value, sizeof bits);
    bits = __reduce_or_sync(WHOLE_WARP, bits);
    memcpy(&value, &bits, sizeof bits);
#endif
    return value;
}

// Keeps the compiler from working a value out again in each round of a loop.
static __device__ __forceinline__ uint32_t opaque(uint32_t value)
{
    asm("" : "+r"(value));
    return value;
}

template <typename T>
static __device__ __forceinline__ T *opaque(T *pointer)
{
    asm("" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

// Sums over each run of Width lanes, in a fixed order. Every lane gets the result.
template <int Width = WARP, typename T>
static __device__ __forceinline__ T warp_sum(T value)
{
    TERN_UNROLL
    for (int distance = Width / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(WHOLE_WARP, value, distance);
    return value;
}

// Adds each of N values, summed over the warp, to the tern_sum that target(i) points to.
template <int N, typename T, typename Target>
static __device__ __forceinline__ void warp_add_sums(const T (&values)[N], Target target,
                                                     tern_faults *faults)
{
    T mine = 0;
    __syncwarp(); // shuffles are slow in a warp that has not come together again
    TERN_UNROLL
    for (int i = 0; i < N; i++) {
        const T total = warp_sum(values[i]);
        if (lane_index() == i)
            mine = total;
    }
    if (lane_index() < N && mine != 0)
        sum_add(target(lane_index()), mine, faults);
}

// The same over a whole block, which spares the sums most of their atomic additions.
template <int BlockSize, int N, typename T, typename Target>
static __device__ __forceinline__ void block_add_sums(const T (&values)[N], Target target,
                                                      tern_faults *faults)
{
    __shared__ T parts[BlockSize / WARP][N];
    __syncwarp();
    TERN_UNROLL
    for (int i = 0; i < N; i++) {
        const T part = warp_sum(values[i]);
        if (lane_index() == 0)
            parts[threadIdx.x / WARP][i] = part;
    }
    __syncthreads();
    T total = 0;
    for (int warp = 0; threadIdx.x < N && warp < BlockSize / WARP; warp++)
        total += parts[warp][threadIdx.x];
    if (total != 0)
        sum_add(target(static_cast<int>(threadIdx.x)), total, faults);
}

#endif
