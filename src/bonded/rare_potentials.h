/* The potentials of coarse-grained and special-purpose force fields, and most restraints. They are
 * called as those of potentials.h. */
#ifndef TERN_BONDED_RARE_POTENTIALS_H
#define TERN_BONDED_RARE_POTENTIALS_H

#include "bonded/potentials.h"
#include "gpu_utils/fault.h"

TERN_INLINE float morse_bond(tern_vec3 b, const float *p, tern_vec3 *g)
{
    const float rise = -expm1f(-p[2] * (length_of(b) - p[0]));
    length_apply(b, 2.0f * p[1] * p[2] * rise * (1.0f - rise), g);
    return p[1] * rise * rise;
}

TERN_INLINE float cubic_bond(tern_vec3 b, const float *p, tern_vec3 *g)
{
    const float stretch = length_of(b) - p[0];
    length_apply(b, p[1] * stretch * (2.0f + 3.0f * p[2] * stretch), g);
    return p[1] * stretch * stretch * (1.0f + p[2] * stretch);
}

TERN_INLINE float fene_bond(tern_vec3 b, const float *p, tern_faults *faults, tern_vec3 *g)
{
    const float limit = p[0] * p[0], used = vec3_norm2(b) / limit;
    if (!(used < 1.0f)) {
        fault_raise(faults, FAULT_FENE);
        return 0.0f;
    }
    *g = vec3_add_scaled(*g, b, p[1] / (1.0f - used));
    return -0.5f * p[1] * limit * log1pf(-used);
}

TERN_INLINE float bond_restraint(tern_vec3 b, const float *p, tern_vec3 *g)
{
    const float r = length_of(b);
    const float excess = r < p[0] ? r - p[0] : r > p[1] ? r - p[1] : 0.0f;
    const float pull = excess > 0.0f && r > p[2] ? p[2] - p[1] : excess;
    length_apply(b, p[3] * pull, g);
    return p[3] * pull * (excess - 0.5f * pull);
}

/* The restricted form of Bulacu et al., J. Chem. Theory Comput. 9, 3282 (2013), and its slope by
 * the cosine. p holds the cosine at the minimum, and k. */
TERN_INLINE float restricted(float cosine, float sine2, const float *p, float *slope)
{
    const float excess = cosine - p[0], inverse = 1.0f / (sine2 + 1e-15f);
    const float pull = p[1] * excess * inverse;
    *slope = pull * (1.0f + excess * cosine * inverse);
    return 0.5f * pull * excess;
}

TERN_INLINE float corner_sine2(const corner *c)
{
    return vec3_norm2(vec3_cross(c->unit[0], c->unit[1]));
}

TERN_INLINE float restricted_angle(const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    const corner c = corner_of(b);
    float slope;
    const float energy = restricted(c.cosine, corner_sine2(&c), p, &slope);
    corner_apply(&c, slope, g);
    return energy;
}

TERN_INLINE float linear_angle(const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    const tern_vec3 offset = vec3_add_scaled(vec3_scale(b[0], p[0]), b[1], p[0] - 1.0f);
    g[0] = vec3_add_scaled(g[0], offset, p[1] * p[0]);
    g[1] = vec3_add_scaled(g[1], offset, p[1] * (p[0] - 1.0f));
    return 0.5f * p[1] * vec3_norm2(offset);
}

TERN_INLINE float bond_bond(const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    const float first = length_of(b[0]) - p[0], second = length_of(b[1]) - p[1];
    length_apply(b[0], p[2] * second, &g[0]);
    length_apply(b[1], p[2] * first, &g[1]);
    return p[2] * first * second;
}

TERN_INLINE float bond_angle(const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    const tern_vec3 span = vec3_add(b[0], b[1]);
    const float bonds = (length_of(b[0]) - p[0]) + (length_of(b[1]) - p[1]);
    const float opening = length_of(span) - p[2];
    TERN_UNROLL
    for (int k = 0; k < 2; k++) {
        length_apply(b[k], p[3] * opening, &g[k]);
        length_apply(span, p[3] * bonds, &g[k]);
    }
    return p[3] * opening * bonds;
}

TERN_INLINE float quartic_angle(const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    const bend t = bend_of(b);
    float slope;
    const float energy = polynomial(p + 1, 4, t.angle - p[0], &slope);
    bend_apply(&t, b, slope, g);
    return energy;
}

TERN_INLINE float restricted_dihedral(const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    const torsion t = torsion_of(b);
    float slope;
    const float energy = restricted(t.cosine, t.sine * t.sine, p, &slope);
    torsion_apply(&t, -slope * t.sine, g);
    return energy;
}

/* From the same paper. */
TERN_INLINE float bending_torsion(const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    const torsion t = torsion_of(b);
    const corner first = corner_of(b), second = corner_of(b + 1);
    const float s1 = sqrtf(corner_sine2(&first)), s2 = sqrtf(corner_sine2(&second));
    const float cube1 = s1 * s1 * s1, cube2 = s2 * s2 * s2;
    float slope;
    const float twist = p[0] * polynomial(p + 1, 4, t.cosine, &slope);
    torsion_apply(&t, -p[0] * slope * t.sine * cube1 * cube2, g);
    corner_apply(&first, -3.0f * first.cosine * s1 * cube2 * twist, g);
    corner_apply(&second, -3.0f * second.cosine * s2 * cube1 * twist, g + 1);
    return twist * cube1 * cube2;
}

TERN_INLINE float dihedral_restraint(const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    const torsion t = torsion_of(b);
    const float twist = torsion_from(&t, p[0]);
    const float excess = twist > p[1] ? twist - p[1] : twist < -p[1] ? twist + p[1] : 0.0f;
    torsion_apply(&t, p[2] * excess, g);
    return 0.5f * p[2] * excess * excess;
}

/* Of the angle between two vectors, which is that of a chain with the first one reversed. */
TERN_INLINE float angle_restraint(tern_vec3 u, tern_vec3 v, const float *p, tern_vec3 *by_u,
                                  tern_vec3 *by_v)
{
    const tern_vec3 links[2] = {vec3_scale(u, -1.0f), v};
    tern_vec3 g[2] = {vec3_zero(), vec3_zero()};
    const bend t = bend_of(links);
    const float turns = p[2] * (t.angle - p[0]) * (float)(0.5 / TERN_PI);
    const float half = (float)TERN_PI * (turns - round_small(turns));
    const float sine = sinf(half), cosine = cosf(half);
    bend_apply(&t, links, 2.0f * p[1] * p[2] * sine * cosine, g);
    *by_u = vec3_sub(*by_u, g[0]);
    *by_v = vec3_add(*by_v, g[1]);
    return 2.0f * p[1] * sine * sine;
}

/* As position_restraint(). */
TERN_INLINE float flat_bottom(tern_vec3 d, const float *p, tern_vec3 *g)
{
    const tern_vec3 seen = vec3(p[0] * d.x, p[1] * d.y, p[2] * d.z);
    const float r = length_of(seen), beyond = r - fabsf(p[9]);
    const bool acts = p[9] < 0.0f ? beyond < 0.0f && r > 0.0f : beyond > 0.0f;
    const float excess = acts ? beyond : 0.0f;
    *g = vec3_zero();
    length_apply(seen, p[10] * excess, g);
    *g = vec3(p[0] * g->x, p[1] * g->y, p[2] * g->z);
    return 0.5f * p[10] * excess * excess;
}

#endif
