#include "gpu_utils/kernel.cuh"
#include "simulation/access_kernels.h"

TERN_CUDA_MAP(check_vectors)
