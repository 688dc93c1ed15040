#ifndef TERN_SIMULATION_ACCESS_KERNELS_H
#define TERN_SIMULATION_ACCESS_KERNELS_H

#include "core/vec.h"
#include "gpu_utils/kernel.h"

typedef struct check_vectors_args {
    const tern_vec3 *vectors;
    tern_faults *faults;
} check_vectors_args;

TERN_INLINE void check_vectors_item(const check_vectors_args *a, int32_t i)
{
    if (!(vec3_norm2(a->vectors[i]) < 1e12f))
        fault_raise(a->faults, FAULT_POSITION);
}
TERN_KERNEL(check_vectors);

#endif
