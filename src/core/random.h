/* Counter-based random numbers, keyed by seed, purpose, step and index. */
#ifndef TERN_CORE_RANDOM_H
#define TERN_CORE_RANDOM_H

#ifdef __CUDACC__
#define R123_CUDA_DEVICE __host__ __device__
#endif
#define R123_USE_PHILOX_64BIT 0
#define R123_USE_SSE 0 /* its headers take long to read, and Philox has no use for them */
#include <Random123/philox.h>

#include <string.h>

#include "core/units.h"
#include "core/vec.h"

/* Every use has its own stream. Append only: the values decide trajectories. */
typedef enum random_purpose {
    RANDOM_THERMOSTAT = 1,
    RANDOM_BAROSTAT = 2,
    RANDOM_LANGEVIN = 3,
    RANDOM_VELOCITIES = 4,
    RANDOM_CONFORMERS = 5,
    RANDOM_EXCHANGE = 6
} random_purpose;

typedef struct random_stream {
    philox4x32_key_t key;
    philox4x32_ctr_t counter;
} random_stream;

TERN_INLINE int64_t step_number(tern_step step)
{
    return (step.counter ? *step.counter : 0) + step.offset;
}

TERN_INLINE random_stream random_open(uint64_t seed, random_purpose purpose, tern_step step,
                                      uint32_t index)
{
    const uint64_t number = (uint64_t)step_number(step);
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

/* sqrt(-2 ln u) for a uniform u of 31 bits, up to 6.6. */
TERN_INLINE float random_radius(uint32_t bits)
{
    float u = (float)(int32_t)(bits >> 1 | 1u) * (1.0f / 2147483648.0f);
    uint32_t word;
    memcpy(&word, &u, sizeof word);
    const uint32_t halvings = (0x3fb504f2u - word) >> 23; /* that bring u within sqrt 2 of 1 */
    word += halvings << 23;
    memcpy(&u, &word, sizeof u);
    const float s = (u - 1.0f) / (u + 1.0f), s2 = s * s;
    const float series = 1.0f + s2 * (1.0f / 3 + s2 * (1.0f / 5 + s2 * (1.0f / 7)));
    return sqrtf(1.38629436f * (float)(int32_t)halvings - 4.0f * s * series);
}

/* A point on the unit circle in x and y, from Taylor series for half its angle. */
TERN_INLINE tern_vec3 random_direction(uint32_t bits)
{
    const float h = (float)(int32_t)bits * (float)(TERN_PI / 4294967296.0), h2 = h * h;
    float sine = 1.0f, cosine = 1.0f;
    TERN_UNROLL
    for (int k = 12; k > 0; k -= 2) {
        sine = multiply_add(sine * h2, -1.0f / (float)(k * (k + 1)), 1.0f);
        cosine = multiply_add(cosine * h2, -1.0f / (float)(k * (k - 1)), 1.0f);
    }
    sine *= h;
    return vec3(cosine * cosine - sine * sine, 2.0f * sine * cosine, 0.0f);
}

/* Three normal numbers in single precision, for another index than the stream was opened with.
 * Without branches or library calls, so that a loop over indices vectorises. */
TERN_INLINE tern_vec3 random_normal_vector(random_stream stream, uint32_t index)
{
    stream.counter.v[2] = index;
    const philox4x32_ctr_t bits = philox4x32(stream.counter, stream.key);
    const tern_vec3 pair = vec3_scale(random_direction(bits.v[0]), random_radius(bits.v[1]));
    return vec3(pair.x, pair.y, random_direction(bits.v[2]).x * random_radius(bits.v[3]));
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
