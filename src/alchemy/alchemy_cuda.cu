#include "alchemy/alchemy.h"
#include "gpu_utils/kernel.cuh"

TERN_CUDA_MAP(locate_perturbed)
TERN_CUDA_MAP(enclose)
TERN_CUDA_MAP(list_near)
TERN_CUDA_WARPS(perturbed_pairs)
TERN_CUDA_MAP(perturbed_terms)
TERN_CUDA_MAP(set_lambdas)
TERN_CUDA_MAP(weigh_charges)
TERN_CUDA_MAP(lambda_results)
TERN_CUDA_MAP(mass_slopes)
TERN_CUDA_MAP(constraint_slopes)
