/* Building the engine from a run input. */
#include "mdrun/engine.h"

#include <string.h>

#include "mdlib/frozen.h"

#include "mdrun/molecules.h"

static tern_status check_intervals(tern_context *ctx, const tern_parameters *p)
{
    const tern_intervals *every = &p->every;
    const struct {
        const char *name;
        int32_t value, least;
    } intervals[] = {{"nstlist", every->search, 1},
                     {"nstcomm", every->momentum, 0},
                     {"nsttcouple", every->thermostat, p->thermostat != TERN_THERMOSTAT_NONE},
                     {"nstpcouple", every->barostat, p->piston.kind != TERN_BAROSTAT_NONE},
                     {"nstcalcenergy", every->sample, 0},
                     {"nstenergy", every->energies, 0},
                     {"nstlog", every->log, 0},
                     {"nstxout", every->positions, 0},
                     {"nstvout", every->velocities, 0},
                     {"nstfout", every->forces, 0},
                     {"nstxout-compressed", every->compressed, 0}};
    for (size_t i = 0; i < TERN_COUNT_OF(intervals); i++)
        TERN_REQUIRE(ctx, intervals[i].value >= intervals[i].least,
                     "%s is %d, and must be at least %d", intervals[i].name, intervals[i].value,
                     intervals[i].least);
    const int64_t limit = INT64_MAX / 4;
    TERN_REQUIRE(ctx, p->first_step >= 0 && p->first_step <= limit && p->step_count <= limit,
                 "init-step must not be negative, and neither it nor nsteps may exceed 2^61");
    TERN_REQUIRE(ctx,
                 every->compressed == 0 ||
                     (p->compressed_precision > 0 && isfinite(p->compressed_precision)),
                 "compressed-x-precision is %g, and must be positive", p->compressed_precision);
    return TERN_OK;
}

static bool has_chains(const tern_parameters *p)
{
    return p->integrator == TERN_INTEGRATOR_VELOCITY_VERLET &&
           p->thermostat == TERN_THERMOSTAT_NOSE_HOOVER;
}

static tern_status check_input(tern_context *ctx, const tern_run_input *input)
{
    const tern_system *s = &input->system;
    TERN_TRY(tern_check_atom_count(ctx, s->atom_count));
    TERN_REQUIRE(ctx, input->x && s->masses && input->parameters.baths,
                 "the input lacks positions, masses or baths");
    TERN_REQUIRE(
        ctx, s->temperature_groups.count > 0 && s->temperature_groups.count <= TERN_MAX_GROUPS,
        "%d temperature groups is not in 1 to %d", s->temperature_groups.count, TERN_MAX_GROUPS);
    for (size_t i = 0; i < s->atom_count; i++)
        TERN_REQUIRE(ctx,
                     isfinite(vec3_norm2(input->x[i]) + (input->v ? vec3_norm2(input->v[i]) : 0)),
                     "the position or velocity of atom %zu, counted from 1, is not finite", i + 1);
    const tern_parameters *p = &input->parameters;
    TERN_REQUIRE(ctx,
                 p->integrator != TERN_INTEGRATOR_LANGEVIN || p->thermostat == TERN_THERMOSTAT_NONE,
                 "integrator = sd has its own baths, so tcoupl must be no");
    TERN_REQUIRE(ctx, !has_chains(p) || p->chain_length > 0, "nh-chain-length must be positive");
    TERN_REQUIRE(ctx, !p->removes_rotation || !s->unbounded_molecules,
                 "comm-mode = angular cannot go with periodic-molecules");
    return check_intervals(ctx, &input->parameters);
}

static run_schedule schedule_of(const tern_parameters *p, const tern_verlet_schedule *lists,
                                const tern_mdrun_options *options)
{
    run_schedule s = {.first_step = p->first_step,
                      .last_step = p->step_count < 0 ? INT64_MAX : p->first_step + p->step_count,
                      .every = p->every,
                      .prune = lists->prune_interval,
                      .inertial_barostat = p->piston.kind == TERN_BAROSTAT_PARRINELLO_RAHMAN,
                      .whole_steps = p->integrator == TERN_INTEGRATOR_VELOCITY_VERLET,
                      .chains = has_chains(p),
                      .checkpoints = options->checkpoint != NULL,
                      .checkpoint_step = -1,
                      .list_origin = p->first_step};
    s.alchemical = p->alchemy != NULL;
    s.lambda_interval = p->alchemy && options->dhdl ? p->alchemy->interval : 0;
    s.every.search = lists->search_interval;
    if (p->thermostat == TERN_THERMOSTAT_NONE)
        s.every.thermostat = 0;
    if (p->piston.kind == TERN_BAROSTAT_NONE)
        s.every.barostat = 0;
    if (!options->trajectory)
        s.every.positions = s.every.velocities = s.every.forces = 0;
    if (!options->compressed)
        s.every.compressed = 0;
    return s;
}

static tern_status create_baths(const tern_engine *self, int32_t steps, tern_thermostat **out)
{
    const tern_parameters *p = &self->input->parameters;
    const tern_thermostat_options options = {sizeof options,
                                             steps * p->time_step,
                                             p->seed,
                                             p->thermostat,
                                             self->input->system.temperature_groups.count,
                                             has_chains(p) ? p->chain_length : 0};
    TERN_TRY(tern_thermostat_create(self->pool.ctx, &options, p->baths, out));
    return p->annealing ? tern_thermostat_anneal(*out, p->annealing, p->time_origin, p->time_step)
                        : TERN_OK;
}

static tern_status create_coupling(tern_engine *self)
{
    const tern_parameters *p = &self->input->parameters;
    const tern_intervals *every = &self->schedule.every;
    if (every->thermostat > 0)
        TERN_TRY(create_baths(self, every->thermostat, &self->thermostat));
    if (p->integrator == TERN_INTEGRATOR_LANGEVIN) {
        TERN_TRY(create_baths(self, 1, &self->langevin));
        self->friction = tern_pool_buffer(&self->pool, TERN_MAX_GROUPS, sizeof *self->friction);
        TERN_TRY(self->pool.status);
        TERN_TRY(tern_thermostat_friction(self->langevin, (tern_step){0}, self->friction));
    }
    if (every->barostat == 0)
        return TERN_OK;
    const tern_barostat_options barostat = {sizeof barostat, every->barostat * p->time_step,
                                            p->seed, p->piston};
    TERN_TRY(tern_barostat_create(self->pbc, &barostat, &self->barostat));
    return p->annealing
               ? tern_barostat_anneal(self->barostat, p->annealing, p->time_origin, p->time_step)
               : TERN_OK;
}

static tern_status create_dynamics(tern_engine *self, tern_pool *scratch)
{
    tern_context *ctx = self->pool.ctx;
    const tern_system *s = &self->input->system;
    const tern_parameters *p = &self->input->parameters;
    const tern_update_options update = {sizeof update,
                                        p->time_step,
                                        p->lincs_order,
                                        p->lincs_iterations,
                                        (float)p->constraint_tolerance,
                                        self->schedule.whole_steps};
    TERN_TRY(tern_update_create(ctx, &update, &self->update));
    TERN_TRY(tern_update_set(self->update, s));
    TERN_TRY(tern_update_set_pbc(self->update, self->pbc));
    TERN_TRY(tern_motion_create(ctx, s->atom_count, s->masses, &s->temperature_groups,
                                &self->heat_groups));
    if (self->schedule.every.momentum == 0)
        return TERN_OK;
    TERN_TRY(tern_motion_create(ctx, s->atom_count, s->masses, &s->momentum_groups,
                                &self->momentum_groups));
    if (s->frozen)
        TERN_TRY(tern_motion_freeze(self->momentum_groups, s->frozen));
    if (!p->removes_rotation)
        return TERN_OK;
    self->whole = tern_pool_buffer(&self->pool, s->atom_count, sizeof *self->whole);
    TERN_TRY(self->pool.status);
    return tern_find_molecules(scratch, s, &self->molecules);
}

static tern_status create_steering(tern_engine *self, const engine_request *r)
{
    TERN_TRY(tern_steering_create(self->pbc, r->input, r->script, &self->steering));
    self->forces->steering = self->steering;
    if (r->input->parameters.guide) {
        self->schedule.guide_interval = r->input->parameters.guide->interval;
        self->schedule.guide_origin = r->input->parameters.first_step;
    }
    if (self->steering && !r->embedded) {
        self->schedule.table_count = self->steering->interval_count;
        self->schedule.table_intervals = self->steering->intervals;
    }
    return TERN_OK;
}

static int32_t quantity_count(const tern_engine *self)
{
    return first_pair_quantity(self->input->system.temperature_groups.count) +
           group_sum_count(self->forces->workspace->slots.group_count);
}

static size_t words_for(size_t bytes)
{
    return (bytes + sizeof(state_word) - 1) / sizeof(state_word);
}

static tern_status load_state(tern_engine *self, tern_pool *scratch, bool embedded)
{
    tern_pool *pool = &self->pool;
    const tern_run_input *input = self->input;
    const size_t n = input->system.atom_count, bytes = n * sizeof(tern_vec3);
    const size_t used = offsetof(run_state, ledger.quantities) +
                        (size_t)quantity_count(self) * sizeof(tern_energy_value);
    self->state_size = words_for(used) * sizeof(state_word);
    const size_t arrays = (embedded ? 3 : 2) * bytes;
    const size_t biases = self->steering ? self->steering->state_count * sizeof(double) : 0;
    self->steering_offset = words_for(self->state_size + arrays) * sizeof(state_word);
    self->word_count = words_for(self->steering_offset + biases);
    run_state *state =
        tern_pool_host(scratch, 1, sizeof *state + arrays + biases + 2 * sizeof(state_word));
    TERN_TRY(scratch->status);
    for (int group = 0; group < TERN_MAX_GROUPS; group++)
        state->thermostat.scales[group] = 1.0f;
    if (self->schedule.inertial_barostat)
        triangular_unpack(input->box_velocity, state->barostat.box_velocity);
    tern_vec3 *x = (tern_vec3 *)((char *)state + self->state_size);
    memcpy(x, input->x, bytes);
    if (input->v)
        memcpy(x + n, input->v, bytes);

    const run_clock clock = {self->schedule.first_step, self->schedule.first_step};
    self->clock = tern_pool_upload(pool, &clock, 1, sizeof clock);
    self->state = tern_pool_upload(pool, state, self->word_count, sizeof(state_word));
    self->f = tern_pool_buffer(pool, embedded || self->schedule.every.forces > 0 ? n : 0,
                               sizeof *self->f);
    state_word *saved = tern_pool_buffer(pool, self->word_count, sizeof *saved);
    tern_cell *saved_cell = tern_pool_buffer(pool, 1, sizeof *saved_cell);
    for (int k = 0; k < LIST_STAGES; k++)
        self->list_memory[k] = tern_pool_buffer(pool, 1, configuration_size(n));
    TERN_TRY(pool->status);
    self->x = (tern_vec3 *)((char *)self->state + self->state_size);
    self->v = self->x + n;
    if (self->steering)
        self->steering->state = (double *)((char *)self->state + self->steering_offset);
    self->snapshot = (snapshot_args){
        (state_word *)self->state, saved, self->pbc->cell, saved_cell, self->clock, 0,
        pool->ctx->faults};
    if (embedded)
        self->tracking = (image_args){pbc_lattice(self->pbc), self->x, self->v + n,
                                      tern_pool_buffer(pool, n, sizeof(tern_vec3)),
                                      tern_pool_buffer(pool, 3, sizeof(tern_vec3))};
    return pool->status;
}

static tern_status open_ledger(tern_engine *self)
{
    const tern_system *s = &self->input->system;
    const tern_parameters *p = &self->input->parameters;
    const int32_t groups = s->temperature_groups.count;
    self->ledger = (ledger_args){
        .state = self->state,
        .forces = self->forces->workspace->slots.sums,
        .lattice = pbc_lattice(self->pbc),
        .baths = tern_pool_upload(&self->pool, p->baths, (size_t)groups, sizeof *p->baths),
        .pair_sums = self->forces->workspace->slots.group_sums,
        .group_count = groups,
        .quantity_count = quantity_count(self),
        .constraint_count = (double)s->constraint_count,
        .piston = piston_in_full(p->piston),
        .whole_steps = self->schedule.whole_steps};
    for (size_t i = 0; i < s->atom_count; i++)
        self->ledger.mass += s->masses[i];
    return self->pool.status;
}

/* In the first step of a continuation with PME, gmx mdrun computes the pair forces before it places
 * the virtual sites. So do we, to give the same first forces and energies, unless a stored site is
 * further off than the rounding of a .gro file explains. */
static tern_status place_sites(tern_engine *self, tern_pool *scratch)
{
    const float rounding = 0.005f, negligible = 1e-5f;
    const tern_run_input *input = self->input;
    const size_t n = input->system.atom_count;
    TERN_TRY(tern_workspace_set_positions(self->forces->workspace, self->x));
    TERN_TRY(tern_vsites_construct(self->forces->vsites, self->x, NULL, 0.0));
    if (!input->parameters.continuation || !self->forces->pme || self->forces->perturbed)
        return TERN_OK;
    tern_vec3 *placed = tern_pool_host(scratch, n, sizeof *placed);
    TERN_TRY(scratch->status);
    TERN_TRY(tern_download(scratch->ctx, placed, self->x, n * sizeof *placed));
    float furthest2 = 0.0f;
    for (size_t i = 0; i < n; i++)
        furthest2 = fmaxf(furthest2, vec3_norm2(vec3_sub(placed[i], input->x[i])));
    if (furthest2 > rounding * rounding)
        return TERN_OK;
    if (furthest2 > negligible * negligible &&
        self->model.pairs.split.kind == TERN_SPLIT_POLYNOMIAL)
        TERN_TRY(
            tern_pme_create(self->forces->workspace, &self->model.input, &self->forces->input_pme));
    self->schedule.stored_sites = true;
    return tern_copy(scratch->ctx, self->x, input->x, n * sizeof *input->x);
}

/* As in GROMACS, constraints between frozen atoms are met once, with equal weights. */
static tern_status constrain_frozen(tern_engine *self, tern_pool *scratch)
{
    tern_system thawed = self->input->system;
    float *masses = tern_pool_host(scratch, thawed.atom_count, sizeof *masses);
    tern_vec3 *rest = tern_pool_buffer(scratch, thawed.atom_count, sizeof *rest);
    TERN_TRY(scratch->status);
    for (size_t i = 0; i < thawed.atom_count; i++)
        masses[i] = thawed.masses[i] > 0 && frozen_axes(thawed.frozen, (int32_t)i) == FROZEN_WHOLLY
                        ? 1e8f
                        : thawed.masses[i];
    thawed.masses = masses;
    thawed.frozen = NULL;
    TERN_TRY(tern_update_set(self->update, &thawed));
    TERN_TRY(tern_update_constrain(self->update, rest, self->x));
    return tern_update_set(self->update, &self->input->system);
}

/* The search at the end sizes the pair list, and reports what went wrong before it. */
static tern_status settle_start(tern_engine *self, tern_pool *scratch)
{
    if (!self->input->parameters.continuation) {
        if (self->input->system.frozen)
            TERN_TRY(constrain_frozen(self, scratch));
        TERN_TRY(tern_update_constrain(self->update, self->v, self->x));
        if (self->momentum_groups)
            TERN_TRY(tern_engine_remove_motion(self));
    }
    if (self->forces->vsites)
        TERN_TRY(place_sites(self, scratch));
    if (self->steering)
        TERN_TRY(tern_steering_start(self->steering, self->x));
    TERN_TRY(tern_motion_kinetic_energy(self->heat_groups, self->v,
                                        self->state->kinetic[(self->schedule.first_step + 1) % 2]));
    return tern_forces_search(self->forces, self->x, true);
}

static tern_status take_input(tern_engine *self, const tern_run_input *given)
{
    self->given = self->input = given;
    TERN_TRY(check_input(self->pool.ctx, given));
    if (!given->parameters.alchemy)
        return TERN_OK;
    TERN_TRY(tern_check_alchemy(self->pool.ctx, given));
    tern_run_input *blended = tern_pool_host(&self->pool, 1, sizeof *blended);
    TERN_TRY(self->pool.status);
    *blended = *given, self->input = blended;
    return tern_blend_inertia(&self->pool, given->parameters.alchemy, &blended->system);
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_engine *self = object;
    const engine_request *r = arguments;
    tern_context *ctx = scratch->ctx;
    TERN_TRY(take_input(self, r->input));
    TERN_TRY(tern_pbc_create(ctx, &r->input->box, &self->pbc));
    TERN_TRY(tern_choose_model(ctx, r->input, r->options->keep_mesh, &self->model));
    TERN_TRY(tern_choose_lists(self, r));
    self->schedule = schedule_of(&r->input->parameters, &self->lists, r->options);
    self->schedule.has_sites = r->input->system.vsite_count > 0;
    self->schedule.remembers_lists = r->embedded;
    TERN_TRY(tern_forces_create(self->pbc, r->input, &self->model, &self->lists, &self->forces));
    TERN_TRY(create_steering(self, r));
    TERN_TRY(create_dynamics(self, scratch));
    TERN_TRY(create_coupling(self));
    TERN_TRY(load_state(self, scratch, r->embedded));
    TERN_TRY(open_ledger(self));
    return settle_start(self, scratch);
}

static void release(void *object)
{
    tern_engine *self = object;
    tern_barostat_destroy(self->barostat);
    tern_molecules_destroy(self->molecules);
    tern_thermostat_destroy(self->langevin);
    tern_thermostat_destroy(self->thermostat);
    tern_motion_destroy(self->momentum_groups);
    tern_motion_destroy(self->heat_groups);
    tern_update_destroy(self->update);
    tern_steering_destroy(self->steering);
    tern_forces_destroy(self->forces);
    tern_pbc_destroy(self->pbc);
}

static const tern_class engine_class = {sizeof(tern_engine), build, release};

tern_status tern_engine_create(tern_context *ctx, const engine_request *request, tern_engine **out)
{
    return tern_object_create(ctx, &engine_class, request, out);
}

void tern_engine_destroy(tern_engine *self)
{
    tern_object_destroy(&engine_class, self);
}
