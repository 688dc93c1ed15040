/* The switching functions in single precision, in forms that neither cancel nor overflow. */
#ifndef TERN_COLVAR_SWITCH_MATH_H
#define TERN_COLVAR_SWITCH_MATH_H

#include "colvar/switching.h"
#include "colvar/wide.h"
#include "core/units.h"

typedef struct switched {
    wide value, slope;
} switched;

/* The sum of y^k for k below `terms`, which is (1 - y^terms)/(1 - y) without its pole. */
WIDE_INLINE switched geometric_sum(wide y, int32_t terms)
{
    switched p = {wide_splat(1.0f), wide_splat(0.0f)};
    for (int32_t k = 1; k < terms; k++) {
        p.slope = wide_fma(p.slope, y, p.value);
        p.value = wide_fma(p.value, y, wide_splat(1.0f));
    }
    return p;
}

/* With P for those sums, s = 1 - y^n P(m - n)/P(m) below 1. Beyond, s(y) = y^(n - m) s(1/y). */
WIDE_INLINE switched switch_rational(wide y, int32_t n, int32_t m)
{
    const wide u = wide_min(y, wide_inverse(y));
    const switched gap = geometric_sum(u, m - n), all = geometric_sum(u, m);
    const wide per_all = wide_inverse(all.value), share = gap.value * per_all;
    const wide lead = wide_power(u, n - 1), tail = wide_power(u, m - n);
    const wide s = geometric_sum(u, n).value * per_all;
    const wide slope = -lead * ((float)n * share + u * (gap.slope - share * all.slope) * per_all);
    const switched result = {
        wide_choose(y > 1.0f, tail * s, s),
        wide_choose(y > 1.0f, -u * tail * ((float)(m - n) * s + u * slope), slope)};
    return result;
}

/* 1/(1 + y^n) */
WIDE_INLINE switched switch_halved(wide y, int32_t n)
{
    const wide lead = wide_min(wide_power(y, n - 1), wide_splat(1e18f));
    const wide s = wide_inverse(wide_fma(lead, y, wide_splat(1.0f)));
    const switched result = {s, (float)-n * lead * s * s};
    return result;
}

/* Where the power is out of range, its logarithm still is not. */
WIDE_INLINE switched switch_smap(const switch_constants *c, wide y)
{
    const float most = 1e30f;
    const wide t = wide_min(c->weight * wide_power(y, c->n), wide_splat(most));
    wide logarithm = wide_log(1.0f + t);
    if (wide_any_below(-t, -0.5f * most))
        logarithm =
            wide_choose(t < most, logarithm,
                        logf(c->weight) + (float)c->n * wide_log(wide_max(y, wide_splat(1.0f))));
    const wide s = wide_exp((float)-c->m / (float)c->n * logarithm);
    const switched result = {s, (float)-c->m * s * (t * wide_inverse(1.0f + t)) * wide_inverse(y)};
    return result;
}

/* 1/(1 + exp z) */
WIDE_INLINE switched switch_logistic(wide z)
{
    const wide small = wide_exp(wide_min(z, -z)), share = wide_inverse(1.0f + small);
    const switched result = {wide_choose(z > 0.0f, small * share, share), -small * share * share};
    return result;
}

/* sin(pi y/2) for y in 0 to 1. */
WIDE_INLINE wide quarter_sine(wide y)
{
    const wide h = (float)(TERN_PI / 2) * y;
    wide series = wide_splat(1.0f);
    TERN_UNROLL
    for (int k = 12; k > 0; k -= 2)
        series = wide_fma(series, h * h * (-1.0f / (float)(k * (k + 1))), wide_splat(1.0f));
    return h * series;
}

/* The slope is by y, which is positive. */
WIDE_INLINE switched switch_of_kind(const switch_constants *c, wide y, wide r)
{
    const wide within = wide_min(y, wide_splat(1.0f)), left = 1.0f - within;
    switched s;
    switch (c->kind) {
    case TERN_SWITCH_RATIONAL:
        return c->m == 2 * c->n ? switch_halved(y, c->n) : switch_rational(y, c->n, c->m);
    case TERN_SWITCH_EXP:
        s.value = wide_exp(-y), s.slope = -s.value;
        return s;
    case TERN_SWITCH_GAUSSIAN:
        s.value = wide_exp(-0.5f * y * y), s.slope = -y * s.value;
        return s;
    case TERN_SWITCH_TANH:
        s = switch_logistic(2.0f * y);
        s.value *= 2.0f, s.slope *= 4.0f;
        return s;
    case TERN_SWITCH_SMAP:
        return switch_smap(c, y);
    case TERN_SWITCH_CUBIC:
        s.value = left * left * (1.0f + 2.0f * within), s.slope = -6.0f * within * left;
        return s;
    case TERN_SWITCH_COSINE:
        s.value = quarter_sine(left), s.slope = (float)-TERN_PI * s.value * quarter_sine(within);
        s.value *= s.value;
        return s;
    default:
        s = switch_logistic(c->beta * (r - c->r0));
        s.slope *= c->beta * c->r0;
        return s;
    }
}

/* These two take the squared distance, and give the slope over the distance. */
WIDE_INLINE switched switch_any(const switch_constants *c, wide r2)
{
    const wide r = wide_sqrt(r2), y = (r - c->d0) * c->per_r0, least = wide_splat(1e-15f);
    const switched s = switch_of_kind(c, wide_max(y, least), r);
    const wide slope = s.slope * (c->per_r0 * c->stretch) * wide_inverse(wide_max(r, least));
    const switched result = {
        wide_choose(y > 0.0f, wide_fma(s.value, wide_splat(c->stretch), wide_splat(c->shift)),
                    wide_splat(1.0f)),
        wide_choose(y > 0.0f, slope, wide_splat(0.0f))};
    return result;
}

WIDE_INLINE switched switch_usual(const switch_constants *c, wide r2)
{
    const float per_area = c->per_r0 * c->per_r0;
    const wide y2 = wide_min(r2 * per_area, wide_splat(1e8f)), y4 = y2 * y2;
    const wide s = wide_inverse(wide_fma(y4, y2, wide_splat(1.0f)));
    const switched result = {wide_fma(s, wide_splat(c->stretch), wide_splat(c->shift)),
                             y4 * s * s * (-6.0f * per_area * c->stretch)};
    return result;
}

#endif
