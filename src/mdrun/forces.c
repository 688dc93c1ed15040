#include "mdrun/forces.h"

TERN_CPU_MAP(field_strength)
TERN_CPU_MAP(field_force)
TERN_CPU_SUM(custom_force, TERN_COMPONENTS)

typedef struct request {
    const tern_pbc *pbc;
    const tern_run_input *input;
    const run_model *model;
    const tern_verlet_schedule *lists;
} request;

static void prepare_field(run_forces *self, const tern_parameters *p)
{
    self->field = (field_args){.axes = {p->field[0], p->field[1], p->field[2]},
                               .time_origin = p->time_origin,
                               .time_step = p->time_step,
                               .per_charge = tern_pool_buffer(&self->pool, 1, sizeof(tern_vec3))};
    for (int axis = 0; axis < 3; axis++)
        self->has_field |= p->field[axis].amplitude != 0.0;
}

tern_status tern_choose_model(tern_context *ctx, const tern_run_input *input, bool keep_mesh,
                              run_model *model)
{
    const tern_system *s = &input->system;
    const tern_parameters *p = &input->parameters;
    const tern_pair_model *pairs = &p->pair_model;
    tern_pme_options given = TERN_PME_OPTIONS_INIT;
    given.split = pairs->split;
    given.epsilon_r = pairs->epsilon_r;
    given.order = p->mesh_order;
    tern_pme_options fast = given;
    for (int axis = 0; axis < 3; axis++) {
        given.mesh[axis] = p->mesh[axis];
        fast.mesh[axis] = keep_mesh ? p->mesh[axis] : tern_pme_fast_size(ctx, p->mesh[axis]);
    }
    *model = (run_model){*pairs, {fast, {NAN, NAN}, {NAN, NAN}}, fast, fast};
    if (pairs->lj_mesh != TERN_LJ_MESH_NONE)
        model->lj.split = tern_split_dispersion(pairs->lj_cutoff, pairs->lj_mesh_tolerance);
    /* The energies between groups hold only the pairs' part, so they depend on the split. */
    if (keep_mesh || pairs->coulomb != TERN_COULOMB_EWALD || s->energy_groups.count > 1)
        return TERN_OK;
    tern_pme_choice choice;
    TERN_TRY(tern_pme_choose(ctx, &given, pairs->coulomb_cutoff, &input->box, s->atom_count,
                             s->charges, &choice));
    if (choice.options.split.kind == TERN_SPLIT_POLYNOMIAL)
        model->coulomb = choice, model->pairs.split = choice.options.split;
    return TERN_OK;
}

static tern_status build_meshes(run_forces *self, const request *r)
{
    const tern_pair_model *model = &r->model->pairs;
    const tern_pair_topology *pairs = &r->input->system.pairs;
    if (model->coulomb == TERN_COULOMB_EWALD) {
        TERN_TRY(tern_pme_create(self->workspace, &r->model->coulomb.options, &self->pme));
        if (r->input->parameters.slab)
            TERN_TRY(tern_slab_create(self->workspace, model->epsilon_r, pairs->exclusion_count,
                                      pairs->exclusions, &self->slab));
    }
    if (model->lj_mesh == TERN_LJ_MESH_NONE)
        return TERN_OK;
    return tern_pme_create_lj(self->workspace, &r->model->lj, model->lj_mesh, pairs, &self->lj_pme);
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    run_forces *self = object;
    const request *r = arguments;
    tern_system plain = r->input->system, *s = &plain;
    const tern_parameters *p = &r->input->parameters;
    TERN_TRY(p->alchemy ? tern_drop_perturbed(scratch, p->alchemy, s) : TERN_OK);
    TERN_TRY(tern_workspace_create(r->pbc, s->atom_count, s->charges, &self->workspace));
    if (s->energy_groups.count > 1)
        TERN_TRY(tern_workspace_set_groups(self->workspace, &s->energy_groups));
    tern_nbnxm_options pairs = TERN_NBNXM_OPTIONS_INIT;
    pairs.model = r->model->pairs;
    pairs.model.dispersion = p->alchemy ? 0 : pairs.model.dispersion;
    pairs.outer_radius = r->lists->outer_radius;
    pairs.inner_radius = r->lists->inner_radius;
    pairs.density = r->lists->density;
    TERN_TRY(tern_nbnxm_create(self->workspace, &pairs, &s->pairs, &self->nbnxm));
    TERN_TRY(build_meshes(self, r));
    if (s->bonded_count > 0)
        TERN_TRY(tern_bonded_create(self->workspace, s->bonded_count, s->bonded, &s->cmap,
                                    &self->bonded));
    if (s->vsite_count > 0)
        TERN_TRY(tern_vsites_create(self->workspace, s->vsite_count, s->vsites, &self->vsites));
    prepare_field(self, p);
    return p->alchemy ? tern_perturbation_create(self->workspace, r->input, &r->model->pairs,
                                                 r->lists, self->pme, &self->perturbed)
                      : TERN_OK;
}

static void release(void *object)
{
    run_forces *self = object;
    tern_perturbation_destroy(self->perturbed);
    tern_vsites_destroy(self->vsites);
    tern_bonded_destroy(self->bonded);
    tern_slab_destroy(self->slab);
    tern_pme_destroy(self->input_pme);
    tern_pme_destroy(self->lj_pme);
    tern_pme_destroy(self->pme);
    tern_nbnxm_destroy(self->nbnxm);
    tern_workspace_destroy(self->workspace);
}

static const tern_class forces_class = {sizeof(run_forces), build, release};

tern_status tern_forces_create(const tern_pbc *pbc, const tern_run_input *input,
                               const run_model *model, const tern_verlet_schedule *lists,
                               run_forces **out)
{
    const request r = {pbc, input, model, lists};
    return tern_object_create(pbc->pool.ctx, &forces_class, &r, out);
}

void tern_forces_destroy(run_forces *self)
{
    tern_object_destroy(&forces_class, self);
}

tern_status tern_forces_search(const run_forces *self, const tern_vec3 *x, bool blocking)
{
    TERN_TRY((blocking ? tern_nbnxm_search : tern_nbnxm_search_async)(self->nbnxm, x));
    return self->perturbed ? tern_perturbation_search(self->perturbed) : TERN_OK;
}

static tern_status add_field(const run_forces *self, tern_step step)
{
    field_args field = self->field;
    field.slots = self->workspace->slots;
    field.step = step;
    TERN_TRY(TERN_RUN(self->pool.ctx, field_strength, &field, 1));
    return TERN_RUN(self->pool.ctx, field_force, &field, field.slots.count);
}

static tern_status add_custom(const run_forces *self, bool energy)
{
    for (int32_t k = 0; k < self->custom_count; k++) {
        custom_force_args force = self->custom[k];
        force.slots = self->workspace->slots;
        force.counts = energy;
        force.sums = energy && force.derives_virial ? force.slots.sums->virial : NULL;
        TERN_TRY(TERN_RUN(self->pool.ctx, custom_force, &force, self->workspace->atom_count));
    }
    return TERN_OK;
}

/* A step of dynamics that neither samples nor writes its energies has them for the barostat. */
static uint32_t compute_flags(step_plan plan)
{
    if (!(plan & PLAN_ENERGY))
        return 0;
    const bool unreported =
        plan & PLAN_KINETIC &&
        !(plan & (PLAN_SAMPLE | PLAN_SLOPES | (PLAN_WRITE & ~PLAN_WRITE_BIASES)));
    return TERN_COMPUTE_ENERGY | (unreported ? TERN_COMPUTE_VIRIAL_ONLY : 0);
}

/* The biases, the mesh, the bonded terms and the pairs run side by side. */
tern_status tern_forces_add(run_forces *self, step_plan plan, tern_step step, tern_vec3 *x,
                            run_timer *timer)
{
    tern_context *ctx = self->pool.ctx;
    const uint32_t flags = compute_flags(plan);
    tern_pme *pme = self->pme;
    perturbation *perturbed = self->perturbed;
    const alchemy_job job = plan & PLAN_SLOPES ? JOB_SLOPES : flags ? JOB_ENERGIES : JOB_FORCES;
    TERN_TRY(perturbed ? tern_perturbation_begin(perturbed, step, job) : TERN_OK);
    if (plan & PLAN_PAIRS_BEFORE_SITES) {
        TERN_TRY(tern_nbnxm_compute(self->nbnxm, flags));
        /* Only the input's long-range part is to see the sites placed, whatever the split. */
        if (self->input_pme) {
            TERN_TRY(tern_pme_compute(pme, flags));
            pme = self->input_pme;
            TERN_TRY(tern_pme_subtract(pme, flags));
        }
        TERN_TRY(tern_vsites_construct(self->vsites, x, NULL, 0.0));
    }
    if (self->steering) {
        begin_stage(ctx, timer, ACTIVITY_BIASES);
        TERN_TRY(tern_branch_open(ctx, BRANCH_BIASES));
        TERN_TRY(tern_steering_add(self->steering, self->workspace, x, step, flags, plan));
        TERN_TRY(tern_branch_close(ctx));
    }
    if (self->pme || self->lj_pme) {
        begin_stage(ctx, timer, ACTIVITY_MESH);
        TERN_TRY(tern_branch_open(ctx, BRANCH_MESH));
        if (pme)
            TERN_TRY(perturbed ? tern_perturbation_add_mesh(perturbed)
                               : tern_pme_compute(pme, flags));
        TERN_TRY(self->lj_pme ? tern_pme_compute(self->lj_pme, flags) : TERN_OK);
        TERN_TRY(tern_branch_close(ctx));
    }
    if (uses_second_mesh(perturbed)) {
        TERN_TRY(tern_branch_open(ctx, BRANCH_BIASES));
        TERN_TRY(tern_perturbation_add_second_mesh(perturbed));
        TERN_TRY(tern_branch_close(ctx));
    }
    if (self->bonded || self->has_field || self->slab || self->custom_count || perturbed) {
        begin_stage(ctx, timer, ACTIVITY_BONDED);
        TERN_TRY(tern_branch_open(ctx, BRANCH_SHORT));
        TERN_TRY(perturbed ? tern_perturbation_add(perturbed, plan & PLAN_FOREIGN) : TERN_OK);
        TERN_TRY(add_custom(self, flags != 0));
        TERN_TRY(self->bonded ? tern_bonded_compute(self->bonded, flags) : TERN_OK);
        TERN_TRY(self->has_field ? add_field(self, step) : TERN_OK);
        TERN_TRY(self->slab ? tern_slab_compute(self->slab, flags) : TERN_OK);
        TERN_TRY(tern_branch_close(ctx));
    }
    if (plan & PLAN_PRUNE) {
        begin_stage(ctx, timer, ACTIVITY_PRUNE);
        TERN_TRY(tern_nbnxm_prune(self->nbnxm));
    }
    begin_stage(ctx, timer, ACTIVITY_PAIRS);
    if (!(plan & PLAN_PAIRS_BEFORE_SITES))
        TERN_TRY(tern_nbnxm_compute(self->nbnxm, flags));
    TERN_TRY(tern_branch_join(ctx));
    begin_stage(ctx, timer, ACTIVITY_UPDATE);
    return self->vsites && !(plan & PLAN_SITES_IN_UPDATE) ? tern_vsites_spread(self->vsites, flags)
                                                          : TERN_OK;
}
