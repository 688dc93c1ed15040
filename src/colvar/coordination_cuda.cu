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

static __global__ void walk_kernel(const __grid_constant__ walk_args args, int32_t count)
{
    if (warp_index() < count)
        walk_item(&args, warp_index());
}

static __global__ void pair_off_kernel(const __grid_constant__ walk_args args, int32_t count)
{
    if (warp_index() * WARP < count)
        pair_off_item(&args, warp_index());
}

tern_status tern_walk_cuda(tern_context *ctx, const walk_args *args, int32_t count)
{
    return args->view.one_to_one
               ? cuda_launch(ctx, pair_off_kernel, count, WARPS_BLOCK, *args, count)
               : cuda_launch(ctx, walk_kernel, static_cast<size_t>(count) * WARP, WARPS_BLOCK,
                             *args, count);
}
