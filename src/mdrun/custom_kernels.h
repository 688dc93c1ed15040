/* Forces that the caller has worked out. Their arrays are left zero for the next step. */
#ifndef TERN_MDRUN_CUSTOM_KERNELS_H
#define TERN_MDRUN_CUSTOM_KERNELS_H

#include "gpu_utils/kernel.h"
#include "workspace/slots.h"

typedef struct custom_totals {
    double energy, virial[3][3];
} custom_totals;

typedef struct custom_force_args {
    tern_slots slots;
    const tern_vec3 *x; /* continuous */
    tern_vec3 *f;
    custom_totals *totals;
    bool gives_virial, derives_virial;
    bool counts;    /* this step sums energies */
    tern_sum *sums; /* the virial, if this step derives it */
} custom_force_args;

TERN_INLINE void custom_add(const custom_force_args *a, tern_sum *sum, double value)
{
    if (!fixed_fits((float)value))
        fault_raise(a->slots.faults, FAULT_CUSTOM);
    else
        sum_add(sum, value, a->slots.faults);
}

TERN_INLINE void custom_take_totals(const custom_force_args *a)
{
    const custom_totals t = *a->totals, zero = {0, {{0}}};
    *a->totals = zero;
    if (!a->counts)
        return;
    custom_add(a, &a->slots.sums->terms[TERN_TERM_CUSTOM], t.energy);
    if (!a->gives_virial)
        return;
    TERN_UNROLL
    for (int k = 0; k < TERN_COMPONENTS; k++) {
        const int row = k < TERN_XY ? k : k == TERN_YZ,
                  column = k < TERN_XY ? k : 2 - (k == TERN_XY);
        custom_add(a, &a->slots.sums->virial[k],
                   0.5 * (t.virial[row][column] + t.virial[column][row]));
    }
}

TERN_INLINE void custom_force_item(const custom_force_args *a, int32_t atom, double *virial)
{
    if (atom == 0)
        custom_take_totals(a);
    const tern_vec3 f = a->f[atom];
    if (f.x == 0.0f && f.y == 0.0f && f.z == 0.0f)
        return;
    a->f[atom] = vec3_zero();
    if (!fixed_fits(fabsf(f.x) + fabsf(f.y) + fabsf(f.z))) {
        fault_raise(a->slots.faults, FAULT_CUSTOM);
        return;
    }
    slots_add_checked_force(&a->slots, a->slots.place[atom].slot, f, false);
    if (virial)
        virial_add(virial, a->x[atom], f);
}
TERN_KERNEL(custom_force);

#endif
