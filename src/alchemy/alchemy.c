/* The module's creation, and the order of its kernels. */
#include "alchemy/alchemy.h"

#include <string.h>

#include "ewald/backend.h"

TERN_CPU_MAP(enclose)
TERN_CPU_MAP(near_pairs)
TERN_CPU_MAP(excluded_pairs)
TERN_CPU_MAP(perturbed_terms)
TERN_CPU_MAP(set_lambdas)
TERN_CPU_MAP(weigh_charges)
TERN_CPU_MAP(bulk_terms)
TERN_CPU_MAP(lambda_results)

typedef struct request {
    tern_workspace *workspace;
    const tern_run_input *input;
    const tern_pair_model *model;
    tern_pme *pme;
} request;

static tern_status load_lambdas(perturbation *self, tern_pool *scratch)
{
    const tern_alchemy *s = self->settings;
    const size_t values = (size_t)s->state_count * TERN_LAMBDA_KINDS;
    double *rows = tern_pool_host(scratch, TERN_LAMBDA_KINDS + values, sizeof *rows);
    TERN_TRY(scratch->status);
    for (size_t k = 0; k < values; k++)
        rows[TERN_LAMBDA_KINDS + k] = s->states[k];
    self->view.lambdas = self->clock.lambdas =
        tern_pool_upload(&self->pool, rows, TERN_LAMBDA_KINDS + values, sizeof *rows);
    self->view.sums = tern_pool_buffer(&self->pool, 1, sizeof *self->view.sums);
    self->differences = tern_pool_buffer(&self->pool, (size_t)s->state_count + 1, sizeof(double));
    TERN_TRY(self->pool.status);
    self->clock.path = *s;
    self->clock.path.states = self->clock.lambdas + TERN_LAMBDA_KINDS;
    self->states = reported_states(s);
    const tern_soft_core *c = &s->soft_core;
    const float sigma6 = (float)pow(c->sigma, 6);
    self->view.soft = (soft_constants){{c->coulomb ? (float)c->alpha : 0.0f, (float)c->alpha},
                                       sigma6,
                                       c->coulomb ? sigma6 : 0.0f,
                                       c->power};
    return TERN_OK;
}

static tern_status load_charges(perturbation *self, const tern_system *a)
{
    tern_pool *pool = &self->pool;
    const float *given[END_STATES] = {a->charges, self->settings->b->charges};
    const double lambda = lambda_at(self->settings, 0, TERN_LAMBDA_COULOMB);
    for (int state = 0; state < END_STATES; state++) {
        double net = 0.0;
        for (size_t i = 0; i < a->atom_count; i++) {
            net += given[state][i];
            self->largest_charge = fmax(self->largest_charge, fabsf(given[state][i]));
            self->charges_differ |= given[state][i] != a->charges[i];
        }
        self->bulk.background[state] = tern_pme_background(self->pme, net);
        self->charges.charges[state] =
            tern_pool_upload(pool, given[state], a->atom_count, sizeof(float));
    }
    self->between_states = self->settings->rate != 0 || (lambda > 0 && lambda < 1);
    self->charges.blended = tern_pool_buffer(pool, a->atom_count, sizeof(float));
    self->charges.changes = tern_pool_buffer(pool, a->atom_count, sizeof(float));
    self->charges.lambdas = self->view.lambdas;
    self->unused_forces =
        tern_pool_buffer(pool, 3 * (size_t)self->workspace->slots.capacity, sizeof(tern_sum));
    TERN_TRY(pool->status);
    return tern_pme_expect_charges(self->pme);
}

static tern_status set_lambdas(perturbation *self, tern_step step)
{
    tern_context *ctx = self->pool.ctx;
    self->clock.step = step;
    TERN_TRY(TERN_RUN(ctx, set_lambdas, &self->clock, TERN_LAMBDA_KINDS));
    return self->charges_differ
               ? TERN_RUN(ctx, weigh_charges, &self->charges, self->workspace->atom_count)
               : TERN_OK;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    perturbation *self = object;
    const request *r = arguments;
    const tern_system *a = &r->input->system;
    self->settings = r->input->parameters.alchemy, self->workspace = r->workspace;
    self->pme = r->pme;
    TERN_TRY(tern_pair_constants(scratch->ctx, r->model, &self->view.pairs));
    TERN_TRY(load_lambdas(self, scratch));
    TERN_TRY(tern_load_perturbed_pairs(self, scratch, a, r->model));
    TERN_TRY(tern_load_perturbed_terms(self, scratch, a));
    TERN_TRY(tern_load_inertia(self, scratch, r->input));
    TERN_TRY(self->pme ? load_charges(self, a) : TERN_OK);
    return set_lambdas(self, (tern_step){NULL, 0});
}

static const tern_class perturbation_class = {sizeof(perturbation), build, NULL};

tern_status tern_perturbation_create(tern_workspace *workspace, const tern_run_input *input,
                                     const tern_pair_model *model, tern_pme *pme,
                                     perturbation **out)
{
    const request r = {workspace, input, model, pme};
    return tern_object_create(workspace->pool.ctx, &perturbation_class, &r, out);
}

void tern_perturbation_destroy(perturbation *self)
{
    tern_object_destroy(&perturbation_class, self);
}

tern_status tern_perturbation_begin(perturbation *self, tern_step step, alchemy_job job)
{
    self->view.slots = self->workspace->slots, self->view.job = job;
    TERN_TRY(self->settings->rate != 0 ? set_lambdas(self, step) : TERN_OK);
    return job == JOB_SLOPES ? tern_zero(self->pool.ctx, self->view.sums, sizeof(alchemy_sums))
                             : TERN_OK;
}

/* A slope needs each state's energy, so it takes passes of its own. */
tern_status tern_perturbation_add_mesh(const perturbation *self)
{
    const weigh_charges_args *q = &self->charges;
    const bool energy = self->view.job != JOB_FORCES;
    tern_slots slots = self->view.slots;
    if (!self->charges_differ)
        return tern_pme_add_charges(self->pme, &slots, q->charges[STATE_A], self->largest_charge,
                                    energy);
    TERN_TRY(tern_pme_add_charges(self->pme, &slots, q->blended, self->largest_charge, energy));
    if (self->between_states)
        TERN_TRY(tern_pme_add_charges(self->pme, &slots, q->changes, self->largest_charge, energy));
    for (int state = 0; state < END_STATES && self->view.job == JOB_SLOPES; state++) {
        slots.force = self->unused_forces, slots.sums = &self->view.sums->mesh[state];
        TERN_TRY(
            tern_pme_add_charges(self->pme, &slots, q->charges[state], self->largest_charge, true));
    }
    return TERN_OK;
}

/* The parts that are not linear in lambda. */
static tern_status add_curved(const perturbation *self, const alchemy_view *view)
{
    tern_context *ctx = self->pool.ctx;
    near_pairs_args near = self->near;
    near.view = *view;
    const perturbed_terms_args terms = {*view, {.slots = view->slots}, self->terms};
    if (near.tiles.parts > 0)
        TERN_TRY(TERN_RUN(ctx, near_pairs, &near, near.tiles.parts * view->slots.count));
    return self->term_count ? TERN_RUN(ctx, perturbed_terms, &terms, self->term_count) : TERN_OK;
}

static tern_status add_foreign(const perturbation *self, int32_t row)
{
    alchemy_view view = self->view;
    view.job = JOB_FOREIGN, view.row = row, view.lambdas += (size_t)row * TERN_LAMBDA_KINDS;
    return add_curved(self, &view);
}

tern_status tern_perturbation_add(const perturbation *self, bool foreign)
{
    tern_context *ctx = self->pool.ctx;
    const perturbed_tiles *t = &self->near.tiles;
    if (t->atom_count > 0) {
        const int32_t groups = t->parts == 1 ? (t->tile_count + GROUP_TILES - 1) / GROUP_TILES : 0;
        const enclose_args spheres = {self->view.slots, *t};
        const excluded_pairs_args excluded = {self->view, self->excluded};
        TERN_TRY(TERN_RUN(ctx, enclose, &spheres, t->tile_count + groups));
        TERN_TRY(TERN_RUN(ctx, excluded_pairs, &excluded, self->excluded_count));
    }
    TERN_TRY(add_curved(self, &self->view));
    bulk_terms_args bulk = self->bulk;
    bulk.view = self->view;
    TERN_TRY(self->view.job != JOB_FORCES ? TERN_RUN(ctx, bulk_terms, &bulk, END_STATES) : TERN_OK);
    if (!foreign || self->states.end == 0)
        return TERN_OK;
    for (int32_t state = self->states.first; state < self->states.end; state++)
        TERN_TRY(add_foreign(self, 1 + state));
    return add_foreign(self, 0);
}

tern_status tern_perturbation_conclude(const perturbation *self, bool foreign,
                                       tern_energy_value *slopes)
{
    lambda_results_args args = {self->view.sums, self->view.lambdas, {0}, self->states,
                                slopes,          self->differences};
    memcpy(args.reported, self->settings->reported, sizeof args.reported);
    const int32_t states = foreign ? self->states.end - self->states.first : 0;
    return TERN_RUN(self->pool.ctx, lambda_results, &args, 1 + states);
}
