/* pair_math.h for one pair at a time. */
#ifndef TERN_NBNXM_PAIR_SCALAR_H
#define TERN_NBNXM_PAIR_SCALAR_H

#include "core/inline.h"

typedef float lanes;

TERN_INLINE float lanes_splat(float value)
{
    return value;
}
TERN_INLINE float lanes_fma(float a, float b, float c)
{
    return multiply_add(a, b, c);
}
TERN_INLINE float lanes_max(float a, float b)
{
    return fmaxf(a, b);
}
TERN_INLINE float lanes_if_below(float a, float b, float value)
{
    return a < b ? value : 0.0f;
}

#include "nbnxm/pair_math.h"

#endif
