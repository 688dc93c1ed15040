/* The kinetic energy of all groups, and the removal of one group's motion. */
#ifndef TERN_MDLIB_MOTION_KERNELS_H
#define TERN_MDLIB_MOTION_KERNELS_H

#include "gpu_utils/kernel.h"
#include "mdlib/constraint_math.h"
#include "mdlib/frozen.h"

typedef struct motion_args {
    const int32_t *atoms;
    const float *masses;
    double inverse_group_mass;
    const tern_vec3 *v;
    tern_vec3 *v_out;
    tern_sum *sums;
    const uint8_t *frozen; /* may be NULL */
    const tern_vec3 *x;
} motion_args;

typedef motion_args momentum_args, stop_args, spin_args, unspin_args;

enum { KINETIC_STRETCH = 256 };

/* Up to KINETIC_STRETCH atoms of one group. */
typedef struct __attribute__((aligned(16))) group_stretch {
    int32_t group, begin, end;
} group_stretch;

typedef struct kinetic_args {
    const group_stretch *stretches;
    const int32_t *atoms;
    const float *masses;
    const tern_vec3 *v;
    tern_sum *tensors; /* per group */
    tern_faults *faults;
} kinetic_args;

TERN_INLINE void kinetic_item(const kinetic_args *a, int32_t index)
{
    const group_stretch s = a->stretches[index];
    double sums[TERN_COMPONENTS] = {0};
#if TERN_ON_DEVICE
    TERN_UNROLL
#endif
    for (int32_t k = 0; k < KINETIC_STRETCH; k += LANE_COUNT) {
        const int32_t i = s.begin + k + lanes_self(), atom = a->atoms[min_int(i, s.end - 1)];
        const float mass = a->masses[atom];
        tensor_add_outer(sums, a->v[atom], a->v[atom], i < s.end ? 0.5f * mass : 0.0f);
    }
    lanes_add_sums(a->tensors + (size_t)s.group * TERN_COMPONENTS, sums, TERN_COMPONENTS,
                   a->faults);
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
    *v = frozen_choose(frozen_axes(a->frozen, a->atoms[i]), *v,
                       vec3_add_scaled(*v, momentum, (float)-a->inverse_group_mass));
}
TERN_KERNEL(stop);

/* Mass-weighted sums of v, r, r x v and r (x) r, with r from the group's first atom. */
enum { SPIN_V = 0, SPIN_R = 3, SPIN_RV = 6, SPIN_RR = 9, SPIN_SUMS = SPIN_RR + TERN_COMPONENTS };

TERN_INLINE void spin_item(const motion_args *a, int32_t i, double *sums)
{
    if (!sums)
        return;
    const int32_t atom = a->atoms[i];
    const float mass = a->masses[atom];
    const tern_vec3 r = vec3_sub(a->x[atom], a->x[a->atoms[0]]);
    const tern_vec3 terms[3] = {a->v[atom], r, vec3_cross(r, a->v[atom])};
    TERN_UNROLL
    for (size_t k = 0; k < 3; k++)
        sums[3 * k] += mass * terms[k].x, sums[3 * k + 1] += mass * terms[k].y,
            sums[3 * k + 2] += mass * terms[k].z;
    tensor_add_outer(sums + SPIN_RR, r, r, mass);
}
TERN_KERNEL(spin);

TERN_INLINE tern_vec3 spin_mean(const motion_args *a, int first)
{
    const tern_sum *s = a->sums + first;
    return vec3_scale(vec3(fixed_to_float(s[0]), fixed_to_float(s[1]), fixed_to_float(s[2])),
                      (float)a->inverse_group_mass);
}

TERN_INLINE void unspin_item(const motion_args *a, int32_t i)
{
    const tern_vec3 c = spin_mean(a, SPIN_R);
    const tern_vec3 spin = vec3_sub(spin_mean(a, SPIN_RV), vec3_cross(c, spin_mean(a, SPIN_V)));
    const tern_vec3 d = vec3_sub(spin_mean(a, SPIN_RR), vec3(c.x * c.x, c.y * c.y, c.z * c.z));
    const tern_vec3 o =
        vec3_sub(vec3(c.x * c.y, c.x * c.z, c.y * c.z), spin_mean(a, SPIN_RR + TERN_XY));
    const tern_vec3 inertia[3] = {vec3(d.y + d.z, o.x, o.y), vec3(o.x, d.x + d.z, o.z),
                                  vec3(o.y, o.z, d.x + d.y)};
    const float size = d.x + d.y + d.z;
    if (!(rows_determinant(inertia) > 1e-5f * size * size * size))
        return;
    const int32_t atom = a->atoms[i];
    const tern_vec3 r = vec3_sub(vec3_sub(a->x[atom], a->x[a->atoms[0]]), c);
    tern_vec3 *v = &a->v_out[atom];
    *v = frozen_choose(frozen_axes(a->frozen, atom), *v,
                       vec3_sub(*v, vec3_cross(symmetric_solve(inertia, spin), r)));
}
TERN_KERNEL(unspin);

#endif
