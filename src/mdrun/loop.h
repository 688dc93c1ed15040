/* The MD loop. The host queues chunks of steps, stays a few ahead of the device, and looks at the
 * clock and the fault alarm between them. */
#ifndef TERN_MDRUN_LOOP_H
#define TERN_MDRUN_LOOP_H

#include <tern/trajectory.h>

#include "mdrun/company.h"
#include "mdrun/link.h"
#include "mdrun/pace.h"
#include "mdrun/replay.h"
#include "mdrun/swaps.h"
#include "mdrun/writer.h"

typedef struct md_loop {
    tern_pool pool;
    tern_mdrun_options options;
    run_kind kind;
    tern_run_input input;         /* as the engine gets it */
    const tern_parameters *given; /* as the user gave them */
    tern_cpt *earlier;            /* the checkpoint that the run continues from */
    int64_t last_step;            /* of such a run */
    tern_trajectory *trajectory;  /* of a rerun */
    const tern_frame *frame;      /* its next */
    tern_context *host;           /* the files' */
    plumed_script *script;        /* a PLUMED input has this, or else a link and a reason */
    plumed_link *link;
    char plumed_reason[1024];
    tern_engine *engine;
    frame_writer *writer;
    run_files *files;
    replay_cache replay;
    run_pace pace;
    int64_t step;        /* the next to queue, or a rerun's frame */
    int64_t timed_from;  /* the step at which the timer started */
    double started;      /* when the run was asked for */
    double checkpointed; /* when a checkpoint was last scheduled */
    bool stopping;
    int64_t rewinds; /* after overflows */

    const run_company *company; /* NULL without replica exchange, which the rest is for */
    const char *unmatched;      /* a checkpoint that other replicas lack */
    swap_book swaps;
    double *own_row;
    void *parcels[2];
    int64_t met; /* the step of the last meeting */
} md_loop;

/* Takes over the message of a call on the files. */
static inline tern_status loop_file_status(const md_loop *loop, tern_status status)
{
    return status == TERN_OK
               ? status
               : tern_fail(loop->pool.ctx, status, "%s", tern_context_message(loop->host));
}

/* Sets `earlier` and `last_step`, if the run is to continue from a checkpoint. */
tern_status tern_loop_read_checkpoint(md_loop *loop, tern_pool *scratch);

/* For a PLUMED input: sets `script` or `plumed_reason`; once the files are checked, reads the hills
 * or makes the link; and once they are open, says which. The last has the files' message. */
tern_status tern_loop_read_plumed(md_loop *loop);
tern_status tern_loop_start_plumed(md_loop *loop);
tern_status tern_loop_announce_plumed(md_loop *loop);

/* With a company. The first may change `options.resume`, and the last has the files' message. */
tern_status tern_loop_agree_on_checkpoint(md_loop *loop, tern_pool *scratch);
tern_status tern_loop_agree_on_system(md_loop *loop, tern_pool *scratch);
tern_status tern_loop_prepare_exchange(md_loop *loop);
tern_status tern_loop_meet(const md_loop *loop, const company_call *call);
tern_status tern_loop_drop_unmatched(md_loop *loop);

/* Meets before the next step, unless the run has to go back first. */
tern_status tern_loop_exchange(md_loop *loop);
typedef enum swap_news { SWAPS_INTRODUCE, SWAPS_DECIDE, SWAPS_SUMMARISE } swap_news;
tern_status tern_loop_log_swaps(md_loop *loop, swap_news news);

/* Waits for the device. If its pair list overflowed, the run goes back to that search, and
 * repeats the steps since with a larger list; the frames that they made were dropped. */
tern_status tern_loop_catch_up(md_loop *loop);

bool tern_loop_checkpoint_is_due(const md_loop *loop);
/* Makes this step the last, unless that comes earlier, and says why. */
tern_status tern_loop_stop_at(md_loop *loop, int64_t step);

/* Each runs to the end, and ends the files. */
tern_status tern_loop_run(md_loop *loop);
tern_status tern_loop_minimise(md_loop *loop);
tern_status tern_loop_rerun(md_loop *loop);

/* Turns the fault that the context has just reported into an account of it, and saves the last good
 * state. The run cannot go on. */
tern_status tern_loop_explain(md_loop *loop);

/* Makes an input into that of the minimiser's engine. */
tern_status tern_minimiser_input(tern_pool *pool, tern_run_input *input);

/* Reads and checks a rerun's next frame. */
tern_status tern_rerun_next(md_loop *loop);

/* tern_pace_keep(), timed. */
tern_status tern_loop_keep_pace(md_loop *loop);

/* Reports progress. True if the user asks to stop, or the time is up. */
bool tern_loop_must_stop(const md_loop *loop, const tern_progress *progress);

/* Waits for the output, ends the files and reports. The timer is left as it stands. */
tern_status tern_loop_finish(md_loop *loop, int64_t timed_steps, const tern_progress *progress);

#endif
