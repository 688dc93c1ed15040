#include "mdrun/forces.h"
#include "neighbours/skin.h"
#include "simulation/completion.h"

struct tern_potential {
    tern_pool pool;
    tern_run_input input; /* whose arrays are gone after the creation */
    double skin;
    tern_pbc *pbc;
    run_forces *forces;
    tern_vec3 *x, *listed_x;
    listed_state now, listed;
    bool has_list;
    int32_t *moved; /* pinned */
};

typedef struct request {
    const tern_run_input *input;
    const tern_potential_options *options;
} request;

/* The cell may have reduced the box that it was given. */
static tern_status follow_box(tern_potential *self)
{
    tern_triangular b;
    TERN_TRY(tern_pbc_get_box(self->pbc, &b));
    const tern_domain domain = {{{b.xx, 0, 0}, {b.yx, b.yy, 0}, {b.zx, b.zy, b.zz}},
                                {true, true, true}};
    return tern_basis_of(self->pool.ctx, &domain, &self->now.basis);
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_potential *self = object;
    const request *r = arguments;
    tern_context *ctx = scratch->ctx;
    const tern_run_input *input = &self->input;
    tern_potential_options o = TERN_POTENTIAL_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, &o, sizeof o, r->options));
    TERN_REQUIRE(ctx, o.skin >= 0 && o.skin <= 10, "a skin of %g nm is not in 0 to 10", o.skin);
    TERN_TRY(tern_complete_input(scratch, r->input, &self->input));
    TERN_TRY(tern_pbc_create(ctx, &input->box, &self->pbc));
    run_model model;
    TERN_TRY(tern_choose_model(ctx, input, o.keep_mesh != 0, &model));
    self->skin = o.skin;
    const double radius = model.pairs.coulomb_cutoff + o.skin;
    const tern_verlet_schedule lists = {.outer_radius = radius, .inner_radius = radius};
    const tern_alchemy *alchemy = input->parameters.alchemy;
    TERN_TRY(alchemy ? tern_check_alchemy(ctx, input) : TERN_OK);
    if (alchemy && alchemy->rate != 0)
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED, "a potential cannot take delta-lambda");
    TERN_TRY(tern_forces_create(self->pbc, input, &model, &lists, &self->forces));
    if (self->forces->has_field)
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                         "an applied field (electric-field-x, -y or -z) has no potential");
    if (input->parameters.pull)
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                         "a potential cannot take pull = yes; see colvars.h");
    if (input->parameters.guide)
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                         "a potential cannot take density-guided-simulation-active = true");
    const size_t n = input->system.atom_count;
    self->x = tern_pool_buffer(&self->pool, n, sizeof *self->x);
    self->listed_x = tern_pool_buffer(&self->pool, n, sizeof *self->listed_x);
    self->moved = tern_pool_pinned(&self->pool, 1, sizeof *self->moved);
    self->now = (listed_state){.x = {self->x, false}, .atom_count = n};
    return follow_box(self);
}

static void release(void *object)
{
    tern_potential *self = object;
    tern_forces_destroy(self->forces);
    tern_pbc_destroy(self->pbc);
}

static const tern_class potential_class = {sizeof(tern_potential), build, release};

tern_status tern_potential_create(tern_context *ctx, const tern_run_input *input,
                                  const tern_potential_options *options, tern_potential **out)
{
    return tern_object_create(ctx, &potential_class, &(const request){input, options}, out);
}

void tern_potential_destroy(tern_potential *self)
{
    tern_object_destroy(&potential_class, self);
}

static tern_status load_positions(tern_potential *self, const tern_vec3 *x)
{
    tern_context *ctx = self->pool.ctx;
    const run_forces *forces = self->forces;
    const size_t bytes = self->now.atom_count * sizeof *x;
    bool holds = self->has_list;
    self->has_list = false;
    TERN_TRY(tern_copy(ctx, self->x, x, bytes));
    TERN_TRY(tern_workspace_set_positions(forces->workspace, self->x));
    TERN_TRY(forces->vsites ? tern_vsites_construct(forces->vsites, self->x, NULL, 0.0) : TERN_OK);
    if (holds)
        TERN_TRY(tern_skin_holds(ctx, &self->listed, &self->now,
                                 self->input.parameters.pair_model.coulomb_cutoff, self->skin,
                                 self->moved, &holds));
    if (holds)
        return TERN_OK;
    self->listed = self->now;
    self->listed.x.values = self->listed_x;
    TERN_TRY(tern_copy(ctx, self->listed_x, self->x, bytes));
    return tern_forces_search(forces, self->x, true);
}

tern_status tern_potential_compute(tern_potential *self, const tern_vec3 *x,
                                   const tern_triangular *box, tern_vec3 *f,
                                   tern_energies *energies)
{
    tern_context *ctx = self->pool.ctx;
    tern_workspace *workspace = self->forces->workspace;
    TERN_REQUIRE(ctx, x && f, "the positions or the forces are NULL");
    if (box) {
        TERN_TRY(tern_check_new_box(ctx, &self->input, box));
        TERN_TRY(tern_pbc_set_box(self->pbc, box));
        TERN_TRY(follow_box(self));
    }
    TERN_TRY(load_positions(self, x));
    run_timer unused = {0};
    TERN_TRY(energies ? tern_workspace_clear_energies(workspace) : TERN_OK);
    TERN_TRY(tern_forces_add(self->forces, energies ? PLAN_ENERGY : 0, (tern_step){0}, self->x,
                             &unused));
    TERN_TRY(tern_workspace_take_forces(workspace, f));
    TERN_TRY(energies ? tern_workspace_take_energies(workspace, energies) : tern_context_wait(ctx));
    self->has_list = true;
    return TERN_OK;
}
