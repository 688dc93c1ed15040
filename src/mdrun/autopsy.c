#include "mdrun/autopsy.h"

#include <inttypes.h>

#include "mdrun/replay.h"
#include "mdrun/verdict.h"

typedef struct autopsy {
    const autopsy_request *request;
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

/* Returns TERN_ERR_UNSTABLE if a step up to `last` fails again. */
static tern_status repeat_steps(autopsy *a, int64_t last)
{
    const autopsy_request *r = a->request;
    tern_engine *e = r->engine;
    const tern_system *system = &e->input->system;
    int64_t step = 0;
    TERN_TRY(r->go_back(r->data, &step));
    TERN_TRY(fetch(e, step, &a->good));
    double mean = 0.0;
    (void)tern_hottest_atom(system, &a->good, &mean);
    const double limit = runaway_energy(mean);
    for (; step <= last; step++) {
        const step_plan plan = tern_plan_step(&e->schedule, step);
        TERN_TRY(r->before_step ? r->before_step(r->data, step, plan) : TERN_OK);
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

static bool examine(const autopsy_request *r, tern_pool *scratch, int64_t last)
{
    tern_context *ctx = scratch->ctx;
    const tern_run_input *input = r->engine->input;
    const size_t n = input->system.atom_count;
    tern_vec3 *room = tern_pool_host(scratch, 4 * n, sizeof *room);
    if (!room)
        return false;
    autopsy a = {r, {.x = room, .v = room + n}, {.x = room + 2 * n, .v = room + 3 * n}, -1};
    if (repeat_steps(&a, last) != TERN_ERR_UNSTABLE || a.failed_step < 0)
        return false;
    if (r->keep)
        r->keep(r->data, &a.good);
    if (ctx->reported >= FAULT_GUIDE && r->engine->steering) {
        tern_steering_blame(r->engine->steering, ctx->reported, a.failed_step);
        return true;
    }
    tern_set_message(ctx, "the system became unstable at step %" PRId64 ": %s", a.failed_step,
                     tern_describe_fault(ctx->reported));
    tern_add_verdict(ctx, &(const evidence){input, ctx->reported, &a.good, &a.latest,
                                            a.good.step == r->input_step, false});
    return true;
}

tern_status tern_explain(const autopsy_request *request)
{
    tern_context *ctx = request->engine->pool.ctx;
    const tern_fault fault = ctx->reported;
    int64_t step = 0;
    TERN_TRY(tern_download(ctx, &step, &request->engine->clock->step, sizeof step));
    tern_pool scratch = tern_pool_of(ctx);
    const bool explained = examine(request, &scratch, step + CHUNK_STEPS);
    tern_pool_clear(&scratch);
    if (!explained)
        tern_set_message(ctx,
                         "the system became unstable within %d steps from step %" PRId64 ": %s",
                         CHUNK_STEPS, step, tern_describe_fault(fault));
    return TERN_ERR_UNSTABLE;
}
