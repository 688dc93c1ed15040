#include "gpu_utils/kernel.cuh"
#include "pbc/pbc_kernels.h"

TERN_CUDA_MAP(change_box)
TERN_CUDA_MAP(wrap)
TERN_CUDA_MAP(shorten)
TERN_CUDA_MAP(make_whole)
