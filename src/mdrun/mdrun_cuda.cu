#include "gpu_utils/kernel.cuh"
#include "mdrun/clock_kernels.h"
#include "mdrun/field_kernels.h"
#include "mdrun/ledger_kernels.h"

TERN_CUDA_MAP(advance)
TERN_CUDA_MAP(snapshot)
TERN_CUDA_TEAMS(ledger, LEDGER_TEAM)
TERN_CUDA_MAP(field_strength)
TERN_CUDA_MAP(field_force)
