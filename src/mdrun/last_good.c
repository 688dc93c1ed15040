/* What a run with files does about an instability. */
#include <inttypes.h>
#include <string.h>

#include "mdrun/autopsy.h"
#include "mdrun/loop.h"

/* A run that continues between two searches has no snapshot before the next one. */
static tern_status go_back(void *data, int64_t *step)
{
    const md_loop *loop = data;
    tern_engine *e = loop->engine;
    const run_schedule schedule = e->schedule;
    TERN_TRY(tern_download(e->pool.ctx, step, &e->clock->saved_step, sizeof *step));
    if (tern_plan_step(&schedule, *step) & PLAN_SEARCH)
        return tern_engine_restore(e, step);
    TERN_TRY(tern_workspace_clear_energies(e->forces->workspace));
    const tern_status status = tern_resume(e, loop->earlier, &loop->files->columns);
    e->schedule = schedule;
    return status;
}

static tern_status repeat_forces(void *data, int64_t step, step_plan plan)
{
    const md_loop *loop = data;
    (void)plan;
    return loop->link ? tern_link_repeat(loop->link, step) : TERN_OK;
}

/* Velocities that do not fit the columns are left out. */
static tern_status write_state(md_loop *loop, const char *path, const host_state *state)
{
    const tern_run_input *input = &loop->input;
    const tern_parameters *p = &input->parameters;
    tern_frame frame = {.step = state->step,
                        .time = p->time_origin + p->time_step * (double)state->step,
                        .box = state->box,
                        .atom_count = input->system.atom_count,
                        .x = state->x,
                        .v = state->v};
    tern_output *file = NULL;
    TERN_TRY((loop->options.overwrite ? tern_output_overwrite : tern_output_open)(loop->host, path,
                                                                                  &file));
    tern_status status = tern_write_gro(file, &input->system, &frame);
    frame.v = NULL;
    if (status == TERN_ERR_UNSTABLE)
        status = tern_write_gro(file, &input->system, &frame);
    const tern_status closed = tern_output_close(file);
    return status == TERN_OK ? closed : status;
}

static void save_good_state(void *data, const host_state *good)
{
    md_loop *loop = data;
    const char *path = loop->options.last_good;
    if (!path)
        return;
    if (write_state(loop, path, good) == TERN_OK)
        (void)tern_files_notice(loop->files, "The state before step %" PRId64 " is in %s",
                                good->step, path);
    else
        (void)tern_files_notice(loop->files, "The last good state is not saved: %s",
                                tern_context_message(loop->host));
}

tern_status tern_loop_explain(md_loop *loop)
{
    tern_context *ctx = loop->pool.ctx;
    char unwritten[sizeof ctx->message] = "";
    if (tern_writer_drain(loop->writer) != TERN_OK)
        memcpy(unwritten, ctx->message, sizeof unwritten);
    const int64_t input_step = loop->earlier ? -1 : loop->engine->schedule.first_step;
    const tern_status status = tern_explain(&(const autopsy_request){
        loop->engine, input_step, loop, go_back, repeat_forces, save_good_state});
    if (*unwritten)
        tern_extend_message(ctx, ". Some frames before it are missing: %s", unwritten);
    return status;
}
