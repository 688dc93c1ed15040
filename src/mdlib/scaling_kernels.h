#ifndef TERN_MDLIB_SCALING_KERNELS_H
#define TERN_MDLIB_SCALING_KERNELS_H

#include "core/vec.h"
#include "gpu_utils/kernel.h"

typedef struct scale_args {
    tern_triangular matrix;
    const tern_triangular *resident; /* takes its place, if not NULL */
    tern_vec3 *x;
} scale_args;

TERN_INLINE void scale_item(const scale_args *a, int32_t i)
{
    const tern_triangular matrix = a->resident ? *a->resident : a->matrix;
    a->x[i] = vec3_transform(a->x[i], &matrix);
}
TERN_KERNEL(scale);

#endif
