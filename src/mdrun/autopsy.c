/* After an instability, the steps since the last search are repeated one at a time. They give the
 * same bits, so that finds the step that failed and the last one before any atom ran away. */
#include <inttypes.h>
#include <string.h>

#include "mdrun/loop.h"
#include "mdrun/verdict.h"

typedef struct autopsy {
    md_loop *loop;
    host_state good, latest;
    int64_t failed_step;
} autopsy;

static tern_status fetch(const tern_engine *e, int64_t step, host_state *state)
{
    tern_context *ctx = e->pool.ctx;
    const size_t bytes = e->input->system.atom_count * sizeof *e->x;
    state->step = step;
    TERN_TRY(tern_download(ctx, &state->box, &pbc_lattice(e->pbc)->box, sizeof state->box));
    TERN_TRY(tern_download(ctx, state->x, e->x, bytes));
    return tern_download(ctx, state->v, e->v, bytes);
}

/* A run that continues between two searches has no snapshot before the next one. */
static tern_status go_back(md_loop *loop, int64_t *step)
{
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

/* Returns TERN_ERR_UNSTABLE if a step up to `last` fails again. */
static tern_status repeat_steps(autopsy *a, int64_t last)
{
    tern_engine *e = a->loop->engine;
    const tern_system *system = &e->input->system;
    int64_t step = 0;
    TERN_TRY(go_back(a->loop, &step));
    TERN_TRY(fetch(e, step, &a->good));
    double mean = 0.0;
    (void)tern_hottest_atom(system, &a->good, &mean);
    const double limit = runaway_energy(mean);
    for (; step <= last; step++) {
        const step_plan plan = tern_plan_step(&e->schedule, step);
        TERN_TRY(tern_engine_queue(e, &plan, 1, NULL));
        TERN_TRY(fetch(e, step + 1, &a->latest));
        a->failed_step = step;
        TERN_TRY(tern_context_wait(e->pool.ctx));
        if (tern_hottest_atom(system, &a->latest, &mean).size < limit) {
            const host_state earlier = a->good;
            a->good = a->latest, a->latest = earlier;
        }
    }
    return TERN_OK;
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

static void save_good_state(md_loop *loop, const host_state *good)
{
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

static bool examine(md_loop *loop, tern_pool *scratch, int64_t last)
{
    tern_context *ctx = loop->pool.ctx;
    const size_t n = loop->input.system.atom_count;
    tern_vec3 *room = tern_pool_host(scratch, 4 * n, sizeof *room);
    if (!room)
        return false;
    autopsy a = {loop, {.x = room, .v = room + n}, {.x = room + 2 * n, .v = room + 3 * n}, -1};
    if (repeat_steps(&a, last) != TERN_ERR_UNSTABLE || a.failed_step < 0)
        return false;
    save_good_state(loop, &a.good);
    tern_set_message(ctx, "the system became unstable at step %" PRId64 ": %s", a.failed_step,
                     tern_describe_fault(ctx->reported));
    const bool from_input = !loop->earlier && a.good.step == loop->engine->schedule.first_step;
    tern_add_verdict(
        ctx, &(const evidence){&loop->input, ctx->reported, &a.good, &a.latest, from_input, false});
    return true;
}

tern_status tern_loop_explain(md_loop *loop)
{
    tern_context *ctx = loop->pool.ctx;
    const tern_fault fault = ctx->reported;
    int64_t step = 0;
    TERN_TRY(tern_download(ctx, &step, &loop->engine->clock->step, sizeof step));
    char unwritten[sizeof ctx->message] = "";
    if (tern_writer_drain(loop->writer) != TERN_OK)
        memcpy(unwritten, ctx->message, sizeof unwritten);
    tern_pool scratch = tern_pool_of(ctx);
    const bool explained = examine(loop, &scratch, step + CHUNK_STEPS);
    tern_pool_clear(&scratch);
    if (!explained)
        tern_set_message(ctx,
                         "the system became unstable within %d steps from step %" PRId64 ": %s",
                         CHUNK_STEPS, step, tern_describe_fault(fault));
    if (*unwritten)
        tern_extend_message(ctx, ". Some frames before it are missing: %s", unwritten);
    return TERN_ERR_UNSTABLE;
}
