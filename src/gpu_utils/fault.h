/* How a kernel reports that it could not do its work. */
#ifndef TERN_GPU_UTILS_FAULT_H
#define TERN_GPU_UTILS_FAULT_H

#include "core/fixed.h"

typedef enum tern_fault {
    FAULT_NONE,
    FAULT_LIST_OVERFLOW,
    FAULT_FORCE,
    FAULT_SUM,
    FAULT_FENE,
    FAULT_POSITION,
    FAULT_MOVE,
    FAULT_CONSTRAINT,
    FAULT_MESH,
    FAULT_BOX,
    FAULT_SCALING,
    FAULT_CUSTOM,
    FAULT_MODEL,
    FAULT_BRICKS,
    /* Those of biases come last. */
    FAULT_GUIDE,
    FAULT_BIAS,
    FAULT_OFF_GRID,
    FAULT_PULLED_APART,
    FAULT_EMPTY_CYLINDER,
    FAULT_REFERENCE
} tern_fault;

/* In context memory. Only the first fault is kept: later ones are usually its consequences. */
typedef struct tern_faults {
    uint32_t first;
    volatile uint32_t *alarm; /* pinned, so the host sees a fault without asking the device */
} tern_faults;

/* Returns whether it is the first. */
TERN_INLINE bool fault_raise(tern_faults *faults, tern_fault fault)
{
#if TERN_ON_DEVICE
    if (atomicCAS(&faults->first, (uint32_t)FAULT_NONE, (uint32_t)fault) != FAULT_NONE)
#else
    if (!__sync_bool_compare_and_swap(&faults->first, FAULT_NONE, fault))
#endif
        return false;
    *faults->alarm = 1;
    return true;
}

/* Adds a term that any thread may add to, or raises a fault if it or the sum is out of range.
 * Only a large term looks at the sum: it takes millions of small ones to use up the rest. */
TERN_INLINE void sum_add(tern_sum *sum, double term, tern_faults *faults)
{
    const float small_term = 1e6f, sum_limit = 3e12f;
    if (fabsf((float)term) < small_term)
        fixed_add_atomic(sum, fixed_from_double(term));
    else if (!fixed_fits((float)term) ||
             fabsf(fixed_to_float(fixed_add_and_read(sum, fixed_from_double(term)))) > sum_limit)
        fault_raise(faults, FAULT_SUM);
}

#endif
