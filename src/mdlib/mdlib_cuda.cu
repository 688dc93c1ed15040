#include "gpu_utils/kernel.cuh"
#include "mdlib/barostat_kernels.h"
#include "mdlib/coupled_kernels.h"
#include "mdlib/lincs_kernels.h"
#include "mdlib/motion_kernels.h"
#include "mdlib/scaling_kernels.h"
#include "mdlib/thermostat_kernels.h"
#include "mdlib/vsites_kernels.h"

TERN_CUDA_MAP(leapfrog)
TERN_CUDA_SUM(settle, TERN_COMPONENTS)
TERN_CUDA_FITTED_TEAMS(lincs_solve, TILE_BONDS, args->table.width)
TERN_CUDA_TEAMS(shake, SHAKE_TEAM)
TERN_CUDA_MAP(lincs_sweep)
TERN_CUDA_MAP(lincs_move)
TERN_CUDA_SUM(lincs_sums, CONSTRAINT_SUMS)
TERN_CUDA_FITTED_TEAMS(coupled, TILE_BONDS, args->table.width)
TERN_CUDA_MAP(kick)
TERN_CUDA_MAP(stir)
TERN_CUDA_MAP(hold)
TERN_CUDA_MAP(commit)
TERN_CUDA_MAP(scale)
TERN_CUDA_WARPS(kinetic)
TERN_CUDA_SUM(momentum, 3)
TERN_CUDA_MAP(stop)
TERN_CUDA_SUM(spin, SPIN_SUMS)
TERN_CUDA_MAP(unspin)
TERN_CUDA_MAP(thermostat)
TERN_CUDA_MAP(friction)
TERN_CUDA_MAP(barostat)
TERN_CUDA_MAP(construct)
TERN_CUDA_SUM(spread_sites, TERN_COMPONENTS)
