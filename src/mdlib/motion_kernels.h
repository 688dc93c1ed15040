/* Each launch covers one group. */
#ifndef TERN_MDLIB_MOTION_KERNELS_H
#define TERN_MDLIB_MOTION_KERNELS_H

#include "core/vec.h"
#include "gpu_utils/kernel.h"

typedef struct motion_args {
    const int32_t *atoms;
    const float *masses;
    double inverse_group_mass;
    const tern_vec3 *v;
    tern_vec3 *v_out;
    tern_sum *sums;
} motion_args;

typedef motion_args kinetic_args, momentum_args, stop_args;

TERN_INLINE void kinetic_item(const motion_args *a, int32_t i, double *sums)
{
    const int32_t atom = a->atoms[i];
    if (sums)
        tensor_add_outer(sums, a->v[atom], a->v[atom], 0.5f * a->masses[atom]);
}
TERN_KERNEL(kinetic);

TERN_INLINE void momentum_item(const motion_args *a, int32_t i, double *sums)
{
    const int32_t atom = a->atoms[i];
    const tern_vec3 p = vec3_scale(a->v[atom], a->masses[atom]);
    if (sums)
        sums[0] += p.x, sums[1] += p.y, sums[2] += p.z;
}
TERN_KERNEL(momentum);

/* `sums` holds the momentum. */
TERN_INLINE void stop_item(const motion_args *a, int32_t i)
{
    const tern_vec3 momentum =
        vec3(fixed_to_float(a->sums[0]), fixed_to_float(a->sums[1]), fixed_to_float(a->sums[2]));
    tern_vec3 *v = &a->v_out[a->atoms[i]];
    *v = vec3_add_scaled(*v, momentum, (float)-a->inverse_group_mass);
}
TERN_KERNEL(stop);

#endif
