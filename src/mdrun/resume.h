/* From the engine to a checkpoint, and back. */
#ifndef TERN_MDRUN_RESUME_H
#define TERN_MDRUN_RESUME_H

#include "mdrun/engine.h"

/* Queues the keeping of the configuration that this step searches or prunes in. */
tern_status tern_remember_list(tern_engine *engine, step_plan plan);

/* Queues the copy of everything to the host. */
tern_status tern_save_run(const tern_engine *engine, saved_run *saved);

#endif
