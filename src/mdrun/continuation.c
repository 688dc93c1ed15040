/* Finding the checkpoint that a run continues from, and checking that it belongs to the run. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "fileio/output.h"
#include "mdrun/loop.h"

static bool is_missing(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

/* Adds to the context's message. */
static void offer_previous(tern_context *ctx, const char *previous)
{
    char problem[sizeof ctx->message];
    memcpy(problem, ctx->message, sizeof problem);
    tern_cpt *cpt = NULL;
    const bool sound = tern_cpt_read(ctx, previous, &cpt) == TERN_OK;
    memcpy(ctx->message, problem, sizeof problem);
    if (sound)
        tern_extend_message(ctx, "; to continue from step %" PRId64 ", copy %s over it",
                            tern_cpt_contents(cpt)->step, previous);
    else
        tern_extend_message(ctx, "; there is no sound earlier one in %s", previous);
    tern_cpt_destroy(cpt);
}

/* Job scripts name the checkpoint on their first run too, so one that is missing is no error,
 * unless an earlier one shows that the run had begun. */
static tern_status start_anew(const md_loop *loop, const char *previous)
{
    tern_context *ctx = loop->pool.ctx;
    const tern_mdrun_options *o = &loop->options;
    TERN_REQUIRE(ctx, access(previous, F_OK) != 0,
                 "there is no checkpoint %.400s, but there is %.400s; copy that into its place "
                 "to continue, or remove it to start anew",
                 o->resume, previous);
    TERN_REQUIRE(
        ctx, o->append != TERN_APPEND_YES,
        "cannot append, because there is no checkpoint %s; leave out -append to start anew",
        o->resume);
    return TERN_OK;
}

tern_status tern_loop_read_checkpoint(md_loop *loop, tern_pool *scratch)
{
    tern_context *ctx = loop->pool.ctx;
    const tern_mdrun_options *o = &loop->options;
    tern_parameters *p = &loop->input.parameters;
    if (!o->resume)
        return TERN_OK;
    const char *previous = tern_previous_path(scratch, o->resume);
    TERN_TRY(scratch->status);
    if (is_missing(o->resume))
        return start_anew(loop, previous);
    TERN_REQUIRE(ctx, loop->kind == RUN_DYNAMICS,
                 "a minimisation or a rerun cannot continue from the checkpoint %s; leave out -cpi",
                 o->resume);
    const tern_status status = tern_cpt_read(ctx, o->resume, &loop->earlier);
    if (status == TERN_ERR_FORMAT)
        offer_previous(ctx, previous);
    TERN_TRY(status);
    TERN_TRY(tern_check_checkpoint(ctx, loop->earlier, o->resume, &loop->input));
    const int64_t step = tern_cpt_contents(loop->earlier)->step;
    const bool further = o->step_count >= 0;
    TERN_REQUIRE(ctx, further || p->step_count < 0 || step - p->first_step <= p->step_count,
                 "%s is at step %" PRId64
                 ", past the end of the run input; raise nsteps, as gmx convert-tpr does",
                 o->resume, step);
    loop->last_step = further             ? step + o->step_count
                      : p->step_count < 0 ? INT64_MAX
                                          : p->first_step + p->step_count;
    return TERN_OK;
}
