#include "colvar/member_kernels.h"
#include "colvar/walk.h"
#include "gpu_utils/kernel.cuh"

TERN_CUDA_TEAMS(surround, COLVAR_TEAM)
TERN_CUDA_MAP(locate)
TERN_CUDA_MAP(count_members)
TERN_CUDA_TEAMS(sum_counts, COLVAR_TEAM)
TERN_CUDA_MAP(drop_members)
TERN_CUDA_MAP(order_members)
TERN_CUDA_TEAMS(total_contacts, COLVAR_TEAM)
TERN_CUDA_MAP(collect_slopes)

// Apart from the usual loops, whose registers it would otherwise raise.
static __device__ __noinline__ void walk_generally(const walk_args *args, int32_t item)
{
    walk_general_item(args, item);
}

static __global__ void __launch_bounds__(WARPS_BLOCK, 8)
    walk_kernel(const __grid_constant__ walk_args args, int32_t count)
{
    if (warp_index() < count && !walk_usual_item(&args, warp_index()))
        walk_generally(&args, warp_index());
}

static __global__ void general_walk_kernel(const __grid_constant__ walk_args args, int32_t count)
{
    if (warp_index() < count)
        walk_general_item(&args, warp_index());
}

static __global__ void pair_off_kernel(const __grid_constant__ walk_args args, int32_t count)
{
    if (warp_index() < count)
        pair_off_item(&args, warp_index());
}

tern_status tern_walk_cuda(tern_context *ctx, const walk_args *args)
{
    const int32_t count = walk_items(&args->view);
    const auto kernel = args->view.one_to_one       ? pair_off_kernel
                        : args->view.function.usual ? walk_kernel
                                                    : general_walk_kernel;
    return cuda_launch(ctx, kernel, static_cast<size_t>(count) * WARP, WARPS_BLOCK, *args, count);
}
