#include "ewald/backend.h"
#include "ewald/moments.h"
#include "ewald/solve_kernels.h"

typedef struct request {
    tern_workspace *workspace;
    const tern_pme_options *options;
    tern_split_kind kind;
    tern_lj_mesh_kind rule; /* this and the next are for Lennard-Jones */
    const tern_pair_topology *topology;
} request;

tern_status tern_pme_check_options(tern_context *ctx, const tern_pme_options *o, bool dispersion)
{
    TERN_TRY(tern_check_split(ctx, &o->split, dispersion));
    TERN_REQUIRE(ctx, o->epsilon_r >= 0 && isfinite(o->epsilon_r),
                 "the permittivity %g must be finite and not negative", o->epsilon_r);
    if (o->order < MIN_ORDER || o->order > MAX_ORDER)
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                         "pme-order = %d is not implemented; use %d to %d", o->order, MIN_ORDER,
                         MAX_ORDER);
    for (int axis = 0; axis < 3; axis++)
        TERN_REQUIRE(ctx, o->mesh[axis] >= o->order && o->mesh[axis] <= MAX_MESH,
                     "a mesh of %d points is not in %d to %d", o->mesh[axis], o->order, MAX_MESH);
    TERN_REQUIRE(ctx, (int64_t)o->mesh[0] * o->mesh[1] * o->mesh[2] < MAX_MESH_POINTS,
                 "a %d x %d x %d mesh has 2^30 points or more", o->mesh[0], o->mesh[1], o->mesh[2]);
    const pme_window window = tern_window_of(o);
    TERN_REQUIRE(
        ctx, tern_window_is_valid(&window),
        "the window's weights must fit the order, be symmetric, lie in 0 to 1 and add up to 1");
    return TERN_OK;
}

/* Each piece takes the share and its slope at both ends. The last ends at zero. */
static const tern_vec4 *upload_shares(tern_pool *pool, const double *terms)
{
    const double width = (double)SHARE_REACH / SHARE_PIECES;
    double value[SHARE_PIECES + 1] = {0}, slope[SHARE_PIECES + 1] = {0};
    tern_vec4 pieces[SHARE_PIECES + 1] = {{0}};
    for (int i = SHARE_PIECES - 1; i >= 0; i--) {
        const wave_moments moments = moments_at(i * width);
        value[i] = polynomial_share(terms, i * width, &moments);
        slope[i] = polynomial_share_slope(terms, i * width, &moments) * width;
        const double rise = value[i + 1] - value[i];
        pieces[i] = (tern_vec4){(float)value[i], (float)slope[i],
                                (float)(3.0 * rise - 2.0 * slope[i] - slope[i + 1]),
                                (float)(slope[i] + slope[i + 1] - 2.0 * rise)};
    }
    return tern_pool_upload(pool, pieces, SHARE_PIECES + 1, sizeof *pieces);
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_pme *self = object;
    const request *r = arguments;
    tern_context *ctx = scratch->ctx;
    tern_pool *pool = &self->pool;
    self->workspace = r->workspace;
    self->options = (tern_pme_options)TERN_PME_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, &self->options, sizeof self->options, r->options));
    TERN_TRY(tern_pme_check_options(ctx, &self->options, r->kind == TERN_SPLIT_DISPERSION));
    self->pass_count = 1;
    self->passes[0] = (mesh_pass){NULL, r->workspace->largest_charge, 1.0f};
    if (r->kind == TERN_SPLIT_DISPERSION)
        TERN_TRY(tern_pme_load_passes(self, scratch, r->rule, r->topology));
    const int32_t *mesh = self->options.mesh;
    self->window = tern_window_of(&self->options);
    if (self->options.split.kind == TERN_SPLIT_POLYNOMIAL)
        self->shares = upload_shares(pool, self->options.split.terms);
    for (int axis = 0; axis < 3; axis++) {
        float factors[MAX_MESH];
        tern_window_deconvolution(&self->window, mesh[axis], factors);
        self->deconvolution[axis] =
            tern_pool_upload(pool, factors, (size_t)mesh[axis], sizeof *factors);
    }
    self->influence_box = tern_pool_buffer(pool, 1, sizeof *self->influence_box);
    self->solve_sums = tern_pool_buffer(pool, SOLVE_SUMS, sizeof *self->solve_sums);
    TERN_TRY(pool->status);
    if (!tern_fft_can_plan(mesh[0]) || !tern_fft_can_plan(mesh[1]) || !tern_fft_can_plan(mesh[2]))
        TERN_TRY(tern_fft_create(ctx, mesh, &self->fft));
    self->backend = ctx->backend == TERN_BACKEND_CUDA ? TERN_IF_CUDA(tern_pme_backend_cuda(), NULL)
                                                      : tern_pme_backend_cpu();
    return self->backend ? self->backend->prepare(self) : tern_cuda_missing(ctx);
}

static void release(void *object)
{
    tern_fft_destroy(((tern_pme *)object)->fft);
}

static const tern_class pme_class = {sizeof(tern_pme), build, release};

tern_status tern_pme_create(tern_workspace *workspace, const tern_pme_options *options,
                            tern_pme **out)
{
    const request r = {workspace, options, TERN_SPLIT_GAUSSIAN, TERN_LJ_MESH_NONE, NULL};
    return tern_object_create(workspace_context(workspace), &pme_class, &r, out);
}

tern_status tern_pme_create_lj(tern_workspace *workspace, const tern_pme_options *options,
                               tern_lj_mesh_kind rule, const tern_pair_topology *topology,
                               tern_pme **out)
{
    const request r = {workspace, options, TERN_SPLIT_DISPERSION, rule, topology};
    return tern_object_create(workspace_context(workspace), &pme_class, &r, out);
}

void tern_pme_destroy(tern_pme *self)
{
    tern_object_destroy(&pme_class, self);
}

static tern_status run_pass(tern_pme *self, const tern_slots *slots, const mesh_pass *pass,
                            float sign, bool energy, const close_mesh_args *closing)
{
    const tern_pme_options *o = &self->options;
    self->sources = *slots;
    self->largest_source = pass->largest;
    self->source_weights = pass->weights;
    const solve_args solve = {
        slots->lattice,
        self->fft ? self->fft->spectrum : NULL,
        self->influence,
        self->influence_box,
        {self->deconvolution[0], self->deconvolution[1], self->deconvolution[2]},
        {o->mesh[0], o->mesh[1], o->mesh[2]},
        o->split,
        self->shares,
        o->split.kind == TERN_SPLIT_DISPERSION ? 1.0f : (float)coulomb_prefactor(o->epsilon_r),
        sign * pass->sign,
        energy ? self->solve_sums : NULL};
    return self->backend->run_pass(self, &solve, closing);
}

double tern_pme_background(const tern_pme *self, double charge)
{
    const tern_pme_options *o = &self->options;
    return -0.5 * coulomb_prefactor(o->epsilon_r) * charge * charge *
           split_short_range_integral(&o->split);
}

tern_status tern_pme_expect_charges(tern_pme *self)
{
    if (self->pool.ctx->backend == TERN_BACKEND_CPU)
        self->weighted = tern_pool_buffer(&self->pool, (size_t)self->workspace->slots.capacity,
                                          sizeof *self->weighted);
    return self->pool.status;
}

tern_status tern_pme_add_charges(tern_pme *self, const tern_slots *slots, const float *charges,
                                 double largest, bool energy)
{
    const close_mesh_args closing = {*slots, self->solve_sums, TERN_TERM_MESH, 0.0};
    return run_pass(self, slots, &(const mesh_pass){charges, largest, 1.0f}, 1.0f, energy,
                    energy ? &closing : NULL);
}

static tern_status add_mesh(tern_pme *self, float sign, uint32_t flags)
{
    const tern_pme_options *o = &self->options;
    const bool energy = flags & TERN_COMPUTE_ENERGY,
               coulomb = o->split.kind != TERN_SPLIT_DISPERSION;
    const double charge = coulomb ? self->workspace->net_charge : 0.0;
    const close_mesh_args closing = {self->workspace->slots, self->solve_sums,
                                     coulomb ? TERN_TERM_MESH : TERN_TERM_LJ_MESH,
                                     sign * tern_pme_background(self, charge)};
    for (int32_t k = 0; k < self->pass_count; k++)
        TERN_TRY(run_pass(self, &self->workspace->slots, &self->passes[k], sign, energy,
                          energy && k == self->pass_count - 1 ? &closing : NULL));
    return TERN_OK;
}

tern_status tern_pme_compute(tern_pme *self, uint32_t flags)
{
    return add_mesh(self, 1.0f, flags);
}

tern_status tern_pme_subtract(tern_pme *self, uint32_t flags)
{
    return add_mesh(self, -1.0f, flags);
}
