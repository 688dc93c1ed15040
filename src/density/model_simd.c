/* On a CPU each thread owns some planes, and adds the atoms to them one after another. */
#include "core/simd.h"
#include "density/model_kernels.h"

static void describe(const density_view *view, int threads)
{
#pragma omp parallel for num_threads(threads)                                                      \
    schedule(static) if (view->lists.atom_count > CPU_CHUNK)
    for (int32_t atom = 0; atom < view->lists.atom_count; atom++)
        describe_atom_item(view, atom);
}

/* The density at the first `count` of a vector's points from `u` on, and zeros after them. */
TERN_INLINE lanes sample(const tern_triangular *steps, const blob *b, const blob_shape *shape,
                         const grid_row *row, float u, int32_t count)
{
    float values[SIMD_WIDTH], distances2[SIMD_WIDTH];
#pragma omp simd simdlen(SIMD_WIDTH)
    for (int32_t k = 0; k < SIMD_WIDTH; k++) {
        const tern_vec3 d = point_at(steps, b, row, u + (float)k);
        distances2[k] = distance2_at(row, d);
        values[k] =
            b->occupancy * (shape ? shaped_density(b, shape, d) : round_density(b, distances2[k]));
    }
    const int_lanes kept = (lanes_load(distances2) <= b->radius2) & (lanes_numbers() < count);
    return (lanes)(kept & (int_lanes)lanes_load(values));
}

TERN_INLINE void add_row(const density_view *view, const blob *b, const blob_shape *shape,
                         const grid_row *row, const point_box *box, float *points)
{
    const int32_t size = view->lists.size[0];
    int32_t u = box->low[0], last = box->high[0];
    narrow_to_chord(view->grid.points_per_x, b, row, &u, &last);
    while (u <= last) {
        const int32_t at = wrapped(u, size);
        const int32_t count = min_int(min_int(last - u + 1, size - at), SIMD_WIDTH);
        const lanes values =
            sample(&view->grid.steps, b, shape, row, (float)u - b->nearest[0], count);
        if (at + SIMD_WIDTH <= size)
            lanes_store(points + at, lanes_load(points + at) + values);
        else
            for (int32_t k = 0; k < count; k++)
                points[at + k] += values[k];
        u += count;
    }
}

TERN_INLINE void add_atom(const density_view *view, int32_t atom, const blob_shape *shape,
                          int32_t first_plane, int32_t end_plane, float *map)
{
    const int32_t *size = view->lists.size;
    const blob b = view->blobs[atom];
    const point_box box = view->lists.boxes[atom];
    for (int32_t w = box.low[2]; w <= box.high[2]; w++) {
        const int32_t plane = wrapped(w, size[2]);
        if (plane < first_plane || plane >= end_plane)
            continue;
        for (int32_t v = box.low[1]; v <= box.high[1]; v++) {
            const grid_row row =
                row_at(&view->grid.steps, &b, (float)v - b.nearest[1], (float)w - b.nearest[2]);
            if (row.distance2 <= b.radius2)
                add_row(view, &b, shape, &row, &box,
                        map + size[0] * (wrapped(v, size[1]) + size[1] * plane));
        }
    }
}

/* Threads take turns at more slabs than there are of them, since a model may fill only some. */
static void scatter(const density_view *shared, float *map, int threads)
{
    const int32_t planes = shared->lists.size[2];
    const int32_t slabs = threads > 1 ? min_int(4 * threads, planes) : 1;
    const size_t area = point_total(shared->lists.size) / (size_t)planes;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int32_t slab = 0; slab < slabs; slab++) {
        const density_view view = *shared;
        const int32_t first = slab * planes / slabs, end = (slab + 1) * planes / slabs;
        memset(map + (size_t)first * area, 0, (size_t)(end - first) * area * sizeof *map);
        for (int32_t atom = 0; atom < view.lists.atom_count; atom++) {
            if (view.blobs[atom].is_anisotropic) {
                const blob_shape shape = view.shapes[atom];
                add_atom(&view, atom, &shape, first, end, map);
            } else {
                add_atom(&view, atom, NULL, first, end, map);
            }
        }
    }
}

/* Each lane keeps its own sums. */
TERN_INLINE void weigh(const tern_triangular *steps, const blob *b, const blob_shape *shape,
                       const grid_row *row, float u, const float *slopes,
                       float sums[ADJOINT_SUMS][SIMD_WIDTH])
{

    for (int32_t k = 0; k < SIMD_WIDTH; k++) {
        const tern_vec3 d = point_at(steps, b, row, u + (float)k);
        const float r2 = distance2_at(row, d), slope = slopes[k];
        const float weight = r2 <= b->radius2 ? slope : 0.0f;
        float terms[ADJOINT_SUMS] = {0};
        if (shape)
            add_shaped_point(b, shape, d, weight, terms);
        else
            add_round_point(b, d, r2, weight, terms);
        TERN_UNROLL
        for (int i = 0; i < ADJOINT_SUMS; i++)
            sums[i][k] += terms[i];
    }
}

TERN_INLINE void adjoin_atom(const adjoint_args *a, int32_t atom, const blob_shape *shape)
{
    const density_grid grid = a->view.grid;
    const int32_t *size = a->view.lists.size;
    const blob b = a->view.blobs[atom];
    const point_box box = a->view.lists.boxes[atom];
    double totals[ADJOINT_SUMS] = {0};
    for (int32_t w = box.low[2]; w <= box.high[2]; w++) {
        float sums[ADJOINT_SUMS][SIMD_WIDTH] = {{0}};
        for (int32_t v = box.low[1]; v <= box.high[1]; v++) {
            const grid_row row =
                row_at(&grid.steps, &b, (float)v - b.nearest[1], (float)w - b.nearest[2]);
            const float *points =
                a->slopes + size[0] * (wrapped(v, size[1]) + size[1] * wrapped(w, size[2]));
            int32_t u = box.low[0], last = box.high[0];
            narrow_to_chord(grid.points_per_x, &b, &row, &u, &last);
            for (; u <= last; u += SIMD_WIDTH) {
                float slopes[SIMD_WIDTH] = {0};
                if (u >= 0 && u + SIMD_WIDTH <= size[0])
                    lanes_store(slopes, (lanes)((lanes_numbers() <= last - u) &
                                                (int_lanes)lanes_load(points + u)));
                else
                    for (int32_t k = 0; k < SIMD_WIDTH && u + k <= last; k++)
                        slopes[k] = points[wrapped(u + k, size[0])];
                weigh(&grid.steps, &b, shape, &row, (float)u - b.nearest[0], slopes, sums);
            }
        }
        for (int i = 0; i < ADJOINT_SUMS; i++)
            totals[i] += lanes_sum(lanes_load(sums[i]));
    }
    store_gradient(&a->gradient, atom, &b, totals);
}

static void adjoin(const adjoint_args *args, int threads)
{
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16)
    for (int32_t atom = 0; atom < args->view.lists.atom_count; atom++) {
        if (args->view.blobs[atom].is_anisotropic) {
            const blob_shape shape = args->view.shapes[atom];
            adjoin_atom(args, atom, &shape);
        } else {
            adjoin_atom(args, atom, NULL);
        }
    }
}

const model_loops SIMD_NAME(tern_model_loops) = {describe, scatter, adjoin};
