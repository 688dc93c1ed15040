/* The force of an applied electric field. As in GROMACS, it has neither energy nor virial. */
#ifndef TERN_MDRUN_FIELD_KERNELS_H
#define TERN_MDRUN_FIELD_KERNELS_H

#include "core/units.h"
#include "gpu_utils/kernel.h"
#include "workspace/slots.h"

typedef struct field_args {
    tern_slots slots;
    tern_field axes[3];
    double time_origin, time_step;
    tern_step step;
    tern_vec3 *per_charge; /* this step's force on a unit charge */
} field_args;

typedef field_args field_strength_args, field_force_args;

TERN_INLINE float field_at(const tern_field *f, double time)
{
    const double t = f->width > 0.0 ? time - f->centre : time;
    const double pulse = f->width > 0.0 ? exp(-t * t / (2.0 * f->width * f->width)) : 1.0;
    return (float)(TERN_FARADAY * f->amplitude * pulse * cos(f->frequency * t));
}

TERN_INLINE void field_strength_item(const field_args *a, int32_t i)
{
    (void)i;
    const int64_t step = (a->step.counter ? *a->step.counter : 0) + a->step.offset;
    const double time = a->time_origin + a->time_step * (double)step;
    *a->per_charge =
        vec3(field_at(&a->axes[0], time), field_at(&a->axes[1], time), field_at(&a->axes[2], time));
}
TERN_KERNEL(field_strength);

TERN_INLINE void field_force_item(const field_args *a, int32_t slot)
{
    slots_add_force(&a->slots, slot, vec3_scale(*a->per_charge, a->slots.xq[slot].w));
}
TERN_KERNEL(field_force);

#endif
