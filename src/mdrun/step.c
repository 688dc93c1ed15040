/* One step of the algorithm, the same on every back end. */
#include "mdrun/resume.h"

TERN_CPU_MAP(advance)
TERN_CPU_MAP(snapshot)
TERN_CPU_MAP(unwrap)
TERN_CPU_MAP(count_images)
TERN_CPU_TEAMS(ledger)

static void begin(tern_engine *e, activity stage)
{
    begin_stage(e->pool.ctx, &e->timer, stage);
}

static size_t atom_count(const tern_engine *e)
{
    return e->input->system.atom_count;
}

tern_status tern_engine_unwrap(tern_engine *e)
{
    return TERN_RUN(e->pool.ctx, unwrap, &e->tracking, atom_count(e));
}

/* Only a box that does not keep its shape can shear out of the reduced form. */
static tern_status wrap(tern_engine *e)
{
    TERN_TRY(e->tracking.images ? tern_engine_unwrap(e) : TERN_OK);
    if (e->barostat && !piston_keeps_shape(&e->input->parameters.piston))
        TERN_TRY(tern_pbc_reduce(e->pbc));
    TERN_TRY(tern_pbc_wrap(e->pbc, atom_count(e), e->x));
    return e->tracking.images ? TERN_RUN(e->pool.ctx, count_images, &e->tracking, atom_count(e))
                              : TERN_OK;
}

tern_status tern_engine_snapshot(tern_engine *e, int32_t offset)
{
    snapshot_args snapshot = e->snapshot;
    snapshot.offset = offset;
    return TERN_RUN(e->pool.ctx, snapshot, &snapshot, e->word_count);
}

static tern_status search(tern_engine *e, int32_t offset)
{
    begin(e, ACTIVITY_SEARCH);
    TERN_TRY(tern_engine_snapshot(e, offset));
    TERN_TRY(wrap(e));
    return tern_forces_search(e->forces, e->x, false);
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

/* The copies for output and checkpoints run beside the forces. */
static tern_status add_forces(tern_engine *e, step_plan plan, tern_step step, output_frame *frame)
{
    tern_context *ctx = e->pool.ctx;
    if (frame || plan & PLAN_REMEMBER_LIST) {
        TERN_TRY(tern_branch_open(ctx, BRANCH_SHORT));
        TERN_TRY(plan & PLAN_REMEMBER_LIST ? tern_remember_list(e, plan) : TERN_OK);
        TERN_TRY(frame ? tern_engine_send_state(e, plan, frame) : TERN_OK);
        TERN_TRY(tern_branch_close(ctx));
        if (plan & PLAN_PAIRS_BEFORE_SITES)
            TERN_TRY(tern_branch_join(ctx));
    }
    TERN_TRY(tern_forces_add(e->forces, plan, step, e->x, &e->timer));
    return frame ? tern_engine_send_forces(e, plan, frame) : TERN_OK;
}

tern_status tern_engine_remove_motion(tern_engine *e)
{
    TERN_TRY(tern_motion_remove_drift(e->momentum_groups, e->v));
    if (!e->molecules)
        return TERN_OK;
    TERN_TRY(tern_copy(e->pool.ctx, e->whole, e->x, atom_count(e) * sizeof *e->x));
    TERN_TRY(tern_molecules_make_whole(e->molecules, e->pbc, e->whole));
    return tern_motion_remove_rotation(e->momentum_groups, e->whole, e->v);
}

/* Leap-frog's slope is the mean of the half steps around a step. */
static tern_status add_mass_slope(const tern_engine *e, step_plan plan)
{
    return plan & PLAN_SLOPES ? tern_perturbation_add_masses(e->forces->perturbed, e->v,
                                                             e->schedule.whole_steps ? 1.0 : 0.5)
                              : TERN_OK;
}

static tern_status measure(tern_engine *e, step_plan plan)
{
    if (plan & PLAN_KINETIC)
        TERN_TRY(tern_motion_kinetic_energy(e->heat_groups, e->v,
                                            e->state->kinetic[(plan & PLAN_ODD) != 0]));
    return plan & PLAN_MOMENTUM ? tern_engine_remove_motion(e) : TERN_OK;
}

/* Velocity Verlet brings the velocities to the time of the forces, and reports those. */
static tern_status finish_last_step(tern_engine *e, step_plan plan, tern_step step,
                                    output_frame *frame)
{
    run_state *s = e->state;
    const tern_velocity_scaling drag = {.drag =
                                            plan & PLAN_BAROSTAT_BEFORE ? &s->barostat.drag : NULL};
    if (plan & PLAN_KICK)
        TERN_TRY(tern_update_kick(e->update, e->forces->workspace, e->v, e->x, &drag));
    TERN_TRY(measure(e, plan));
    if (plan & PLAN_CHAIN) {
        const tern_velocity_scaling scaling = {.scales = s->thermostat.scales};
        TERN_TRY(tern_thermostat_apply(e->thermostat, step, s->kinetic[0], &s->thermostat));
        TERN_TRY(tern_update_kick(e->update, NULL, e->v, e->x, &scaling));
        TERN_TRY(measure(e, PLAN_KINETIC));
    }
    return frame ? tern_engine_send_state(e, plan & (PLAN_WRITE_V | PLAN_WRITE_STRUCTURE), frame)
                 : TERN_OK;
}

/* What the update will need of the baths. */
static tern_status prepare_baths(tern_engine *e, step_plan plan, tern_step step)
{
    run_state *s = e->state;
    const bool leapfrog = !e->schedule.whole_steps;
    if (plan & PLAN_THERMOSTAT)
        TERN_TRY(tern_thermostat_apply(e->thermostat, step,
                                       s->kinetic[leapfrog && !(plan & PLAN_ODD)], &s->thermostat));
    if (e->langevin && e->input->parameters.annealing)
        TERN_TRY(tern_thermostat_friction(e->langevin, step, e->friction));
    return TERN_OK;
}

static tern_status integrate(tern_engine *e, step_plan plan, tern_step step)
{
    run_state *s = e->state;
    const tern_parameters *p = &e->input->parameters;
    const bool leapfrog = !e->schedule.whole_steps;
    tern_velocity_scaling scaling = {NULL, NULL, NULL};
    if (plan & PLAN_THERMOSTAT) {
        scaling.scales = s->thermostat.scales;
        if (leapfrog && p->thermostat == TERN_THERMOSTAT_NOSE_HOOVER)
            scaling.final_scales = s->thermostat.final_scales;
    }
    if (leapfrog && plan & PLAN_BAROSTAT_BEFORE)
        scaling.drag = &s->barostat.drag;
    if (e->langevin)
        TERN_TRY(tern_update_set_noise(e->update, &(const tern_noise){e->friction, p->seed, step}));
    tern_workspace *workspace = e->forces->workspace;
    tern_constraint_sums *sums = plan & PLAN_ENERGY ? &s->constraints : NULL;
    return plan & PLAN_SITES_IN_UPDATE
               ? tern_update_integrate_sites(e->update, workspace, e->forces->vsites, e->v, e->x,
                                             &scaling, sums)
               : tern_update_integrate_workspace(e->update, workspace, e->v, e->x, &scaling, sums);
}

tern_status tern_engine_account(tern_engine *e, step_plan plan)
{
    if (plan & PLAN_SLOPES)
        TERN_TRY(tern_perturbation_conclude(e->forces->perturbed, plan & PLAN_FOREIGN,
                                            e->state->ledger.quantities + QUANTITY_SLOPES));
    ledger_args ledger = e->ledger;
    ledger.sample = plan & PLAN_SAMPLE;
    ledger.scaled_since = ledger.whole_steps && plan & PLAN_THERMOSTAT;
    return TERN_RUN(e->pool.ctx, ledger, &ledger, 1);
}

static tern_status scale_cell(void *engine)
{
    tern_engine *e = engine;
    return tern_pbc_scale(e->pbc, &e->state->barostat.box);
}

static tern_status scale_atoms(void *engine)
{
    tern_engine *e = engine;
    const tern_barostat_state *barostat = &e->state->barostat;
    if (e->input->parameters.piston.kind == TERN_BAROSTAT_C_RESCALE)
        TERN_TRY(tern_update_scale_resident(e->update, &barostat->velocities, e->v));
    return tern_update_scale_resident(e->update, &barostat->positions, e->x);
}

static tern_status scale_box(tern_engine *e, step_plan plan, tern_step step)
{
    if (plan & PLAN_BAROSTAT_AFTER)
        TERN_TRY(tern_barostat_apply(e->barostat, step, &e->state->stress, &e->state->barostat));
    TERN_TRY(tern_run_beside(e->pool.ctx, scale_cell, scale_atoms, e));
    return tern_workspace_set_positions(e->forces->workspace, e->x);
}

/* The statistics start again with each frame of the energy file. */
tern_status tern_engine_send_energies(tern_engine *e, step_plan plan, output_frame *frame)
{
    tern_context *ctx = e->pool.ctx;
    const size_t quantities = (size_t)e->ledger.quantity_count;
    const size_t bytes =
        offsetof(energy_ledger, quantities) + quantities * sizeof(tern_energy_value);
    if (plan & (PLAN_WRITE_ENERGIES | PLAN_WRITE_LOG | PLAN_FOREIGN))
        TERN_TRY(tern_copy(ctx, &frame->ledger, &e->state->ledger, bytes));
    if (plan & PLAN_FOREIGN)
        TERN_TRY(tern_copy(ctx, frame->differences, e->forces->perturbed->differences,
                           (size_t)e->input->parameters.alchemy->state_count * sizeof(double)));
    if (plan & PLAN_WRITE_BIASES)
        TERN_TRY(tern_steering_send(e->steering, frame->report));
    if (plan & PLAN_WRITE_ENERGIES)
        TERN_TRY(tern_zero(ctx, &e->state->ledger, bytes));
    return tern_copy(ctx, &frame->fault, &ctx->faults->first, sizeof frame->fault);
}

static tern_status settle_accounts(tern_engine *e, step_plan plan)
{
    if (!e->schedule.whole_steps) {
        TERN_TRY(add_mass_slope(e, plan));
        TERN_TRY(measure(e, plan));
    }
    return plan & PLAN_ENERGY ? tern_engine_account(e, plan) : TERN_OK;
}

/* The small serial kernels that the update waits for run beside the forces: the accounts that the
 * last step still owes, and the coupling that follows from them. */
static tern_status couple_early(tern_engine *e, step_plan owed, step_plan plan, tern_step step)
{
    const bool leapfrog = !e->schedule.whole_steps;
    const bool baths = leapfrog && (plan & PLAN_THERMOSTAT || e->input->parameters.annealing);
    if (!owed && !baths && !(plan & PLAN_BAROSTAT_BEFORE))
        return TERN_OK;
    begin(e, ACTIVITY_COUPLING);
    TERN_TRY(tern_branch_open(e->pool.ctx, BRANCH_COUPLING));
    TERN_TRY(settle_accounts(e, owed));
    if (plan & PLAN_BAROSTAT_BEFORE)
        TERN_TRY(tern_barostat_apply(e->barostat, step, &e->state->stress, &e->state->barostat));
    TERN_TRY(baths ? prepare_baths(e, plan, step) : TERN_OK);
    return tern_branch_close(e->pool.ctx);
}

/* `owed` and `left` are the accounts that the last step and this one leave to their next. */
static tern_status queue_step(tern_engine *e, step_plan owed, step_plan plan, step_plan left,
                              int32_t offset, output_frame *frame)
{
    const tern_step step = {&e->clock->step, offset};
    if (frame && plan & PLAN_WRITE_CHECKPOINT)
        TERN_TRY(tern_save_run(e, frame->saved));
    if (plan & PLAN_SEARCH)
        TERN_TRY(search(e, offset));
    TERN_TRY(couple_early(e, owed, plan, step));
    TERN_TRY(add_forces(e, plan, step, frame));
    if (plan & PLAN_SLOPES)
        TERN_TRY(tern_perturbation_add_constraints(e->forces->perturbed, e->v));
    if (e->schedule.whole_steps) {
        TERN_TRY(finish_last_step(e, plan, step, frame));
        TERN_TRY(prepare_baths(e, plan, step));
    }
    TERN_TRY(add_mass_slope(e, plan));
    TERN_TRY(integrate(e, plan, step));
    begin(e, ACTIVITY_COUPLING);
    TERN_TRY(left ? TERN_OK : settle_accounts(e, plan));
    if (plan & (PLAN_BAROSTAT_BEFORE | PLAN_BAROSTAT_AFTER))
        TERN_TRY(scale_box(e, plan, step));
    begin(e, ACTIVITY_UPDATE);
    if (e->forces->vsites && !(plan & PLAN_SITES_IN_UPDATE))
        TERN_TRY(
            tern_vsites_construct(e->forces->vsites, e->x, e->v, e->input->parameters.time_step));
    return frame ? tern_engine_send_energies(e, plan, frame) : TERN_OK;
}

tern_status tern_engine_queue(tern_engine *self, const step_plan *plans, int32_t count,
                              output_frame *frame)
{
    tern_context *ctx = self->pool.ctx;
    step_plan owed = 0;
    for (int32_t i = 0; i < count; i++) {
        const bool waits =
            i + 1 < count && tern_accounts_can_wait(&self->schedule, plans[i], plans[i + 1]);
        const step_plan left = waits ? plans[i] : 0;
        TERN_TRY(queue_step(self, owed, plans[i], left, i, frame));
        owed = left;
    }
    const advance_args advance = {self->clock, count, ctx->faults};
    return TERN_RUN(ctx, advance, &advance, 1);
}

tern_status tern_engine_restore(tern_engine *self, int64_t *step)
{
    tern_context *ctx = self->pool.ctx;
    const size_t bytes = self->word_count * sizeof(state_word);
    TERN_TRY(tern_download(ctx, step, &self->clock->saved_step, sizeof *step));
    TERN_TRY(tern_copy(ctx, &self->clock->step, &self->clock->saved_step, sizeof *step));
    TERN_TRY(tern_copy(ctx, self->pbc->cell, self->snapshot.saved_cell, sizeof(tern_cell)));
    TERN_TRY(tern_copy(ctx, self->state, self->snapshot.saved, bytes));
    return tern_workspace_clear_energies(self->forces->workspace);
}

/* The search here sees what the step's own will see, after the wrap. That one takes a snapshot and
 * wraps again, so the positions are put back for it. */
tern_status tern_engine_rewind(tern_engine *self, int64_t *step)
{
    TERN_TRY(tern_engine_restore(self, step));
    TERN_TRY(wrap(self));
    TERN_TRY(tern_forces_search(self->forces, self->x, true));
    return tern_engine_restore(self, step);
}
