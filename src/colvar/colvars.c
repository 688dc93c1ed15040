#include "colvar/force_kernels.h"

TERN_CPU_TEAMS(sum_block)
TERN_CPU_TEAMS(sum_cylinder)
TERN_CPU_TEAMS(settle_colvars)
TERN_CPU_MAP(hand_out)
TERN_CPU_MAP(take_gradient)
TERN_CPU_MAP(hill)

typedef struct request {
    const tern_pbc *pbc;
    size_t atom_count;
    const tern_colvar_set *set;
} request;

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_colvars *self = object;
    const request *r = arguments;
    TERN_TRY(pbc_check_context(scratch->ctx, r->pbc));
    TERN_TRY(tern_colvars_check(scratch->ctx, r->atom_count, r->set));
    self->atom_count = r->atom_count;
    self->view.lattice = pbc_lattice(r->pbc);
    self->view.faults = scratch->ctx->faults;
    return tern_colvars_lay_out(self, scratch, r->set);
}

static void release(void *object)
{
    tern_colvars *self = object;
    for (int32_t k = 0; k < self->view.contact_count; k++)
        tern_coordination_destroy(self->coordinations[k]);
}

static const tern_class colvars_class = {sizeof(tern_colvars), build, release};

tern_status tern_colvars_create(tern_context *ctx, const tern_pbc *pbc, size_t atom_count,
                                const tern_colvar_set *set, tern_colvars **out)
{
    return tern_object_create(ctx, &colvars_class, &(const request){pbc, atom_count, set}, out);
}

void tern_colvars_destroy(tern_colvars *self)
{
    tern_object_destroy(&colvars_class, self);
}

size_t tern_colvars_state_offset(const tern_colvars *self, int32_t bias)
{
    return bias >= 0 && bias < self->view.bias_count ? self->biases[bias].state : self->state_count;
}

const double *tern_colvars_report(const tern_colvars *self, size_t *count)
{
    if (count)
        *count = self->report_count;
    return (const double *)self->view.variable_reports;
}

int32_t tern_colvars_culprit(tern_colvars *self)
{
    int32_t *place = &self->view.totals->culprit, culprit = 0;
    (void)tern_download(self->pool.ctx, &culprit, place, sizeof culprit);
    (void)tern_zero(self->pool.ctx, place, sizeof culprit);
    return culprit - 1;
}

static tern_status evaluate(tern_colvars *self, const colvar_args *args)
{
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx,
                 args->x && (args->state || args->purpose == FOR_GRADIENT || !self->state_count),
                 "the positions or the state are NULL");
    TERN_TRY(TERN_RUN(ctx, sum_block, args, self->block_count));
    if (args->purpose != FOR_START) {
        TERN_TRY(TERN_RUN(ctx, sum_cylinder, args, self->cylinder_block_count));
        for (int32_t k = 0; k < self->view.contact_count; k++)
            TERN_TRY(tern_coordination_walk(self->coordinations[k], args->x, self->view.lattice,
                                            args->moment.flags & TERN_COMPUTE_ENERGY));
    }
    self->x = args->purpose == FOR_STEP ? args->x : NULL;
    self->moment = args->moment;
    return TERN_RUN(ctx, settle_colvars, args, 1);
}

tern_status tern_colvars_start(tern_colvars *self, const tern_vec3 *x, double *state)
{
    return evaluate(self,
                    &(const colvar_args){self->view, x, .state = state, .purpose = FOR_START});
}

tern_status tern_colvars_evaluate(tern_colvars *self, const tern_vec3 *x, const tern_moment *moment,
                                  double *state)
{
    TERN_REQUIRE(self->pool.ctx, moment && moment->term >= -1 && moment->term < TERN_TERM_COUNT,
                 "the moment is NULL, or names no term");
    return evaluate(self, &(const colvar_args){self->view, x, *moment, state, FOR_STEP, 0});
}

tern_status tern_colvars_add_forces(tern_colvars *self, tern_workspace *workspace)
{
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx,
                 workspace_context(workspace) == ctx &&
                     (size_t)workspace->atom_count == self->atom_count,
                 "the workspace must have the same context and atom count as the variables");
    TERN_REQUIRE(ctx, self->x, "the variables have not been evaluated");
    const hand_out_args args = {
        self->view,       self->x, workspace->slots, 1.0, self->moment.flags & TERN_COMPUTE_ENERGY,
        self->moment.term};
    return self->view.bias_count > 0 ? TERN_RUN(ctx, hand_out, &args, 1 + self->force_count)
                                     : TERN_OK;
}

static tern_status add_hill(const tern_colvars *self, hill_args *args)
{
    TERN_REQUIRE(self->pool.ctx, args->state, "the state is NULL");
    args->faults = self->view.faults;
    args->spans[1] = 1;
    for (int32_t k = 0; k < args->bias.given.hills.axis_count; k++) {
        const double spacing = grid_spacing(&args->bias.given.hills.axes[k]);
        const double reach = ceil(sqrt(2 * HILL_END) * args->widths[k] / spacing);
        args->spans[k] = (int32_t)fmin(2 * reach + 3, grid_points(&args->bias, k));
    }
    return TERN_RUN(self->pool.ctx, hill, args, args->spans[0] * args->spans[1]);
}

tern_status tern_colvars_add_hills(tern_colvars *self, double *state)
{
    for (int32_t k = 0; k < self->view.bias_count; k++) {
        const tern_grid_axis *axes = self->biases[k].given.hills.axes;
        if (self->biases[k].given.kind == TERN_BIAS_METADYNAMICS)
            TERN_TRY(add_hill(self, &(hill_args){self->biases[k], state,
                                                 .widths = {axes[0].width, axes[1].width},
                                                 .variables = self->view.variable_reports,
                                                 .report = &self->view.bias_reports[k]}));
    }
    return TERN_OK;
}

tern_status tern_colvars_put_hill(tern_colvars *self, int32_t bias, const double *centre,
                                  const double *widths, double height, double *state)
{
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx,
                 bias >= 0 && bias < self->view.bias_count && centre && widths &&
                     self->biases[bias].given.kind == TERN_BIAS_METADYNAMICS,
                 "bias %d is not metadynamics, or the hill lacks its centre or widths", bias);
    hill_args args = {self->biases[bias], state, .height = height};
    for (int32_t k = 0; k < args.bias.given.hills.axis_count; k++) {
        TERN_REQUIRE(ctx, isfinite(centre[k] + widths[k] + height) && widths[k] > 0,
                     "a hill's numbers must be finite, and its widths positive");
        args.centre[k] = centre[k], args.widths[k] = widths[k];
    }
    return add_hill(self, &args);
}

tern_status tern_colvars_differentiate(tern_colvars *self, int32_t variable, const tern_vec3 *x,
                                       double *value, tern_vec3 *gradient, double *box_derivative)
{
    tern_context *ctx = self->pool.ctx;
    const colvars_view *view = &self->view;
    TERN_REQUIRE(ctx, variable >= 0 && variable < view->variable_count && value,
                 "there is no variable %d, or the place for its value is NULL", variable);
    if (gradient && !self->gradient_sums) {
        self->pool.status = TERN_OK;
        self->gradient_sums = tern_pool_buffer(&self->pool, 3 * self->atom_count, sizeof(tern_sum));
        TERN_TRY(self->pool.status);
    }
    const tern_moment moment = {.flags = box_derivative ? TERN_COMPUTE_ENERGY : 0};
    TERN_TRY(evaluate(self, &(const colvar_args){*view, x, moment, NULL, FOR_GRADIENT, variable}));
    const tern_slots sums = {
        .capacity = (int32_t)self->atom_count, .force = self->gradient_sums, .faults = ctx->faults};
    const hand_out_args forces = {*view, x, sums, GRADIENT_GAIN, false, -1};
    TERN_TRY(TERN_RUN(ctx, hand_out, &forces, gradient ? 1 + self->force_count : 0));
    const take_gradient_args args = {
        sums,    &view->variable_reports[variable], &view->work[variable], value, box_derivative,
        gradient};
    return TERN_RUN(ctx, take_gradient, &args, gradient ? self->atom_count : 1);
}
