/* The kernels of a guide that are the same on both back ends.
 *
 * An atom's Gaussian is a product of three, so each atom has a table for each axis. As in GROMACS,
 * it covers the points from `reach` before its nearest one to one fewer after it. Lengths are in
 * spacings of the map. */
#ifndef TERN_DENSITY_GUIDE_KERNELS_H
#define TERN_DENSITY_GUIDE_KERNELS_H

#include "core/units.h"
#include "density/bricks.h"
#include "density/guide.h"
#include "workspace/slots.h"

enum { COMPARED_POINTS = 1024, COMPARISON_SUMS = 3 };

/* The slope of the similarity at a point is a r + b s + c, unless it is the entropy's. */
typedef struct guide_outcome {
    float a, b, c;
    float force_constant;
} guide_outcome;

typedef struct guide_view {
    brick_lists lists;
    tern_slots slots;
    const tern_vec3 *x;
    const int32_t *atoms;
    const float *amplitudes;
    float matrix[3][3];
    tern_vec3 shift, centre; /* nm */
    float middle[3];         /* the same centre in the map */
    float per_nm[3], widths[3];
    int32_t reach[3], table_size;
    tern_vec3 *places; /* per atom */
    float *tables;     /* per atom and axis, from the first point of its box */

    tern_similarity measure;
    const float *reference;
    float *map;            /* the atoms' */
    float *slopes;         /* of the similarity */
    double mean, variance; /* of the reference; the second is summed over its points */
    double *sums;          /* per COMPARED_POINTS */
    guide_outcome *outcome;
    double force_constant, force_factor;
    float adaptation; /* the time between evaluations over the time constant, or 0 */
    double *state;
    bool has_map, counts; /* the energy */
} guide_view;

typedef guide_view place_atom_args, compare_args, conclude_args, differentiate_args;

TERN_INLINE float *table_of(const guide_view *g, int32_t atom, int axis)
{
    return g->tables + (3 * (size_t)atom + axis) * g->table_size;
}

/* A warp takes an atom, at its image nearest to the map's centre. */
TERN_INLINE void place_atom_item(const place_atom_args *g, int32_t atom)
{
    const tern_vec3 x = g->x[g->atoms[atom]];
    float moved[3];
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++)
        moved[axis] = vec3_dot(vec3(g->matrix[axis][0], g->matrix[axis][1], g->matrix[axis][2]), x);
    const tern_vec3 d = lattice_shortest(
        g->slots.lattice,
        vec3_sub(vec3_add(vec3(moved[0], moved[1], moved[2]), g->shift), g->centre));
    float place[3] = {d.x, d.y, d.z};
    point_box box;
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        place[axis] = place[axis] * g->per_nm[axis] + g->middle[axis];
        const int32_t nearest = fabsf(place[axis]) < 1e6f ? (int32_t)roundf(place[axis]) : -1000000;
        box.low[axis] = max_int(nearest - g->reach[axis], 0);
        box.high[axis] = min_int(nearest + g->reach[axis], g->lists.size[axis]) - 1;
        const float per_width = 1.0f / g->widths[axis];
        const float height = (axis == 0 ? g->amplitudes[atom] : 1.0f) * per_width *
                             (float)(0.70710678118654752 / TERN_SQRT_PI);
        float *table = table_of(g, atom, axis);
        for (int32_t k = lanes_self(); k <= box.high[axis] - box.low[axis]; k += LANE_COUNT) {
            const float z = ((float)(box.low[axis] + k) - place[axis]) * per_width;
            table[k] = height * expf(-0.5f * z * z);
        }
    }
    if (lanes_self() == 0) {
        g->places[atom] = vec3(place[0], place[1], place[2]);
        set_box(&g->lists, atom, &box);
    }
}
TERN_KERNEL(place_atom);

TERN_INLINE int32_t compared_runs(const guide_view *g)
{
    return (int32_t)((point_total(g->lists.size) + COMPARED_POINTS - 1) / COMPARED_POINTS);
}

/* A warp sums a run of points: the similarity's own term, s, and its square. */
TERN_INLINE void compare_item(const compare_args *g, int32_t run)
{
    const size_t first = (size_t)run * COMPARED_POINTS, left = point_total(g->lists.size) - first;
    const int32_t count = left < COMPARED_POINTS ? (int32_t)left : COMPARED_POINTS;
    const double mean = g->measure == TERN_SIMILARITY_CROSS_CORRELATION ? g->mean : 0.0;
    double sums[COMPARISON_SUMS] = {0};
    for (int32_t k = lanes_self(); k < count; k += LANE_COUNT) {
        const double r = g->reference[first + k], s = g->map[first + k];
        if (g->measure != TERN_SIMILARITY_RELATIVE_ENTROPY)
            sums[0] += (r - mean) * s, sums[1] += s, sums[2] += s * s;
        else if (r > 0 && s > 0)
            sums[0] += r * (logf((float)s) - logf((float)r));
    }
    lanes_sync();
    TERN_UNROLL
    for (int i = 0; i < COMPARISON_SUMS; i++) {
        const double total = lanes_total(sums[i]);
        if (lanes_self() == 0)
            g->sums[COMPARISON_SUMS * (size_t)run + i] = total;
    }
}
TERN_KERNEL(compare);

/* The constant falls while the similarity is above its moving average. The state is in single
 * precision, as in GROMACS's checkpoints. */
TERN_INLINE void adapt(const guide_view *g, float similarity, float scale)
{
    const float keeps = 1.0f - g->adaptation;
    const float sum = similarity + keeps * (float)g->state[GUIDE_SUM];
    const float count = 1.0f + keeps * (float)g->state[GUIDE_COUNT];
    g->state[GUIDE_SUM] = sum, g->state[GUIDE_COUNT] = count;
    g->state[GUIDE_SCALE] = similarity * count > sum ? scale / (1.0f + g->adaptation)
                                                     : scale * (1.0f + 2.0f * g->adaptation);
}

/* One warp. A flat map has no correlation. */
TERN_INLINE void conclude_item(const conclude_args *g, int32_t item)
{
    (void)item;
    double sums[COMPARISON_SUMS] = {0};
    for (int32_t run = lanes_self(); g->has_map && run < compared_runs(g); run += LANE_COUNT)
        for (int i = 0; i < COMPARISON_SUMS; i++)
            sums[i] += g->sums[COMPARISON_SUMS * (size_t)run + i];
    lanes_sync();
    TERN_UNROLL
    for (int i = 0; i < COMPARISON_SUMS; i++)
        sums[i] = lanes_total(sums[i]);
    if (lanes_self() != 0)
        return;
    const double points = (double)point_total(g->lists.size), mean = sums[1] / points;
    const double variance = sums[2] - sums[1] * mean;
    const float scale =
        g->adaptation > 0 && g->state[GUIDE_SCALE] != 0 ? (float)g->state[GUIDE_SCALE] : 1.0f;
    double similarity = sums[0];
    guide_outcome outcome = {0, 0, 0, (float)(g->force_constant * g->force_factor * scale)};
    if (g->measure == TERN_SIMILARITY_INNER_PRODUCT) {
        similarity /= points;
    } else if (g->measure == TERN_SIMILARITY_CROSS_CORRELATION) {
        const double a = variance > 0 && g->variance > 0 ? 1.0 / sqrt(variance * g->variance) : 0.0;
        const double b = a > 0 ? -a * sums[0] / variance : 0.0;
        outcome.a = (float)a, outcome.b = (float)b, outcome.c = (float)(-a * g->mean - b * mean);
        similarity *= a;
    }
    *g->outcome = outcome;
    /* The default constant of 1e9 makes for energies beyond those of other terms. */
    const double energy = -g->force_constant * scale * similarity;
    if (g->counts && fabs(energy) < 1e12)
        fixed_add_atomic(&g->slots.sums->terms[TERN_TERM_DENSITY], fixed_from_double(energy));
    else if (g->counts)
        fault_raise(g->slots.faults, FAULT_GUIDE);
    if (g->adaptation > 0 && g->slots.faults->first == FAULT_NONE)
        adapt(g, (float)similarity, scale);
}
TERN_KERNEL(conclude);

TERN_INLINE void differentiate_item(const differentiate_args *g, int32_t point)
{
    const float r = g->reference[point], s = g->map[point];
    if (g->measure == TERN_SIMILARITY_RELATIVE_ENTROPY)
        g->slopes[point] = r > 0 && s > 0 ? r / s : 0.0f;
    else
        g->slopes[point] = g->outcome->a * r + g->outcome->b * s + g->outcome->c;
}
TERN_KERNEL(differentiate);

/* `moments` are the sums of the slopes times the Gaussian times the distance along each axis.
 * GROMACS multiplies by the amplitude once more, and its force constants count on that. */
TERN_INLINE void add_guide_force(const guide_view *g, int32_t atom, const float *moments)
{
    tern_vec3 f = vec3_zero();
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const float *row = g->matrix[axis], width = g->widths[axis];
        f = vec3_add_scaled(f, vec3(row[0], row[1], row[2]),
                            moments[axis] * g->per_nm[axis] / (width * width));
    }
    f = vec3_scale(f, g->amplitudes[atom] * g->outcome->force_constant);
    if (fixed_fits(fabsf(f.x) + fabsf(f.y) + fabsf(f.z)))
        slots_add_checked_force(&g->slots, g->slots.place[g->atoms[atom]].slot, f, true);
    else
        fault_raise(g->slots.faults, FAULT_GUIDE);
}

/* What each instruction set has its own copy of. */
typedef struct guide_loops {
    void (*spread)(const guide_view *g, int threads);
    void (*push)(const guide_view *g, int threads);
} guide_loops;

extern const guide_loops tern_guide_loops_portable, tern_guide_loops_avx2, tern_guide_loops_avx512;

TERN_C_LINKAGE tern_status tern_spread_guide_cuda(tern_context *ctx, const guide_view *g);
TERN_C_LINKAGE tern_status tern_push_guide_cuda(tern_context *ctx, const guide_view *g);

#endif
