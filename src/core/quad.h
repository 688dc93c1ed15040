/* Four floats, which every target has as one register. */
#ifndef TERN_CORE_QUAD_H
#define TERN_CORE_QUAD_H

#include <string.h>
#ifdef __FMA__
#include <immintrin.h>
#endif

#include "core/inline.h"

typedef float quad __attribute__((vector_size(16)));

TERN_INLINE quad quad_load(const void *from)
{
    quad value;
    memcpy(&value, from, sizeof value);
    return value;
}

TERN_INLINE void quad_store(void *to, quad value)
{
    memcpy(to, &value, sizeof value);
}

/* a b + c */
TERN_INLINE quad quad_scale_add(quad a, float b, quad c)
{
#ifdef __FMA__
    return _mm_fmadd_ps(a, _mm_set1_ps(b), c);
#else
    return a * b + c;
#endif
}

TERN_INLINE float quad_sum(quad v)
{
    return (v[0] + v[2]) + (v[1] + v[3]);
}

#endif
