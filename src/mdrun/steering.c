#include "mdrun/steering.h"

#include <inttypes.h>

#include "colvar/layout.h"
#include "fileio/digest.h"
#include "mdrun/steering_kernels.h"

TERN_CPU_MAP(average)

/* Checkpoints store these names, so they never change. */
static const char sums_name[] = "pull.sums", headers_name[] = "plumed.headers";

typedef struct request {
    const tern_pbc *pbc;
    const tern_run_input *input;
    const plumed_script *script;
} request;

static tern_status add_set(run_steering *self, const request *r, const tern_colvar_set *set,
                           steered_set *out)
{
    TERN_TRY(tern_colvars_create(self->pool.ctx, r->pbc, r->input->system.atom_count, set,
                                 &out->colvars));
    (void)tern_colvars_report(out->colvars, &out->report_count);
    out->state = self->state_count, out->report = self->report_count;
    self->state_count += tern_colvars_state_offset(out->colvars, set->bias_count);
    self->report_count += out->report_count;
    return TERN_OK;
}

static tern_status add_pull(run_steering *self, const request *r)
{
    const tern_pull *pull = self->pull;
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx, pull->position_interval >= 0 && pull->force_interval >= 0,
                 "pull-nstxout and pull-nstfout must not be negative");
    TERN_TRY(add_set(self, r, &pull->set, &self->pulled));
    const size_t count = PULL_TABLES * self->pulled.report_count;
    if (pull->averages_positions || pull->averages_forces) {
        self->averages = tern_pool_buffer(&self->pool, count, sizeof *self->averages);
        self->sums = self->state_count, self->sum_count = 2 * count;
        self->state_count += self->sum_count, self->report_count += count;
    }
    self->intervals[self->interval_count++] = pull->position_interval;
    self->intervals[self->interval_count++] = pull->force_interval;
    return self->pool.status;
}

static tern_status add_guide(run_steering *self, const tern_run_input *input)
{
    const tern_parameters *p = &input->parameters;
    tern_mrc *file = NULL;
    tern_status status = tern_mrc_read(self->pool.ctx, p->guide->map, &file);
    if (status == TERN_OK)
        status = tern_guide_create(self->pool.ctx, p->guide, tern_mrc_map(file), &input->system,
                                   p->time_step, &self->guide);
    tern_mrc_destroy(file);
    self->guide_state = self->state_count;
    self->state_count += GUIDE_STATE;
    return status;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    run_steering *self = object;
    const request *r = arguments;
    (void)scratch;
    const size_t file_count = r->script ? r->script->file_count : 0;
    self->pull = r->input->parameters.pull, self->script = r->script;
    self->time_origin = r->input->parameters.time_origin;
    self->time_step = r->input->parameters.time_step;
    self->intervals = tern_pool_host(&self->pool, PULL_TABLES + file_count, sizeof(int32_t));
    TERN_TRY(self->pool.status);
    TERN_TRY(self->pull ? add_pull(self, r) : TERN_OK);
    TERN_TRY(r->input->parameters.guide ? add_guide(self, r->input) : TERN_OK);
    for (size_t k = 0; k < file_count; k++) {
        const number_table *table = &r->script->files[k].table;
        uint64_t words[DIGEST_SIZE / sizeof(uint64_t)];
        digest((const uint8_t *)table->header, strlen(table->header), (uint8_t *)words);
        self->headers = 31 * self->headers + words[0];
        self->intervals[self->interval_count++] = table->interval;
    }
    return r->script ? add_set(self, r, &r->script->set, &self->scripted) : TERN_OK;
}

static void release(void *object)
{
    run_steering *self = object;
    tern_guide_destroy(self->guide);
    tern_colvars_destroy(self->scripted.colvars);
    tern_colvars_destroy(self->pulled.colvars);
}

static const tern_class steering_class = {sizeof(run_steering), build, release};

tern_status tern_steering_create(const tern_pbc *pbc, const tern_run_input *input,
                                 const plumed_script *script, run_steering **out)
{
    const request r = {pbc, input, script && script->set.variable_count > 0 ? script : NULL};
    return r.script || input->parameters.pull || input->parameters.guide
               ? tern_object_create(pbc->pool.ctx, &steering_class, &r, out)
               : TERN_OK;
}

void tern_steering_destroy(run_steering *self)
{
    tern_object_destroy(&steering_class, self);
}

tern_status tern_steering_start(run_steering *self, const tern_vec3 *x)
{
    return self->pull ? tern_colvars_start(self->pulled.colvars, x, self->state) : TERN_OK;
}

static tern_status add_averages(const run_steering *self, tern_step step)
{
    tern_context *ctx = self->pool.ctx;
    const tern_pull *p = self->pull;
    const int32_t intervals[PULL_TABLES] = {p->averages_positions ? p->position_interval : 0,
                                            p->averages_forces ? p->force_interval : 0};
    const size_t count = self->pulled.report_count;
    for (size_t k = 0; k < PULL_TABLES; k++) {
        const average_args args = {tern_colvars_report(self->pulled.colvars, NULL),
                                   self->state + self->sums + 2 * k * count,
                                   self->averages + k * count,
                                   step,
                                   intervals[k],
                                   ctx->faults};
        TERN_TRY(TERN_RUN(ctx, average, &args, intervals[k] > 0 ? count : 0));
    }
    return TERN_OK;
}

/* As in GROMACS, PLUMED's energy is no part of the potential, and its virial is of the pressure. */
tern_status tern_steering_add(run_steering *self, tern_workspace *workspace, const tern_vec3 *x,
                              tern_step step, uint32_t flags, step_plan plan)
{
    const bool reports = plan & PLAN_WRITE_BIASES;
    if (self->guide && !(plan & PLAN_UNGUIDED))
        TERN_TRY(tern_guide_add(self->guide, workspace, x, flags, self->state + self->guide_state));
    tern_moment moment = {step, self->time_origin, self->time_step, flags, TERN_TERM_PULL};
    if (self->pull) {
        TERN_TRY(tern_colvars_evaluate(self->pulled.colvars, x, &moment, self->state));
        TERN_TRY(tern_colvars_add_forces(self->pulled.colvars, workspace));
        TERN_TRY(self->averages ? add_averages(self, step) : TERN_OK);
    }
    if (!self->script || (!reports && self->script->set.bias_count == 0))
        return TERN_OK;
    double *state = self->state + self->scripted.state;
    moment.term = -1;
    TERN_TRY(tern_colvars_evaluate(self->scripted.colvars, x, &moment, state));
    TERN_TRY(tern_colvars_add_forces(self->scripted.colvars, workspace));
    return reports ? tern_colvars_add_hills(self->scripted.colvars, state) : TERN_OK;
}

static tern_status send_set(tern_context *ctx, const steered_set *set, double *report)
{
    return set->colvars
               ? tern_copy(ctx, report + set->report, tern_colvars_report(set->colvars, NULL),
                           set->report_count * sizeof *report)
               : TERN_OK;
}

tern_status tern_steering_send(const run_steering *self, double *report)
{
    tern_context *ctx = self->pool.ctx;
    const size_t count = self->pulled.report_count;
    TERN_TRY(send_set(ctx, &self->pulled, report));
    if (self->averages)
        TERN_TRY(
            tern_copy(ctx, report + count, self->averages, PULL_TABLES * count * sizeof *report));
    return send_set(ctx, &self->scripted, report);
}

void tern_steering_blame(const run_steering *self, tern_fault fault, int64_t step)
{
    tern_context *ctx = self->pool.ctx;
    const int32_t pulled = self->pull ? tern_colvars_culprit(self->pulled.colvars) : -1;
    const int32_t scripted = self->script ? tern_colvars_culprit(self->scripted.colvars) : -1;
    tern_set_message(ctx, "the run cannot go on at step %" PRId64, step);
    if (pulled >= 0)
        tern_extend_message(ctx, ", because of pull coordinate %d", pulled + 1);
    else if (scripted >= 0)
        tern_extend_message(ctx, ", because of PLUMED's %s", self->script->names[scripted]);
    tern_extend_message(ctx, ": %s", tern_describe_fault(fault));
}

tern_named_array tern_steering_bias(const run_steering *self, const double *state, int32_t bias)
{
    const size_t first = tern_colvars_state_offset(self->scripted.colvars, bias);
    return (tern_named_array){self->script->state_names[bias], TERN_ELEMENT_DOUBLE,
                              tern_colvars_state_offset(self->scripted.colvars, bias + 1) - first,
                              state + self->scripted.state + first};
}

static tern_named_array sums_of(const run_steering *self, const double *state)
{
    return (tern_named_array){sums_name, TERN_ELEMENT_DOUBLE, self->sum_count, state + self->sums};
}

tern_named_array *tern_steering_describe(const run_steering *self, const double *state,
                                         tern_checkpoint *checkpoint, tern_named_array *arrays)
{
    if (self->pull) {
        checkpoint->pull_group_count = (size_t)self->pull->set.centre_count;
        checkpoint->pull_centres = state;
    }
    if (self->guide)
        checkpoint->guide_scaling = state + self->guide_state;
    if (self->sum_count > 0)
        *arrays++ = sums_of(self, state);
    if (!self->script)
        return arrays;
    *arrays++ = (tern_named_array){headers_name, TERN_ELEMENT_INT64, 1, &self->headers};
    for (int32_t k = 0; k < self->script->set.bias_count; k++) {
        *arrays = tern_steering_bias(self, state, k);
        arrays += arrays->count > 0;
    }
    return arrays;
}

bool tern_steering_is_saved(const run_steering *self, const tern_cpt *cpt, int32_t bias)
{
    return saved_like(cpt, tern_steering_bias(self, self->state, bias)) != NULL;
}

bool tern_steering_had_script(const tern_cpt *cpt)
{
    return cpt && tern_cpt_find(cpt, headers_name);
}

bool tern_steering_has_same_headers(const run_steering *self, const tern_cpt *cpt)
{
    const uint64_t *saved =
        saved_like(cpt, (tern_named_array){headers_name, TERN_ELEMENT_INT64, 1, NULL});
    return saved && *saved == self->headers;
}

static tern_status load(tern_context *ctx, const tern_cpt *cpt, tern_named_array place)
{
    const void *saved = saved_like(cpt, place);
    return saved ? tern_copy(ctx, (void *)place.values, saved, place.count * sizeof(double))
                 : TERN_OK;
}

tern_status tern_steering_resume(run_steering *self, const tern_cpt *cpt, const tern_vec3 *x)
{
    tern_context *ctx = self->pool.ctx;
    const tern_checkpoint *c = tern_cpt_contents(cpt);
    const bool fits = self->pull && c->pull_group_count == (size_t)self->pull->set.centre_count;
    TERN_TRY(tern_steering_start(self, x));
    for (size_t k = 0; fits && k < 3 * c->pull_group_count; k += 3) {
        const double *centre = c->pull_centres + k;
        if (isfinite(centre[0] + centre[1] + centre[2]))
            TERN_TRY(tern_copy(ctx, self->state + k, centre, 3 * sizeof *centre));
    }
    if (self->guide && c->guide_scaling)
        TERN_TRY(tern_copy(ctx, self->state + self->guide_state, c->guide_scaling,
                           GUIDE_STATE * sizeof *self->state));
    TERN_TRY(load(ctx, cpt, sums_of(self, self->state)));
    for (int32_t k = 0; self->script && k < self->script->set.bias_count; k++)
        TERN_TRY(load(ctx, cpt, tern_steering_bias(self, self->state, k)));
    return tern_context_wait(ctx);
}
