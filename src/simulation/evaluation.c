/* What is known only once a step has run, and checkpoints. */
#include <inttypes.h>

#include "mdrun/resume.h"
#include "mdrun/verdict.h"
#include "simulation/simulation.h"

/* Leap-frog's kinetic energy needs that of the half step before, which few steps measure. */
static tern_status measure_last_step(tern_simulation *self)
{
    tern_engine *e = self->engine;
    const run_schedule *s = &e->schedule;
    if (s->whole_steps || self->step == s->first_step ||
        tern_plan_step(s, self->step - 1) & PLAN_KINETIC)
        return TERN_OK;
    return tern_motion_kinetic_energy(e->heat_groups, e->v,
                                      e->state->kinetic[(self->step + 1) % 2]);
}

static tern_status blame(tern_simulation *self)
{
    tern_context *ctx = self->pool.ctx;
    const size_t n = self->input.system.atom_count;
    tern_pool scratch = tern_pool_of(ctx);
    tern_vec3 *x = tern_pool_host(&scratch, 2 * n, sizeof *x);
    tern_frame frame = {.step = self->step, .atom_count = n, .x = x, .v = x ? x + n : NULL};
    const bool known = x && tern_pbc_get_box(self->engine->pbc, &frame.box) == TERN_OK &&
                       tern_download(ctx, x, self->engine->x, 2 * vector_bytes(self)) == TERN_OK;
    tern_set_message(ctx, "the state before step %" PRId64 " is unsound: %s", self->step,
                     tern_describe_fault(ctx->reported));
    if (known)
        tern_add_verdict_on(ctx, &self->input, &frame);
    tern_mention_callbacks(self);
    tern_pool_clear(&scratch);
    return TERN_ERR_UNSTABLE;
}

static tern_status run_into_frame(tern_simulation *self, step_plan plan)
{
    TERN_TRY(tern_call_forces(self, self->step, plan));
    TERN_TRY(tern_engine_queue(self->engine, &plan, 1, self->frame));
    return tern_context_wait(self->pool.ctx);
}

/* A search or pruning in the step stays, since the step will do the same again. */
tern_status tern_simulation_peek(tern_simulation *self)
{
    tern_context *ctx = self->pool.ctx;
    tern_engine *e = self->engine;
    const size_t bytes = e->word_count * sizeof(state_word);
    run_schedule reporting = e->schedule;
    reporting.every.velocities = reporting.every.forces = reporting.every.log = 1;
    const step_plan plan = tern_plan_step(&reporting, self->step);
    TERN_TRY(measure_last_step(self));
    TERN_TRY(tern_copy(ctx, self->spare, e->state, bytes));
    TERN_TRY(tern_copy(ctx, self->spare_cell, e->pbc->cell, sizeof(tern_cell)));
    tern_status status = run_into_frame(self, plan);
    if (status == TERN_ERR_OVERFLOW && plan & PLAN_SEARCH)
        status = tern_simulation_rewind(self) == TERN_OK ? run_into_frame(self, plan) : status;
    TERN_TRY(tern_copy(ctx, e->state, self->spare, bytes));
    TERN_TRY(tern_copy(ctx, e->pbc->cell, self->spare_cell, sizeof(tern_cell)));
    TERN_TRY(tern_copy(ctx, &e->clock->step, &self->step, sizeof self->step));
    TERN_TRY(tern_workspace_set_positions(e->forces->workspace, e->x));
    TERN_TRY(tern_context_wait(ctx));
    return status == TERN_ERR_UNSTABLE ? blame(self) : status;
}

static void observe(const tern_simulation *self, tern_observables *o)
{
    const tern_energy_value *q = self->frame->ledger.quantities;
    const run_forces *forces = self->engine->forces;
    double unknown = 0.0;
    for (int32_t k = 0; k < forces->custom_count; k++)
        if (!forces->custom[k].gives_virial && !forces->custom[k].derives_virial)
            unknown = NAN;
    *o = (tern_observables){.potential = q[QUANTITY_POTENTIAL].value,
                            .kinetic = q[QUANTITY_KINETIC].value,
                            .conserved = self->engine->langevin ? NAN : q[QUANTITY_CONSERVED].value,
                            .temperature = q[QUANTITY_TEMPERATURE].value,
                            .volume = q[QUANTITY_VOLUME].value,
                            .pressure = q[QUANTITY_PRESSURE].value + unknown};
    for (int term = 0; term < TERN_TERM_COUNT; term++)
        o->terms[term] = q[term].value;
    for (int kind = 0; kind < TERN_LAMBDA_KINDS; kind++)
        o->slopes[kind] = kind == TERN_LAMBDA_REST ? 0.0 : q[QUANTITY_SLOPES + kind].value;
    for (int k = 0; k < TERN_COMPONENTS; k++) {
        o->pressure_tensor[k] = q[QUANTITY_PRESSURE_TENSOR + k].value + unknown;
        o->virial[k] = q[QUANTITY_VIRIAL + k].value + unknown;
    }
}

tern_status tern_simulation_evaluate(tern_simulation *self, tern_vec3 *f,
                                     tern_observables *observables)
{
    TERN_TRY(require_idle(self));
    TERN_TRY(tern_simulation_peek(self));
    if (observables)
        observe(self, observables);
    return f ? tern_download(self->pool.ctx, f, self->frame->f, vector_bytes(self)) : TERN_OK;
}

static tern_status save(tern_simulation *self, tern_pool *scratch, const char *path)
{
    tern_engine *e = self->engine;
    output_frame *frame = self->frame;
    checkpoint_room *room = tern_checkpoint_room(scratch, e);
    frame->saved = tern_saved_run_create(scratch, e);
    TERN_TRY(scratch->status);
    frame->step = self->step;
    frame->time = time_of(self, self->step);
    frame->plan = tern_plan_step(&e->schedule, self->step);
    TERN_TRY(measure_last_step(self));
    TERN_TRY(tern_save_run(e, frame->saved));
    TERN_TRY(tern_context_wait(scratch->ctx));
    tern_checkpoint checkpoint = tern_describe_run(e, frame, room);
    checkpoint.part = max_int(self->input.parameters.part, 1);
    return tern_checkpoint_write(scratch->ctx, path, &checkpoint);
}

tern_status tern_simulation_save(tern_simulation *self, const char *path)
{
    TERN_TRY(require_idle(self));
    TERN_REQUIRE(self->pool.ctx, path, "the checkpoint's path is NULL");
    tern_pool scratch = tern_pool_of(self->pool.ctx);
    const tern_status status = save(self, &scratch, path);
    tern_pool_clear(&scratch);
    return status;
}
