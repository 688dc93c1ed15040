/* One step of the algorithm, the same on every back end. */
#include "mdrun/resume.h"

TERN_CPU_MAP(advance)
TERN_CPU_MAP(snapshot)
TERN_CPU_TEAMS(ledger)

static void begin(tern_engine *e, activity stage)
{
    begin_stage(e->pool.ctx, &e->timer, stage);
}

static size_t atom_count(const tern_engine *e)
{
    return e->input->system.atom_count;
}

static tern_status search(tern_engine *e, int32_t offset)
{
    begin(e, ACTIVITY_SEARCH);
    snapshot_args snapshot = e->snapshot;
    snapshot.offset = offset;
    TERN_TRY(TERN_RUN(e->pool.ctx, snapshot, &snapshot, e->word_count));
    TERN_TRY(tern_pbc_wrap(e->pbc, atom_count(e), e->x));
    return tern_nbnxm_search_async(e->forces->nbnxm, e->x);
}

tern_status tern_engine_send_state(tern_engine *e, step_plan plan, output_frame *frame)
{
    tern_context *ctx = e->pool.ctx;
    const size_t bytes = atom_count(e) * sizeof(tern_vec3);
    TERN_TRY(tern_copy(ctx, &frame->box, &pbc_lattice(e->pbc)->box, sizeof frame->box));
    if (plan & (PLAN_WRITE_X | PLAN_WRITE_COMPRESSED | PLAN_WRITE_STRUCTURE))
        TERN_TRY(tern_copy(ctx, frame->x, e->x, bytes));
    if (plan & (PLAN_WRITE_V | PLAN_WRITE_STRUCTURE))
        TERN_TRY(tern_copy(ctx, frame->v, e->v, bytes));
    return TERN_OK;
}

tern_status tern_engine_send_forces(tern_engine *e, step_plan plan, output_frame *frame)
{
    if (!(plan & PLAN_WRITE_F))
        return TERN_OK;
    TERN_TRY(tern_workspace_get_forces(e->forces->workspace, e->f));
    return tern_copy(e->pool.ctx, frame->f, e->f, atom_count(e) * sizeof *e->f);
}

/* The copies for output run beside the forces. */
static tern_status add_forces(tern_engine *e, step_plan plan, tern_step step, output_frame *frame)
{
    tern_context *ctx = e->pool.ctx;
    if (frame) {
        TERN_TRY(tern_branch_open(ctx, BRANCH_SHORT));
        TERN_TRY(tern_engine_send_state(e, plan, frame));
        TERN_TRY(tern_branch_close(ctx));
        if (plan & PLAN_PAIRS_BEFORE_SITES)
            TERN_TRY(tern_branch_join(ctx));
    }
    TERN_TRY(tern_forces_add(e->forces, plan, step, e->x, &e->timer));
    return frame ? tern_engine_send_forces(e, plan, frame) : TERN_OK;
}

static tern_status integrate(tern_engine *e, step_plan plan, tern_step step)
{
    run_state *s = e->state;
    tern_velocity_scaling scaling = {NULL, NULL};
    if (plan & PLAN_THERMOSTAT) {
        TERN_TRY(tern_thermostat_apply(e->thermostat, step, s->kinetic[!(plan & PLAN_ODD)],
                                       &s->thermostat));
        scaling.scales = s->thermostat.scales;
    }
    if (plan & PLAN_BAROSTAT_BEFORE) {
        TERN_TRY(tern_barostat_apply(e->barostat, step, &s->stress, &s->barostat));
        scaling.drag = &s->barostat.drag;
    }
    return tern_update_integrate_workspace(e->update, e->forces->workspace, e->v, e->x, &scaling,
                                           plan & PLAN_ENERGY ? &s->constraints : NULL);
}

tern_status tern_engine_account(tern_engine *e, step_plan plan)
{
    ledger_args ledger = e->ledger;
    ledger.sample = plan & PLAN_SAMPLE;
    return TERN_RUN(e->pool.ctx, ledger, &ledger, 1);
}

static tern_status measure(tern_engine *e, step_plan plan)
{
    begin(e, ACTIVITY_COUPLING);
    if (plan & PLAN_KINETIC)
        TERN_TRY(tern_motion_kinetic_energy(e->heat_groups, e->v,
                                            e->state->kinetic[(plan & PLAN_ODD) != 0]));
    if (plan & PLAN_MOMENTUM)
        TERN_TRY(tern_motion_remove_drift(e->momentum_groups, e->v));
    return plan & PLAN_ENERGY ? tern_engine_account(e, plan) : TERN_OK;
}

static tern_status scale_box(tern_engine *e, step_plan plan, tern_step step)
{
    tern_context *ctx = e->pool.ctx;
    tern_barostat_state *barostat = &e->state->barostat;
    if (plan & PLAN_BAROSTAT_AFTER)
        TERN_TRY(tern_barostat_apply(e->barostat, step, &e->state->stress, barostat));
    if (e->input->parameters.piston.kind == TERN_BAROSTAT_C_RESCALE)
        TERN_TRY(tern_scale_resident(ctx, &barostat->velocities, atom_count(e), e->v));
    TERN_TRY(tern_scale_resident(ctx, &barostat->positions, atom_count(e), e->x));
    TERN_TRY(tern_pbc_scale(e->pbc, &barostat->positions));
    return tern_workspace_set_positions(e->forces->workspace, e->x);
}

/* The statistics start again with each frame of the energy file. */
tern_status tern_engine_send_energies(tern_engine *e, step_plan plan, output_frame *frame)
{
    tern_context *ctx = e->pool.ctx;
    const size_t quantities = QUANTITY_GROUPS + 2 * (size_t)e->ledger.group_count;
    const size_t bytes =
        offsetof(energy_ledger, quantities) + quantities * sizeof(tern_energy_value);
    if (plan & (PLAN_WRITE_ENERGIES | PLAN_WRITE_LOG))
        TERN_TRY(tern_copy(ctx, &frame->ledger, &e->state->ledger, bytes));
    if (plan & PLAN_WRITE_ENERGIES)
        TERN_TRY(tern_zero(ctx, &e->state->ledger, bytes));
    return tern_copy(ctx, &frame->fault, &ctx->faults->first, sizeof frame->fault);
}

static tern_status queue_step(tern_engine *e, step_plan plan, int32_t offset, output_frame *frame)
{
    const tern_step step = {&e->clock->step, offset};
    if (frame && plan & PLAN_WRITE_CHECKPOINT)
        TERN_TRY(tern_save_run(e, frame->saved));
    if (plan & PLAN_SEARCH)
        TERN_TRY(search(e, offset));
    if (plan & PLAN_REMEMBER_LIST)
        TERN_TRY(tern_remember_list(e, plan));
    TERN_TRY(add_forces(e, plan, step, frame));
    TERN_TRY(integrate(e, plan, step));
    TERN_TRY(measure(e, plan));
    if (plan & (PLAN_BAROSTAT_BEFORE | PLAN_BAROSTAT_AFTER))
        TERN_TRY(scale_box(e, plan, step));
    begin(e, ACTIVITY_UPDATE);
    if (e->forces->vsites)
        TERN_TRY(
            tern_vsites_construct(e->forces->vsites, e->x, e->v, e->input->parameters.time_step));
    return frame ? tern_engine_send_energies(e, plan, frame) : TERN_OK;
}

tern_status tern_engine_queue(tern_engine *self, const step_plan *plans, int32_t count,
                              output_frame *frame)
{
    tern_context *ctx = self->pool.ctx;
    for (int32_t i = 0; i < count; i++)
        TERN_TRY(queue_step(self, plans[i], i, frame));
    const advance_args advance = {self->clock, count, ctx->faults};
    return TERN_RUN(ctx, advance, &advance, 1);
}

/* The search here sees what the step's own will see, after the wrap. That one takes a snapshot and
 * wraps again, so the positions are put back for it. */
tern_status tern_engine_rewind(tern_engine *self, int64_t *step)
{
    tern_context *ctx = self->pool.ctx;
    const size_t bytes = self->word_count * sizeof(state_word);
    TERN_TRY(tern_download(ctx, step, &self->clock->saved_step, sizeof *step));
    TERN_TRY(tern_copy(ctx, &self->clock->step, &self->clock->saved_step, sizeof *step));
    TERN_TRY(tern_copy(ctx, self->pbc->cell, self->snapshot.saved_cell, sizeof(tern_cell)));
    TERN_TRY(tern_copy(ctx, self->state, self->snapshot.saved, bytes));
    TERN_TRY(tern_workspace_clear_energies(self->forces->workspace));
    TERN_TRY(tern_pbc_wrap(self->pbc, atom_count(self), self->x));
    TERN_TRY(tern_nbnxm_search(self->forces->nbnxm, self->x));
    return tern_copy(ctx, self->state, self->snapshot.saved, bytes);
}
