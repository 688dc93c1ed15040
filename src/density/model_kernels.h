/* The kernels of a model's density that are the same on both back ends. */
#ifndef TERN_DENSITY_MODEL_KERNELS_H
#define TERN_DENSITY_MODEL_KERNELS_H

#include "density/bricks.h"
#include "density/gaussians.h"

typedef struct density_grid {
    tern_triangular steps; /* its rows are the spacings */
    double indexing[3][3]; /* takes a position to grid spacings */
    float per_length[3];   /* planes of the grid */
    float points_per_x;
} density_grid;

typedef struct density_view {
    density_grid grid;
    brick_lists lists;
    tern_model model;
    const tern_form_factor *forms;
    int32_t form_count;
    float blur, cutoff;
    blob *blobs;
    blob_shape *shapes;
} density_view;

typedef density_view describe_atom_args;

/* An anisotropic atom gets the radius of its largest diagonal element. */
TERN_INLINE bool make_blob(const density_view *a, int32_t atom, blob *b)
{
    const int32_t number = a->model.forms[atom];
    if (number < 0 || number >= a->form_count)
        return false;
    double tensor[6];
    float b_factor = -MAX_B;
    for (int k = 0; k < 6; k++) {
        const float u = a->model.u ? a->model.u[6 * (size_t)atom + k] : 0.0f;
        tensor[k] = 8 * TERN_PI * TERN_PI * u + (k < 3 ? a->blur : 0.0f);
        b->is_anisotropic |= u != 0;
        b_factor = k < 3 && tensor[k] > b_factor ? (float)tensor[k] : b_factor;
    }
    b_factor = b->is_anisotropic ? b_factor : a->model.b[atom] + a->blur;
    b->occupancy = a->model.occupancy ? a->model.occupancy[atom] : 1.0f;
    if (!make_round(&a->forms[number], b_factor, b) || !(fabsf(b->occupancy) < 1e12f))
        return false;
    b->radius = find_radius(b, b_factor, a->cutoff);
    b->radius2 = b->radius * b->radius;
    return !b->is_anisotropic || make_shaped(&a->forms[number], tensor, b, &a->shapes[atom]);
}

/* An atom reaches less than a whole cell from its nearest point. */
TERN_INLINE void describe_atom_item(const describe_atom_args *a, int32_t atom)
{
    const tern_vec3 x = a->model.x[atom];
    blob b;
    memset(&b, 0, sizeof b);
    point_box box = {{0, 0, 0}, {-1, -1, -1}};
    const bool sound = fabsf(x.x) + fabsf(x.y) + fabsf(x.z) < 1e9f && make_blob(a, atom, &b);
    for (int axis = 0; axis < 3 && sound; axis++) {
        const double *m = a->grid.indexing[axis], place = m[0] * x.x + m[1] * x.y + m[2] * x.z;
        const double size = a->lists.size[axis], nearest = floor(place + 0.5);
        const float reach = b.radius * a->grid.per_length[axis] * 1.0001f + 0.01f;
        const float most = (float)size - 1.0f;
        b.offset[axis] = (float)(place - nearest);
        b.nearest[axis] = (float)(nearest - size * floor(nearest / size));
        box.low[axis] = (int32_t)(b.nearest[axis] + fmaxf(ceilf(b.offset[axis] - reach), -most));
        box.high[axis] = (int32_t)(b.nearest[axis] + fminf(floorf(b.offset[axis] + reach), most));
    }
    if (!sound)
        fault_raise(a->lists.faults, FAULT_MODEL);
    a->blobs[atom] = b;
    set_box(&a->lists, atom, &box);
}
TERN_KERNEL(describe_atom);

/* A symmetry operator in grid spacings. */
typedef struct grid_operator {
    int32_t rotation[3][3], translation[3];
} grid_operator;

/* An item is a run of points along a row. */
typedef struct add_mates_args {
    int32_t size[3];
    int32_t run, operator_count;
    const grid_operator *operators;
    const float *from;
    float *to;
} add_mates_args;

TERN_INLINE void add_mates_item(const add_mates_args *a, int32_t item)
{
    const int32_t first = item * a->run, *size = a->size, row = first / size[0];
    const int32_t start[3] = {first % size[0], row % size[1], row / size[1]};
    for (int32_t number = 0; number < a->operator_count; number++) {
        const grid_operator o = a->operators[number];
        int32_t mate[3];
        TERN_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            mate[axis] = o.translation[axis];
            TERN_UNROLL
            for (int k = 0; k < 3; k++)
                mate[axis] = wrapped(mate[axis] + o.rotation[axis][k] * start[k], size[axis]);
        }
        for (int32_t k = 0; k < a->run; k++) {
            const float value = a->from[mate[0] + size[0] * (mate[1] + size[1] * mate[2])];
            a->to[first + k] = number > 0 ? a->to[first + k] + value : value;
            TERN_UNROLL
            for (int axis = 0; axis < 3; axis++)
                mate[axis] = wrapped(mate[axis] + o.rotation[axis][0], size[axis]);
        }
    }
}
TERN_KERNEL(add_mates);

typedef struct adjoint_args {
    density_view view;
    const float *slopes;
    tern_model_gradient gradient;
} adjoint_args;

/* With g the slope of a Gaussian's exponent: the Gaussian, times g, and its change with the tensor
 * B, which is (g g - the slope of -g) / 16 pi^2. An isotropic atom has only that one's trace. */
enum { SUM_VALUE, SUM_SLOPE, SUM_CURVATURE = 4, ADJOINT_SUMS = 10 };

TERN_INLINE void add_round_point(const blob *b, tern_vec3 d, float r2, float weight, float *sums)
{
    float pull = 0.0f;
    TERN_UNROLL
    for (int k = 0; k < TERN_GAUSSIANS; k++) {
        const float value = weight * b->heights[k] * power_of_two(b->decays[k] * r2);
        const float q = (float)(2 / LOG2_E) * b->decays[k];
        sums[SUM_VALUE] += value;
        pull = fmaf(value, q, pull);
        sums[SUM_CURVATURE] += value * q * fmaf(q, r2, 3.0f);
    }
    sums[SUM_SLOPE] += pull * d.x, sums[SUM_SLOPE + 1] += pull * d.y;
    sums[SUM_SLOPE + 2] += pull * d.z;
}

TERN_INLINE void add_shaped_point(const blob *b, const blob_shape *shape, tern_vec3 d, float weight,
                                  float *sums)
{
    TERN_UNROLL
    for (int k = 0; k < TERN_GAUSSIANS; k++) {
        const float value =
            weight * b->heights[k] * power_of_two(shaped_exponent(shape->factors[k], d));
        float q[6];
        TERN_UNROLL
        for (int i = 0; i < 6; i++)
            q[i] = (float)((i < 3 ? 2 : 1) / LOG2_E) * shape->factors[k][i];
        const float g[3] = {q[0] * d.x + q[3] * d.y + q[4] * d.z,
                            q[3] * d.x + q[1] * d.y + q[5] * d.z,
                            q[4] * d.x + q[5] * d.y + q[2] * d.z};
        sums[SUM_VALUE] += value;
        TERN_UNROLL
        for (int i = 0; i < 3; i++) {
            sums[SUM_SLOPE + i] += value * g[i];
            sums[SUM_CURVATURE + i] += value * fmaf(g[i], g[i], q[i]);
            sums[SUM_CURVATURE + 3 + i] += value * fmaf(g[i / 2], g[i > 0 ? 2 : 1], q[3 + i]);
        }
    }
}

TERN_INLINE void store_gradient(const tern_model_gradient *g, int32_t atom, const blob *b,
                                const double *totals)
{
    const double scale = b->occupancy, *slope = totals + SUM_SLOPE;
    if (g->x)
        g->x[atom] = vec3((float)(-scale * slope[0]), (float)(-scale * slope[1]),
                          (float)(-scale * slope[2]));
    if (g->occupancy)
        g->occupancy[atom] = (float)totals[SUM_VALUE];
    if (g->b)
        g->b[atom] = b->is_anisotropic
                         ? 0.0f
                         : (float)(scale * totals[SUM_CURVATURE] / (16 * TERN_PI * TERN_PI));
    TERN_UNROLL
    for (int i = 0; i < 6; i++) /* each element off the diagonal stands twice */
        if (g->u)
            g->u[6 * (size_t)atom + i] =
                b->is_anisotropic ? (float)(scale * totals[SUM_CURVATURE + i] * (i < 3 ? 0.5 : 1.0))
                                  : 0.0f;
}

/* What each instruction set has its own copy of. */
typedef struct model_loops {
    void (*describe)(const density_view *view, int threads);
    void (*scatter)(const density_view *view, float *map, int threads);
    void (*adjoin)(const adjoint_args *args, int threads);
} model_loops;

extern const model_loops tern_model_loops_portable, tern_model_loops_avx2, tern_model_loops_avx512;

TERN_C_LINKAGE tern_status tern_gather_model_cuda(tern_context *ctx, const density_view *view,
                                                  float *map);
TERN_C_LINKAGE tern_status tern_adjoin_model_cuda(tern_context *ctx, const adjoint_args *args);

#endif
