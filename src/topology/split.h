/* All that the pair and mesh modules know of a split: its long-range part, in real and in
 * reciprocal space. */
#ifndef TERN_TOPOLOGY_SPLIT_H
#define TERN_TOPOLOGY_SPLIT_H

#include <tern/topology.h>

#include "core/inline.h"
#include "core/units.h"

TERN_INLINE bool split_is_valid(const tern_split *split, tern_split_kind kind)
{
    return split->kind == kind && split->coefficient > 0.0 && split->coefficient < 1e3;
}

TERN_INLINE double coulomb_prefactor(double epsilon_r)
{
    return epsilon_r > 0.0 ? TERN_COULOMB / epsilon_r : 0.0;
}

/* The long-range potential at a squared distance. */
TERN_INLINE double split_potential(const tern_split *split, double r2)
{
    const double beta = split->coefficient, z = beta * beta * r2;
    if (z < 1e-4)
        return 2.0 * beta / TERN_SQRT_PI * (1.0 - z / 3.0 + z * z / 10.0);
    return erf(sqrt(z)) / sqrt(r2);
}

/* Its force over the distance. */
TERN_INLINE double split_force(const tern_split *split, double r2)
{
    const double beta = split->coefficient, z = beta * beta * r2;
    if (z < 1e-4)
        return 4.0 * beta * beta * beta / TERN_SQRT_PI * (1.0 / 3.0 - z / 5.0 + z * z / 14.0);
    return (split_potential(split, r2) - 2.0 * beta / TERN_SQRT_PI * exp(-z)) / r2;
}

/* Its Fourier transform at a squared wave number m2 > 0, in cycles per nm. */
TERN_INLINE float split_transform(const tern_split *split, float m2)
{
    const float width = (float)TERN_PI / (float)split->coefficient;
    return expf(-width * width * m2) / ((float)TERN_PI * m2);
}

/* The derivative of that transform's logarithm by m2. */
TERN_INLINE float split_transform_slope(const tern_split *split, float m2)
{
    const float width = (float)TERN_PI / (float)split->coefficient;
    return -(width * width + 1.0f / m2);
}

/* The short-range part's integral over all space, which a neutralising background feels. */
TERN_INLINE double split_short_range_integral(const tern_split *split)
{
    return TERN_PI / (split->coefficient * split->coefficient);
}

/* exp(-z) times the sum of z^k / (k + n)!, which is free of cancellation at small z. */
TERN_INLINE double exponential_tail(double z, int n)
{
    const int series_terms = 18;
    double head = 0.0, term = 1.0, sum = 0.0, power = 1.0, coefficient = 1.0;
    for (int k = 1; k <= n; k++) {
        head += coefficient * power;
        power *= z;
        coefficient /= k;
    }
    if (z >= 1.0)
        return (1.0 - exp(-z) * head) / power;
    for (int k = 1; k <= series_terms; k++) {
        sum += term;
        term *= z / (k + n);
    }
    return exp(-z) * coefficient * sum;
}

/* The same for r^-6: the long-range potential, and its force over the distance. */
TERN_INLINE double dispersion_potential(const tern_split *split, double r2)
{
    const double b2 = split->coefficient * split->coefficient;
    return b2 * b2 * b2 * exponential_tail(b2 * r2, 3);
}

TERN_INLINE double dispersion_force(const tern_split *split, double r2)
{
    const double b2 = split->coefficient * split->coefficient;
    return 6.0 * b2 * b2 * b2 * b2 * exponential_tail(b2 * r2, 4);
}

/* Its Fourier transform, which is finite at m2 = 0, and the slope of the logarithm. */
TERN_INLINE float dispersion_transform(const tern_split *split, float m2, float *slope)
{
    const float beta = (float)split->coefficient, width = (float)TERN_PI / beta;
    const float b2 = width * width * m2, b = sqrtf(b2), gauss = expf(-b2);
    const float fall = gauss - (float)TERN_SQRT_PI * b * erfcf(b), shape = gauss - 2.0f * b2 * fall;
    *slope = shape > 1e-30f ? -3.0f * width * width * fall / shape : 0.0f;
    return (float)(TERN_PI * TERN_SQRT_PI / 3.0) * beta * beta * beta * shape;
}

#endif
