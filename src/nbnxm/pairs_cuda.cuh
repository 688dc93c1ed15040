#ifndef TERN_NBNXM_PAIRS_CUDA_CUH
#define TERN_NBNXM_PAIRS_CUDA_CUH

#include "nbnxm/backend.h"

tern_status tern_nbnxm_prune_cuda(tern_nbnxm *self);
tern_status tern_nbnxm_compute_cuda(tern_nbnxm *self, uint32_t flags);

#endif
