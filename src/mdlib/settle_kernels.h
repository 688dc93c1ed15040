#ifndef TERN_MDLIB_SETTLE_KERNELS_H
#define TERN_MDLIB_SETTLE_KERNELS_H

#include <tern/settle.h>

#include "gpu_utils/kernel.h"
#include "mdlib/constraint_math.h"
#include "pbc/cell.h"

typedef struct water_table {
    const water_unit *units;
    const water_shape *shapes;
} water_table;

/* Checks the waters against masses that are known to be good, and uploads them into `pool`. */
TERN_C_LINKAGE tern_status tern_water_table(tern_pool *pool, tern_pool *scratch, size_t atom_count,
                                            const float *masses, size_t water_count,
                                            const tern_water *waters, water_table *table);

typedef struct settle_args {
    water_table waters;
    const tern_lattice *lattice;
    const tern_vec3 *reference;
    tern_vec3 *x, *v;
    float inverse_step;
    tern_faults *faults;
    tern_sum *sums;
} settle_args;

TERN_INLINE void settle_item(const settle_args *a, int32_t water, double *sums)
{
    const tern_lattice lattice = lattice_load(a->lattice);
    const water_unit unit = a->waters.units[water];
    const water_shape shape = a->waters.shapes[unit.shape];
    tern_vec3 bonds[2], moves[3], corrections[3];
    TERN_UNROLL
    for (int k = 0; k < 3; k++) {
        moves[k] = lattice_between(&lattice, a->x[unit.atoms[k]], a->reference[unit.atoms[k]]);
        if (k > 0)
            bonds[k - 1] =
                lattice_between(&lattice, a->reference[unit.atoms[k]], a->reference[unit.atoms[0]]);
    }
    if (!settle_solve(&shape, bonds, moves, corrections)) {
        fault_raise(a->faults, FAULT_CONSTRAINT);
        return;
    }
    TERN_UNROLL
    for (int k = 0; k < 3; k++) {
        const int32_t atom = unit.atoms[k];
        a->x[atom] = vec3_add(a->x[atom], corrections[k]);
        if (a->v)
            a->v[atom] = vec3_add_scaled(a->v[atom], corrections[k], a->inverse_step);
    }
    if (sums)
        settle_add_virial(&shape, bonds, corrections, a->inverse_step, sums);
}
TERN_KERNEL(settle);

#endif
