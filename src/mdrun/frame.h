/* What an output step sends to the host, in pinned memory. */
#ifndef TERN_MDRUN_FRAME_H
#define TERN_MDRUN_FRAME_H

#include "mdrun/plan.h"
#include "mdrun/state.h"

typedef struct output_frame {
    int64_t step;
    step_plan plan;
    uint32_t fault; /* as it stood after the step; a frame with one is not written */
    tern_triangular box;
    tern_vec3 *x, *v, *f;
    energy_ledger ledger;
} output_frame;

#endif
