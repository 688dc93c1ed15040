/* What an input that was built from arrays may leave out, and which boxes it can take later. */
#ifndef TERN_SIMULATION_COMPLETION_H
#define TERN_SIMULATION_COMPLETION_H

#include <tern/fileio.h>

#include "gpu_utils/pool.h"

/* As tern_run_input_init() describes. New arrays live in `pool`. */
tern_status tern_complete_input(tern_pool *pool, const tern_run_input *given,
                                tern_run_input *input);

tern_status tern_check_new_box(tern_context *ctx, const tern_run_input *input,
                               const tern_triangular *box);

#endif
