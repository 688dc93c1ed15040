/* All that the pair and mesh modules know of a split: its long-range part, in real and in
 * reciprocal space. */
#ifndef TERN_TOPOLOGY_SPLIT_H
#define TERN_TOPOLOGY_SPLIT_H

#include <tern/topology.h>

#include "core/inline.h"
#include "core/units.h"

TERN_INLINE bool split_is_valid(const tern_split *split)
{
    return split->kind == TERN_SPLIT_GAUSSIAN && split->coefficient > 0.0 &&
           split->coefficient < 1e3;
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

#endif
