#include <tern/update.h>

#include "mdlib/checks.h"
#include "mdlib/coupled_kernels.h"
#include "mdlib/lincs_kernels.h"
#include "mdlib/scaling_kernels.h"
#include "mdlib/update_queries.h"
#include "topology/sites.h"

TERN_CPU_TEAMS(coupled)
TERN_CPU_MAP(kick)
TERN_CPU_MAP(stir)
TERN_CPU_MAP(hold)
TERN_CPU_MAP(commit)

tern_status tern_update_cpu(tern_context *ctx, const update_args *args, int32_t count)
{
#pragma omp parallel for num_threads(ctx->threads) schedule(static, 1) if (count > CPU_CHUNK)
    for (int32_t first = 0; first < count; first += CPU_CHUNK)
        SIMD_PICK(ctx, tern_update_units)(args, first, min_int(count, first + CPU_CHUNK));
    return TERN_OK;
}

/* A pass of its own, in which threads write to different cache lines. */
static void store_slots_cpu(tern_context *ctx, const tern_slots slots, const tern_vec3 *x)
{
#pragma omp parallel for num_threads(ctx->threads) schedule(static) if (slots.count > CPU_CHUNK)
    for (int32_t slot = 0; slot < slots.count; slot++) {
        const int32_t atom = slots.atom[slot];
        slots_clear_force(&slots, slot);
        if (atom >= 0)
            slots_set_position(&slots, slots.place[atom], x[atom]);
    }
}

/* What tern_update_set() replaces as a whole. */
typedef struct units {
    tern_pool pool;
    size_t atom_count;
    int32_t single_count;
    update_args args;
    tern_lincs *lincs;
    coupled_args coupled;
    const water_site *water_sites; /* NULL unless they are all the sites and atoms without mass */
} units;

struct tern_update {
    tern_pool pool;
    tern_update_options options;
    const tern_pbc *pbc;
    tern_noise noise;
    units *units;
};

typedef struct request {
    const tern_update_options *options;
    const tern_system *system;
} request;

typedef enum role { ROLE_FREE, ROLE_COUPLED, ROLE_IN_UNIT } role;

typedef struct atom_note {
    int32_t degree;
    int32_t leaves; /* its constraints that end in an atom with no other */
    int32_t star;   /* its star's number plus one, if it is a centre */
    role role;
} atom_note;

static tern_status couple(units *self, const request *r, size_t count,
                          const tern_constraint *constraints)
{
    const tern_system *s = r->system;
    tern_pool *pool = &self->pool;
    coupled_args *c = &self->coupled;
    const tern_lincs_options lincs = {sizeof lincs, r->options->time_step, r->options->lincs_order,
                                      r->options->lincs_iterations, r->options->tolerance};
    TERN_TRY(tern_lincs_create(pool->ctx, &lincs, s->atom_count, s->masses, count, constraints,
                               &self->lincs));
    c->table = tern_lincs_tiles(self->lincs);
    if (c->table.count == 0)
        self->args.trial = tern_pool_buffer(pool, s->atom_count, sizeof *self->args.trial);
    if (c->table.has_halos) {
        c->noted_steps = tern_pool_buffer(pool, s->atom_count, sizeof *c->noted_steps);
        c->noted_bonds = tern_pool_buffer(pool, count, sizeof *c->noted_bonds);
    }
    return pool->status;
}

/* Divides the constraints into stars and those that are left to LINCS. */
static tern_status divide_constraints(units *self, tern_pool *scratch, const request *r,
                                      atom_note *notes)
{
    const tern_system *s = r->system;
    star_unit *stars = tern_pool_host(scratch, s->constraint_count, sizeof *stars);
    tern_constraint *coupled = tern_pool_host(scratch, s->constraint_count, sizeof *coupled);
    TERN_TRY(scratch->status);
    for (size_t end = 0; end < 2 * s->constraint_count; end++)
        notes[s->constraints[end / 2].atoms[end % 2]].degree++;
    for (size_t end = 0; end < 2 * s->constraint_count; end++) {
        const int32_t *atoms = s->constraints[end / 2].atoms;
        notes[atoms[end % 2]].leaves += notes[atoms[1 - end % 2]].degree == 1;
    }
    size_t coupled_count = 0;
    for (size_t i = 0; i < s->constraint_count; i++) {
        const tern_constraint *c = &s->constraints[i];
        const int side = notes[c->atoms[1]].degree > notes[c->atoms[0]].degree;
        const int32_t atom = c->atoms[side];
        atom_note *centre = &notes[atom];
        const bool in_star = centre->leaves == centre->degree && centre->degree <= MAX_SATELLITES;
        centre->role = notes[c->atoms[!side]].role = in_star ? ROLE_IN_UNIT : ROLE_COUPLED;
        if (!in_star) {
            coupled[coupled_count++] = *c;
            continue;
        }
        if (!centre->star) {
            stars[self->args.star_count] = (star_unit){{atom, atom, atom, atom}, {0}, 1};
            centre->star = ++self->args.star_count;
        }
        star_unit *star = &stars[centre->star - 1];
        star->lengths[star->size - 1] = c->length;
        star->atoms[star->size++] = c->atoms[!side];
    }
    self->args.stars =
        tern_pool_upload(&self->pool, stars, (size_t)self->args.star_count, sizeof *stars);
    if (coupled_count == 0)
        return self->pool.status;
    return couple(self, r, coupled_count, coupled);
}

/* Finds each water's site, if the system has no other kind. */
static tern_status find_water_sites(units *self, tern_pool *scratch, const tern_system *s)
{
    if (s->vsite_count == 0 ||
        s->vsite_count != (size_t)(self->single_count - self->args.moving_count))
        return TERN_OK;
    TERN_TRY(check_vsites(scratch->ctx, s->vsite_count, s->vsites, s->atom_count));
    water_site *sites = tern_pool_host(scratch, s->water_count, sizeof *sites);
    int32_t *water_of = tern_pool_host(scratch, s->atom_count, sizeof *water_of); /* plus one */
    TERN_TRY(scratch->status);
    for (size_t i = 0; i < s->water_count; i++)
        sites[i].atom = -1, water_of[s->waters[i].atoms[0]] = (int32_t)i + 1;
    for (const tern_vsite *v = s->vsites; v < s->vsites + s->vsite_count; v++) {
        const int32_t water = water_of[v->atoms[1]] - 1;
        if (v->kind != TERN_VSITE_3 || water < 0 || sites[water].atom >= 0 ||
            s->masses[v->atoms[0]] > 0 || v->atoms[2] != s->waters[water].atoms[1] ||
            v->atoms[3] != s->waters[water].atoms[2])
            return TERN_OK;
        sites[water] = (water_site){v->atoms[0], {v->a, v->b}};
    }
    self->water_sites = tern_pool_upload(&self->pool, sites, s->water_count, sizeof *sites);
    return self->pool.status;
}

/* Makes wholly frozen atoms immensely heavy and drops the constraints between them. */
static tern_status weigh_down_frozen(tern_pool *scratch, tern_system *s)
{
    float *masses = tern_pool_host(scratch, s->atom_count, sizeof *masses);
    tern_constraint *kept = tern_pool_host(scratch, s->constraint_count, sizeof *kept);
    TERN_TRY(scratch->status);
    for (int32_t i = 0; i < (int32_t)s->atom_count; i++)
        masses[i] =
            s->masses[i] > 0 && frozen_axes(s->frozen, i) == FROZEN_WHOLLY ? 1e15f : s->masses[i];
    size_t count = 0;
    for (size_t i = 0; i < s->constraint_count; i++) {
        const int32_t *atoms = s->constraints[i].atoms;
        if ((frozen_axes(s->frozen, atoms[0]) & frozen_axes(s->frozen, atoms[1])) != FROZEN_WHOLLY)
            kept[count++] = s->constraints[i];
    }
    s->masses = masses, s->constraints = kept, s->constraint_count = count;
    return TERN_OK;
}

static tern_status build_units(void *object, tern_pool *scratch, const void *arguments)
{
    units *self = object;
    const request *given = arguments;
    tern_system system = *given->system, *s = &system;
    const request adapted = {given->options, s}, *r = &adapted;
    update_args *a = &self->args;
    tern_context *ctx = scratch->ctx;
    self->atom_count = s->atom_count;
    TERN_TRY(tern_check_masses(ctx, s->atom_count, s->masses));
    TERN_TRY(tern_water_table(&self->pool, scratch, s->atom_count, s->masses, s->water_count,
                              s->waters, &a->waters));
    TERN_TRY(
        tern_check_constraints(ctx, s->atom_count, s->masses, s->constraint_count, s->constraints));
    if (s->frozen) {
        TERN_TRY(weigh_down_frozen(scratch, s));
        a->frozen = tern_pool_upload(&self->pool, s->frozen, s->atom_count, sizeof *s->frozen);
    }
    TERN_TRY(tern_leapfrog_rule(&self->pool, scratch, r->options->time_step, s->atom_count,
                                s->masses, s->temperature_groups.of_atom, &a->rule));
    if (r->options->whole_steps)
        a->rule.kick_time *= 0.5f;
    if (s->temperature_groups.of_atom)
        a->rule.group_count = s->temperature_groups.count;
    a->water_count = (int32_t)s->water_count;
    a->goal = (constraint_goal){r->options->lincs_iterations,
                                reachable_tolerance(r->options->tolerance), false};
    a->inverse_step = (float)(1.0 / r->options->time_step);

    atom_note *notes = tern_pool_host(scratch, s->atom_count, sizeof *notes);
    int32_t *singles = tern_pool_host(scratch, s->atom_count, sizeof *singles);
    TERN_TRY(scratch->status);
    TERN_TRY(divide_constraints(self, scratch, r, notes));
    for (size_t k = 0; k < 3 * s->water_count; k++) {
        const int32_t atom = s->waters[k / 3].atoms[k % 3];
        TERN_REQUIRE(ctx, notes[atom].role == ROLE_FREE,
                     "atom %d is both in a rigid water and in a constraint", atom);
        notes[atom].role = ROLE_IN_UNIT;
    }
    for (int32_t atom = 0; atom < (int32_t)s->atom_count; atom++)
        if (notes[atom].role == ROLE_COUPLED)
            singles[self->single_count++] = atom;
    a->coupled_count = self->single_count;
    for (int32_t atom = 0; atom < (int32_t)s->atom_count; atom++)
        if (notes[atom].role == ROLE_FREE && s->masses[atom] > 0)
            singles[self->single_count++] = atom;
    a->moving_count = self->single_count;
    for (int32_t atom = 0; atom < (int32_t)s->atom_count; atom++)
        if (s->masses[atom] == 0)
            singles[self->single_count++] = atom;
    a->singles =
        tern_pool_upload(&self->pool, singles, (size_t)self->single_count, sizeof *singles);
    a->first_single = self->coupled.table.count > 0 ? a->coupled_count : 0;
    return ctx->backend == TERN_BACKEND_CUDA ? find_water_sites(self, scratch, s) : TERN_OK;
}

static void release_units(void *object)
{
    tern_lincs_destroy(((units *)object)->lincs);
}

static const tern_class units_class = {sizeof(units), build_units, release_units};

static tern_status build(void *object, tern_pool *scratch, const void *options)
{
    tern_update *self = object;
    self->options = (tern_update_options)TERN_UPDATE_OPTIONS_INIT;
    TERN_TRY(tern_read_options(scratch->ctx, &self->options, sizeof self->options, options));
    TERN_TRY(tern_check_time_step(scratch->ctx, self->options.time_step));
    return tern_check_lincs(scratch->ctx, self->options.lincs_order, self->options.lincs_iterations,
                            self->options.tolerance);
}

static void release(void *object)
{
    tern_object_destroy(&units_class, ((tern_update *)object)->units);
}

static const tern_class update_class = {sizeof(tern_update), build, release};

tern_status tern_update_create(tern_context *ctx, const tern_update_options *options,
                               tern_update **out)
{
    return tern_object_create(ctx, &update_class, options, out);
}

void tern_update_destroy(tern_update *self)
{
    tern_object_destroy(&update_class, self);
}

tern_status tern_update_set(tern_update *self, const tern_system *system)
{
    TERN_REQUIRE(self->pool.ctx, system, "the system is NULL");
    const request r = {&self->options, system};
    units *fresh = NULL;
    TERN_TRY(tern_object_create(self->pool.ctx, &units_class, &r, &fresh));
    tern_object_destroy(&units_class, self->units);
    self->units = fresh;
    return TERN_OK;
}

bool tern_update_has_coupled(const tern_update *self)
{
    return self->units && self->units->lincs;
}

tern_status tern_update_set_pbc(tern_update *self, const tern_pbc *pbc)
{
    TERN_TRY(pbc_check_context(self->pool.ctx, pbc));
    self->pbc = pbc;
    return TERN_OK;
}

tern_status tern_update_set_noise(tern_update *self, const tern_noise *noise)
{
    TERN_REQUIRE(self->pool.ctx, !noise || noise->friction, "the friction is NULL");
    TERN_REQUIRE(self->pool.ctx, !noise || !self->options.whole_steps,
                 "velocity Verlet takes no noise");
    self->noise = noise ? *noise : (tern_noise){0};
    return TERN_OK;
}

static tern_status require_atoms(const tern_update *self)
{
    TERN_REQUIRE(self->pool.ctx, self->units,
                 "there are no atoms yet; call tern_update_set() first");
    return TERN_OK;
}

static tern_status prepare(const tern_update *self, tern_vec3 *v, tern_vec3 *x,
                           const tern_velocity_scaling *scaling, tern_constraint_sums *sums,
                           update_args *a)
{
    TERN_TRY(require_atoms(self));
    TERN_REQUIRE(self->pool.ctx, v && x, "the velocities or positions are NULL");
    *a = self->units->args;
    a->lattice = pbc_lattice(self->pbc), a->v = v, a->x = x, a->sums = (tern_sum *)sums;
    if (scaling)
        a->rule.scaling = *scaling;
    return TERN_OK;
}

typedef struct pass {
    const units *units;
    const update_args *args;
} pass;

static tern_status run_units(void *data)
{
    const pass *p = data;
    const update_args *a = p->args;
    /* An atom without mass only has its force in the workspace to be zeroed. */
    const int32_t singles =
        a->stores_slots && !a->water_sites ? p->units->single_count : a->moving_count;
    return TERN_RUN(p->units->pool.ctx, update, a,
                    a->star_count + a->water_count + singles - a->first_single);
}

static tern_status run_tiles(void *data)
{
    const pass *p = data;
    tern_context *ctx = p->units->pool.ctx;
    coupled_args c = p->units->coupled;
    c.update = *p->args;
    c.begins = true, c.ends = !c.table.has_halos;
    TERN_TRY(TERN_RUN(ctx, coupled, &c, c.table.count));
    c.begins = false, c.ends = true;
    return c.table.has_halos ? TERN_RUN(ctx, coupled, &c, c.table.count) : TERN_OK;
}

static tern_status run(const tern_update *self, const update_args *a)
{
    tern_context *ctx = self->pool.ctx;
    pass whole = {self->units, a};
    if (self->units->coupled.table.count > 0)
        return tern_run_beside(ctx, run_tiles, run_units, &whole);
    TERN_TRY(run_units(&whole));
    tern_lincs *lincs = self->units->lincs;
    if (!lincs)
        return TERN_OK;
    TERN_TRY(tern_lincs_run(lincs, a->lattice, a->x, a->trial, a->v, a->inverse_step, a->sums));
    if (a->noise.friction) {
        TERN_TRY(TERN_RUN(ctx, stir, a, a->coupled_count));
        TERN_TRY(
            tern_lincs_run(lincs, a->lattice, a->x, a->trial, a->v, 2.0f * a->inverse_step, NULL));
    }
    return TERN_RUN(ctx, commit, a, a->coupled_count);
}

static tern_status attach(const tern_update *self, const tern_workspace *workspace, update_args *a)
{
    TERN_REQUIRE(self->pool.ctx,
                 workspace_context(workspace) == self->pool.ctx &&
                     (size_t)workspace->atom_count == self->units->atom_count,
                 "the workspace has another context or number of atoms");
    a->on_workspace = true;
    a->slots = workspace->slots;
    return TERN_OK;
}

tern_status tern_update_integrate(tern_update *self, const tern_vec3 *f, tern_vec3 *v, tern_vec3 *x,
                                  const tern_velocity_scaling *scaling, tern_constraint_sums *sums)
{
    update_args args;
    TERN_REQUIRE(self->pool.ctx, f, "the forces are NULL");
    TERN_TRY(prepare(self, v, x, scaling, sums, &args));
    args.f = f;
    args.noise = self->noise;
    return run(self, &args);
}

static tern_status integrate_slots(tern_update *self, tern_workspace *workspace,
                                   const water_site *water_sites, update_args *args)
{
    TERN_TRY(attach(self, workspace, args));
    args->stores_slots = self->pool.ctx->backend == TERN_BACKEND_CUDA;
    args->noise = self->noise;
    args->water_sites = water_sites;
    TERN_TRY(run(self, args));
    if (!args->stores_slots)
        store_slots_cpu(self->pool.ctx, args->slots, args->x);
    return TERN_OK;
}

tern_status tern_update_integrate_workspace(tern_update *self, tern_workspace *workspace,
                                            tern_vec3 *v, tern_vec3 *x,
                                            const tern_velocity_scaling *scaling,
                                            tern_constraint_sums *sums)
{
    update_args args;
    TERN_TRY(prepare(self, v, x, scaling, sums, &args));
    return integrate_slots(self, workspace, NULL, &args);
}

tern_status tern_update_integrate_sites(tern_update *self, tern_workspace *workspace,
                                        tern_vsites *sites, tern_vec3 *v, tern_vec3 *x,
                                        const tern_velocity_scaling *scaling,
                                        tern_constraint_sums *sums)
{
    update_args args;
    TERN_REQUIRE(self->pool.ctx, sites, "the virtual sites are NULL");
    TERN_TRY(prepare(self, v, x, scaling, sums, &args));
    if (self->units->water_sites)
        return integrate_slots(self, workspace, self->units->water_sites, &args);
    TERN_TRY(attach(self, workspace, &args));
    TERN_TRY(tern_vsites_spread(sites, sums ? TERN_COMPUTE_ENERGY : 0));
    TERN_TRY(integrate_slots(self, workspace, NULL, &args));
    return tern_vsites_construct(sites, x, v, self->options.time_step);
}

tern_status tern_update_kick(tern_update *self, const tern_workspace *workspace, tern_vec3 *v,
                             tern_vec3 *x, const tern_velocity_scaling *scaling)
{
    tern_context *ctx = self->pool.ctx;
    update_args a;
    TERN_REQUIRE(ctx, self->options.whole_steps, "only velocity Verlet has a separate kick");
    TERN_TRY(prepare(self, v, x, scaling, NULL, &a));
    if (workspace)
        TERN_TRY(attach(self, workspace, &a));
    TERN_TRY(TERN_RUN(ctx, kick, &a, a.star_count + a.water_count + a.moving_count));
    if (!self->units->lincs)
        return TERN_OK;
    TERN_TRY(tern_lincs_run(self->units->lincs, a.lattice, x, NULL, v, a.inverse_step, NULL));
    return a.frozen ? TERN_RUN(ctx, hold, &a, a.coupled_count) : TERN_OK;
}

tern_status tern_update_constrain(tern_update *self, tern_vec3 *v, tern_vec3 *x)
{
    update_args args;
    TERN_TRY(prepare(self, v, x, NULL, NULL, &args));
    /* Without forces: a step of no length, then one backwards whose positions are dropped. */
    update_args still = args;
    still.rule.time_step = still.inverse_step = 0.0f;
    still.frozen = NULL;
    TERN_TRY(run(self, &still));
    if (self->options.whole_steps)
        return tern_update_kick(self, NULL, v, x, NULL);
    args.rule.time_step *= -1.0f;
    args.inverse_step *= -1.0f;
    args.keep_positions = true;
    return run(self, &args);
}

static tern_status scale(const tern_update *self, const tern_triangular *matrix, bool resident,
                         tern_vec3 *x)
{
    TERN_TRY(require_atoms(self));
    TERN_REQUIRE(self->pool.ctx, matrix && x, "the matrix or the vectors are NULL");
    const scale_args args = {resident ? (tern_triangular){0} : *matrix, resident ? matrix : NULL, x,
                             self->units->args.frozen};
    return TERN_RUN(self->pool.ctx, scale, &args, self->units->atom_count);
}

tern_status tern_update_scale_resident(tern_update *self, const tern_triangular *matrix,
                                       tern_vec3 *vectors)
{
    return scale(self, matrix, true, vectors);
}

tern_status tern_update_scale_coordinates(tern_update *self, const tern_triangular *matrix,
                                          tern_vec3 *x)
{
    return scale(self, matrix, false, x);
}
