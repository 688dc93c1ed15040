/* Fixed-point sums. Integer addition is associative, so threads may add in any order. */
#ifndef TERN_CORE_FIXED_H
#define TERN_CORE_FIXED_H

#include "core/inline.h"

/* A tern_sum wraps at 8.8e12. A term of this size or more is a fault, which leaves room for a
 * thousand terms at the limit. */
#define FIXED_TERM_LIMIT 8.0e9f

/* False for NaN too. */
TERN_INLINE bool fixed_fits(float term)
{
    return fabsf(term) < FIXED_TERM_LIMIT;
}

TERN_INLINE tern_sum fixed_from_float(float value)
{
    return llrintf(value * (float)TERN_SUM_SCALE);
}

TERN_INLINE tern_sum fixed_from_double(double value)
{
    return llrint(value * TERN_SUM_SCALE);
}

TERN_INLINE float fixed_to_float(tern_sum sum)
{
    return (float)sum * (float)(1.0 / TERN_SUM_SCALE);
}

TERN_INLINE double fixed_to_double(tern_sum sum)
{
    return (double)sum * (1.0 / TERN_SUM_SCALE);
}

/* Safe against any other thread. */
TERN_INLINE void fixed_add_atomic(tern_sum *sum, tern_sum term)
{
#if TERN_ON_DEVICE
    atomicAdd((unsigned long long *)sum, (unsigned long long)term);
#else
    __atomic_fetch_add(sum, term, __ATOMIC_RELAXED);
#endif
}

/* The same, and returns the new sum, for which a GPU thread must wait. */
TERN_INLINE tern_sum fixed_add_and_read(tern_sum *sum, tern_sum term)
{
#if TERN_ON_DEVICE
    return (tern_sum)(atomicAdd((unsigned long long *)sum, (unsigned long long)term) +
                      (unsigned long long)term);
#else
    return __atomic_add_fetch(sum, term, __ATOMIC_RELAXED);
#endif
}

/* For a sum that one item of a kernel owns. Only a GPU runs several kernels at once. */
TERN_INLINE void fixed_add_owned(tern_sum *sum, tern_sum term)
{
#if TERN_ON_DEVICE
    fixed_add_atomic(sum, term);
#else
    *sum = (tern_sum)((uint64_t)*sum + (uint64_t)term);
#endif
}

#endif
