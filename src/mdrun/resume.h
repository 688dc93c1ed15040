/* From the engine to a checkpoint, and back.
 *
 * A run continues bit for bit if it gets back its state and its pair lists. A checkpoint between
 * two searches therefore also holds the configurations that the lists were made from. */
#ifndef TERN_MDRUN_RESUME_H
#define TERN_MDRUN_RESUME_H

#include "mdrun/columns.h"
#include "mdrun/engine.h"

/* Queues the keeping of the configuration that this step searches or prunes in. */
tern_status tern_remember_list(tern_engine *engine, step_plan plan);

/* Allocates pinned memory, and queues the copy of everything into it. */
saved_run *tern_saved_run_create(tern_pool *pool, const tern_engine *engine);
tern_status tern_save_run(const tern_engine *engine, saved_run *saved);

/* Room for a checkpoint's arrays while it is written. */
typedef struct checkpoint_room {
    exported_state state;
    double lists[4], boxes[1 + LIST_STAGES][6];
    int64_t list_origin;
    uint64_t fingerprint;
    tern_named_array arrays[];
} checkpoint_room;

checkpoint_room *tern_checkpoint_room(tern_pool *pool, const tern_engine *engine);

/* All but the part's number, the energy history and the files. It reads only what is constant in
 * the engine, so any thread may call it. */
tern_checkpoint tern_describe_run(const tern_engine *engine, const output_frame *frame,
                                  checkpoint_room *room);

/* Checks that a run of the input can continue from the checkpoint, which is called `path`. */
tern_status tern_check_checkpoint(tern_context *ctx, const tern_cpt *cpt, const char *path,
                                  const tern_run_input *input);

/* Moves an engine that has not run yet to the checkpoint's step. `columns` may be NULL. */
tern_status tern_resume(tern_engine *engine, const tern_cpt *cpt, const energy_columns *columns);

#endif
