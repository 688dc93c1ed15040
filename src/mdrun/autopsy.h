/* After an instability, the steps since the last snapshot are repeated one at a time. They give the
 * same bits, so that finds the step that failed and the last one before any atom ran away. */
#ifndef TERN_MDRUN_AUTOPSY_H
#define TERN_MDRUN_AUTOPSY_H

#include "mdrun/engine.h"
#include "mdrun/suspects.h"

/* The functions get `data`. The last two may be NULL. */
typedef struct autopsy_request {
    tern_engine *engine;
    int64_t input_step; /* the one before which the state is the input's, or -1 */
    void *data;
    tern_status (*go_back)(void *data, int64_t *step);
    tern_status (*before_step)(void *data, int64_t step, step_plan plan);
    void (*keep)(void *data, const host_state *good);
} autopsy_request;

/* Turns the fault that the context has just reported into an account of it. The engine's state is
 * lost. Returns TERN_ERR_UNSTABLE. */
tern_status tern_explain(const autopsy_request *request);

#endif
