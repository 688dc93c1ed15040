#include "mdrun/loop.h"

#include <inttypes.h>

static bool meeting_is_due(const md_loop *loop)
{
    const run_schedule *s = &loop->engine->schedule;
    return loop->company && loop->step > loop->met &&
           (loop->step % s->exchange_interval == 0 || loop->step == s->last_step);
}

/* Chunks end at multiples of their length, so that few kinds occur. PLUMED on the host needs
 * single steps. */
static tern_status queue_chunk(md_loop *loop)
{
    tern_engine *e = loop->engine;
    step_chunk chunk = {0};
    do {
        const step_plan plan = tern_plan_step(&e->schedule, loop->step);
        if (plan & PLAN_WRITE || meeting_is_due(loop))
            break;
        chunk.plans[chunk.count++] = plan;
    } while (++loop->step % CHUNK_STEPS != 0 && !loop->link);
    timer_switch(&e->timer, ACTIVITY_LAUNCH);
    return tern_replay_queue(&loop->replay, e, &chunk);
}

static tern_status queue_output_step(md_loop *loop, step_plan plan)
{
    tern_engine *e = loop->engine;
    output_frame *frame = NULL;
    timer_switch(&e->timer, ACTIVITY_WAIT_OUTPUT);
    if (plan & PLAN_WRITE_CHECKPOINT) /* the frames share one place for it */
        TERN_TRY(tern_writer_drain(loop->writer));
    TERN_TRY(tern_writer_acquire(loop->writer, &frame));
    frame->step = loop->step++;
    frame->time =
        e->input->parameters.time_origin + e->input->parameters.time_step * (double)frame->step;
    frame->plan = plan;
    timer_switch(&e->timer, ACTIVITY_LAUNCH);
    TERN_TRY(tern_engine_queue(e, &plan, 1, frame));
    return tern_writer_submit(loop->writer, loop->files);
}

tern_status tern_loop_keep_pace(md_loop *loop)
{
    timer_switch(&loop->engine->timer, ACTIVITY_WAIT_DEVICE);
    const tern_status status = tern_pace_keep(loop->pool.ctx, &loop->pace, loop->step);
    timer_switch(&loop->engine->timer, ACTIVITY_REST);
    return status;
}

tern_status tern_loop_catch_up(md_loop *loop)
{
    timer_switch(&loop->engine->timer, ACTIVITY_WAIT_DEVICE);
    const tern_status status = tern_context_wait(loop->pool.ctx);
    if (status == TERN_ERR_UNSTABLE)
        return tern_loop_explain(loop);
    if (status != TERN_ERR_OVERFLOW)
        return status;
    TERN_TRY(tern_writer_drain(loop->writer));
    tern_replay_clear(&loop->replay);
    loop->rewinds++;
    TERN_TRY(tern_engine_rewind(loop->engine, &loop->step));
    return loop_file_status(
        loop, tern_log_line(&loop->files->log, "The pair list was given more memory.\n"));
}

static tern_progress progress_of(const md_loop *loop, bool finished)
{
    const tern_engine *e = loop->engine;
    const double seconds = e->timer.switched - e->timer.started;
    const int64_t steps = loop->step - loop->timed_from, last = e->schedule.last_step;
    tern_progress progress = {
        loop->step - 1, last, ns_per_day(e, steps, seconds), INFINITY, NAN, NAN, finished};
    if (last < INT64_MAX && steps > 0)
        progress.seconds_left = seconds / (double)steps * (double)(last - progress.step);
    if (loop->options.max_hours > 0)
        progress.seconds_left =
            fmin(progress.seconds_left,
                 fmax(0.0, 3600.0 * loop->options.max_hours - (e->timer.switched - loop->started)));
    return progress;
}

static bool time_used(const md_loop *loop, double share)
{
    const double hours = loop->options.max_hours;
    return hours > 0 && loop->engine->timer.switched - loop->started >= share * 3600.0 * hours;
}

bool tern_loop_must_stop(const md_loop *loop, const tern_progress *progress)
{
    const tern_mdrun_options *o = &loop->options;
    return (o->progress && o->progress(o->data, progress)) || time_used(loop, 0.99) ||
           tern_link_stops(loop->link);
}

/* The step before it is not queued yet, so it can still be made to sum its kinetic energy. */
static int64_t next_search(const md_loop *loop)
{
    const int32_t interval = loop->engine->schedule.every.search;
    return (loop->step / interval + 1) * interval;
}

tern_status tern_loop_stop_at(md_loop *loop, int64_t step)
{
    run_schedule *s = &loop->engine->schedule;
    if (step >= s->last_step)
        return TERN_OK;
    s->last_step = step;
    TERN_TRY(tern_writer_drain(loop->writer));
    const char *why = time_used(loop, 0.99)         ? "the time limit is reached"
                      : tern_link_stops(loop->link) ? "PLUMED asks for it"
                                                    : "asked to stop";
    return loop_file_status(loop, tern_files_notice(loop->files, "Stopping at step %" PRId64 ": %s",
                                                    s->last_step, why));
}

bool tern_loop_checkpoint_is_due(const md_loop *loop)
{
    return loop->engine->timer.switched - loop->checkpointed >=
           60.0 * loop->options.checkpoint_minutes;
}

/* Replicas that exchange take both wishes to their next meeting. */
static tern_status watch_clock(md_loop *loop)
{
    tern_engine *e = loop->engine;
    run_schedule *s = &e->schedule;
    const bool halfway =
        time_used(loop, 0.495) || loop->step - s->first_step >= (s->last_step - s->first_step) / 2;
    if (loop->options.reset_halfway && halfway) {
        loop->options.reset_halfway = false;
        TERN_TRY(tern_loop_catch_up(loop));
        e->timer = timer_start();
        loop->timed_from = loop->step;
    }
    const bool due = !loop->company && tern_loop_checkpoint_is_due(loop);
    if (s->checkpoints && due && s->checkpoint_step < loop->step) {
        s->checkpoint_step = next_search(loop);
        loop->checkpointed = e->timer.switched;
    }
    const tern_progress progress = progress_of(loop, false);
    if (!tern_loop_must_stop(loop, &progress) || loop->stopping)
        return TERN_OK;
    loop->stopping = true;
    return loop->company ? TERN_OK : tern_loop_stop_at(loop, next_search(loop));
}

tern_status tern_loop_finish(md_loop *loop, int64_t timed_steps, const tern_progress *progress)
{
    TERN_TRY(tern_writer_drain(loop->writer));
    TERN_TRY(loop_file_status(loop, tern_files_finish(loop->files, timed_steps)));
    (void)tern_loop_must_stop(loop, progress);
    return TERN_OK;
}

tern_status tern_loop_run(md_loop *loop)
{
    tern_engine *e = loop->engine;
    e->timer = timer_start();
    loop->step = loop->timed_from = loop->met = e->schedule.first_step;
    TERN_TRY(loop->company ? tern_loop_log_swaps(loop, SWAPS_INTRODUCE) : TERN_OK);
    while (loop->step <= e->schedule.last_step) {
        if (meeting_is_due(loop)) {
            TERN_TRY(tern_loop_exchange(loop));
            continue;
        }
        const step_plan plan = tern_plan_step(&e->schedule, loop->step);
        if (loop->link) {
            timer_switch(&e->timer, ACTIVITY_BIASES);
            TERN_TRY(tern_link_before_step(loop->link, loop->step, plan));
        }
        TERN_TRY(plan & PLAN_WRITE ? queue_output_step(loop, plan) : queue_chunk(loop));
        if (!loop->link || loop->step % CHUNK_STEPS == 0)
            TERN_TRY(tern_loop_keep_pace(loop));
        if (tern_context_alarmed(loop->pool.ctx) || loop->step > e->schedule.last_step)
            TERN_TRY(tern_loop_catch_up(loop));
        else
            TERN_TRY(watch_clock(loop));
    }
    timer_switch(&e->timer, ACTIVITY_REST);
    TERN_TRY(loop->company ? tern_loop_log_swaps(loop, SWAPS_SUMMARISE) : TERN_OK);
    const tern_progress progress = progress_of(loop, true);
    return tern_loop_finish(loop, loop->step - loop->timed_from, &progress);
}
