/* The widest float vector of the instruction set that the including file is compiled for.
 * The arithmetic operators are the compiler's, and mix with scalars.
 *
 * Each header below defines SIMD_WIDTH, the types `lanes` and `int_lanes`, and:
 *
 *   lanes_splat(x), lanes_fma(a, b, c), lanes_min(a, b), lanes_max(a, b)
 *   lanes_rough_rsqrt(x)            to 11 bits or more
 *   lanes_divide(a, b)              to within a rounding or two
 *   lanes_load_eights(a, b)         the first eight lanes from a, and any further ones from b
 *   lanes_splat_eights(a, b)        likewise
 *   lanes_load_bytes(from)          unsigned
 *   lanes_gather(table, i)          table[i]
 *   lanes_if_below(a, b, value)     the value where a < b, else zero
 *   lanes_below(a, b)               a bit for each lane with a < b
 *   lanes_equal(a, b)               likewise, for integers
 *   lanes_lookup(row, count, i)     row[i]; a row of `count` is readable up to the next 32
 *   lanes_from_quads(quads, out)    SIMD_WIDTH four-vectors into one vector per component
 *   lanes_store_quads(in, quads)    the reverse for three components, in lanes_stored_at() order
 *   lanes_sum3(in)                  the sums of three vectors
 *
 * The last two leave no meaning in the fourth components. */
#ifndef TERN_CORE_SIMD_H
#define TERN_CORE_SIMD_H

#include "core/quad.h"

#if defined(TERN_SIMD_AVX512_KERNELS)
#include "core/simd_avx512.h"
#define SIMD_NAME(name) name##_avx512
#elif defined(TERN_SIMD_AVX2_KERNELS)
#include "core/simd_avx2.h"
#define SIMD_NAME(name) name##_avx2
#else
#include "core/simd_portable.h"
#define SIMD_NAME(name) name##_portable
#endif

enum { ALL_LANES = (1 << SIMD_WIDTH) - 1 };

TERN_INLINE float lanes_sum(lanes v)
{
    quad parts[SIMD_WIDTH / 4];
    memcpy(parts, &v, sizeof v);
    TERN_UNROLL
    for (int i = 1; i < SIMD_WIDTH / 4; i++)
        parts[0] += parts[i];
    return quad_sum(parts[0]);
}

/* round_small() */
TERN_INLINE lanes lanes_round(lanes x)
{
    const float magic = 12582912.0f;
    return (x + magic) - magic;
}

TERN_INLINE int_lanes lanes_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    int_lanes v;
    memcpy(&v, numbers, sizeof v);
    return v;
}

/* lanes_from_quads() for those at byte offsets in a table. */
TERN_INLINE void lanes_load_quads(const void *table, const uint32_t *offsets, lanes *out)
{
    quad quads[SIMD_WIDTH];
    TERN_UNROLL
    for (int k = 0; k < SIMD_WIDTH; k++)
        quads[k] = quad_load((const char *)table + offsets[k]);
    lanes_from_quads(quads, out);
}

TERN_INLINE lanes lanes_load(const float *from)
{
    lanes value;
    memcpy(&value, from, sizeof value);
    return value;
}

TERN_INLINE void lanes_store(float *to, lanes value)
{
    memcpy(to, &value, sizeof value);
}

/* The first four columns of SIMD_WIDTH rows that are `pitch` floats apart. */
TERN_INLINE void lanes_from_rows(const float *first, size_t pitch, lanes *columns)
{
    quad quads[SIMD_WIDTH];
    TERN_UNROLL
    for (size_t row = 0; row < SIMD_WIDTH; row++)
        quads[row] = quad_load(first + row * pitch);
    lanes_from_quads(quads, columns);
}

/* Where lanes_store_quads() puts a lane. */
TERN_INLINE uint32_t lanes_stored_at(uint32_t lane)
{
    return lane % 4 * (SIMD_WIDTH / 4) + lane / 4;
}

#endif
