/* Putting an instability into words: where it began, in which term, and what to do. */
#ifndef TERN_MDRUN_VERDICT_H
#define TERN_MDRUN_VERDICT_H

#include "gpu_utils/context.h"
#include "mdrun/suspects.h"

typedef struct evidence {
    const tern_run_input *input;
    tern_fault fault;
    const host_state *good;   /* the last state before the trouble */
    const host_state *broken; /* in which to look for constraints that do not hold */
    bool from_input;          /* `good` is the run's starting structure */
    bool minimising;
} evidence;

/* The kinetic energy that no atom reaches by thermal motion, given the mean over a sound state. */
static inline double runaway_energy(double mean)
{
    return fmax(400.0, 100.0 * mean);
}

/* Adds to the context's message. */
void tern_add_verdict(tern_context *ctx, const evidence *e);

/* The same for a fault that the context has just reported, from the positions alone. */
void tern_add_verdict_on(tern_context *ctx, const tern_run_input *input, const tern_frame *frame);

/* Makes the whole message, for such a fault in the input's own structure. */
void tern_blame_start(tern_context *ctx, const tern_run_input *input, bool minimising);

#endif
