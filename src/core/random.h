/* Counter-based random numbers, keyed by seed, purpose, step and index. */
#ifndef TERN_CORE_RANDOM_H
#define TERN_CORE_RANDOM_H

#ifdef __CUDACC__
#define R123_CUDA_DEVICE __host__ __device__
#endif
#define R123_USE_PHILOX_64BIT 0
#include <Random123/philox.h>

#include "core/inline.h"
#include "core/units.h"

/* Every use has its own stream. Append only: the values decide trajectories. */
typedef enum random_purpose { RANDOM_THERMOSTAT = 1, RANDOM_BAROSTAT = 2 } random_purpose;

typedef struct random_stream {
    philox4x32_key_t key;
    philox4x32_ctr_t counter;
} random_stream;

TERN_INLINE random_stream random_open(uint64_t seed, random_purpose purpose, tern_step step,
                                      uint32_t index)
{
    const uint64_t number = (uint64_t)((step.counter ? *step.counter : 0) + step.offset);
    const random_stream stream = {
        {{(uint32_t)seed, (uint32_t)(seed >> 32)}},
        {{(uint32_t)number, (uint32_t)(number >> 32), index, (uint32_t)purpose << 24}}};
    return stream;
}

/* Two uniform numbers in (0, 1). */
TERN_INLINE void random_uniform_pair(random_stream *stream, double *u)
{
    const philox4x32_ctr_t bits = philox4x32(stream->counter, stream->key);
    stream->counter.v[3]++;
    for (int i = 0; i < 2; i++) {
        const uint64_t word = (uint64_t)bits.v[i] << 20 | bits.v[i + 2] >> 12;
        u[i] = ((double)word + 0.5) / 4503599627370496.0;
    }
}

TERN_INLINE double random_normal(random_stream *stream)
{
    double u[2];
    random_uniform_pair(stream, u);
    return sqrt(-2.0 * log(u[0])) * cos(2.0 * TERN_PI * u[1]);
}

/* The sum of `degrees` squared normal numbers; degrees need not be whole.
 * Marsaglia and Tsang, ACM Trans. Math. Softw. 26, 363 (2000). */
TERN_INLINE double random_chi_squared(random_stream *stream, double degrees)
{
    if (!(degrees > 0.0))
        return 0.0;
    const double shape = 0.5 * degrees;
    const double d = shape + (shape < 1.0 ? 1.0 : 0.0) - 1.0 / 3.0;
    for (;;) {
        const double normal = random_normal(stream);
        const double root = 1.0 + normal / sqrt(9.0 * d);
        const double cube = root * root * root;
        double u[2];
        random_uniform_pair(stream, u);
        if (cube > 0.0 && log(u[0]) < 0.5 * normal * normal + d * (1.0 - cube + log(cube)))
            return 2.0 * d * cube * (shape < 1.0 ? pow(u[1], 1.0 / shape) : 1.0);
    }
}

#endif
