#ifndef TERN_WORKSPACE_WORKSPACE_KERNELS_H
#define TERN_WORKSPACE_WORKSPACE_KERNELS_H

#include "gpu_utils/kernel.h"
#include "workspace/slots.h"

typedef struct load_positions_args {
    tern_slots slots;
    const tern_vec3 *x;
} load_positions_args;

TERN_INLINE void load_positions_item(const load_positions_args *a, int32_t atom)
{
    const tern_vec3 x = a->x[atom];
    /* A pair at a NaN distance would pass for one beyond the cut-off. */
    if (vec3_norm2(x) < 1e12f)
        slots_set_position(&a->slots, a->slots.place[atom], x);
    else
        fault_raise(a->slots.faults, FAULT_POSITION);
}
TERN_KERNEL(load_positions);

typedef struct store_forces_args {
    tern_slots slots;
    tern_vec3 *f;
    bool clear;
} store_forces_args;

TERN_INLINE void store_forces_item(const store_forces_args *a, int32_t atom)
{
    const int32_t slot = a->slots.place[atom].slot;
    a->f[atom] = slots_force(&a->slots, slot);
    if (a->clear)
        slots_clear_force(&a->slots, slot);
}
TERN_KERNEL(store_forces);

#endif
