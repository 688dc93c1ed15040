/* A vector's lanes are points along the first axis. The tables and the maps are padded, so that a
 * row's last vector can be read whole. */
#include "core/simd.h"
#include "density/guide_kernels.h"

TERN_INLINE lanes first_lanes(const float *from, int32_t count)
{
    return (lanes)((lanes_numbers() < count) & (int_lanes)lanes_load(from));
}

static void spread_atom(const guide_view *g, int32_t atom, int32_t first_plane, int32_t end_plane)
{
    const int32_t *size = g->lists.size;
    const point_box box = g->lists.boxes[atom];
    const float *along_v = table_of(g, atom, 1), *along_w = table_of(g, atom, 2);
    for (int32_t u = box.low[0]; u <= box.high[0]; u += SIMD_WIDTH) {
        const int32_t count = min_int(box.high[0] - u + 1, SIMD_WIDTH);
        const lanes weights = first_lanes(table_of(g, atom, 0) + u - box.low[0], count);
        for (int32_t w = max_int(box.low[2], first_plane); w <= box.high[2] && w < end_plane; w++) {
            const lanes in_plane = weights * along_w[w - box.low[2]];
            for (int32_t v = box.low[1]; v <= box.high[1]; v++) {
                float *points = g->map + u + size[0] * (v + size[1] * w);
                const lanes values = in_plane * along_v[v - box.low[1]];
                /* Past the plane's end, the points may be another thread's. */
                if (u + SIMD_WIDTH <= size[0] * (size[1] - v))
                    lanes_store(points, lanes_load(points) + values);
                else
                    for (int32_t k = 0; k < count; k++)
                        points[k] += values[k];
            }
        }
    }
}

static void spread(const guide_view *g, int threads)
{
    const int32_t planes = g->lists.size[2], slabs = threads > 1 ? min_int(4 * threads, planes) : 1;
    const size_t area = point_total(g->lists.size) / (size_t)planes;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int32_t slab = 0; slab < slabs; slab++) {
        const int32_t first = slab * planes / slabs, end = (slab + 1) * planes / slabs;
        memset(g->map + (size_t)first * area, 0, (size_t)(end - first) * area * sizeof *g->map);
        for (int32_t atom = 0; atom < g->lists.atom_count; atom++)
            spread_atom(g, atom, first, end);
    }
}

static void push_atom(const guide_view *g, int32_t atom)
{
    const int32_t *size = g->lists.size;
    const point_box box = g->lists.boxes[atom];
    const tern_vec3 place = g->places[atom];
    const float *along_v = table_of(g, atom, 1), *along_w = table_of(g, atom, 2);
    float moments[3] = {0};
    for (int32_t u = box.low[0]; u <= box.high[0]; u += SIMD_WIDTH) {
        const int32_t count = box.high[0] - u + 1;
        lanes plain = lanes_splat(0.0f), by_v = plain, by_w = plain;
        for (int32_t w = box.low[2]; w <= box.high[2]; w++) {
            lanes in_plane = lanes_splat(0.0f), in_plane_by_v = in_plane;
            for (int32_t v = box.low[1]; v <= box.high[1]; v++) {
                const lanes term = first_lanes(g->slopes + u + size[0] * (v + size[1] * w), count) *
                                   along_v[v - box.low[1]];
                in_plane += term, in_plane_by_v += term * ((float)v - place.y);
            }
            const float weight = along_w[w - box.low[2]];
            plain += in_plane * weight, by_v += in_plane_by_v * weight;
            by_w += in_plane * (weight * ((float)w - place.z));
        }
        const lanes weights = first_lanes(table_of(g, atom, 0) + u - box.low[0], count);
        const lanes distances = __builtin_convertvector(lanes_numbers() + u, lanes) - place.x;
        moments[0] += lanes_sum(plain * weights * distances);
        moments[1] += lanes_sum(by_v * weights), moments[2] += lanes_sum(by_w * weights);
    }
    add_guide_force(g, atom, moments);
}

static void push(const guide_view *g, int threads)
{
#pragma omp parallel for num_threads(threads) schedule(dynamic, 64)
    for (int32_t atom = 0; atom < g->lists.atom_count; atom++)
        push_atom(g, atom);
}

const guide_loops SIMD_NAME(tern_guide_loops) = {spread, push};
