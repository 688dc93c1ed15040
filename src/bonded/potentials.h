/* The bonded potentials of the common force fields.
 *
 * Each takes the links b[k] = x[k + 1] - x[k] along its chain of atoms, adds the energy's gradient
 * by each link to g[k], and returns the energy. Forces and virial follow from those alike for all
 * of them. */
#ifndef TERN_BONDED_POTENTIALS_H
#define TERN_BONDED_POTENTIALS_H

#include <tern/topology.h>

#include "core/units.h"
#include "core/vec.h"

#define TINY_SQUARE 1e-30f

/* Zero for zero, so that a direction that is undefined gets no force. */
TERN_INLINE float safe_inverse_sqrt(float x)
{
    return x > TINY_SQUARE ? inverse_sqrt(x) : 0.0f;
}

/* The sum of c[n] x^n up to `degree`, and its slope. */
TERN_INLINE float polynomial(const float *c, int degree, float x, float *slope)
{
    float value = c[degree];
    *slope = 0.0f;
    TERN_UNROLL
    for (int n = degree - 1; n >= 0; n--) {
        *slope = multiply_add(*slope, x, value);
        value = multiply_add(value, x, c[n]);
    }
    return value;
}

/* atan2f(), which on a CPU must not be a call if loops are to be vectorised. The polynomial is a
 * minimax fit to within 2e-8. */
TERN_INLINE float angle_of(float y, float x)
{
#if TERN_ON_DEVICE
    return atan2f(y, x);
#else
    const float c[] = {-0.333331527f,  0.199937725f,  -0.142110524f,  0.10665993f,
                       -0.0755218926f, 0.0432115629f, -0.0163677437f, 0.002920646f};
    const float across = fabsf(y), along = fabsf(x);
    const bool steep = across > along;
    const float t = (steep ? along : across) / ((steep ? across : along) + TINY_SQUARE);
    float slope;
    const float small = multiply_add(polynomial(c, 7, t * t, &slope) * (t * t), t, t);
    const float axis = steep ? (float)(TERN_PI / 2.0) : x < 0.0f ? (float)TERN_PI : 0.0f;
    return copysignf(axis + (steep != (x < 0.0f) ? -small : small), y);
#endif
}

TERN_INLINE float length_of(tern_vec3 b)
{
    return sqrtf(vec3_norm2(b));
}

/* Each *_apply() adds to g, given the energy's slope by one coordinate. */
TERN_INLINE void length_apply(tern_vec3 b, float slope, tern_vec3 *g)
{
    *g = vec3_add_scaled(*g, b, slope * safe_inverse_sqrt(vec3_norm2(b)));
}

TERN_INLINE float harmonic_bond(tern_vec3 b, float r0, float k, tern_vec3 *g)
{
    const float stretch = length_of(b) - r0;
    length_apply(b, k * stretch, g);
    return 0.5f * k * stretch * stretch;
}

TERN_INLINE float gromos_bond(tern_vec3 b, const float *p, tern_vec3 *g)
{
    const float excess = vec3_norm2(b) - p[0];
    *g = vec3_add_scaled(*g, b, p[1] * excess);
    return 0.25f * p[1] * excess * excess;
}

/* Returns the Lennard-Jones energy. */
TERN_INLINE float listed_pair(tern_vec3 b, const float *p, float softening, tern_vec3 *g,
                              float *coulomb)
{
    const float inv_r = inverse_sqrt(vec3_norm2(b) + softening), inv_r2 = inv_r * inv_r,
                inv_r6 = inv_r2 * inv_r2 * inv_r2;
    const float attraction = p[0] * inv_r6, repulsion = p[1] * inv_r6 * inv_r6;
    *coulomb = p[2] * inv_r;
    *g = vec3_add_scaled(*g, b, (6.0f * attraction - 12.0f * repulsion - *coulomb) * inv_r2);
    return repulsion - attraction;
}

/* The angle at the atom between two links. By the normal rather than the cosine, which keeps its
 * precision near 180 degrees. */
typedef struct bend {
    float angle, inverse_normal;
    tern_vec3 normal;
} bend;

TERN_INLINE bend bend_of(const tern_vec3 *b)
{
    const tern_vec3 normal = vec3_cross(b[0], b[1]);
    const float n2 = vec3_norm2(normal), inv_n = safe_inverse_sqrt(n2);
    const bend result = {angle_of(n2 * inv_n, -vec3_dot(b[0], b[1])), inv_n, normal};
    return result;
}

TERN_INLINE void bend_apply(const bend *t, const tern_vec3 *b, float slope, tern_vec3 *g)
{
    const float torque = slope * t->inverse_normal;
    g[0] = vec3_add_scaled(g[0], vec3_cross(t->normal, b[0]),
                           torque / (vec3_norm2(b[0]) + TINY_SQUARE));
    g[1] = vec3_add_scaled(g[1], vec3_cross(b[1], t->normal),
                           torque / (vec3_norm2(b[1]) + TINY_SQUARE));
}

TERN_INLINE float harmonic_angle(const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    const bend t = bend_of(b);
    const float excess = t.angle - p[0];
    bend_apply(&t, b, p[1] * excess, g);
    return 0.5f * p[1] * excess * excess;
}

/* The same angle, for potentials of its cosine. */
typedef struct corner {
    float cosine, inverse_length[2];
    tern_vec3 unit[2];
} corner;

TERN_INLINE corner corner_of(const tern_vec3 *b)
{
    corner c;
    TERN_UNROLL
    for (int k = 0; k < 2; k++) {
        c.inverse_length[k] = safe_inverse_sqrt(vec3_norm2(b[k]));
        c.unit[k] = vec3_scale(b[k], c.inverse_length[k]);
    }
    c.cosine = -vec3_dot(c.unit[0], c.unit[1]);
    return c;
}

TERN_INLINE void corner_apply(const corner *c, float slope, tern_vec3 *g)
{
    TERN_UNROLL
    for (int k = 0; k < 2; k++)
        g[k] = vec3_add_scaled(g[k], vec3_reject(c->unit[1 - k], c->unit[k]),
                               -slope * c->inverse_length[k]);
}

TERN_INLINE float gromos_angle(const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    const corner c = corner_of(b);
    const float excess = c.cosine - p[0];
    corner_apply(&c, p[1] * excess, g);
    return 0.5f * p[1] * excess * excess;
}

TERN_INLINE float urey_bradley(const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    const float bond = harmonic_bond(vec3_add(b[0], b[1]), p[2], p[3], &g[0]);
    g[1] = g[0];
    return bond + harmonic_angle(b, p, g);
}

/* A dihedral angle and its gradient by three links: Blondel and Karplus, J. Comput. Chem. 17,
 * 1132 (1996). Where three atoms are in line, the angle is 0 and has no gradient. */
typedef struct torsion {
    float cosine, sine;
    tern_vec3 gradient[3];
} torsion;

TERN_INLINE torsion torsion_of(const tern_vec3 *b)
{
    const tern_vec3 m = vec3_cross(b[0], b[1]), n = vec3_cross(b[1], b[2]);
    const float axis2 = vec3_norm2(b[1]), m2 = vec3_norm2(m), n2 = vec3_norm2(n);
    const float least = 1e-7f * axis2 * axis2;
    torsion t = {1.0f, 0.0f, {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}};
    if (m2 <= least || n2 <= least)
        return t;
    const float inv_m = inverse_sqrt(m2), inv_n = inverse_sqrt(n2), inv_axis = inverse_sqrt(axis2);
    const float axis = axis2 * inv_axis;
    t.cosine = vec3_dot(m, n) * inv_m * inv_n;
    t.sine = vec3_dot(b[0], n) * axis * inv_m * inv_n;
    t.gradient[0] = vec3_scale(m, axis * inv_m * inv_m);
    t.gradient[2] = vec3_scale(n, axis * inv_n * inv_n);
    t.gradient[1] =
        vec3_add_scaled(vec3_scale(t.gradient[0], -vec3_dot(b[0], b[1]) * inv_axis * inv_axis),
                        t.gradient[2], -vec3_dot(b[2], b[1]) * inv_axis * inv_axis);
    return t;
}

TERN_INLINE void torsion_apply(const torsion *t, float slope, tern_vec3 *g)
{
    TERN_UNROLL
    for (int k = 0; k < 3; k++)
        g[k] = vec3_add_scaled(g[k], t->gradient[k], slope);
}

enum { LOW_MULTIPLICITY = 6 };

/* p holds k, k cos phi0, k sin phi0 and a multiplicity that is not negative. If that is known to
 * be `low`, the loop has a fixed length. */
TERN_INLINE float periodic_dihedral(const tern_vec3 *b, const float *p, bool low, tern_vec3 *g)
{
    const torsion t = torsion_of(b);
    float cosine = 1.0f, sine = 0.0f;
    for (int n = low ? LOW_MULTIPLICITY : (int)p[3]; n > 0; n--) {
        const bool turns = !low || (float)n <= p[3];
        const float next = cosine * t.cosine - sine * t.sine;
        sine = turns ? sine * t.cosine + cosine * t.sine : sine;
        cosine = turns ? next : cosine;
    }
    torsion_apply(&t, p[3] * (cosine * p[2] - sine * p[1]), g);
    return p[0] + cosine * p[1] + sine * p[2];
}

/* p holds the Ryckaert-Bellemans coefficients. */
TERN_INLINE float power_dihedral(const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    const torsion t = torsion_of(b);
    float slope;
    const float energy = polynomial(p, 5, -t.cosine, &slope);
    torsion_apply(&t, slope * t.sine, g);
    return energy;
}

/* How far the angle is from phi0, the short way round. */
TERN_INLINE float torsion_from(const torsion *t, float phi0)
{
    const float turn = (float)(2.0 * TERN_PI), twist = angle_of(t->sine, t->cosine) - phi0;
    return twist - turn * round_small(twist / turn);
}

TERN_INLINE float harmonic_dihedral(const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    const torsion t = torsion_of(b);
    const float twist = torsion_from(&t, p[0]);
    torsion_apply(&t, p[1] * twist, g);
    return 0.5f * p[1] * twist * twist;
}

/* The cubic Hermite basis at an angle, by end of the interval and then for the value and the
 * derivative there. Returns the interval. */
TERN_INLINE int32_t hermite_basis(const torsion *t, int32_t size, float basis[2][2],
                                  float slopes[2][2])
{
    const float h = (float)(2.0 * TERN_PI) / (float)size;
    const float at = (angle_of(t->sine, t->cosine) + (float)TERN_PI) / h;
    const int32_t interval = clamped_index(at, size - 1);
    const float u = at - (float)interval, v = 1.0f - u;
    basis[0][0] = v * v * (1.0f + 2.0f * u), slopes[0][0] = -6.0f * u * v / h;
    basis[0][1] = h * u * v * v, slopes[0][1] = v * (1.0f - 3.0f * u);
    basis[1][0] = u * u * (1.0f + 2.0f * v), slopes[1][0] = 6.0f * u * v / h;
    basis[1][1] = -h * u * u * v, slopes[1][1] = u * (1.0f - 3.0f * v);
    return interval;
}

TERN_INLINE float correction_map(const tern_vec3 *b, const float *p, const tern_cmap *cmap,
                                 tern_vec3 *g)
{
    const torsion phi = torsion_of(b), psi = torsion_of(b + 1);
    const int32_t size = cmap->size;
    float u[2][2], du[2][2], v[2][2], dv[2][2];
    const int32_t row = hermite_basis(&phi, size, u, du), column = hermite_basis(&psi, size, v, dv);
    float energy = 0.0f, by_phi = 0.0f, by_psi = 0.0f;
    TERN_UNROLL
    for (int vertex = 0; vertex < 4; vertex++) {
        const int i = vertex / 2, j = vertex % 2;
        const int32_t node = ((int32_t)p[0] * size + (row + i) % size) * size + (column + j) % size;
        TERN_UNROLL
        for (int k = 0; k < 4; k++) {
            const float value = cmap->nodes[4 * node + k];
            energy += value * u[i][k % 2] * v[j][k / 2];
            by_phi += value * du[i][k % 2] * v[j][k / 2];
            by_psi += value * u[i][k % 2] * dv[j][k / 2];
        }
    }
    torsion_apply(&phi, by_phi, g);
    torsion_apply(&psi, by_psi, g + 1);
    return energy;
}

/* d is the atom's offset from its anchor. This sets *g. */
TERN_INLINE float position_restraint(tern_vec3 d, const float *p, tern_vec3 *g)
{
    *g = vec3(p[0] * d.x, p[1] * d.y, p[2] * d.z);
    return 0.5f * vec3_dot(*g, d);
}

#endif
