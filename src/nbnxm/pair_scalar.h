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

/* pair_add_lj_force() for a force switch of at most 1 nm that ends at the Coulomb cut-off. A GPU
 * clamps a result to [0, 1] for nothing. */
TERN_INLINE float pair_add_brief_switch(const pair_constants *c, float r2, float inv_r, float c6,
                                        float c12, float force)
{
    const float depth = multiply_add(r2, inv_r, -c->lj_switch);
#if TERN_ON_DEVICE
    const float s = __saturatef(depth);
#else
    const float s = fmaxf(depth, 0.0f);
#endif
    const float inv_r2 = inv_r * inv_r, inv_r6 = inv_r2 * inv_r2 * inv_r2;
    const float ramp = multiply_add(c12, multiply_add(s, c->twelve.b, c->twelve.a),
                                    -c6 * multiply_add(s, c->six.b, c->six.a));
    force = multiply_add(multiply_add(c12, inv_r6, -c6) * inv_r6, inv_r2, force);
    return multiply_add(ramp, s * s * inv_r, force);
}

#endif
