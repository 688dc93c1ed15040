#include "density/guide_kernels.h"

TERN_CPU_MAP(place_atom)
TERN_CPU_TEAMS(compare)
TERN_CPU_TEAMS(conclude)
TERN_CPU_MAP(differentiate)

enum { MAX_REACH = 512, PADDING = 16 };

#define OPTION "density-guided-simulation-"

struct map_guide {
    tern_pool pool;
    guide_view view;
};

typedef struct request {
    const tern_guide *guide;
    const tern_map *map;
    const tern_system *system;
    double time_step;
} request;

static tern_status check(tern_context *ctx, const request *r)
{
    const tern_guide *g = r->guide;
    TERN_REQUIRE(ctx, g->atom_count > 0 && g->atom_count <= TERN_MAX_ATOMS && g->atoms,
                 OPTION "group has no atoms");
    TERN_TRY(tern_check_atoms(ctx, "guided atom", g->atoms, g->atom_count, sizeof *g->atoms, 1,
                              r->system->atom_count));
    TERN_REQUIRE(ctx,
                 (unsigned)g->measure <= TERN_SIMILARITY_CROSS_CORRELATION &&
                     (unsigned)g->amplitude <= TERN_AMPLITUDE_CHARGE,
                 "the guide has an unknown similarity measure or kind of amplitude");
    TERN_REQUIRE(ctx,
                 g->width > 0 && g->range > 0 && g->interval > 0 && isfinite(g->force_constant),
                 "the spreading width and range and " OPTION "nst must be positive");
    TERN_REQUIRE(ctx, !g->adapts || (float)g->adaptive_time >= (float)(r->time_step * g->interval),
                 OPTION "adaptive-force-scaling-time-constant must be at least the %g ps between "
                        "its forces",
                 r->time_step * g->interval);
    return TERN_OK;
}

static tern_status place_map(tern_context *ctx, const request *r, guide_view *view)
{
    const tern_guide *g = r->guide;
    const tern_map *map = r->map;
    const bool has_origin = map->origin[0] != 0 || map->origin[1] != 0 || map->origin[2] != 0;
    float centre[3];
    for (int axis = 0; axis < 3; axis++) {
        const double spacing = 0.1 * map->cell.lengths[axis] / map->sampling[axis];
        TERN_REQUIRE(ctx, spacing > 0, "%.500s does not give the size of its voxels", g->map);
        if (fabs(map->cell.angles[axis] - 90) > 1e-3)
            return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                             "%.500s has a cell angle of %g degrees, and a guide needs right ones",
                             g->map, map->cell.angles[axis]);
        /* In GROMACS's precision: the reach is rounded up from a number that is often whole. */
        view->per_nm[axis] = (float)map->sampling[axis] / ((float)map->cell.lengths[axis] * 0.1f);
        view->widths[axis] = (float)g->width * view->per_nm[axis];
        const double reach = ceil(view->widths[axis] * g->range);
        TERN_REQUIRE(ctx, reach <= MAX_REACH && view->widths[axis] >= 0.1f,
                     "the spreading width is %g voxels of %.500s, and must be at least 0.1 and "
                     "reach at most %d",
                     view->widths[axis], g->map, MAX_REACH);
        view->reach[axis] = (int32_t)reach;
        view->table_size = max_int(view->table_size, 2 * view->reach[axis]);
        view->lists.size[axis] = map->size[axis];
        view->middle[axis] = 0.5f * (float)map->size[axis];
        centre[axis] = (float)((has_origin ? 0.1 * map->origin[axis] : map->start[axis] * spacing) +
                               view->middle[axis] * spacing);
        for (int k = 0; k < 3; k++)
            view->matrix[axis][k] = (float)g->matrix[axis][k];
    }
    view->centre = vec3(centre[0], centre[1], centre[2]);
    view->shift = vec3((float)g->shift[0], (float)g->shift[1], (float)g->shift[2]);
    return TERN_OK;
}

static tern_status load_amplitudes(map_guide *self, tern_pool *scratch, const request *r)
{
    const tern_guide *g = r->guide;
    const float *source =
        g->amplitude == TERN_AMPLITUDE_MASS ? r->system->masses : r->system->charges;
    float *amplitudes = tern_pool_host(scratch, g->atom_count, sizeof *amplitudes);
    TERN_TRY(scratch->status);
    double sum = 0.0, size = 0.0;
    for (size_t i = 0; i < g->atom_count; i++) {
        amplitudes[i] = g->amplitude == TERN_AMPLITUDE_UNITY ? 1.0f : source[g->atoms[i]];
        sum += amplitudes[i], size += fabsf(amplitudes[i]);
    }
    TERN_REQUIRE(scratch->ctx, !g->normalises || fabs(sum) > 1e-6 * size,
                 "the guided atoms' weights add up to 0; set " OPTION
                 "normalize-densities = false");
    for (size_t i = 0; i < g->atom_count && g->normalises; i++)
        amplitudes[i] /= (float)sum;
    self->view.amplitudes = tern_pool_upload(&self->pool, amplitudes, g->atom_count, sizeof(float));
    self->view.atoms = tern_pool_upload(&self->pool, g->atoms, g->atom_count, sizeof *g->atoms);
    return self->pool.status;
}

static tern_status load_reference(map_guide *self, tern_pool *scratch, const request *r)
{
    guide_view *view = &self->view;
    const size_t count = point_total(r->map->size);
    float *values = tern_pool_host(scratch, count + PADDING, sizeof *values);
    TERN_TRY(scratch->status);
    double positive = 0.0;
    for (size_t k = 0; k < count; k++) {
        TERN_REQUIRE(scratch->ctx, isfinite(r->map->values[k]),
                     "%.500s has a value that is not finite", r->guide->map);
        positive += fmaxf(r->map->values[k], 0.0f);
    }
    for (size_t k = 0; k < count; k++) {
        values[k] =
            (float)(r->map->values[k] / (r->guide->normalises && positive > 0 ? positive : 1));
        view->mean += values[k] / (double)count;
    }
    for (size_t k = 0; k < count; k++)
        view->variance += (values[k] - view->mean) * (values[k] - view->mean);
    view->reference = view->slopes =
        tern_pool_upload(&self->pool, values, count + PADDING, sizeof *values);
    view->map = tern_pool_buffer(&self->pool, count + PADDING, sizeof *values);
    /* The slopes of an inner product are the reference's values over their number. */
    if (view->measure == TERN_SIMILARITY_INNER_PRODUCT)
        view->force_factor /= (double)count;
    else
        view->slopes = tern_pool_buffer(&self->pool, count + PADDING, sizeof *values);
    return self->pool.status;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    map_guide *self = object;
    const request *r = arguments;
    const tern_guide *g = r->guide;
    tern_context *ctx = scratch->ctx;
    guide_view *view = &self->view;
    TERN_TRY(check(ctx, r));
    *view = (guide_view){.lists = {.atom_count = (int32_t)g->atom_count},
                         .measure = g->measure,
                         .force_constant = g->force_constant,
                         .force_factor = g->interval};
    if (g->adapts)
        view->adaptation = (float)(r->time_step * g->interval / g->adaptive_time);
    TERN_TRY(place_map(ctx, r, view));
    TERN_TRY(load_amplitudes(self, scratch, r));
    TERN_TRY(load_reference(self, scratch, r));
    const double widths[3] = {2.0 * view->reach[0], 2.0 * view->reach[1], 2.0 * view->reach[2]};
    carving memory = {NULL, 0};
    TERN_TRY(tern_bricks_reserve(ctx, widths, false, &memory, &view->lists));
    memory = (carving){tern_pool_buffer(&self->pool, memory.size, 1), 0};
    view->places = tern_pool_buffer(&self->pool, g->atom_count, sizeof *view->places);
    view->tables = tern_pool_buffer(
        &self->pool, 3 * g->atom_count * (size_t)view->table_size + PADDING, sizeof *view->tables);
    view->sums = tern_pool_buffer(&self->pool, (size_t)compared_runs(view),
                                  COMPARISON_SUMS * sizeof(double));
    view->outcome = tern_pool_buffer(&self->pool, 1, sizeof *view->outcome);
    TERN_TRY(self->pool.status);
    return tern_bricks_reserve(ctx, widths, false, &memory, &view->lists);
}

static const tern_class guide_class = {sizeof(map_guide), build, NULL};

tern_status tern_guide_create(tern_context *ctx, const tern_guide *guide, const tern_map *reference,
                              const tern_system *system, double time_step, map_guide **out)
{
    const request r = {guide, reference, system, time_step};
    return tern_object_create(ctx, &guide_class, &r, out);
}

void tern_guide_destroy(map_guide *self)
{
    tern_object_destroy(&guide_class, self);
}

static tern_status spread(tern_context *ctx, const guide_view *g)
{
    if (ctx->backend == TERN_BACKEND_CUDA)
        return TERN_IF_CUDA(tern_spread_guide_cuda(ctx, g), tern_cuda_missing(ctx));
    SIMD_PICK(ctx, tern_guide_loops).spread(g, ctx->threads);
    return TERN_OK;
}

static tern_status push(tern_context *ctx, const guide_view *g)
{
    if (ctx->backend == TERN_BACKEND_CUDA)
        return TERN_IF_CUDA(tern_push_guide_cuda(ctx, g), tern_cuda_missing(ctx));
    SIMD_PICK(ctx, tern_guide_loops).push(g, ctx->threads);
    return TERN_OK;
}

/* The forces of an inner product do not depend on the atoms' map. */
tern_status tern_guide_add(map_guide *self, tern_workspace *workspace, const tern_vec3 *x,
                           uint32_t flags, double *state)
{
    tern_context *ctx = self->pool.ctx;
    guide_view g = self->view;
    const bool linear = g.measure == TERN_SIMILARITY_INNER_PRODUCT;
    g.slots = workspace->slots, g.x = x, g.state = state;
    g.counts = flags == TERN_COMPUTE_ENERGY;
    g.has_map = !linear || g.counts || g.adaptation > 0;
    TERN_TRY(TERN_RUN(ctx, place_atom, &g, g.lists.atom_count));
    if (g.has_map) {
        TERN_TRY(spread(ctx, &g));
        TERN_TRY(TERN_RUN(ctx, compare, &g, compared_runs(&g)));
    }
    TERN_TRY(TERN_RUN(ctx, conclude, &g, 1));
    TERN_TRY(TERN_RUN(ctx, differentiate, &g, linear ? 0 : point_total(g.lists.size)));
    return push(ctx, &g);
}
