/* The module's creation, and the order of its kernels. */
#include "alchemy/alchemy.h"

#include <string.h>

#include "ewald/backend.h"

TERN_CPU_MAP(locate_perturbed)
TERN_CPU_MAP(enclose)
TERN_CPU_MAP(list_near)
TERN_CPU_TEAMS(perturbed_pairs)
TERN_CPU_MAP(perturbed_terms)
TERN_CPU_MAP(set_lambdas)
TERN_CPU_MAP(weigh_charges)
TERN_CPU_MAP(lambda_results)

typedef struct request {
    tern_workspace *workspace;
    const tern_run_input *input;
    const tern_pair_model *model;
    const tern_verlet_schedule *lists;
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
    self->view.states = reported_states(s);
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
    bool differ = false;
    for (int state = 0; state < END_STATES; state++) {
        double net = 0.0;
        for (size_t i = 0; i < a->atom_count; i++) {
            net += given[state][i];
            self->largest_charge = fmax(self->largest_charge, fabsf(given[state][i]));
            differ |= given[state][i] != a->charges[i];
        }
        self->pairs.bulk.background[state] = tern_pme_background(self->pme, net);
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
    if (differ) {
        TERN_TRY(tern_pme_create(self->workspace, &self->pme->options, &self->second_pme));
        TERN_TRY(tern_pme_expect_charges(self->second_pme));
    }
    return tern_pme_expect_charges(self->pme);
}

/* The usual lists' radii count on the pairs that their clusters bring along. A cluster reaches
 * about this much further, which makes up for them. */
static float list_radius(const request *r)
{
    const double mean =
        (double)r->input->system.atom_count / triangular_determinant(&r->input->box);
    const double density = r->lists->density > 0 ? r->lists->density : mean;
    return (float)(r->lists->outer_radius + 0.8 / cbrt(density));
}

static tern_status set_lambdas(perturbation *self, tern_step step)
{
    tern_context *ctx = self->pool.ctx;
    self->clock.step = step;
    TERN_TRY(TERN_RUN(ctx, set_lambdas, &self->clock, TERN_LAMBDA_KINDS));
    return self->second_pme
               ? TERN_RUN(ctx, weigh_charges, &self->charges, self->workspace->atom_count)
               : TERN_OK;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    perturbation *self = object;
    const request *r = arguments;
    const tern_system *a = &r->input->system;
    self->settings = r->input->parameters.alchemy, self->workspace = r->workspace;
    self->pme = r->pme, self->list_radius = list_radius(r);
    TERN_TRY(tern_pair_constants(scratch->ctx, r->model, &self->view.pairs));
    TERN_TRY(load_lambdas(self, scratch));
    TERN_TRY(tern_load_perturbed_pairs(self, scratch, a, r->model));
    TERN_TRY(tern_load_perturbed_terms(self, scratch, a));
    TERN_TRY(tern_load_inertia(self, scratch, r->input));
    TERN_TRY(self->pme ? load_charges(self, a) : TERN_OK);
    return set_lambdas(self, (tern_step){NULL, 0});
}

static void release(void *object)
{
    tern_pme_destroy(((perturbation *)object)->second_pme);
}

static const tern_class perturbation_class = {sizeof(perturbation), build, release};

tern_status tern_perturbation_create(tern_workspace *workspace, const tern_run_input *input,
                                     const tern_pair_model *model,
                                     const tern_verlet_schedule *lists, tern_pme *pme,
                                     perturbation **out)
{
    const request r = {workspace, input, model, lists, pme};
    return tern_object_create(workspace->pool.ctx, &perturbation_class, &r, out);
}

void tern_perturbation_destroy(perturbation *self)
{
    tern_object_destroy(&perturbation_class, self);
}

tern_status tern_perturbation_search(const perturbation *self)
{
    tern_context *ctx = self->pool.ctx;
    const near_list_args args = {self->workspace->slots, self->view.atoms, self->pairs.list,
                                 self->list_radius};
    TERN_TRY(TERN_RUN(ctx, locate_perturbed, &args, args.list.atom_count));
    TERN_TRY(TERN_RUN(ctx, enclose, &args, args.list.tile_count));
    return TERN_RUN(ctx, list_near, &args, args.slots.count);
}

tern_status tern_perturbation_begin(perturbation *self, tern_step step, alchemy_job job)
{
    self->view.slots = self->workspace->slots, self->view.job = job;
    TERN_TRY(self->settings->rate != 0 ? set_lambdas(self, step) : TERN_OK);
    return job == JOB_SLOPES ? tern_zero(self->pool.ctx, self->view.sums, sizeof(alchemy_sums))
                             : TERN_OK;
}

static tern_status add_charges(const perturbation *self, tern_pme *pme, const float *charges)
{
    return tern_pme_add_charges(pme, &self->view.slots, charges, self->largest_charge,
                                self->view.job != JOB_FORCES);
}

/* A slope needs each state's energy, so it takes passes of its own. */
static tern_status weigh_state(const perturbation *self, tern_pme *pme, int state)
{
    tern_slots slots = self->view.slots;
    slots.force = self->unused_forces, slots.sums = &self->view.sums->mesh[state];
    return self->view.job == JOB_SLOPES
               ? tern_pme_add_charges(pme, &slots, self->charges.charges[state],
                                      self->largest_charge, true)
               : TERN_OK;
}

tern_status tern_perturbation_add_mesh(const perturbation *self)
{
    if (!self->second_pme)
        return add_charges(self, self->pme, self->charges.charges[STATE_A]);
    TERN_TRY(add_charges(self, self->pme, self->charges.blended));
    return weigh_state(self, self->pme, STATE_A);
}

tern_status tern_perturbation_add_second_mesh(const perturbation *self)
{
    if (self->between_states)
        TERN_TRY(add_charges(self, self->second_pme, self->charges.changes));
    return weigh_state(self, self->second_pme, STATE_B);
}

static tern_status add_turns(const perturbation *self, alchemy_job job, int32_t turns)
{
    tern_context *ctx = self->pool.ctx;
    perturbed_pairs_args pairs = self->pairs;
    pairs.view = self->view, pairs.view.job = job;
    const perturbed_terms_args terms = {
        pairs.view, {.slots = pairs.view.slots}, self->term_count, self->terms};
    TERN_TRY(
        TERN_RUN(ctx, perturbed_pairs, &pairs, linear_items(&pairs) + turns * pairs.near_items));
    return TERN_RUN(ctx, perturbed_terms, &terms, turns * terms.count);
}

tern_status tern_perturbation_add(const perturbation *self, bool foreign)
{
    const state_range states = self->view.states;
    TERN_TRY(add_turns(self, self->view.job, 1));
    return foreign && states.end > 0 ? add_turns(self, JOB_FOREIGN, 1 + states.end - states.first)
                                     : TERN_OK;
}

tern_status tern_perturbation_conclude(const perturbation *self, bool foreign,
                                       tern_energy_value *slopes)
{
    lambda_results_args args = {self->view.sums, self->view.lambdas, {0}, self->view.states,
                                slopes,          self->differences};
    memcpy(args.reported, self->settings->reported, sizeof args.reported);
    const int32_t states = foreign ? self->view.states.end - self->view.states.first : 0;
    return TERN_RUN(self->pool.ctx, lambda_results, &args, 1 + states);
}
