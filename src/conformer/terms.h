/* The terms of three or four atoms. Each returns its energy, and sets its gradient in `g`. */
#ifndef TERN_CONFORMER_TERMS_H
#define TERN_CONFORMER_TERMS_H

#include "conformer/team.h"
#include "core/units.h"

TERN_INLINE void balance(point *g)
{
    g[3] = minus(minus(scaled(-1, g[0]), g[1]), g[2]);
}

TERN_INLINE real volume_of(const point *p)
{
    return dot(minus(p[0], p[3]), cross(minus(p[1], p[3]), minus(p[2], p[3])));
}

TERN_INLINE real volume_term(const quad_term *term, real weight, const point *p, point *g)
{
    const real off = excess(volume_of(p), (real)term->values[0], (real)term->values[1]);
    TERN_UNROLL
    for (int k = 0; k < 3; k++)
        g[k] = scaled(2 * weight * off,
                      cross(minus(p[(k + 1) % 3], p[3]), minus(p[(k + 2) % 3], p[3])));
    balance(g);
    return weight * off * off;
}

/* A cubic in s = sin^2 phi, plus cos phi times a quadratic. In powers of the cosine, the rounding
 * of a flat ring's terms would hide the slopes of soft torsions from the minimiser. */
TERN_INLINE real torsion_term(const quad_term *term, const point *p, point *g)
{
    const point a = minus(p[1], p[0]), b = minus(p[2], p[1]), c = minus(p[3], p[2]);
    point first = cross(a, b), second = cross(b, c);
    const real per_first = normalise(&first), per_second = normalise(&second);
    const real cosine = dot(first, second);
    real v[7];
    TERN_UNROLL
    for (int k = 0; k < 7; k++)
        v[k] = (real)term->values[k];
    const real s = dot(cross(first, second), cross(first, second));
    const real odd = v[4] + s * (v[5] + s * v[6]);
    const real energy = v[0] + s * (v[1] + s * (v[2] + s * v[3])) + cosine * odd;
    const real by_s = v[1] + s * (2 * v[2] + 3 * s * v[3]) + cosine * (v[5] + 2 * s * v[6]);
    const real slope = odd - 2 * cosine * by_s;
    const point by_first = scaled(slope * per_first, combine(second, -cosine, first));
    const point by_second = scaled(slope * per_second, combine(first, -cosine, second));
    const point by_a = cross(b, by_first), by_c = cross(by_second, b);
    const point by_b = minus(cross(by_first, a), cross(by_second, c));
    g[0] = scaled(-1, by_a), g[1] = minus(by_a, by_b), g[2] = minus(by_b, by_c), g[3] = by_c;
    return energy;
}

/* Turns a gradient by the direction of a bond into that by its end. */
TERN_INLINE point across(point by_unit, point unit, real per_length)
{
    return scaled(per_length, combine(by_unit, -dot(by_unit, unit), unit));
}

/* A bond's sin omega is the volume of the three directions over the sine between the other two. */
TERN_INLINE real planar_term(const quad_term *term, const point *p, point *g)
{
    const real constant = (real)term->values[0], least = (real)1e-6;
    point unit[3], by_unit[3];
    real per_length[3], by_cosine[3], energy = 0, by_volume = 0;
    TERN_UNROLL
    for (int k = 0; k < 3; k++)
        unit[k] = minus(p[k], p[3]), per_length[k] = normalise(&unit[k]);
    const real volume = dot(unit[0], cross(unit[1], unit[2]));
    TERN_UNROLL
    for (int k = 0; k < 3; k++) {
        const point a = unit[(k + 1) % 3], b = unit[(k + 2) % 3], normal = cross(a, b);
        const real per_area2 = 1 / (dot(normal, normal) + TINY);
        const real sine2 = smaller(volume * volume * per_area2, 1), cosine = root(1 - sine2);
        const real slope = constant / larger(cosine, least) * per_area2;
        energy += constant * sine2 / (1 + cosine);
        by_volume += slope * volume, by_cosine[k] = slope * sine2 * dot(a, b);
        by_unit[k] = normal;
    }
    TERN_UNROLL
    for (int k = 0; k < 3; k++) {
        const int next = (k + 1) % 3, last = (k + 2) % 3;
        const point sum = combine(scaled(by_volume, by_unit[k]), by_cosine[next], unit[last]);
        g[k] = across(combine(sum, by_cosine[last], unit[next]), unit[k], per_length[k]);
    }
    balance(g);
    return energy;
}

TERN_INLINE real linear_term(const point *p, point *g)
{
    point a = minus(p[0], p[3]), b = minus(p[1], p[3]);
    const real per_a = normalise(&a), per_b = normalise(&b), per_degree = (real)(1 / TERN_DEGREE);
    const real sine = root(dot(cross(a, b), cross(a, b)) + TINY);
    const real off = larger(REAL_FUNCTION(atan2)(sine, -dot(a, b)) * per_degree - 1, 0);
    const real slope = 2 * off * per_degree / sine;
    g[0] = across(scaled(slope, b), a, per_a), g[1] = across(scaled(slope, a), b, per_b);
    g[2] = scaled(0, a);
    balance(g);
    return off * off;
}

TERN_INLINE real any_term(const team *t, const quad_term *term, real chiral_weight, point *g)
{
    point p[4];
    TERN_UNROLL
    for (int k = 0; k < 4; k++)
        p[k] = point_of(t, t->x, term->atoms[k]);
    return term->kind == TERM_VOLUME    ? volume_term(term, chiral_weight, p, g)
           : term->kind == TERM_TORSION ? torsion_term(term, p, g)
           : term->kind == TERM_PLANAR  ? planar_term(term, p, g)
                                        : linear_term(p, g);
}

#endif
