/* simd.h for AVX2 with FMA. */
#ifndef TERN_CORE_SIMD_AVX2_H
#define TERN_CORE_SIMD_AVX2_H

#include <immintrin.h>

#include "core/quad.h"

enum { SIMD_WIDTH = 8 };
typedef __m256 lanes;
typedef int32_t int_lanes __attribute__((vector_size(32)));

TERN_INLINE lanes lanes_splat(float x)
{
    return _mm256_set1_ps(x);
}

TERN_INLINE lanes lanes_load_eights(const float *first, const float *second)
{
    (void)second;
    return _mm256_loadu_ps(first);
}

TERN_INLINE lanes lanes_splat_eights(float first, float second)
{
    (void)second;
    return lanes_splat(first);
}

TERN_INLINE lanes lanes_fma(lanes a, lanes b, lanes c)
{
    return _mm256_fmadd_ps(a, b, c);
}

TERN_INLINE lanes lanes_min(lanes a, lanes b)
{
    return _mm256_min_ps(a, b);
}

TERN_INLINE lanes lanes_max(lanes a, lanes b)
{
    return _mm256_max_ps(a, b);
}

TERN_INLINE lanes lanes_divide(lanes a, lanes b)
{
    return a / b;
}

TERN_INLINE lanes lanes_if_below(lanes a, float b, lanes value)
{
    return _mm256_and_ps(_mm256_cmp_ps(a, lanes_splat(b), _CMP_LT_OQ), value);
}

TERN_INLINE uint32_t lanes_below(lanes a, float b)
{
    return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(a, lanes_splat(b), _CMP_LT_OQ));
}

TERN_INLINE lanes lanes_lookup(const float *row, int32_t count, int_lanes i)
{
    if (count > 32)
        return _mm256_i32gather_ps(row, (__m256i)i, 4);
    lanes parts[4];
    TERN_UNROLL
    for (int k = 0; k < 4; k++)
        parts[k] =
            _mm256_permutevar8x32_ps(_mm256_loadu_ps(row + SIMD_WIDTH * (size_t)k), (__m256i)i);
    /* A blend goes by the sign bit. */
    const lanes odd = (lanes)_mm256_slli_epi32((__m256i)i, 28),
                upper = (lanes)_mm256_slli_epi32((__m256i)i, 27);
    const lanes low = _mm256_blendv_ps(parts[0], parts[1], odd);
    return count <= 16 ? low
                       : _mm256_blendv_ps(low, _mm256_blendv_ps(parts[2], parts[3], odd), upper);
}

/* Transposes each group of four lanes across four vectors. */
TERN_INLINE void lanes_transpose(const lanes *in, lanes *out)
{
    const lanes a = _mm256_unpacklo_ps(in[0], in[1]), b = _mm256_unpacklo_ps(in[2], in[3]);
    const lanes c = _mm256_unpackhi_ps(in[0], in[1]), d = _mm256_unpackhi_ps(in[2], in[3]);
    out[0] = _mm256_shuffle_ps(a, b, 0x44), out[1] = _mm256_shuffle_ps(a, b, 0xee);
    out[2] = _mm256_shuffle_ps(c, d, 0x44), out[3] = _mm256_shuffle_ps(c, d, 0xee);
}

TERN_INLINE void lanes_from_quads(const quad *quads, lanes *out)
{
    lanes rows[4];
    TERN_UNROLL
    for (int k = 0; k < 4; k++)
        rows[k] = _mm256_set_m128(quads[k + 4], quads[k]);
    lanes_transpose(rows, out);
}

TERN_INLINE lanes lanes_rough_rsqrt(lanes x)
{
    return _mm256_rsqrt_ps(x);
}

TERN_INLINE uint32_t lanes_equal(int_lanes a, int32_t b)
{
    return (uint32_t)_mm256_movemask_ps((lanes)(a == b));
}

TERN_INLINE int_lanes lanes_load_bytes(const uint8_t *from)
{
    return (int_lanes)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from));
}

TERN_INLINE int_lanes lanes_gather(const int32_t *table, int_lanes i)
{
    /* The gather instruction is slower on many processors. */
    return (int_lanes){table[i[0]], table[i[1]], table[i[2]], table[i[3]],
                       table[i[4]], table[i[5]], table[i[6]], table[i[7]]};
}

TERN_INLINE void lanes_store_quads(const lanes *in, quad *quads)
{
    const lanes low = _mm256_unpacklo_ps(in[0], in[1]), high = _mm256_unpackhi_ps(in[0], in[1]);
    float *to = (float *)quads;
    _mm256_storeu_ps(to, _mm256_shuffle_ps(low, in[2], 0x04));
    _mm256_storeu_ps(to + 8, _mm256_shuffle_ps(low, in[2], 0x5e));
    _mm256_storeu_ps(to + 16, _mm256_shuffle_ps(high, in[2], 0xa4));
    _mm256_storeu_ps(to + 24, _mm256_shuffle_ps(high, in[2], 0xfe));
}

TERN_INLINE quad lanes_sum3(const lanes *in)
{
    const lanes xy = _mm256_unpacklo_ps(in[0], in[1]) + _mm256_unpackhi_ps(in[0], in[1]);
    const lanes all = _mm256_shuffle_ps(xy, in[2], 0x44) + _mm256_shuffle_ps(xy, in[2], 0xee);
    const quad sum = _mm256_castps256_ps128(all) + _mm256_extractf128_ps(all, 1);
    return sum + _mm_shuffle_ps(_mm_setzero_ps(), sum, 0xf0);
}

#endif
