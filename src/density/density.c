#include "density/cell.h"

TERN_CPU_TEAMS(add_mates)

struct tern_density {
    tern_pool pool;
    density_view view;
    int32_t operator_count; /* 0 for the identity alone */
    grid_operator *operators;
    float *spare; /* a map, for symmetry */
};

/* The options, checked. */
typedef struct density_plan {
    tern_density_options options;
    grid_operator operators[MAX_OPERATORS];
    density_grid grid;
    double widths[3]; /* of the reserved atom, in points */
} density_plan;

static tern_status find_widest(tern_context *ctx, const tern_density_options *o, float *radius)
{
    const float b_factor = fminf(fmaxf((float)(o->reserved_b + o->blur), 1.0f), MAX_B);
    TERN_REQUIRE(ctx, o->forms && o->form_count > 0, "there are no form factors");
    *radius = 0.0f;
    for (const tern_form_factor *form = o->forms; form < o->forms + o->form_count; form++) {
        for (int k = 0; k < TERN_GAUSSIANS; k++)
            TERN_REQUIRE(ctx, fabsf(form->a[k]) <= 1e6f && form->b[k] >= 0 && form->b[k] <= MAX_B,
                         "form factor %td has a term with a = %g and b = %g", form - o->forms,
                         form->a[k], form->b[k]);
        blob b = {0};
        make_round(form, b_factor, &b);
        *radius = fmaxf(*radius, find_radius(&b, b_factor, (float)o->cutoff));
    }
    return TERN_OK;
}

static tern_status make_plan(tern_context *ctx, const tern_density_options *given, density_plan *p)
{
    tern_density_options *o = &p->options;
    *o = (tern_density_options)TERN_DENSITY_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, o, sizeof *o, given));
    TERN_TRY(tern_check_atom_count(ctx, o->atom_count));
    TERN_REQUIRE(ctx, fabs(o->blur) <= MAX_B && o->reserved_b >= 0 && o->reserved_b <= MAX_B,
                 "a blur of %g or a reserved B of %g is beyond %g", o->blur, o->reserved_b, MAX_B);
    TERN_REQUIRE(ctx, o->cutoff >= 1e-12 && o->cutoff <= 1e6,
                 "a cut-off of %g is not in 1e-12 to 1e6", o->cutoff);
    TERN_TRY(tern_grid_of_cell(ctx, &o->cell, o->size, &p->grid));
    TERN_TRY(tern_grid_operators(ctx, o->size, o->operator_count, o->operators, p->operators));
    float radius;
    TERN_TRY(find_widest(ctx, o, &radius));
    for (int axis = 0; axis < 3; axis++)
        p->widths[axis] = 2 * (1.001 * radius * p->grid.per_length[axis] + 0.02) + 1;
    return TERN_OK;
}

static tern_status lay_out(tern_context *ctx, const density_plan *p, carving *memory,
                           tern_density *self)
{
    const tern_density_options *o = &p->options;
    density_view *view = &self->view;
    *view = (density_view){.grid = p->grid,
                           .lists = {.size = {o->size[0], o->size[1], o->size[2]},
                                     .atom_count = (int32_t)o->atom_count},
                           .form_count = o->form_count,
                           .blur = (float)o->blur,
                           .cutoff = (float)o->cutoff};
    view->forms = carve(memory, (size_t)o->form_count, sizeof *view->forms);
    view->blobs = carve(memory, o->atom_count, sizeof *view->blobs);
    view->shapes = carve(memory, o->atom_count, sizeof *view->shapes);
    self->operator_count = o->operator_count > 1 ? (int32_t)o->operator_count : 0;
    self->operators = carve(memory, o->operator_count, sizeof *self->operators);
    self->spare = carve(memory, self->operator_count ? point_total(o->size) : 0, sizeof(float));
    return tern_bricks_reserve(ctx, p->widths, true, memory, &view->lists);
}

tern_status tern_density_memory(tern_context *ctx, const tern_density_options *options,
                                size_t *bytes)
{
    if (!ctx)
        return TERN_ERR_ARGUMENT;
    TERN_REQUIRE(ctx, bytes, "the place for the size is NULL");
    density_plan plan;
    tern_density unused;
    carving memory = {NULL, 0};
    TERN_TRY(make_plan(ctx, options, &plan));
    TERN_TRY(lay_out(ctx, &plan, &memory, &unused));
    *bytes = memory.size;
    return TERN_OK;
}

static tern_status build(void *object, tern_pool *scratch, const void *options)
{
    tern_density *self = object;
    tern_context *ctx = scratch->ctx;
    density_plan plan;
    carving memory = {NULL, 0};
    TERN_TRY(make_plan(ctx, options, &plan));
    TERN_TRY(lay_out(ctx, &plan, &memory, self));
    memory = (carving){tern_pool_buffer(&self->pool, memory.size, 1), 0};
    TERN_TRY(self->pool.status);
    TERN_TRY(lay_out(ctx, &plan, &memory, self));
    TERN_TRY(tern_copy(ctx, (void *)self->view.forms, plan.options.forms,
                       (size_t)self->view.form_count * sizeof *self->view.forms));
    TERN_TRY(tern_copy(ctx, self->operators, plan.operators,
                       (size_t)self->operator_count * sizeof *self->operators));
    return tern_context_finish(ctx);
}

static const tern_class density_class = {sizeof(tern_density), build, NULL};

tern_status tern_density_create(tern_context *ctx, const tern_density_options *options,
                                tern_density **out)
{
    return tern_object_create(ctx, &density_class, options, out);
}

void tern_density_destroy(tern_density *self)
{
    tern_object_destroy(&density_class, self);
}

static bool on_gpu(const tern_density *self)
{
    return self->pool.ctx->backend == TERN_BACKEND_CUDA;
}

static tern_status describe(tern_density *self, const tern_model *model)
{
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx, model && model->x && model->forms && model->b,
                 "the model lacks positions, form factors or B");
    self->view.model = *model;
    if (on_gpu(self))
        return TERN_IF_CUDA(tern_describe_atom_cuda(ctx, &self->view, self->view.lists.atom_count),
                            tern_cuda_missing(ctx));
    SIMD_PICK(ctx, tern_model_loops).describe(&self->view, ctx->threads);
    return TERN_OK;
}

static tern_status add_mates(const tern_density *self, const float *from, float *to)
{
    const int32_t *size = self->view.lists.size;
    const add_mates_args args = {{size[0], size[1], size[2]},
                                 on_gpu(self) ? 1 : size[0],
                                 self->operator_count,
                                 self->operators,
                                 from,
                                 to};
    return TERN_RUN(self->pool.ctx, add_mates, &args, point_total(size) / (size_t)args.run);
}

/* A CPU needs no lists, and fails where a GPU would, so that results do not depend on the place. */
static void scatter(const tern_density *self, float *map)
{
    tern_context *ctx = self->pool.ctx;
    const brick_lists *lists = &self->view.lists;
    int64_t total = 0;
    for (int32_t atom = 0; atom < lists->atom_count; atom++)
        total += lists->counts[atom];
    if (total > lists->capacity)
        fault_raise(ctx->faults, FAULT_BRICKS);
    else
        SIMD_PICK(ctx, tern_model_loops).scatter(&self->view, map, ctx->threads);
}

tern_status tern_density_compute(tern_density *self, const tern_model *model, float *map)
{
    if (!self)
        return TERN_ERR_ARGUMENT;
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx, map, "the map is NULL");
    TERN_TRY(describe(self, model));
    float *own = self->operator_count ? self->spare : map;
    if (on_gpu(self))
        TERN_TRY(
            TERN_IF_CUDA(tern_gather_model_cuda(ctx, &self->view, own), tern_cuda_missing(ctx)));
    else
        scatter(self, own);
    return self->operator_count ? add_mates(self, own, map) : TERN_OK;
}

tern_status tern_density_gradient(tern_density *self, const tern_model *model, const float *slopes,
                                  const tern_model_gradient *gradient)
{
    if (!self)
        return TERN_ERR_ARGUMENT;
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx, slopes && gradient, "the slopes or the gradient are NULL");
    TERN_TRY(describe(self, model));
    TERN_TRY(self->operator_count ? add_mates(self, slopes, self->spare) : TERN_OK);
    const adjoint_args args = {self->view, self->operator_count ? self->spare : slopes, *gradient};
    if (on_gpu(self))
        return TERN_IF_CUDA(tern_adjoin_model_cuda(ctx, &args), tern_cuda_missing(ctx));
    SIMD_PICK(ctx, tern_model_loops).adjoin(&args, ctx->threads);
    return TERN_OK;
}
