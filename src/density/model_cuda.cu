// A block fills a brick, and each of its warps a tile of 4 x 4 x 2 points.
#include "density/model_kernels.h"
#include "gpu_utils/kernel.cuh"

TERN_CUDA_MAP(describe_atom)
TERN_CUDA_MAP(add_mates)

constexpr int BRICK_THREADS = BRICK * BRICK * BRICK;
constexpr int STAGED = 128;

struct Tile {
    float point[3];  // this thread's, within the brick
    float middle[3]; // the warp's
    float reach;     // from there to its furthest point, and a little more
};

static __device__ __forceinline__ Tile find_tile(const tern_triangular *steps)
{
    const int warp = static_cast<int>(threadIdx.x) / WARP, lane = lane_index();
    const float corner[3] = {float(warp % 2 * 4), float(warp / 2 % 2 * 4), float(warp / 4 * 2)};
    float longest = 0.0f;
    TERN_UNROLL
    for (int k = 0; k < 4; k++) {
        const tern_vec3 diagonal = vec3(k % 2 ? 1.5f : -1.5f, k / 2 ? 1.5f : -1.5f, 0.5f);
        longest = fmaxf(longest, vec3_norm2(vec3_transform(diagonal, steps)));
    }
    return Tile{{corner[0] + float(lane % 4), corner[1] + float(lane / 4 % 4),
                 corner[2] + float(lane / 16)},
                {corner[0] + 1.5f, corner[1] + 1.5f, corner[2] + 0.5f},
                1.01f * sqrtf(longest)};
}

// A staged atom's nearest point counts from the brick's corner.
static __device__ __forceinline__ float distance2_to(const tern_triangular *steps, const blob &b,
                                                     const float *point, tern_vec3 *d)
{
    const grid_row row = row_at(steps, &b, point[1] - b.nearest[1], point[2] - b.nearest[2]);
    *d = point_at(steps, &b, &row, point[0] - b.nearest[0]);
    return distance2_at(&row, *d);
}

// Each lane tests one atom against the tile, and then all lanes add those that may reach it.
static __device__ __forceinline__ float add_staged(const density_view &view, const Tile &tile,
                                                   const blob *blobs, const blob_shape *shapes,
                                                   int count, float sum)
{
    const tern_triangular *steps = &view.grid.steps;
    const float sizes[3] = {float(view.lists.size[0]), float(view.lists.size[1]),
                            float(view.lists.size[2])};
    for (int first = 0; first < count; first += WARP) {
        tern_vec3 d;
        const blob &own = blobs[min(first + lane_index(), count - 1)];
        const float reach = 1.001f * own.radius + tile.reach;
        const bool near = distance2_to(steps, own, tile.middle, &d) <= reach * reach;
        for (uint32_t votes = __ballot_sync(WHOLE_WARP, near && first + lane_index() < count);
             votes; votes &= votes - 1) {
            const int k = first + __ffs(static_cast<int>(votes)) - 1;
            const blob &b = blobs[k];
            const float r2 = distance2_to(steps, b, tile.point, &d);
            bool within = r2 <= b.radius2;
            TERN_UNROLL
            for (int axis = 0; axis < 3; axis++)
                within &= fabsf(tile.point[axis] - b.nearest[axis]) < sizes[axis];
            if (within)
                sum += b.occupancy * (b.is_anisotropic ? shaped_density(&b, &shapes[k], d)
                                                       : round_density(&b, r2));
        }
    }
    return sum;
}

static __global__ void __launch_bounds__(BRICK_THREADS)
    gather_kernel(const __grid_constant__ density_view view, float *map)
{
    __shared__ blob blobs[STAGED];
    __shared__ blob_shape shapes[STAGED];
    const brick_lists *l = &view.lists;
    const pair_range range = l->ranges[blockIdx.x];
    const Tile tile = find_tile(&view.grid.steps);
    int32_t corner[3];
    brick_corner(l, static_cast<int32_t>(blockIdx.x), corner);
    float sum = 0.0f;
    for (int32_t first = range.begin; first < range.end; first += STAGED) {
        const int count = min(range.end - first, STAGED), own = static_cast<int>(threadIdx.x);
        __syncthreads();
        if (own < count) {
            const uint32_t pair = l->pairs[1][first + own];
            blob b = view.blobs[atom_of_pair(pair)];
            TERN_UNROLL
            for (int axis = 0; axis < 3; axis++)
                b.nearest[axis] -= float(corner[axis] + image_of_pair(pair, axis) * l->size[axis]);
            blobs[own] = b;
            if (b.is_anisotropic)
                shapes[own] = view.shapes[atom_of_pair(pair)];
        }
        __syncthreads();
        sum = add_staged(view, tile, blobs, shapes, count, sum);
    }
    const int32_t u = corner[0] + int(tile.point[0]), v = corner[1] + int(tile.point[1]);
    const int32_t w = corner[2] + int(tile.point[2]);
    if (u < l->size[0] && v < l->size[1] && w < l->size[2])
        map[u + l->size[0] * (v + l->size[1] * w)] = sum;
}

// A warp takes an atom, and each lane some of its rows.
static __global__ void adjoint_kernel(const __grid_constant__ adjoint_args a)
{
    const density_view *view = &a.view;
    const int32_t atom = warp_index();
    if (atom >= view->lists.atom_count)
        return;
    const int32_t *size = view->lists.size;
    const blob b = view->blobs[atom];
    const point_box box = view->lists.boxes[atom];
    const int32_t height = box.high[1] - box.low[1] + 1, depth = box.high[2] - box.low[2] + 1;
    double totals[ADJOINT_SUMS] = {0};
    for (int32_t k = lanes_self(); k < height * depth; k += LANE_COUNT) {
        const int32_t v = box.low[1] + k % height, w = box.low[2] + k / height;
        const grid_row row =
            row_at(&view->grid.steps, &b, float(v) - b.nearest[1], float(w) - b.nearest[2]);
        const float *slopes =
            a.slopes + size[0] * (wrapped(v, size[1]) + size[1] * wrapped(w, size[2]));
        int32_t low = box.low[0], high = box.high[0];
        narrow_to_chord(view->grid.points_per_x, &b, &row, &low, &high);
        float sums[ADJOINT_SUMS] = {0};
        for (int32_t u = low; u <= high; u++) {
            const tern_vec3 d = point_at(&view->grid.steps, &b, &row, float(u) - b.nearest[0]);
            const float r2 = distance2_at(&row, d);
            const float weight = r2 <= b.radius2 ? slopes[wrapped(u, size[0])] : 0.0f;
            if (b.is_anisotropic)
                add_shaped_point(&b, &view->shapes[atom], d, weight, sums);
            else
                add_round_point(&b, d, r2, weight, sums);
        }
        TERN_UNROLL
        for (int i = 0; i < ADJOINT_SUMS; i++)
            totals[i] += sums[i];
    }
    lanes_sync();
    TERN_UNROLL
    for (int i = 0; i < ADJOINT_SUMS; i++)
        totals[i] = lanes_total(totals[i]);
    if (lanes_self() == 0)
        store_gradient(&a.gradient, atom, &b, totals);
}

tern_status tern_adjoin_model_cuda(tern_context *ctx, const adjoint_args *args)
{
    return cuda_launch(ctx, adjoint_kernel, static_cast<size_t>(args->view.lists.atom_count) * WARP,
                       WARPS_BLOCK, *args);
}

tern_status tern_gather_model_cuda(tern_context *ctx, const density_view *view, float *map)
{
    TERN_TRY(tern_bricks_sort_cuda(ctx, &view->lists));
    return cuda_launch(ctx, gather_kernel,
                       static_cast<size_t>(brick_total(&view->lists)) * BRICK_THREADS,
                       BRICK_THREADS, *view, map);
}
