/* The step counter, and the snapshot that a run returns to when its pair list overflows.
 * Neither changes once a fault is raised. */
#ifndef TERN_MDRUN_CLOCK_KERNELS_H
#define TERN_MDRUN_CLOCK_KERNELS_H

#include "gpu_utils/kernel.h"
#include "mdrun/state.h"
#include "pbc/cell.h"

typedef struct advance_args {
    run_clock *clock;
    int32_t steps;
    const tern_faults *faults;
} advance_args;

TERN_INLINE void advance_item(const advance_args *a, int32_t i)
{
    (void)i;
    if (a->faults->first == FAULT_NONE)
        a->clock->step += a->steps;
}
TERN_KERNEL(advance);

typedef struct __attribute__((aligned(16), may_alias)) state_word {
    uint32_t bits[4];
} state_word;

typedef struct snapshot_args {
    const state_word *live;
    state_word *saved;
    const tern_cell *cell;
    tern_cell *saved_cell;
    run_clock *clock;
    int32_t offset; /* of this step from the clock's */
    const tern_faults *faults;
} snapshot_args;

TERN_INLINE void snapshot_item(const snapshot_args *a, int32_t word)
{
    if (a->faults->first != FAULT_NONE)
        return;
    a->saved[word] = a->live[word];
    if (word == 0) {
        *a->saved_cell = *a->cell;
        a->clock->saved_step = a->clock->step + a->offset;
    }
}
TERN_KERNEL(snapshot);

#endif
