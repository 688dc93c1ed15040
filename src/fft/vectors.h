/* A thread's transforms of lines that lie in the lanes of vectors. A plan's lines count vectors.
 * For files that are compiled once per instruction set. */
#ifndef TERN_FFT_VECTORS_H
#define TERN_FFT_VECTORS_H

#include "core/simd.h"

typedef lanes fft_real;

TERN_INLINE lanes fft_scale_add(lanes a, float b, lanes c)
{
    return lanes_fma(a, lanes_splat(b), c);
}

#include "fft/butterflies.h"

/* The values, and as much room again. */
typedef struct fft_buffers {
    fft_value *values, *spare;
} fft_buffers;

TERN_INLINE fft_buffers fft_exchange(fft_buffers buffers)
{
    return (fft_buffers){buffers.spare, buffers.values};
}

fft_buffers SIMD_NAME(tern_fft_vectors)(const fft_plan *plan, fft_buffers buffers);

#endif
