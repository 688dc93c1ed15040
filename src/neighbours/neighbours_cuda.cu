#include <cub/device/device_scan.cuh>

#include "gpu_utils/kernel.cuh"
#include "neighbours/skin.h"
#include "neighbours/walk_kernels.h"

TERN_CUDA_MAP(count_bins)
TERN_CUDA_MAP(scatter_bins)
TERN_CUDA_MAP(order_bins)
TERN_CUDA_WARPS(count_pairs)
TERN_CUDA_WARPS(write_pairs)
TERN_CUDA_MAP(measure_pairs)
TERN_CUDA_MAP(find_moved)

tern_status tern_scan_cuda(tern_context *ctx, int64_t *values, size_t count, void *scratch,
                           size_t *bytes)
{
    TERN_TRY(cuda_enter(ctx));
    return cuda_status(ctx,
                       cub::DeviceScan::ExclusiveSum(scratch, *bytes, values, values,
                                                     static_cast<int>(count), cuda_stream(ctx)),
                       "the neighbour search");
}
