/* Masks as in tern_system.frozen. */
#ifndef TERN_MDLIB_FROZEN_H
#define TERN_MDLIB_FROZEN_H

#include "core/vec.h"

enum { FROZEN_WHOLLY = 7 };

TERN_INLINE uint32_t frozen_axes(const uint8_t *frozen, int32_t atom)
{
    return frozen ? frozen[atom] & (uint32_t)FROZEN_WHOLLY : 0u;
}

/* `held` along the frozen axes, and `moved` along the others. */
TERN_INLINE tern_vec3 frozen_choose(uint32_t axes, tern_vec3 held, tern_vec3 moved)
{
    return vec3(axes & 1u ? held.x : moved.x, axes & 2u ? held.y : moved.y,
                axes & 4u ? held.z : moved.z);
}

#endif
