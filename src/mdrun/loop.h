/* The MD loop. The host queues chunks of steps, stays a few ahead of the device, and looks at the
 * clock and the fault alarm between them. */
#ifndef TERN_MDRUN_LOOP_H
#define TERN_MDRUN_LOOP_H

#include "mdrun/replay.h"
#include "mdrun/writer.h"

enum { CHUNKS_AHEAD = 4 };

typedef struct md_loop {
    tern_pool pool;
    tern_mdrun_options options;
    tern_context *host; /* the files' */
    tern_engine *engine;
    frame_writer *writer;
    run_files *files;
    replay_cache replay;
    tern_event *finished[CHUNKS_AHEAD];
    uint64_t chunk_count;
    int64_t step;       /* the next to queue */
    int64_t timed_from; /* the step at which the timer started */
    double started;     /* when the run was asked for */
    bool stopping;
} md_loop;

/* Takes over the message of a call on the files. */
static inline tern_status loop_file_status(const md_loop *loop, tern_status status)
{
    return status == TERN_OK
               ? status
               : tern_fail(loop->pool.ctx, status, "%s", tern_context_message(loop->host));
}

/* Runs all steps, and ends the files. */
tern_status tern_loop_run(md_loop *loop);

#endif
