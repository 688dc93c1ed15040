/* What lets one function compile as C11 for the host and as CUDA C++ for the device.
 *
 * Both compilers run with contraction off, so that two variants of a kernel give the same bits.
 * A fused multiply-add is therefore always written out. */
#ifndef TERN_CORE_INLINE_H
#define TERN_CORE_INLINE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include <tern/core.h>

#ifdef __CUDACC__
#define TERN_INLINE static __forceinline__ __host__ __device__
#else
#define TERN_INLINE static inline __attribute__((always_inline, unused))
#endif

#ifdef __CUDA_ARCH__
#define TERN_ON_DEVICE 1
#define TERN_UNROLL _Pragma("unroll")
#define TERN_ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define TERN_ON_DEVICE 0
#define TERN_UNROLL
#define TERN_ROLLED
#else
#define TERN_ON_DEVICE 0
#define TERN_UNROLL _Pragma("GCC unroll 20")
#endif

#define TERN_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function unless the call succeeds. */
#define TERN_TRY(call)                                                                             \
    do {                                                                                           \
        const tern_status tried_ = (call);                                                         \
        if (tried_ != TERN_OK)                                                                     \
            return tried_;                                                                         \
    } while (0)

TERN_INLINE int32_t min_int(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

TERN_INLINE int32_t max_int(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

/* Fused where that is one instruction. */
TERN_INLINE float multiply_add(float a, float b, float c)
{
#if TERN_ON_DEVICE || defined(__FMA__)
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

/* Within two units in the last place, for normal arguments. */
TERN_INLINE float inverse_sqrt(float x)
{
#if TERN_ON_DEVICE
    float result;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
#else
    return 1.0f / sqrtf(x);
#endif
}

/* The nearest integer for |x| < 2^22, without a library call. */
TERN_INLINE float round_small(float x)
{
    const float magic = 12582912.0f;
    return (x + magic) - magic;
}

/* Truncates into [0, last < 2^24]. NaN gives 0, so an exploded system still indexes valid memory.
 */
TERN_INLINE int32_t clamped_index(float x, int32_t last)
{
    const float above = x > 0.0f ? x : 0.0f, top = (float)last;
    return (int32_t)(above < top ? above : top);
}

TERN_INLINE int32_t count_bits(uint32_t bits)
{
#if TERN_ON_DEVICE
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

#endif
