/* The arithmetic of a pair, for a GPU thread or for the lanes of a CPU vector.
 *
 * The includer first defines the type `lanes` and, for it, lanes_splat, lanes_fma, lanes_max and
 * lanes_if_below(a, b, value), which is the value where a < b and zero elsewhere. */
#ifndef TERN_NBNXM_PAIR_MATH_H
#define TERN_NBNXM_PAIR_MATH_H

#include "nbnxm/pair_constants.h"

/* Evaluates a polynomial at `count` squared distances, interleaved to hide the latency. */
TERN_INLINE void pair_polynomial(const pair_constants *c, const float *coefficients, int degree,
                                 int count, const lanes *r2, lanes *value)
{
    TERN_UNROLL
    for (int i = 0; i < count; i++)
        value[i] = lanes_splat(coefficients[degree]);
    TERN_UNROLL
    for (int p = degree - 1; p >= 0; p--) {
        TERN_UNROLL
        for (int i = 0; i < count; i++)
            value[i] = lanes_fma(value[i], r2[i] - c->centre, lanes_splat(coefficients[p]));
    }
}

TERN_INLINE lanes pair_distance2(lanes dx, lanes dy, lanes dz, float least)
{
    return lanes_fma(dx, dx, lanes_fma(dy, dy, lanes_fma(dz, dz, lanes_splat(least))));
}

/* The forces here are over the distance. `smooth` is the force polynomial's value. */
TERN_INLINE lanes pair_coulomb_force(lanes inv_r, lanes smooth, lanes qq)
{
    return lanes_fma(inv_r, inv_r * inv_r, smooth) * qq;
}

TERN_INLINE lanes pair_coulomb_energy(const pair_constants *c, int degree, lanes r2, lanes inv_r,
                                      lanes qq)
{
    lanes smooth;
    pair_polynomial(c, c->energy, degree == DEGREE_FLAT ? 1 : DEGREE_HIGH, 1, &r2, &smooth);
    return (inv_r + smooth - c->coulomb_shift) * qq;
}

TERN_INLINE lanes pair_switch_depth(const pair_constants *c, lanes r2, lanes inv_r)
{
    return lanes_max(lanes_fma(r2, inv_r, lanes_splat(-c->lj_switch)), lanes_splat(0.0f));
}

TERN_INLINE lanes pair_add_lj_force(const pair_constants *c, bool switched, lanes r2, lanes inv_r,
                                    lanes c6, lanes c12, lanes force)
{
    const lanes inv_r2 = inv_r * inv_r, inv_r6 = inv_r2 * inv_r2 * inv_r2;
    const lanes plain = lanes_fma(c12, inv_r6, -c6) * inv_r6;
    if (!switched)
        return lanes_fma(plain, inv_r2, force);
    const lanes s = pair_switch_depth(c, r2, inv_r);
    const lanes six = lanes_fma(s, lanes_splat(c->six.b), lanes_splat(c->six.a));
    const lanes twelve = lanes_fma(s, lanes_splat(c->twelve.b), lanes_splat(c->twelve.a));
    const lanes lj = lanes_fma(lanes_fma(c12, twelve, -c6 * six), s * s, plain * inv_r);
    return lanes_fma(lanes_if_below(r2, c->lj_cutoff2, lj), inv_r, force);
}

TERN_INLINE lanes pair_lj_energy(const pair_constants *c, bool switched, lanes r2, lanes inv_r,
                                 lanes c6, lanes c12)
{
    const lanes inv_r2 = inv_r * inv_r, inv_r6 = inv_r2 * inv_r2 * inv_r2;
    const lanes energy = lanes_fma(c12 * (1.0f / 12.0f), inv_r6, c6 * (-1.0f / 6.0f)) * inv_r6 -
                         (c12 * c->twelve.shift - c6 * c->six.shift);
    if (!switched)
        return energy;
    const lanes s = pair_switch_depth(c, r2, inv_r);
    const lanes six = s * (c->six.b / 4.0f) + c->six.a / 3.0f,
                twelve = s * (c->twelve.b / 4.0f) + c->twelve.a / 3.0f;
    return lanes_if_below(r2, c->lj_cutoff2, energy - (c12 * twelve - c6 * six) * s * s * s);
}

/* Adds d (x) f, which is -2 times the virial of a pair at d with the force f on its far atom. */
TERN_INLINE void pair_add_outer(lanes *tally, const lanes *d, lanes force)
{
    const lanes fx = force * d[0], fy = force * d[1], fz = force * d[2];
    tally[TERN_XX] = lanes_fma(fx, d[0], tally[TERN_XX]);
    tally[TERN_YY] = lanes_fma(fy, d[1], tally[TERN_YY]);
    tally[TERN_ZZ] = lanes_fma(fz, d[2], tally[TERN_ZZ]);
    tally[TERN_XY] = lanes_fma(fx, d[1], tally[TERN_XY]);
    tally[TERN_XZ] = lanes_fma(fx, d[2], tally[TERN_XZ]);
    tally[TERN_YZ] = lanes_fma(fy, d[2], tally[TERN_YZ]);
}

#endif
