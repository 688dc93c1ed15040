#include "density/guide_kernels.h"
#include "gpu_utils/kernel.cuh"

TERN_CUDA_WARPS(place_atom)
TERN_CUDA_WARPS(compare)
TERN_CUDA_WARPS(conclude)
TERN_CUDA_MAP(differentiate)

constexpr int DEPTH = 2; // points of a thread, along the third axis
constexpr int BRICK_THREADS = BRICK * BRICK * BRICK / DEPTH;
constexpr int STAGED = BRICK_THREADS;

// A block fills a brick. Each thread stages one atom's tables, as far as they fall in the brick.
static __global__ void __launch_bounds__(BRICK_THREADS)
    spread_kernel(const __grid_constant__ guide_view g)
{
    __shared__ __align__(8) float tables[STAGED][3 * BRICK + DEPTH]; // padded against conflicts
    const brick_lists *l = &g.lists;
    const pair_range range = l->ranges[blockIdx.x];
    const int own = static_cast<int>(threadIdx.x);
    const int u = own % BRICK, v = own / BRICK % BRICK, w = own / (BRICK * BRICK) * DEPTH;
    int32_t corner[3];
    brick_corner(l, static_cast<int32_t>(blockIdx.x), corner);
    float sums[DEPTH] = {};
    for (int32_t first = range.begin; first < range.end; first += STAGED) {
        const int count = min(range.end - first, STAGED);
        __syncthreads();
        if (own < count) {
            const int32_t atom = atom_of_pair(l->pairs[1][first + own]);
            const point_box box = l->boxes[atom];
            TERN_UNROLL
            for (int k = 0; k < 3 * BRICK; k++) {
                const int axis = k / BRICK, point = corner[axis] + k % BRICK;
                tables[own][k] = point >= box.low[axis] && point <= box.high[axis]
                                     ? table_of(&g, atom, axis)[point - box.low[axis]]
                                     : 0.0f;
            }
        }
        __syncthreads();
#pragma unroll 8
        for (int k = 0; k < count; k++) {
            const float column = tables[k][u] * tables[k][BRICK + v];
            const float2 depths = *reinterpret_cast<const float2 *>(&tables[k][2 * BRICK + w]);
            sums[0] = fmaf(column, depths.x, sums[0]), sums[1] = fmaf(column, depths.y, sums[1]);
        }
    }
    TERN_UNROLL
    for (int k = 0; k < DEPTH; k++) {
        const int32_t x = corner[0] + u, y = corner[1] + v, z = corner[2] + w + k;
        if (x < l->size[0] && y < l->size[1] && z < l->size[2])
            g.map[x + l->size[0] * (y + l->size[1] * z)] = sums[k];
    }
}

// A warp takes an atom, and each lane some columns along the third axis.
static __global__ void push_kernel(const __grid_constant__ guide_view g)
{
    const int32_t atom = warp_index();
    if (atom >= g.lists.atom_count)
        return;
    const point_box box = g.lists.boxes[atom];
    const tern_vec3 place = g.places[atom];
    const int32_t width = max(box.high[0] - box.low[0] + 1, 0);
    const int32_t height = max(box.high[1] - box.low[1] + 1, 0),
                  depth = box.high[2] - box.low[2] + 1;
    const int32_t area = g.lists.size[0] * g.lists.size[1];
    const float *along_w = table_of(&g, atom, 2);
    float moments[3] = {};
    for (int32_t column = lane_index(); depth > 0 && column < width * height; column += WARP) {
        const int32_t i = column % width, j = column / width;
        const int32_t u = box.low[0] + i, v = box.low[1] + j;
        const float *slopes = g.slopes + u + g.lists.size[0] * v + area * box.low[2];
        float plain = 0.0f, by_w = 0.0f, distance = float(box.low[2]) - place.z;
#pragma unroll 8
        for (int32_t k = 0; k < depth; k++, distance += 1.0f) {
            const float term = __ldg(slopes + k * area) * __ldg(along_w + k);
            plain += term, by_w = fmaf(term, distance, by_w);
        }
        const float weight = table_of(&g, atom, 0)[i] * table_of(&g, atom, 1)[j];
        moments[0] = fmaf(weight * plain, float(u) - place.x, moments[0]);
        moments[1] = fmaf(weight * plain, float(v) - place.y, moments[1]);
        moments[2] = fmaf(weight, by_w, moments[2]);
    }
    __syncwarp();
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++)
        moments[axis] = warp_sum(moments[axis]);
    if (lane_index() == 0)
        add_guide_force(&g, atom, moments);
}

tern_status tern_spread_guide_cuda(tern_context *ctx, const guide_view *g)
{
    TERN_TRY(tern_bricks_sort_cuda(ctx, &g->lists));
    return cuda_launch(ctx, spread_kernel,
                       static_cast<size_t>(brick_total(&g->lists)) * BRICK_THREADS, BRICK_THREADS,
                       *g);
}

tern_status tern_push_guide_cuda(tern_context *ctx, const guide_view *g)
{
    return cuda_launch(ctx, push_kernel, static_cast<size_t>(g->lists.atom_count) * WARP,
                       WARPS_BLOCK, *g);
}
