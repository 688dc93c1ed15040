/* What an output step sends to the host, in pinned memory. */
#ifndef TERN_MDRUN_FRAME_H
#define TERN_MDRUN_FRAME_H

#include "mdrun/plan.h"
#include "mdrun/state.h"
#include "pbc/cell.h"

typedef struct configuration {
    tern_cell cell;
    tern_vec3 x[];
} configuration;

static inline size_t configuration_size(size_t atom_count)
{
    return sizeof(configuration) + atom_count * sizeof(tern_vec3);
}

/* The pair lists follow from the configurations at the last search and the last pruning. */
enum { AT_SEARCH, AT_PRUNING, LIST_STAGES };

/* All that a run has before a step. */
typedef struct saved_run {
    tern_cell cell;
    run_state *state; /* followed by x, v, any images and the state of the biases */
    configuration *list_memory[LIST_STAGES];
} saved_run;

typedef struct output_frame {
    int64_t step;
    double time;
    step_plan plan;
    uint32_t fault; /* as it stood after the step; a frame with one is not written */
    tern_triangular box;
    tern_vec3 *x, *v, *f;
    double *report;      /* see steering.h */
    double *differences; /* of the energy, per lambda state */
    saved_run *saved;    /* shared by all frames */
    energy_ledger ledger;
} output_frame;

#endif
