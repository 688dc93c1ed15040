/* The inside of a simulation. */
#ifndef TERN_SIMULATION_SIMULATION_H
#define TERN_SIMULATION_SIMULATION_H

#include "mdrun/pace.h"
#include "mdrun/replay.h"

typedef struct force_callback {
    tern_force_callback function;
    void *data;
} force_callback;

struct tern_simulation {
    tern_pool pool;
    tern_tpr *tpr; /* if it was opened from a file */
    tern_run_input input;
    tern_engine *engine;
    replay_cache replay;
    run_pace pace;
    int64_t step;       /* the next to queue */
    int64_t input_step; /* the one before which the state is the input's, or -1 */
    bool calling;       /* a callback is running */
    force_callback callbacks[TERN_MAX_CUSTOM_FORCES];

    output_frame *frame; /* pinned; its velocities and forces are in context memory */
    state_word *spare;   /* as large as the engine's block */
    tern_cell *spare_cell;
};

static inline size_t vector_bytes(const tern_simulation *self)
{
    return self->input.system.atom_count * sizeof(tern_vec3);
}

static inline double time_of(const tern_simulation *self, int64_t step)
{
    return self->input.parameters.time_origin + self->input.parameters.time_step * (double)step;
}

static inline tern_status require_idle(const tern_simulation *self)
{
    TERN_REQUIRE(self->pool.ctx, !self->calling, "a force callback cannot use its simulation");
    return TERN_OK;
}

/* Lets the callbacks fill their arrays for a step, which must be queued next. */
tern_status tern_call_forces(void *simulation, int64_t step, step_plan plan);

/* Adds to the account of an instability that the callbacks had no part in it. */
void tern_mention_callbacks(const tern_simulation *self);

/* After a pair list has overflowed, goes back to that search and makes room. */
tern_status tern_simulation_rewind(tern_simulation *self);

/* Runs the next step into `frame`, and takes it back. */
tern_status tern_simulation_peek(tern_simulation *self);

#endif
