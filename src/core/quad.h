/* Four floats, which every target has as one register. */
#ifndef TERN_CORE_QUAD_H
#define TERN_CORE_QUAD_H

#include <string.h>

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

TERN_INLINE float quad_sum(quad v)
{
    return (v[0] + v[2]) + (v[1] + v[3]);
}

#endif
