/* simd.h for AVX-512. */
#ifndef TERN_CORE_SIMD_AVX512_H
#define TERN_CORE_SIMD_AVX512_H

#include <immintrin.h>

#include "core/quad.h"

enum { SIMD_WIDTH = 16 };
typedef __m512 lanes;
typedef int32_t int_lanes __attribute__((vector_size(64)));

TERN_INLINE lanes lanes_splat(float x)
{
    return _mm512_set1_ps(x);
}

TERN_INLINE lanes lanes_load_eights(const float *first, const float *second)
{
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu_ps(first)),
                              _mm256_loadu_ps(second), 1);
}

TERN_INLINE lanes lanes_splat_eights(float first, float second)
{
    return _mm512_mask_mov_ps(lanes_splat(first), 0xff00, lanes_splat(second));
}

TERN_INLINE lanes lanes_fma(lanes a, lanes b, lanes c)
{
    return _mm512_fmadd_ps(a, b, c);
}

TERN_INLINE lanes lanes_min(lanes a, lanes b)
{
    return _mm512_min_ps(a, b);
}

TERN_INLINE lanes lanes_max(lanes a, lanes b)
{
    return _mm512_max_ps(a, b);
}

/* The divider is only half as wide as the vector. */
TERN_INLINE lanes lanes_divide(lanes a, lanes b)
{
    const lanes inverse = _mm512_rcp14_ps(b), guess = a * inverse;
    return lanes_fma(_mm512_fnmadd_ps(guess, b, a), inverse, guess);
}

TERN_INLINE uint32_t lanes_below(lanes a, float b)
{
    return _mm512_cmp_ps_mask(a, lanes_splat(b), _CMP_LT_OQ);
}

TERN_INLINE lanes lanes_if_below(lanes a, float b, lanes value)
{
    return _mm512_maskz_mov_ps((__mmask16)lanes_below(a, b), value);
}

TERN_INLINE lanes lanes_lookup(const float *row, int32_t count, int_lanes i)
{
    if (count > 64)
        return _mm512_i32gather_ps((__m512i)i, row, 4);
    const lanes low =
        _mm512_permutex2var_ps(_mm512_loadu_ps(row), (__m512i)i, _mm512_loadu_ps(row + 16));
    if (count <= 32)
        return low;
    const lanes high =
        _mm512_permutex2var_ps(_mm512_loadu_ps(row + 32), (__m512i)i, _mm512_loadu_ps(row + 48));
    return _mm512_mask_blend_ps(_mm512_test_epi32_mask((__m512i)i, _mm512_set1_epi32(32)), low,
                                high);
}

/* Transposes each group of four lanes across four vectors. */
TERN_INLINE void lanes_transpose(const lanes *in, lanes *out)
{
    const lanes a = _mm512_unpacklo_ps(in[0], in[1]), b = _mm512_unpacklo_ps(in[2], in[3]);
    const lanes c = _mm512_unpackhi_ps(in[0], in[1]), d = _mm512_unpackhi_ps(in[2], in[3]);
    out[0] = _mm512_shuffle_ps(a, b, 0x44), out[1] = _mm512_shuffle_ps(a, b, 0xee);
    out[2] = _mm512_shuffle_ps(c, d, 0x44), out[3] = _mm512_shuffle_ps(c, d, 0xee);
}

TERN_INLINE void lanes_from_quads(const quad *quads, lanes *out)
{
    lanes rows[4];
    TERN_UNROLL
    for (int k = 0; k < 4; k++) {
        rows[k] = _mm512_insertf32x4(_mm512_castps128_ps512(quads[k]), quads[k + 4], 1);
        rows[k] =
            _mm512_insertf32x4(_mm512_insertf32x4(rows[k], quads[k + 8], 2), quads[k + 12], 3);
    }
    lanes_transpose(rows, out);
}

TERN_INLINE lanes lanes_rough_rsqrt(lanes x)
{
    return _mm512_rsqrt14_ps(x);
}

TERN_INLINE uint32_t lanes_equal(int_lanes a, int32_t b)
{
    return _mm512_cmpeq_epi32_mask((__m512i)a, _mm512_set1_epi32(b));
}

TERN_INLINE int_lanes lanes_load_bytes(const uint8_t *from)
{
    return (int_lanes)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from));
}

TERN_INLINE int_lanes lanes_gather(const int32_t *table, int_lanes i)
{
    return (int_lanes)_mm512_i32gather_epi32((__m512i)i, table, 4);
}

TERN_INLINE void lanes_store_quads(const lanes *in, quad *quads)
{
    const lanes low = _mm512_unpacklo_ps(in[0], in[1]), high = _mm512_unpackhi_ps(in[0], in[1]);
    float *to = (float *)quads;
    _mm512_storeu_ps(to, _mm512_shuffle_ps(low, in[2], 0x04));
    _mm512_storeu_ps(to + 16, _mm512_shuffle_ps(low, in[2], 0x5e));
    _mm512_storeu_ps(to + 32, _mm512_shuffle_ps(high, in[2], 0xa4));
    _mm512_storeu_ps(to + 48, _mm512_shuffle_ps(high, in[2], 0xfe));
}

TERN_INLINE quad lanes_sum3(const lanes *in)
{
    const lanes xy = _mm512_unpacklo_ps(in[0], in[1]) + _mm512_unpackhi_ps(in[0], in[1]);
    const lanes all = _mm512_shuffle_ps(xy, in[2], 0x44) + _mm512_shuffle_ps(xy, in[2], 0xee);
    const __m256 half = _mm512_castps512_ps256(all) + _mm512_extractf32x8_ps(all, 1);
    const quad sum = _mm256_castps256_ps128(half) + _mm256_extractf128_ps(half, 1);
    return sum + _mm_shuffle_ps(_mm_setzero_ps(), sum, 0xf0);
}

#endif
