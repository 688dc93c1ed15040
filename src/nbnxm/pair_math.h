/* The arithmetic of a pair, for a GPU thread or for the lanes of a CPU vector.
 *
 * The includer first defines the type `lanes` and, for it, lanes_splat, lanes_fma, lanes_max and
 * lanes_if_below(a, b, value), which is the value where a < b and zero elsewhere. */
#ifndef TERN_NBNXM_PAIR_MATH_H
#define TERN_NBNXM_PAIR_MATH_H

#include "nbnxm/pair_constants.h"

/* Evaluates a polynomial at `count` squared distances, interleaved to hide the latency. */
TERN_INLINE void pair_polynomial(float centre, const float *coefficients, int degree, int count,
                                 const lanes *r2, lanes *value)
{
    TERN_UNROLL
    for (int i = 0; i < count; i++)
        value[i] = lanes_splat(coefficients[degree]);
    TERN_UNROLL
    for (int p = degree - 1; p >= 0; p--) {
        TERN_UNROLL
        for (int i = 0; i < count; i++)
            value[i] = lanes_fma(value[i], r2[i] - (degree == DEGREE_SHORT ? 0.0f : centre),
                                 lanes_splat(coefficients[p]));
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
    pair_polynomial(degree == DEGREE_SHORT ? 0.0f : c->centre, c->energy,
                    degree == DEGREE_FLAT || degree == DEGREE_SHORT ? degree + 1 : DEGREE_HIGH, 1,
                    &r2, &smooth);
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

typedef struct pair_terms {
    lanes force, energy;
} pair_terms;

/* What a pair gives back for a unit C6 on the mesh, within the cut-off. */
TERN_INLINE pair_terms pair_mesh_terms(const pair_constants *c, lanes r2)
{
    pair_terms terms;
    pair_polynomial(c->mesh.centre, c->mesh.force, DEGREE_HIGH, 1, &r2, &terms.force);
    pair_polynomial(c->mesh.centre, c->mesh.energy, DEGREE_HIGH, 1, &r2, &terms.energy);
    return terms;
}

/* Lennard-Jones with a mesh, or else with a potential switch. */
TERN_INLINE pair_terms pair_general_lj(const pair_constants *c, lanes r2, lanes inv_r, lanes c6,
                                       lanes c12, lanes c6_mesh)
{
    lanes force = pair_add_lj_force(c, false, r2, inv_r, c6, c12, lanes_splat(0.0f));
    lanes energy = pair_lj_energy(c, false, r2, inv_r, c6, c12);
    if (c->has_lj_mesh) {
        const pair_terms mesh = pair_mesh_terms(c, r2);
        force = lanes_fma(c6_mesh, mesh.force, force);
        energy = lanes_fma(c6_mesh, mesh.energy - c->mesh.shift, energy);
    } else {
        /* In t and u = 1 - t, the switch is u^3 (1 + 3 t + 6 t^2) and its slope -30 t^2 u^2. */
        const lanes t = pair_switch_depth(c, r2, inv_r) * c->inverse_switch_width, u = 1.0f - t;
        const lanes rest =
            lanes_fma(lanes_fma(t, lanes_splat(6.0f), lanes_splat(3.0f)), t, lanes_splat(1.0f));
        const lanes kept = u * u * u * rest,
                    fall = t * t * (u * u) * (30.0f * c->inverse_switch_width);
        force = lanes_fma(force, kept, energy * inv_r * fall);
        energy *= kept;
    }
    const pair_terms terms = {lanes_if_below(r2, c->lj_cutoff2, force),
                              lanes_if_below(r2, c->lj_cutoff2, energy)};
    return terms;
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
