/* Forward transforms of lines that lie side by side: point i of line l is at i * lines + l.
 *
 * They run as Stockham's passes, each from one buffer into the other, and end in natural order.
 * The backward transform is the conjugate of the forward one of the conjugate. */
#ifndef TERN_FFT_PLAN_H
#define TERN_FFT_PLAN_H

#include <stddef.h>

#include "gpu_utils/pool.h"

TERN_BEGIN_DECLS

typedef struct __attribute__((aligned(8))) tern_complex {
    float re, im;
} tern_complex;

#define FFT_RADICES(X) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(12)
enum { MAX_RADIX = 12, MAX_FFT_PASSES = 4, MAX_FFT_SIZE = 1024 };

/* Divides by one multiplication, where the dividend times the divisor is below 2^31. */
typedef struct fft_divisor {
    int32_t value;
    uint32_t inverse;
} fft_divisor;

static inline fft_divisor fft_divisor_of(int32_t value)
{
    const fft_divisor divisor = {value, (uint32_t)INT32_MAX / (uint32_t)value + 1u};
    return divisor;
}

TERN_INLINE int32_t fft_divide(int32_t dividend, fft_divisor divisor)
{
    return (int32_t)((uint64_t)(2u * (uint32_t)dividend) * divisor.inverse >> 32);
}

/* Butterfly p * run + q reads from there in strides of `count`, writes from p * run * radix + q in
 * strides of `run`, and has a turn of p * step. */
typedef struct fft_pass {
    int16_t radix, step;
    int32_t count;
    fft_divisor run;
} fft_pass;

typedef struct fft_plan {
    const tern_complex *roots; /* exp(-2 pi i k / size) for each k, in context memory */
    int16_t size, pass_count;
    int32_t lines;
    fft_pass passes[MAX_FFT_PASSES];
} fft_plan;

/* Whether a size is up to MAX_FFT_SIZE and a product of radices. */
bool tern_fft_can_plan(int32_t size);

/* For such a size. A failure is left in the pool. */
fft_plan tern_fft_plan(tern_pool *pool, int32_t size, int32_t lines);

TERN_END_DECLS
#endif
