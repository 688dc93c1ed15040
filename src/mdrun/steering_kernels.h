/* Averages of reports, and the exchange with PLUMED on the host. */
#ifndef TERN_MDRUN_STEERING_KERNELS_H
#define TERN_MDRUN_STEERING_KERNELS_H

#include "core/random.h"
#include "mdrun/custom_kernels.h"

typedef struct average_args {
    const double *values;
    double *sums; /* a sum and a count for each value */
    double *averages;
    tern_step step;
    int32_t interval;
    const tern_faults *faults;
} average_args;

TERN_INLINE void average_item(const average_args *a, int32_t k)
{
    if (a->faults->first != FAULT_NONE)
        return;
    double *sum = a->sums + 2 * (size_t)k;
    sum[0] += a->values[k], sum[1] += 1.0;
    if (step_number(a->step) % a->interval == 0) {
        a->averages[k] = sum[0] / sum[1];
        sum[0] = sum[1] = 0.0;
    }
}
TERN_KERNEL(average);

/* An atom's position on its way to the host, or its force on the way back. */
typedef struct __attribute__((aligned(16))) parcel {
    tern_vec3 vector;
    int32_t atom;
} parcel;

/* The parcels and the box are in pinned memory. The item after the last parcel does the rest. */
typedef struct parcel_args {
    parcel *outward, *inward;
    int32_t count;
    const tern_vec3 *x;
    const tern_lattice *lattice;
    tern_triangular *box;
    tern_vec3 *f;
    custom_totals *totals;
    custom_totals given;
} parcel_args;

typedef parcel_args pack_args, unpack_args;

TERN_INLINE void pack_item(const parcel_args *a, int32_t k)
{
    if (k == a->count) {
        *a->box = a->lattice->box;
        return;
    }
    parcel p = a->outward[k];
    p.vector = a->x[p.atom];
    a->outward[k] = p;
}
TERN_KERNEL(pack);

TERN_INLINE void unpack_item(const parcel_args *a, int32_t k)
{
    if (k == a->count) {
        *a->totals = a->given;
        return;
    }
    const parcel p = a->inward[k];
    a->f[p.atom] = p.vector;
}
TERN_KERNEL(unpack);

#endif
