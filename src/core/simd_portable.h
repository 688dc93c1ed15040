/* simd.h with the compiler's generic vectors. */
#ifndef TERN_CORE_SIMD_PORTABLE_H
#define TERN_CORE_SIMD_PORTABLE_H

#include "core/quad.h"

enum { SIMD_WIDTH = 4 };
typedef quad lanes;
typedef int32_t int_lanes __attribute__((vector_size(16)));

TERN_INLINE lanes lanes_splat(float x)
{
    return (lanes){x, x, x, x};
}

TERN_INLINE lanes lanes_load_eights(const float *first, const float *second)
{
    (void)second;
    return quad_load(first);
}

TERN_INLINE lanes lanes_splat_eights(float first, float second)
{
    (void)second;
    return lanes_splat(first);
}

TERN_INLINE lanes lanes_fma(lanes a, lanes b, lanes c)
{
    return a * b + c;
}

TERN_INLINE lanes lanes_select(int_lanes condition, lanes yes, lanes no)
{
    return (lanes)((condition & (int_lanes)yes) | (~condition & (int_lanes)no));
}

TERN_INLINE lanes lanes_min(lanes a, lanes b)
{
    return lanes_select(a < b, a, b);
}

TERN_INLINE lanes lanes_max(lanes a, lanes b)
{
    return lanes_select(a > b, a, b);
}

TERN_INLINE lanes lanes_divide(lanes a, lanes b)
{
    return a / b;
}

TERN_INLINE lanes lanes_if_below(lanes a, float b, lanes value)
{
    return (lanes)((a < b) & (int_lanes)value);
}

TERN_INLINE uint32_t lanes_below(lanes a, float b)
{
    const int_lanes bits = (a < b) & (int_lanes){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
}

TERN_INLINE lanes lanes_lookup(const float *row, int32_t count, int_lanes i)
{
    (void)count;
    return (lanes){row[i[0]], row[i[1]], row[i[2]], row[i[3]]};
}

TERN_INLINE void lanes_from_quads(const quad *quads, lanes *out)
{
    TERN_UNROLL
    for (int k = 0; k < 4; k++)
        out[k] = (lanes){quads[0][k], quads[1][k], quads[2][k], quads[3][k]};
}

TERN_INLINE lanes lanes_rough_rsqrt(lanes x)
{
    return 1.0f / (lanes){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

TERN_INLINE uint32_t lanes_equal(int_lanes a, int32_t b)
{
    const int_lanes bits = (a == b) & (int_lanes){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
}

TERN_INLINE int_lanes lanes_load_bytes(const uint8_t *from)
{
    return (int_lanes){from[0], from[1], from[2], from[3]};
}

TERN_INLINE int_lanes lanes_gather(const int32_t *table, int_lanes i)
{
    return (int_lanes){table[i[0]], table[i[1]], table[i[2]], table[i[3]]};
}

TERN_INLINE void lanes_store_quads(const lanes *in, quad *quads)
{
    TERN_UNROLL
    for (int k = 0; k < 4; k++)
        quads[k] = (quad){in[0][k], in[1][k], in[2][k], 0.0f};
}

TERN_INLINE quad lanes_sum3(const lanes *in)
{
    return (quad){quad_sum(in[0]), quad_sum(in[1]), quad_sum(in[2]), 0.0f};
}

#endif
