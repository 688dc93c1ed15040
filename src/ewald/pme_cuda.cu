// Spreading and gathering on the GPU.
//
// A block takes the 64 slots of one search cell, and keeps the points that they reach as a tile in
// shared memory. Atoms too far apart for that work on the mesh itself, with the same results.
// Charges are spread as integers, so their order does not matter.
#include <climits>
#include <type_traits>

#include "ewald/cuda_state.cuh"
#include "ewald/slab_kernels.h"
#include "gpu_utils/kernel.cuh"

TERN_CUDA_SUM(solve, SOLVE_SUMS)
TERN_CUDA_SUM(slab_moments, SLAB_MOMENTS)
TERN_CUDA_MAP(slab_forces)
TERN_CUDA_MAP(close_slab)

namespace
{

constexpr int MAX_TILE = 8192;
constexpr int CONVERT_BLOCK = 256;
// Added to a number below ROUNDER / 3, it leaves that number's nearest integer in the low bits.
constexpr float ROUNDER = 12582912.0f;

struct MeshArgs {
    tern_slots slots;
    const float *weights; // per atom, or null for the charges
    int32_t size[3];
    int32_t tile_capacity;
    float scale; // integer steps per unit charge
    int32_t *charges;
    float *mesh;
    TileBounds *bounds;
    tern_triangular *influence_box;
    pme_window window;
};

struct Tile {
    int32_t start[3], extent[3]; // the start is within the mesh
};

// A point's place in shared memory is a sum of one term for each axis.
struct PlainLayout {
    static constexpr bool PADDED = false; // to an even number of planes
    int32_t row, plane, points;

    __device__ explicit PlainLayout(const int32_t *extent)
        : row(extent[2]), plane(extent[1] * row), points(extent[0] * plane)
    {
    }
    __device__ int32_t term(int axis, int32_t at) const
    {
        return axis == 0 ? at * plane : axis == 1 ? at * row : at;
    }
};

// In bricks of 2 x 4 x 4, so that any box of that shape has one point in each bank.
struct BrickLayout {
    static constexpr bool PADDED = true;
    int32_t row, plane, points;

    __device__ explicit BrickLayout(const int32_t *extent)
        : row(((extent[2] + 3) >> 2) * WARP), plane(((extent[1] + 3) >> 2) * row),
          points(((extent[0] + 1) >> 1) * plane)
    {
    }
    __device__ int32_t term(int axis, int32_t at) const
    {
        return axis == 0   ? (at & 1) * 16 + (at >> 1) * plane
               : axis == 1 ? (at & 3) * 4 + (at >> 2) * row
                           : (at & 3) + (at >> 2) * WARP;
    }
};

template <typename T>
__device__ __forceinline__ T *tile_values()
{
    extern __shared__ int4 dynamic_tile[];
    return reinterpret_cast<T *>(dynamic_tile);
}

__device__ __forceinline__ tern_vec4 own_source(const MeshArgs &a)
{
    return a.weights ? weighed_slot(&a.slots, a.weights, thread_index())
                     : a.slots.xq[thread_index()];
}

__device__ __forceinline__ int warp_min(int value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(WHOLE_WARP, value);
#else
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value = min_int(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    return value;
#endif
}

// The tile of the block's active atoms, or an empty one if that is too large. Has a barrier.
template <typename Layout>
__device__ __forceinline__ Tile find_tile(const MeshArgs &a, const mesh_place &place, int order,
                                          bool active)
{
    // Per warp: the least base, and the least negated base.
    __shared__ __align__(16) int2 corners[3][CELL_SLOTS / WARP];
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int unwrapped = place.base[axis] + place.turns[axis] * a.size[axis];
        const int2 least = make_int2(warp_min(active ? unwrapped : INT_MAX / 4),
                                     warp_min(active ? -unwrapped : INT_MAX / 4));
        if (lane_index() == 0)
            corners[axis][threadIdx.x / WARP] = least;
    }
    __syncthreads();
    Tile tile;
    bool fits = true;
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int2 first = corners[axis][0], second = corners[axis][1];
        const int32_t low = min_int(first.x, second.x), size = a.size[axis];
        tile.extent[axis] = order - min_int(first.y, second.y) - low;
        tile.start[axis] = low < 0 ? low + size : mesh_wrap(low, size);
        fits &= (static_cast<uint32_t>(tile.extent[axis]) <= min(size, 1024)) &
                (static_cast<uint32_t>(tile.start[axis]) < size);
    }
    if (!fits || Layout(tile.extent).points > a.tile_capacity)
        tile.extent[0] = tile.extent[1] = tile.extent[2] = 0;
    return tile;
}

__device__ __forceinline__ int32_t tile_offset(const MeshArgs &a, const Tile &tile,
                                               const mesh_place &place, int axis)
{
    const int32_t offset = place.base[axis] - tile.start[axis];
    return offset < 0 ? offset + a.size[axis] : offset;
}

// The index of an atom's first point in a tile with the plain layout.
__device__ __forceinline__ int32_t tile_base(const MeshArgs &a, const Tile &tile,
                                             const mesh_place &place)
{
    const PlainLayout layout(tile.extent);
    return tile_offset(a, tile, place, 0) * layout.plane +
           tile_offset(a, tile, place, 1) * layout.row + tile_offset(a, tile, place, 2);
}

// Calls visit(index in the tile, index in the mesh) for the thread's share of the points. It keeps
// its place in the tile's planes, so that it wraps y and z once.
template <typename Layout, typename Visit>
__device__ __forceinline__ void for_tile(const MeshArgs &a, const Tile &tile, Visit visit)
{
    const int32_t plane = tile.extent[1] * tile.extent[2], mesh_plane = a.size[1] * a.size[2];
    const float per_row = __fdividef(1.0f, static_cast<float>(tile.extent[2]));
    const uint32_t back = (a.size[0] - 1) * mesh_plane;
    const Layout layout(tile.extent);
    TERN_ROLLED
    for (int32_t at = team_member(); at < plane; at += CELL_SLOTS) {
        const int32_t y = static_cast<int32_t>((static_cast<float>(at) + 0.5f) * per_row);
        const int32_t z = at - y * tile.extent[2];
        uint32_t point = tile.start[0] * mesh_plane +
                         mesh_wrap(tile.start[1] + y, a.size[1]) * a.size[2] +
                         mesh_wrap(tile.start[2] + z, a.size[2]);
        int32_t index = layout.term(1, y) + layout.term(2, z);
        TERN_ROLLED
        for (int32_t x = 0; x < tile.extent[0]; x += 2, index += layout.term(0, 2)) {
            TERN_UNROLL
            for (int i = 0; i < 2; i++) {
                if (Layout::PADDED || x + i < tile.extent[0])
                    visit(index + layout.term(0, i), point);
                point = min(point + mesh_plane, point - back); // wraps
            }
        }
    }
}

__device__ __forceinline__ int32_t mesh_index(const MeshArgs &a, const mesh_place &place, int i,
                                              int j, int k)
{
    return (mesh_wrap(place.base[0] + i, a.size[0]) * a.size[1] +
            mesh_wrap(place.base[1] + j, a.size[1])) *
               a.size[2] +
           mesh_wrap(place.base[2] + k, a.size[2]);
}

__device__ __forceinline__ int32_t rounded_product(float a, float b)
{
    return __float_as_int(fmaf(a, b, ROUNDER)) - __float_as_int(ROUNDER);
}

// Calls add(i, j, k, charge) for each of an atom's points.
template <int Order, typename Add>
__device__ __forceinline__ void spread_atom(const MeshArgs &a, const mesh_place &place,
                                            float charge, Add add)
{
    float y[Order], z[Order];
    TERN_UNROLL
    for (int k = 0; k < Order; k++) {
        y[k] = window_weight(&a.window, Order, k, place.t[1]);
        z[k] = window_weight(&a.window, Order, k, place.t[2]);
    }
    TERN_ROLLED
    for (int i = 0; i < Order; i++) {
        const float x = charge * a.scale * window_weight(&a.window, Order, i, place.t[0]);
        TERN_UNROLL
        for (int j = 0; j < Order; j++) {
            TERN_UNROLL
            for (int k = 0; k < Order; k++)
                add(i, j, k, rounded_product(x * y[j], z[k]));
        }
    }
}

// An atom's four weights along an axis and their terms in the layout, in bytes. They are in cyclic
// order, from the point whose coordinate is `first` modulo 4.
struct Cycle {
    float weights[4];
    int32_t bytes[4];
};

__device__ __forceinline__ Cycle cycle_from(const MeshArgs &a, const Tile &tile,
                                            const mesh_place &place, int axis, int first)
{
    const int32_t base = tile_offset(a, tile, place, axis), shift = first - base;
    float plain[4], shifted[4];
    Cycle cycle;
    TERN_UNROLL
    for (int k = 0; k < 4; k++)
        plain[k] = window_weight(&a.window, 4, k, place.t[axis]);
    TERN_UNROLL
    for (int k = 0; k < 4; k++)
        shifted[k] = shift & 1 ? plain[(k + 1) % 4] : plain[k];
    TERN_UNROLL
    for (int k = 0; k < 4; k++) {
        cycle.weights[k] = shift & 2 ? shifted[(k + 2) % 4] : shifted[k];
        cycle.bytes[k] =
            BrickLayout(tile.extent).term(axis, base + ((k + shift) & 3)) * sizeof(int32_t);
    }
    return cycle;
}

// For order 4. Each lane starts in a bank of its own and all move in step, so no two additions of a
// warp ever meet, though neighbouring atoms share most of their points.
__device__ __forceinline__ void spread_into_bricks(const MeshArgs &a, const Tile &tile,
                                                   const mesh_place &place, float charge)
{
    Cycle x = cycle_from(a, tile, place, 0, lane_index() / 16);
    const Cycle y = cycle_from(a, tile, place, 1, lane_index() / 4),
                z = cycle_from(a, tile, place, 2, lane_index());
    TERN_ROLLED
    for (int i = 0; i < 4; i++) {
        const float weight = charge * a.scale * x.weights[0];
        char *plane = tile_values<char>() + x.bytes[0];
        TERN_UNROLL
        for (int j = 0; j < 4; j++) {
            TERN_UNROLL
            for (int k = 0; k < 4; k++)
                atomicAdd(reinterpret_cast<int32_t *>(plane + y.bytes[j] + z.bytes[k]),
                          rounded_product(weight * y.weights[j], z.weights[k]));
        }
        TERN_UNROLL
        for (int k = 0; k < 3; k++)
            x.weights[k] = x.weights[k + 1], x.bytes[k] = x.bytes[k + 1];
    }
}

template <int Order>
__global__ void __launch_bounds__(CELL_SLOTS) spread_kernel(const __grid_constant__ MeshArgs a)
{
    using Layout = std::conditional_t<Order == 4, BrickLayout, PlainLayout>;
    await_predecessor();
    const tern_vec4 xq = own_source(a);
    const tern_triangular inverse = a.slots.lattice->inverse;
    const mesh_place place = mesh_locate(&inverse, a.size, vec3_of(xq));
    const bool active = xq.w != 0.0f;
    const Tile tile = find_tile<Layout>(a, place, Order, active);
    if (threadIdx.x == 0) {
        TileBounds bounds = {};
        TERN_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            bounds.start[axis] = static_cast<int16_t>(tile.start[axis]);
            bounds.extent[axis] = static_cast<int16_t>(tile.extent[axis]);
        }
        a.bounds[blockIdx.x] = bounds;
    }
    const Layout layout(tile.extent);
    if (layout.points == 0) {
        if (active)
            spread_atom<Order>(a, place, xq.w, [&](int i, int j, int k, int32_t value) {
                atomicAdd(a.charges + mesh_index(a, place, i, j, k), value);
            });
        return;
    }
    TERN_ROLLED
    for (int32_t at = team_member(); 4 * at < layout.points; at += CELL_SLOTS)
        tile_values<int4>()[at] = make_int4(0, 0, 0, 0);
    __syncthreads();
    int32_t *values = tile_values<int32_t>(), *base = values + tile_base(a, tile, place);
    if (active && Order == 4)
        spread_into_bricks(a, tile, place, xq.w);
    else if (active)
        spread_atom<Order>(a, place, xq.w, [&](int i, int j, int k, int32_t value) {
            atomicAdd(base + (i * layout.plane + j * layout.row + k), value);
        });
    __syncthreads();
    for_tile<Layout>(a, tile, [&](int32_t at, uint32_t point) {
        if (values[at] != 0)
            atomicAdd(a.charges + point, values[at]);
    });
}

// The gradient in mesh coordinates of the potential that read(i, j, k) gives.
template <int Order, typename Read>
__device__ __forceinline__ tern_vec3 gather_atom(const MeshArgs &a, const mesh_place &place,
                                                 Read read)
{
    float y[Order], dy[Order], z[Order], dz[Order];
    TERN_UNROLL
    for (int k = 0; k < Order; k++) {
        y[k] = window_weight(&a.window, Order, k, place.t[1]);
        dy[k] = window_slope(&a.window, Order, k, place.t[1]);
        z[k] = window_weight(&a.window, Order, k, place.t[2]);
        dz[k] = window_slope(&a.window, Order, k, place.t[2]);
    }
    tern_vec3 gradient = vec3_zero();
    TERN_ROLLED
    for (int i = 0; i < Order; i++) {
        float plain = 0.0f, by_y = 0.0f, by_z = 0.0f;
        TERN_UNROLL
        for (int j = 0; j < Order; j++) {
            float sum = 0.0f, slope = 0.0f;
            TERN_UNROLL
            for (int k = 0; k < Order; k++) {
                const float potential = read(i, j, k);
                sum = fmaf(potential, z[k], sum);
                slope = fmaf(potential, dz[k], slope);
            }
            plain = fmaf(sum, y[j], plain);
            by_y = fmaf(sum, dy[j], by_y);
            by_z = fmaf(slope, y[j], by_z);
        }
        const float x = window_weight(&a.window, Order, i, place.t[0]);
        gradient = vec3(fmaf(plain, window_slope(&a.window, Order, i, place.t[0]), gradient.x),
                        fmaf(by_y, x, gradient.y), fmaf(by_z, x, gradient.z));
    }
    return gradient;
}

template <int Order>
__global__ void __launch_bounds__(CELL_SLOTS)
    gather_kernel(const __grid_constant__ MeshArgs a,
                  const __grid_constant__ close_mesh_args closing)
{
    const TileBounds bounds = a.bounds[blockIdx.x];
    const tern_vec4 xq = own_source(a);
    const tern_triangular inverse = a.slots.lattice->inverse;
    const Tile tile = {{bounds.start[0], bounds.start[1], bounds.start[2]},
                       {bounds.extent[0], bounds.extent[1], bounds.extent[2]}};
    float *values = tile_values<float>();
    for_tile<PlainLayout>(
        a, tile, [&](int32_t at, uint32_t point) { start_copy(values + at, a.mesh + point); });
    if (thread_index() == 0)
        *a.influence_box = a.slots.lattice->box;
    if (thread_index() < SOLVE_SUMS && closing.solve_sums)
        close_mesh_item(&closing, thread_index());
    const mesh_place place = mesh_locate(&inverse, a.size, vec3_of(xq));
    const float *base = values + tile_base(a, tile, place);
    finish_copies();
    __syncthreads();
    if (xq.w == 0.0f)
        return;
    const tern_vec3 gradient =
        tile.extent[0] > 0
            ? gather_atom<Order>(a, place,
                                 [&](int i, int j, int k) {
                                     return base[(i * tile.extent[1] + j) * tile.extent[2] + k];
                                 })
            : gather_atom<Order>(a, place, [&](int i, int j, int k) {
                  return __ldg(a.mesh + mesh_index(a, place, i, j, k));
              });
    slots_add_force(&a.slots, thread_index(), mesh_force(&inverse, a.size, gradient, xq.w));
}

// Turns four integer charges into floats, and clears them for the next step.
__global__ void convert_kernel(const __grid_constant__ MeshArgs a, int32_t points)
{
    const int32_t first = 4 * thread_index();
    if (first >= points)
        return;
    const int4 packed = *reinterpret_cast<const int4 *>(a.charges + first);
    *reinterpret_cast<int4 *>(a.charges + first) = make_int4(0, 0, 0, 0);
    const int32_t charges[4] = {packed.x, packed.y, packed.z, packed.w};
    const float unit = 1.0f / a.scale;
    float values[4];
    TERN_UNROLL
    for (int i = 0; i < 4; i++) {
        if (charges[i] > POINT_LIMIT || charges[i] < -POINT_LIMIT)
            fault_raise(a.slots.faults, FAULT_MESH);
        values[i] = static_cast<float>(charges[i]) * unit;
    }
    if (first + 4 <= points) {
        *reinterpret_cast<float4 *>(a.mesh + first) =
            make_float4(values[0], values[1], values[2], values[3]);
        return;
    }
    TERN_UNROLL
    for (int i = 0; i < 3; i++)
        if (first + i < points)
            a.mesh[first + i] = values[i];
}

int32_t mesh_points(const tern_pme *self)
{
    return self->options.mesh[0] * self->options.mesh[1] * self->options.mesh[2];
}

// The greatest weight that the window gives a point along one axis.
float window_peak(const pme_window &window)
{
    const int samples = 64;
    float peak = 0.0f;
    for (int k = 0; k < window.order; k++)
        for (int sample = 0; sample <= samples; sample++) {
            float weight = 0.0f;
            for (int p = window_degree(window.order); p >= 0; p--)
                weight = weight * static_cast<float>(sample) / samples + window.coefficients[p][k];
            peak = fmaxf(peak, fabsf(weight));
        }
    return 1.01f * peak;
}

// A power of two, so that scaling loses nothing. A point holds 256 of the largest terms, or more.
float charge_scale(const tern_pme *self, float peak)
{
    int exponent = 0;
    (void)frexp(fmax(self->largest_source, 1e-20) * fmax(peak * peak * peak, 0.25), &exponent);
    return ldexpf(ROUNDER / 3.0f, -exponent);
}

// Enough for a cell of average density whose atoms have moved apart, in a skewed box.
int32_t tile_capacity(const tern_pme *self)
{
    const double points = 1.0 * mesh_points(self) * CELL_SLOTS / self->workspace->atom_count;
    const double edge = 1.7 * cbrt(points) + self->options.order + 3;
    return static_cast<int32_t>(fmin(edge * edge * edge, MAX_TILE)) / 4 * 4;
}

MeshArgs arguments(const tern_pme *self)
{
    const CudaMesh &mesh = *static_cast<const CudaMesh *>(self->private_state);
    const int32_t *size = self->options.mesh;
    return {self->sources,
            self->source_weights,
            {size[0], size[1], size[2]},
            tile_capacity(self),
            charge_scale(self, mesh.window_peak),
            mesh.charges,
            mesh.potential,
            mesh.bounds,
            self->influence_box,
            self->window};
}

tern_status prepare(tern_pme *self)
{
    tern_pool *pool = &self->pool;
    auto *mesh = static_cast<CudaMesh *>(tern_pool_host(pool, 1, sizeof(CudaMesh)));
    TERN_TRY(pool->status);
    self->private_state = mesh;
    mesh->window_peak = window_peak(self->window);
    mesh->charges =
        static_cast<int32_t *>(tern_pool_buffer(pool, mesh_points(self) + 3, sizeof(int32_t)));
    mesh->bounds = static_cast<TileBounds *>(
        tern_pool_buffer(pool, self->workspace->slots.capacity / CELL_SLOTS, sizeof(TileBounds)));
    const int32_t *size = self->options.mesh, waves = size[0] * size[1] * (size[2] / 2 + 1);
    self->influence = static_cast<float *>(tern_pool_buffer(pool, waves, sizeof(float)));
    if (self->fft) {
        mesh->potential = self->fft->mesh;
        return pool->status;
    }
    mesh->potential =
        static_cast<float *>(tern_pool_buffer(pool, mesh_points(self), sizeof(float)));
    mesh->spectrum =
        static_cast<tern_complex *>(tern_pool_buffer(pool, waves, sizeof(tern_complex)));
    return tern_plan_convolution(self, mesh);
}

tern_status spread(tern_pme *self, const MeshArgs &a)
{
    void (*const kernels[])(MeshArgs) = {spread_kernel<3>, spread_kernel<4>, spread_kernel<5>,
                                         spread_kernel<6>, spread_kernel<7>, spread_kernel<8>};
    return cuda_launch_with(self->pool.ctx, kernels[a.window.order - MIN_ORDER], a.slots.count,
                            CELL_SLOTS, {a.tile_capacity * sizeof(int32_t), false}, a);
}

tern_status convolve_with_cufft(tern_pme *self, const MeshArgs &a, const solve_args *solve)
{
    TERN_TRY(cuda_launch(self->pool.ctx, convert_kernel, (mesh_points(self) + 3) / 4, CONVERT_BLOCK,
                         a, mesh_points(self)));
    TERN_TRY(tern_fft_forward(self->fft));
    TERN_TRY(tern_solve_cuda(self->pool.ctx, solve, a.size[0] * a.size[1] * (a.size[2] / 2 + 1)));
    return tern_fft_backward(self->fft);
}

tern_status gather(tern_pme *self, const MeshArgs &a, const close_mesh_args &closing)
{
    void (*const kernels[])(MeshArgs, close_mesh_args) = {gather_kernel<3>, gather_kernel<4>,
                                                          gather_kernel<5>, gather_kernel<6>,
                                                          gather_kernel<7>, gather_kernel<8>};
    return cuda_launch_with(self->pool.ctx, kernels[a.window.order - MIN_ORDER], a.slots.count,
                            CELL_SLOTS, {a.tile_capacity * sizeof(float), false}, a, closing);
}

tern_status run_pass(tern_pme *self, const solve_args *solve, const close_mesh_args *closing)
{
    const MeshArgs a = arguments(self);
    TERN_TRY(spread(self, a));
    TERN_TRY(self->fft ? convolve_with_cufft(self, a, solve)
                       : tern_convolve_cuda(self, solve, 1.0f / a.scale));
    return gather(self, a, closing ? *closing : close_mesh_args{});
}

} // namespace

const pme_backend *tern_pme_backend_cuda(void)
{
    static const pme_backend backend = {prepare, run_pass};
    return &backend;
}
