#include "gpu_utils/kernel.cuh"
#include "workspace/workspace_kernels.h"

TERN_CUDA_MAP(load_positions)
TERN_CUDA_MAP(store_forces)
