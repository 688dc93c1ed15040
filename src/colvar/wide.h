/* One number for each of WIDE lanes, so that a pair loop is written once: the lanes are those of a
 * vector on a CPU, and the threads of a warp on a GPU. */
#ifndef TERN_COLVAR_WIDE_H
#define TERN_COLVAR_WIDE_H

#include "gpu_utils/kernel.h"

#ifdef __CUDACC__

#include "gpu_utils/cuda.cuh"

#define WIDE_INLINE static __forceinline__ __device__

enum { WIDE = WARP };
typedef float wide;
typedef int32_t wide_int;

WIDE_INLINE wide wide_splat(float x)
{
    return x;
}
WIDE_INLINE wide_int wide_lane(void)
{
    return lane_index();
}
/* The difference of two fractions, which wraps into -2^31 to 2^31. */
WIDE_INLINE wide wide_between(wide_int to, wide_int from)
{
    return (float)(int32_t)((uint32_t)to - (uint32_t)from);
}
WIDE_INLINE wide wide_choose(wide_int condition, wide yes, wide no)
{
    return condition ? yes : no;
}
/* A thread may go its own way. */
WIDE_INLINE bool wide_any_below(wide a, float b)
{
    return a < b;
}
WIDE_INLINE float wide_sum(wide x)
{
    return warp_sum(x);
}
WIDE_INLINE void wide_store(float *to, wide x)
{
    to[lane_index()] = x;
}
WIDE_INLINE wide wide_inverse(wide x)
{
    return __fdividef(1.0f, x);
}

#define wide_fma fmaf
#define wide_min fminf
#define wide_max fmaxf
#define wide_round rintf
#define wide_sqrt sqrtf
#define wide_exp expf
#define wide_log logf

#else

#include "core/simd.h"

#define WIDE_INLINE TERN_INLINE

enum { WIDE = SIMD_WIDTH };
typedef lanes wide;
typedef int_lanes wide_int;

#define wide_splat lanes_splat
#define wide_lane lanes_numbers
#define wide_any_below lanes_below
#define wide_sum lanes_sum
#define wide_store lanes_store
#define wide_fma lanes_fma
#define wide_min lanes_min
#define wide_max lanes_max
#define wide_round lanes_round

WIDE_INLINE wide wide_between(wide_int to, wide_int from)
{
    typedef uint32_t bits __attribute__((vector_size(sizeof(wide))));
    return __builtin_convertvector((wide_int)((bits)to - (bits)from), wide);
}

WIDE_INLINE wide wide_choose(wide_int condition, wide yes, wide no)
{
    return (wide)((condition & (wide_int)yes) | (~condition & (wide_int)no));
}

WIDE_INLINE wide wide_inverse(wide x)
{
    return lanes_divide(lanes_splat(1.0f), x);
}

WIDE_INLINE wide wide_sqrt(wide x)
{
    float each[WIDE];
    lanes_store(each, x);
    TERN_OMP(simd)
    for (int k = 0; k < WIDE; k++)
        each[k] = sqrtf(each[k]);
    return lanes_load(each);
}

/* For x up to 0. Results below 1e-30 become 0, which keeps products from being subnormal. */
WIDE_INLINE wide wide_exp(wide x)
{
    const float least = -69.0f, ln2_high = 0.693359375f, ln2_low = -2.12194440e-4f;
    const wide bounded = wide_max(x, wide_splat(least));
    const wide doublings = wide_round(bounded * 1.44269504f);
    const wide rest = (bounded - doublings * ln2_high) - doublings * ln2_low;
    wide series = wide_splat(1.0f);
    TERN_UNROLL
    for (int k = 7; k > 0; k--)
        series = wide_fma(series, rest * (1.0f / (float)k), wide_splat(1.0f));
    const wide power = (wide)((__builtin_convertvector(doublings, wide_int) + 127) << 23);
    return wide_choose(x > least, series * power, wide_splat(0.0f));
}

/* For finite x from 1. */
WIDE_INLINE wide wide_log(wide x)
{
    const wide_int halvings = ((wide_int)x - 0x3f3504f3) >> 23; /* to within sqrt 2 of 1 */
    const wide near = (wide)((wide_int)x - (halvings << 23));
    const wide s = (near - 1.0f) * wide_inverse(near + 1.0f), s2 = s * s;
    const wide series =
        1.0f + s2 * (1.0f / 3 + s2 * (1.0f / 5 + s2 * (1.0f / 7 + s2 * (1.0f / 9))));
    return __builtin_convertvector(halvings, wide) * 0.693147181f + 2.0f * s * series;
}

#endif

WIDE_INLINE wide wide_power(wide x, int32_t n)
{
    wide result = wide_splat(1.0f);
    if (n & 1)
        result = x;
    while ((n >>= 1) > 0) {
        x *= x;
        if (n & 1)
            result *= x;
    }
    return result;
}

#endif
