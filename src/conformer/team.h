/* The threads that work on one conformer: a block on a GPU, or one thread on a CPU.
 *
 * The kernels compute in `real`, which is double where CONFORMER_DOUBLE is defined. A vector is
 * four rows of a molecule's pitch, one for each coordinate, and is zero beyond the atoms. */
#ifndef TERN_CONFORMER_TEAM_H
#define TERN_CONFORMER_TEAM_H

#include "conformer/batch.h"

#ifdef CONFORMER_DOUBLE
typedef double real;
#define REAL_FUNCTION(name) name
#else
typedef float real;
#define REAL_FUNCTION(name) name##f
#endif

#define TINY ((real)1e-18)

#ifdef __CUDACC__
#define VECTORISED(...) TERN_ROLLED
#define ROLLED TERN_ROLLED
#else
#define VECTORISED(...) TERN_OMP(simd __VA_ARGS__)
#define ROLLED
#endif

/* A block's size is fixed, since the order of a conformer's sums depends on it. Half the size does
 * 15% more in a large batch, but a conformer then takes half as long again. */
enum { TEAM_THREADS = 128, TEAM_WARPS = 4, MOST_SUMS = 4 };
enum { TEAM_SIZE = TERN_ON_DEVICE ? TEAM_THREADS : 1, ROW_PARTS = TERN_ON_DEVICE ? 4 : 1 };

typedef struct team {
    const batch_view *batch;
    packed_molecule molecule;
    int32_t length; /* of a vector */
    const real *bounds;
    real *x, *gradient, *start, *direction;
    real *far;      /* FAR_VECTORS */
    real *partials; /* two turns of MOST_SUMS for each warp */
    int32_t turn;
} team;

/* Each member meets the same elements in every such loop, so these need no barrier between them. */
#define EACH_ELEMENT(t, k) for (int32_t k = team_member(); (k) < (t)->length; (k) += TEAM_SIZE)
#define EACH_ATOM(t, i)                                                                            \
    for (int32_t i = team_member(); (i) < (t)->molecule.atom_count; (i) += TEAM_SIZE)

TERN_INLINE real root(real x)
{
    return REAL_FUNCTION(sqrt)(x);
}

TERN_INLINE real fused(real a, real b, real c)
{
#if TERN_ON_DEVICE || defined(__FMA__)
    return REAL_FUNCTION(fma)(a, b, c);
#else
    return a * b + c;
#endif
}

TERN_INLINE real inverse_root(real x)
{
#if TERN_ON_DEVICE
    return REAL_FUNCTION(rsqrt)(x);
#else
    return 1 / root(x);
#endif
}

TERN_INLINE real size_of(real x)
{
    return REAL_FUNCTION(fabs)(x);
}

TERN_INLINE real larger(real a, real b)
{
    return a > b ? a : b;
}

TERN_INLINE real smaller(real a, real b)
{
    return a < b ? a : b;
}

/* Signed, and 0 between the limits. */
TERN_INLINE real excess(real value, real low, real high)
{
    return value - smaller(larger(value, low), high);
}

/* The sum over `lanes` neighbouring lanes. */
TERN_INLINE real neighbours_total(real value, int lanes)
{
#if TERN_ON_DEVICE
    TERN_UNROLL
    for (int distance = lanes / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffffu, value, distance);
#endif
    (void)lanes;
    return value;
}

/* Gives every member the same sums. It is also a barrier. */
TERN_INLINE void team_totals(team *t, real *values, int count)
{
    if (TEAM_SIZE == 1)
        return;
    real *partials = t->partials + t->turn * TEAM_WARPS * MOST_SUMS;
    t->turn ^= 1;
    for (int k = 0; k < count; k++) {
        const real sum = neighbours_total(values[k], LANE_COUNT);
        if (lanes_self() == 0)
            partials[TEAM_WARPS * k + team_member() / LANE_COUNT] = sum;
    }
    team_sync();
    for (int k = 0; k < count; k++, partials += TEAM_WARPS)
        values[k] = (partials[0] + partials[1]) + (partials[2] + partials[3]);
}

TERN_INLINE real team_total(team *t, real value)
{
    team_totals(t, &value, 1);
    return value;
}

TERN_INLINE real team_dot(team *t, const real *a, const real *b)
{
#if TERN_ON_DEVICE
    real sum = 0;
    TERN_ROLLED
    EACH_ELEMENT (t, k)
        sum = fused(a[k], b[k], sum);
    return team_total(t, sum);
#else
    /* OpenMP's reduction would add the lanes one after the other. */
    real sums[ROW_UNIT] = {0};
    for (int32_t first = 0; first < t->length; first += ROW_UNIT) {
        VECTORISED()
        for (int k = 0; k < ROW_UNIT; k++)
            sums[k] += a[first + k] * b[first + k];
    }
    for (int k = 0; k < 4; k++)
        sums[k] = (sums[k] + sums[k + 8]) + (sums[k + 4] + sums[k + 12]);
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
#endif
}

/* `to` may be `a` or `b`. */
TERN_INLINE void team_combine(const team *t, real *to, const real *a, real factor, const real *b)
{
    VECTORISED()
    EACH_ELEMENT (t, k)
        to[k] = fused(factor, b[k], a[k]);
}

/* Makes `d` into scale (d + factor a), and returns its product with `b`. */
TERN_INLINE real team_combine_dot(team *t, real *d, real factor, const real *a, real scale,
                                  const real *b)
{
    real sum = 0;
    VECTORISED()
    EACH_ELEMENT (t, k) {
        const real other = TERN_ON_DEVICE ? b[k] : 0, made = scale * fused(factor, a[k], d[k]);
        d[k] = made;
        if (TERN_ON_DEVICE)
            sum = fused(made, other, sum);
    }
    return TERN_ON_DEVICE ? team_total(t, sum) : team_dot(t, d, b);
}

TERN_INLINE void team_scale(const team *t, real *to, real factor, const real *from)
{
    VECTORISED()
    EACH_ELEMENT (t, k)
        to[k] = factor * from[k];
}

typedef struct point {
    real x, y, z;
} point;

TERN_INLINE point point_of(const team *t, const real *vector, int32_t atom)
{
    const point p = {vector[atom], vector[atom + t->molecule.pitch],
                     vector[atom + 2 * t->molecule.pitch]};
    return p;
}

TERN_INLINE point combine(point a, real factor, point b)
{
    const point p = {fused(factor, b.x, a.x), fused(factor, b.y, a.y), fused(factor, b.z, a.z)};
    return p;
}

TERN_INLINE point minus(point a, point b)
{
    const point p = {a.x - b.x, a.y - b.y, a.z - b.z};
    return p;
}

TERN_INLINE point scaled(real factor, point a)
{
    const point p = {factor * a.x, factor * a.y, factor * a.z};
    return p;
}

TERN_INLINE real dot(point a, point b)
{
    return fused(a.x, b.x, fused(a.y, b.y, a.z * b.z));
}

TERN_INLINE point cross(point a, point b)
{
    const point p = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return p;
}

/* Returns one over the length that it had. */
TERN_INLINE real normalise(point *a)
{
    const real inverse = inverse_root(dot(*a, *a) + TINY);
    *a = scaled(inverse, *a);
    return inverse;
}

#endif
