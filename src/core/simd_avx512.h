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

TERN_INLINE lanes lanes_load_some(const float *from)
{
    return _mm512_zextps256_ps512(_mm256_loadu_ps(from));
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

TERN_INLINE lanes lanes_rsqrt(lanes x)
{
    const lanes guess = _mm512_rsqrt14_ps(x);
    return lanes_fma(x * guess, guess, lanes_splat(-3.0f)) * (guess * -0.5f);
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

TERN_INLINE void lanes_to_quads(const lanes *in, quad *quads)
{
    lanes rows[4];
    lanes_transpose((const lanes[4]){in[0], in[1], in[2], lanes_splat(0.0f)}, rows);
    TERN_UNROLL
    for (int k = 0; k < 4; k++) {
        quads[k] = _mm512_castps512_ps128(rows[k]);
        quads[k + 4] = _mm512_extractf32x4_ps(rows[k], 1);
        quads[k + 8] = _mm512_extractf32x4_ps(rows[k], 2);
        quads[k + 12] = _mm512_extractf32x4_ps(rows[k], 3);
    }
}

#endif
