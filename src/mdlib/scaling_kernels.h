#ifndef TERN_MDLIB_SCALING_KERNELS_H
#define TERN_MDLIB_SCALING_KERNELS_H

#include "gpu_utils/kernel.h"
#include "mdlib/frozen.h"

typedef struct scale_args {
    tern_triangular matrix;
    const tern_triangular *resident; /* takes its place, if not NULL */
    tern_vec3 *x;
    const uint8_t *frozen; /* may be NULL */
} scale_args;

TERN_INLINE void scale_item(const scale_args *a, int32_t i)
{
    const tern_triangular matrix = a->resident ? *a->resident : a->matrix;
    a->x[i] = frozen_choose(frozen_axes(a->frozen, i), a->x[i], vec3_transform(a->x[i], &matrix));
}
TERN_KERNEL(scale);

#endif
