#include "colvar/force_kernels.h"
#include "gpu_utils/kernel.cuh"

TERN_CUDA_WARPS(sum_block)
TERN_CUDA_WARPS(sum_cylinder)
TERN_CUDA_TEAMS(settle_colvars, COLVAR_TEAM)
TERN_CUDA_MAP(hand_out)
TERN_CUDA_MAP(take_gradient)
TERN_CUDA_MAP(hill)
