/* Short forward transforms in registers, and the butterfly of a pass that is made of them.
 *
 * The including file defines `fft_real`, which is a float or a vector of them, and
 * `fft_scale_add(a, b, c)`, which is a b + c for a float b. */
#ifndef TERN_FFT_BUTTERFLIES_H
#define TERN_FFT_BUTTERFLIES_H

#include "fft/plan.h"

typedef struct __attribute__((aligned(8))) fft_value {
    fft_real re, im;
} fft_value;

TERN_INLINE fft_value fft_pair(fft_real re, fft_real im)
{
    const fft_value value = {re, im};
    return value;
}

TERN_INLINE fft_value fft_add(fft_value a, fft_value b)
{
    return fft_pair(a.re + b.re, a.im + b.im);
}

TERN_INLINE fft_value fft_sub(fft_value a, fft_value b)
{
    return fft_pair(a.re - b.re, a.im - b.im);
}

/* a - i b */
TERN_INLINE fft_value fft_sub_turned(fft_value a, fft_value b)
{
    return fft_pair(a.re + b.im, a.im - b.re);
}

/* a + i b */
TERN_INLINE fft_value fft_add_turned(fft_value a, fft_value b)
{
    return fft_pair(a.re - b.im, a.im + b.re);
}

TERN_INLINE fft_value fft_scale(fft_value a, float b)
{
    return fft_pair(a.re * b, a.im * b);
}

TERN_INLINE fft_value fft_add_scaled(fft_value a, float b, fft_value c)
{
    return fft_pair(fft_scale_add(a.re, b, c.re), fft_scale_add(a.im, b, c.im));
}

TERN_INLINE fft_value fft_rotate(fft_value a, tern_complex root)
{
    return fft_pair(fft_scale_add(a.re, root.re, -(a.im * root.im)),
                    fft_scale_add(a.re, root.im, a.im * root.re));
}

/* exp(2 pi i k / n) for n = 3, 5, 7 or 9. */
TERN_INLINE tern_complex odd_root(int n, int k)
{
    const tern_complex roots[4][5] = {
        {{1.0f, 0.0f}, {-0.5f, 0.866025404f}},
        {{1.0f, 0.0f}, {0.309016994f, 0.951056516f}, {-0.809016994f, 0.587785252f}},
        {{1.0f, 0.0f},
         {0.623489802f, 0.781831482f},
         {-0.222520934f, 0.974927912f},
         {-0.900968868f, 0.433883739f}},
        {{1.0f, 0.0f},
         {0.766044443f, 0.642787610f},
         {0.173648178f, 0.984807753f},
         {-0.5f, 0.866025404f},
         {-0.939692621f, 0.342020143f}}};
    tern_complex root = roots[n / 2 - 1][min_int(k, n - k)];
    root.im = 2 * k < n ? root.im : -root.im;
    return root;
}

/* The sums of mirrored points meet the cosines, and their differences the sines. */
TERN_INLINE void transform_odd(int n, fft_value *v)
{
    const fft_value first = v[0];
    fft_value sums[MAX_RADIX / 2], differences[MAX_RADIX / 2];
    TERN_UNROLL
    for (int j = 1; j <= n / 2; j++) {
        sums[j] = fft_add(v[j], v[n - j]);
        differences[j] = fft_sub(v[j], v[n - j]);
        v[0] = fft_add(v[0], sums[j]);
    }
    TERN_UNROLL
    for (int k = 1; k <= n / 2; k++) {
        fft_value even = fft_add_scaled(sums[1], odd_root(n, k).re, first);
        fft_value odd = fft_scale(differences[1], odd_root(n, k).im);
        TERN_UNROLL
        for (int j = 2; j <= n / 2; j++) {
            const tern_complex root = odd_root(n, j * k % n);
            even = fft_add_scaled(sums[j], root.re, even);
            odd = j * k % n == 0 ? odd : fft_add_scaled(differences[j], root.im, odd);
        }
        v[k] = fft_sub_turned(even, odd);
        v[n - k] = fft_add_turned(even, odd);
    }
}

/* For n = 2 or 4. */
TERN_INLINE void transform_even(int n, fft_value *v)
{
    const fft_value sum = fft_add(v[0], v[n / 2]), difference = fft_sub(v[0], v[n / 2]);
    if (n == 2) {
        v[0] = sum, v[1] = difference;
        return;
    }
    const fft_value odd_sum = fft_add(v[1], v[3]), odd_difference = fft_sub(v[1], v[3]);
    v[0] = fft_add(sum, odd_sum), v[1] = fft_sub_turned(difference, odd_difference);
    v[2] = fft_sub(sum, odd_sum), v[3] = fft_add_turned(difference, odd_difference);
}

TERN_INLINE void transform_eight(fft_value *v)
{
    const float half_root = 0.707106781f;
    fft_value even[4] = {v[0], v[2], v[4], v[6]}, odd[4] = {v[1], v[3], v[5], v[7]};
    transform_even(4, even);
    transform_even(4, odd);
    const fft_value one = fft_sub_turned(odd[1], odd[1]), three = fft_add_turned(odd[3], odd[3]);
    v[0] = fft_add(even[0], odd[0]), v[4] = fft_sub(even[0], odd[0]);
    v[1] = fft_add_scaled(one, half_root, even[1]), v[5] = fft_add_scaled(one, -half_root, even[1]);
    v[2] = fft_sub_turned(even[2], odd[2]), v[6] = fft_add_turned(even[2], odd[2]);
    v[3] = fft_add_scaled(three, -half_root, even[3]);
    v[7] = fft_add_scaled(three, half_root, even[3]);
}

/* Factors with no common divisor need no rotations between them (Good and Thomas). */
TERN_INLINE void transform_coprime(int even, int odd, fft_value *v)
{
    fft_value columns[5][4], rows[4][MAX_RADIX];
    TERN_UNROLL
    for (int j = 0; j < odd; j++) {
        TERN_UNROLL
        for (int i = 0; i < even; i++)
            columns[j][i] = v[(odd * i + even * j) % (even * odd)];
        transform_even(even, columns[j]);
    }
    TERN_UNROLL
    for (int i = 0; i < even; i++) {
        TERN_UNROLL
        for (int j = 0; j < odd; j++)
            rows[i][j] = columns[j][i];
        transform_odd(odd, rows[i]);
    }
    TERN_UNROLL
    for (int k = 0; k < even * odd; k++)
        v[k] = rows[k % even][k % odd];
}

/* One butterfly's operands. Output k is rotated by roots[k * turn]. */
typedef struct fft_butterfly {
    const fft_value *from;
    fft_value *to;
    int32_t from_stride, to_stride;
    const tern_complex *roots;
    int32_t turn;
} fft_butterfly;

/* For a constant one of FFT_RADICES. `rotate` may be false where the turn is zero. */
TERN_INLINE void fft_run_butterfly(int radix, fft_butterfly b, bool rotate)
{
    fft_value v[MAX_RADIX];
    TERN_UNROLL
    for (int i = 0; i < radix; i++)
        v[i] = b.from[(ptrdiff_t)(i * b.from_stride)];
    if (radix % 2 == 1)
        transform_odd(radix, v);
    else if (radix <= 4)
        transform_even(radix, v);
    else if (radix == 8)
        transform_eight(v);
    else
        transform_coprime(radix == 12 ? 4 : 2, radix == 10 ? 5 : 3, v);
    if (rotate) {
        TERN_UNROLL
        for (int k = 1; k < radix; k++)
            v[k] = fft_rotate(v[k], b.roots[(ptrdiff_t)(k * b.turn)]);
    }
    TERN_UNROLL
    for (int k = 0; k < radix; k++)
        b.to[(ptrdiff_t)(k * b.to_stride)] = v[k];
}

/* Two real lines a and b transform together as a + i b. From its waves k and -k, this gives twice
 * wave k of each. */
TERN_INLINE void fft_separate(fft_value wave, fft_value mirror, fft_value *a, fft_value *b)
{
    *a = fft_pair(wave.re + mirror.re, wave.im - mirror.im);
    *b = fft_pair(wave.im + mirror.im, mirror.re - wave.re);
}

/* The reverse, without the factor of two. */
TERN_INLINE void fft_combine(fft_value a, fft_value b, fft_value *wave, fft_value *mirror)
{
    *wave = fft_add_turned(a, b);
    *mirror = fft_pair(a.re + b.im, b.re - a.im);
}

#endif
