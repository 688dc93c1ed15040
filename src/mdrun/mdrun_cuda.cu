#include "gpu_utils/kernel.cuh"
#include "mdrun/clock_kernels.h"
#include "mdrun/custom_kernels.h"
#include "mdrun/descent_kernels.h"
#include "mdrun/field_kernels.h"
#include "mdrun/image_kernels.h"
#include "mdrun/ledger_kernels.h"
#include "mdrun/steering_kernels.h"

TERN_CUDA_MAP(advance)
TERN_CUDA_MAP(snapshot)
TERN_CUDA_TEAMS(ledger, LEDGER_TEAM)
TERN_CUDA_MAP(field_strength)
TERN_CUDA_MAP(field_force)
TERN_CUDA_SUM(custom_force, TERN_COMPONENTS)
TERN_CUDA_MAP(average)
TERN_CUDA_MAP(pack)
TERN_CUDA_MAP(unpack)
TERN_CUDA_MAP(unwrap)
TERN_CUDA_MAP(count_images)
TERN_CUDA_MAP(propose)
TERN_CUDA_MAP(summarise)
TERN_CUDA_MAP(size_probe)
TERN_CUDA_MAP(probe)
TERN_CUDA_MAP(project)
TERN_CUDA_MAP(decide)
TERN_CUDA_MAP(keep)
