/* All that the pair and mesh modules know of a split: its long-range part, in real and in
 * reciprocal space. */
#ifndef TERN_TOPOLOGY_SPLIT_H
#define TERN_TOPOLOGY_SPLIT_H

#include <tern/topology.h>

#include "core/units.h"
#include "core/vec.h"
#include "gpu_utils/context.h"

TERN_BEGIN_DECLS

/* Requires a split of r^-6 if `dispersion` is set, and else one of 1/r. */
tern_status tern_check_split(tern_context *ctx, const tern_split *split, bool dispersion);

TERN_INLINE double coulomb_prefactor(double epsilon_r)
{
    return epsilon_r > 0.0 ? TERN_COULOMB / epsilon_r : 0.0;
}

/* The long-range potential at a squared distance. */
TERN_INLINE double split_potential(const tern_split *split, double r2)
{
    const double beta = split->coefficient, z = beta * beta * r2;
    if (split->kind == TERN_SPLIT_POLYNOMIAL) {
        double sum = 0.0;
        for (int n = TERN_SPLIT_TERMS - 1; n >= 0; n--)
            sum = sum * z + split->terms[n];
        return z < 1.0 ? beta * sum : 1.0 / sqrt(r2);
    }
    if (z < 1e-4)
        return 2.0 * beta / TERN_SQRT_PI * (1.0 - z / 3.0 + z * z / 10.0);
    return erf(sqrt(z)) / sqrt(r2);
}

/* Its force over the distance. */
TERN_INLINE double split_force(const tern_split *split, double r2)
{
    const double beta = split->coefficient, z = beta * beta * r2;
    if (split->kind == TERN_SPLIT_POLYNOMIAL) {
        double sum = 0.0;
        for (int n = TERN_SPLIT_TERMS - 1; n >= 1; n--)
            sum = sum * z - 2.0 * n * split->terms[n];
        return z < 1.0 ? beta * beta * beta * sum : 1.0 / (r2 * sqrt(r2));
    }
    if (z < 1e-4)
        return 4.0 * beta * beta * beta / TERN_SQRT_PI * (1.0 / 3.0 - z / 5.0 + z * z / 14.0);
    return (split_potential(split, r2) - 2.0 * beta / TERN_SQRT_PI * exp(-z)) / r2;
}

/* A Gaussian split's Fourier transform at a squared wave number m2 > 0, in cycles per nm, and the
 * derivative of its logarithm by m2. */
TERN_INLINE float gaussian_transform(const tern_split *split, float m2, float *slope)
{
    const float width = (float)TERN_PI / (float)split->coefficient;
    *slope = -(width * width + 1.0f / m2);
    return expf(-width * width * m2) / ((float)TERN_PI * m2);
}

/* A polynomial split's transform is that of 1/r times a share, which is tabulated in cubic pieces
 * against the angular wave number times the cut-off. The mesh drops waves beyond the table. */
enum { SHARE_REACH = 64, SHARE_PIECES = 256 };

TERN_INLINE float polynomial_transform(const tern_split *split, const tern_vec4 *shares, float m2,
                                       float *slope)
{
    const float per_wave = (float)(2.0 * TERN_PI * SHARE_PIECES / SHARE_REACH);
    const float at = per_wave / (float)split->coefficient * sqrtf(m2), inverse = 1.0f / m2;
    const int32_t piece = clamped_index(at, SHARE_PIECES);
    const tern_vec4 c = shares[piece]; /* the one after the last is zero */
    const float t = at - (float)piece, share = c.x + t * (c.y + t * (c.z + t * c.w));
    const float rise = c.y + t * (2.0f * c.z + 3.0f * t * c.w);
    *slope = fabsf(share) > 1e-20f ? (0.5f * at * rise / share - 1.0f) * inverse : 0.0f;
    return share * inverse * (float)(1.0 / TERN_PI);
}

/* The short-range part's integral over all space, which a neutralising background feels. */
TERN_INLINE double split_short_range_integral(const tern_split *split)
{
    double integral = 1.0;
    if (split->kind == TERN_SPLIT_POLYNOMIAL) {
        integral = 2.0;
        for (int n = 0; n < TERN_SPLIT_TERMS; n++)
            integral -= 4.0 * split->terms[n] / (2 * n + 3);
    }
    return TERN_PI * integral / (split->coefficient * split->coefficient);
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

TERN_END_DECLS
#endif
