/* Energies and forces of the frames of a trajectory. As in GROMACS, positions are taken as they
 * are: neither constraints nor virtual sites are applied. */
#include <inttypes.h>

#include "mdrun/loop.h"
#include "mdrun/verdict.h"

tern_status tern_rerun_next(md_loop *loop)
{
    tern_context *ctx = loop->pool.ctx;
    TERN_TRY(tern_trajectory_next(loop->trajectory, &loop->frame));
    const tern_frame *f = loop->frame;
    const char *path = loop->options.rerun;
    TERN_REQUIRE(ctx, f || loop->step > 0, "%s has no frame with positions", path);
    TERN_REQUIRE(ctx, !f || f->atom_count == loop->input.system.atom_count,
                 "frame %" PRId64 " of %s has %zu atoms, and the run input has %zu", loop->step,
                 path, f->atom_count, loop->input.system.atom_count);
    TERN_REQUIRE(ctx, !f || (f->box.xx > 0 && f->box.yy > 0 && f->box.zz > 0),
                 "frame %" PRId64 " of %s has no box", loop->step, path);
    return TERN_OK;
}

static tern_status evaluate(md_loop *loop, const tern_frame *in)
{
    tern_context *ctx = loop->pool.ctx;
    tern_engine *e = loop->engine;
    const step_plan wanted = PLAN_WRITE_X | PLAN_WRITE_F | PLAN_WRITE_COMPRESSED |
                             PLAN_WRITE_BIASES | PLAN_WRITE_LAMBDAS | PLAN_FOREIGN;
    const step_plan plan =
        (tern_plan_step(&e->schedule, in->step < 0 ? -in->step : in->step) & wanted) |
        PLAN_WRITE_ENERGIES | PLAN_WRITE_LOG | (e->forces->perturbed ? PLAN_SLOPES : 0);
    output_frame *frame = NULL;
    timer_switch(&e->timer, ACTIVITY_WAIT_OUTPUT);
    TERN_TRY(tern_writer_acquire(loop->writer, &frame));
    frame->step = in->step, frame->time = in->time, frame->plan = plan;
    timer_switch(&e->timer, ACTIVITY_SEARCH);
    TERN_TRY(tern_pbc_set_box(e->pbc, &in->box));
    TERN_TRY(tern_copy(ctx, e->x, in->x, in->atom_count * sizeof *in->x));
    TERN_TRY(tern_forces_search(e->forces, e->x, true));
    timer_switch(&e->timer, ACTIVITY_LAUNCH);
    TERN_TRY(tern_engine_send_state(e, plan, frame));
    TERN_TRY(loop->link ? tern_link_before_frame(loop->link, in->step) : TERN_OK);
    if (e->steering) { /* frames may be far apart */
        e->steering->time_origin = in->time - e->steering->time_step * (double)in->step;
        TERN_TRY(tern_steering_start(e->steering, e->x));
    }
    TERN_TRY(tern_forces_add(e->forces, PLAN_ENERGY | plan, (tern_step){NULL, in->step}, e->x,
                             &e->timer));
    TERN_TRY(tern_engine_send_forces(e, plan, frame));
    TERN_TRY(tern_engine_account(e, PLAN_SAMPLE | plan));
    TERN_TRY(tern_engine_send_energies(e, plan, frame));
    TERN_TRY(tern_writer_submit(loop->writer, loop->files));
    timer_switch(&e->timer, ACTIVITY_WAIT_DEVICE);
    return tern_context_wait(ctx);
}

tern_status tern_loop_rerun(md_loop *loop)
{
    tern_context *ctx = loop->pool.ctx;
    tern_progress progress = {0, INT64_MAX, 0.0, INFINITY, NAN, NAN, false};
    loop->engine->timer = timer_start();
    while (loop->frame) {
        progress.step = loop->frame->step;
        const tern_status status = evaluate(loop, loop->frame);
        if (status == TERN_ERR_UNSTABLE || status == TERN_ERR_ARGUMENT) {
            if (status == TERN_ERR_UNSTABLE)
                tern_add_verdict_on(ctx, &loop->input, loop->frame);
            char cause[sizeof ctx->message];
            memcpy(cause, ctx->message, sizeof cause);
            return tern_fail(ctx, status, "frame %" PRId64 " of %s: %s", loop->step,
                             loop->options.rerun, cause);
        }
        TERN_TRY(status);
        loop->step++;
        timer_switch(&loop->engine->timer, ACTIVITY_REST);
        if (tern_loop_must_stop(loop, &progress))
            break;
        TERN_TRY(tern_rerun_next(loop));
    }
    progress.finished = true;
    return tern_loop_finish(loop, loop->step, &progress);
}
