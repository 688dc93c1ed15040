// Spreading and gathering on the GPU.
//
// A block takes the 64 slots of one search cell, with a few threads per atom along z. Charges are
// spread as integers, so their order does not matter: into a tile in shared memory where the atoms
// are close enough together, else straight into the mesh.
#include <climits>

#include "ewald/backend.h"
#include "ewald/slab_kernels.h"
#include "ewald/solve_kernels.h"
#include "gpu_utils/kernel.cuh"

TERN_CUDA_SUM(solve, SOLVE_SUMS)
TERN_CUDA_MAP(weigh_slots)
TERN_CUDA_MAP(close_mesh)
TERN_CUDA_SUM(slab_moments, SLAB_MOMENTS)
TERN_CUDA_MAP(slab_forces)
TERN_CUDA_MAP(close_slab)

namespace
{

constexpr int TILE_POINTS = 4096;
constexpr int CONVERT_BLOCK = 256;
// A mesh point may hold up to 64 times the largest charge before that counts as a fault, and
// twice that before it wraps.
constexpr int32_t LARGEST_CHARGE = 1 << 24;
constexpr int32_t POINT_LIMIT = 1 << 30;

constexpr __host__ __device__ int threads_per_atom(int order)
{
    return order <= 4 ? 4 : 8;
}

struct MeshArgs {
    tern_slots slots;
    pme_window window;
    int32_t size[3];
    float scale;      // integer steps per unit charge
    int32_t *charges; // zero between steps
    float *mesh;
    tern_triangular *influence_box;
};

// The weight of the thread's own point along z, without indexing the constants by thread.
template <int Order, typename Function>
__device__ __forceinline__ float own_point(int k, Function function)
{
    float value = 0.0f;
    TERN_UNROLL
    for (int point = 0; point < Order; point++) {
        const float candidate = function(point);
        value = point == k ? candidate : value;
    }
    return value;
}

template <int Order, typename Add>
__device__ __forceinline__ void spread_column(const MeshArgs &a, const mesh_place &place, int k,
                                              float charge, Add add)
{
    const float z = charge * a.scale * own_point<Order>(k, [&](int point) {
                        return window_weight(&a.window, Order, point, place.t[2]);
                    });
    float yz[Order];
    TERN_UNROLL
    for (int j = 0; j < Order; j++)
        yz[j] = z * window_weight(&a.window, Order, j, place.t[1]);
    TERN_UNROLL
    for (int i = 0; i < Order; i++) {
        const float x = window_weight(&a.window, Order, i, place.t[0]);
        TERN_UNROLL
        for (int j = 0; j < Order; j++)
            add(i, j, __float2int_rn(x * yz[j]));
    }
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

// Adds a tile that starts at an unwrapped corner to the mesh. A thread keeps its place in the
// tile's planes, so that it wraps y and z once.
__device__ __forceinline__ void flush_tile(const MeshArgs &a, const int32_t *tile, const int *low,
                                           const int *extent)
{
    int start[3];
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        start[axis] = low[axis];
        while (start[axis] < 0)
            start[axis] += a.size[axis];
        while (start[axis] >= a.size[axis])
            start[axis] -= a.size[axis];
    }
    const int plane = extent[1] * extent[2];
    for (int at = static_cast<int>(threadIdx.x); at < plane; at += static_cast<int>(blockDim.x)) {
        const int y = at / extent[2], z = at - y * extent[2];
        int32_t *column = a.charges + (mesh_wrap(start[1] + y, a.size[1]) * a.size[2] +
                                       mesh_wrap(start[2] + z, a.size[2]));
        for (int x = 0; x < extent[0]; x++) {
            const int32_t value = tile[x * plane + at];
            if (value != 0)
                atomicAdd(column + mesh_wrap(start[0] + x, a.size[0]) * (a.size[1] * a.size[2]),
                          value);
        }
    }
}

template <int Order>
__global__ void __launch_bounds__(CELL_SLOTS *threads_per_atom(Order))
    spread_kernel(const __grid_constant__ MeshArgs a)
{
    __shared__ __align__(16) int32_t tile[TILE_POINTS];
    __shared__ int corners[6]; // the least base, and the least negated base
    const int k = static_cast<int>(threadIdx.x) % threads_per_atom(Order);
    const tern_vec4 xq = a.slots.xq[thread_index() / threads_per_atom(Order)];
    const tern_triangular inverse = a.slots.lattice->inverse;
    if (threadIdx.x < 6)
        corners[threadIdx.x] = INT_MAX;
    for (int at = static_cast<int>(threadIdx.x); at < TILE_POINTS / 4;
         at += CELL_SLOTS * threads_per_atom(Order))
        reinterpret_cast<int4 *>(tile)[at] = make_int4(0, 0, 0, 0);
    __syncthreads();

    const mesh_place place = mesh_locate(&inverse, a.size, vec3_of(xq));
    const bool active = xq.w != 0.0f && k < Order;
    int unwrapped[3];
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        unwrapped[axis] = place.base[axis] + place.turns[axis] * a.size[axis];
        const int low = warp_min(active ? unwrapped[axis] : INT_MAX),
                  high = warp_min(active ? -unwrapped[axis] : INT_MAX);
        if (lane_index() == 0) {
            atomicMin(&corners[axis], low);
            atomicMin(&corners[3 + axis], high);
        }
    }
    __syncthreads();
    if (corners[0] == INT_MAX)
        return;

    int low[3], extent[3];
    bool fits = true;
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = corners[axis];
        extent[axis] = -corners[3 + axis] - low[axis] + Order;
        fits = fits && extent[axis] <= min_int(a.size[axis], 1024);
    }
    if (!fits || extent[0] * extent[1] * extent[2] > TILE_POINTS) {
        int32_t *column = a.charges + mesh_wrap(place.base[2] + k, a.size[2]);
        if (active)
            spread_column<Order>(a, place, k, xq.w, [&](int i, int j, int32_t value) {
                atomicAdd(column + (mesh_wrap(place.base[0] + i, a.size[0]) * a.size[1] +
                                    mesh_wrap(place.base[1] + j, a.size[1])) *
                                       a.size[2],
                          value);
            });
        return;
    }
    if (active) {
        const int first =
            ((unwrapped[0] - low[0]) * extent[1] + unwrapped[1] - low[1]) * extent[2] +
            unwrapped[2] - low[2] + k;
        spread_column<Order>(a, place, k, xq.w, [&](int i, int j, int32_t value) {
            atomicAdd(&tile[first + (i * extent[1] + j) * extent[2]], value);
        });
    }
    __syncthreads();
    flush_tile(a, tile, low, extent);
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

template <int Order>
__global__ void __launch_bounds__(CELL_SLOTS *threads_per_atom(Order))
    gather_kernel(const __grid_constant__ MeshArgs a)
{
    constexpr int THREADS = threads_per_atom(Order);
    const int32_t slot = thread_index() / THREADS, k = thread_index() % THREADS;
    const tern_vec4 xq = a.slots.xq[slot];
    const tern_triangular inverse = a.slots.lattice->inverse;
    if (thread_index() == 0)
        *a.influence_box = a.slots.lattice->box;

    tern_vec3 gradient = vec3_zero();
    if (xq.w != 0.0f && k < Order) {
        const mesh_place place = mesh_locate(&inverse, a.size, vec3_of(xq));
        int32_t rows[Order];
        float y[Order], dy[Order];
        TERN_UNROLL
        for (int j = 0; j < Order; j++) {
            rows[j] = mesh_wrap(place.base[1] + j, a.size[1]) * a.size[2] +
                      mesh_wrap(place.base[2] + k, a.size[2]);
            y[j] = window_weight(&a.window, Order, j, place.t[1]);
            dy[j] = window_slope(&a.window, Order, j, place.t[1]);
        }
        TERN_UNROLL
        for (int i = 0; i < Order; i++) {
            const int32_t plane = mesh_wrap(place.base[0] + i, a.size[0]) * (a.size[1] * a.size[2]);
            float sum = 0.0f, slope = 0.0f;
            TERN_UNROLL
            for (int j = 0; j < Order; j++) {
                const float potential = __ldg(a.mesh + static_cast<uint32_t>(plane + rows[j]));
                sum = fmaf(potential, y[j], sum);
                slope = fmaf(potential, dy[j], slope);
            }
            const float x = window_weight(&a.window, Order, i, place.t[0]);
            gradient = vec3(fmaf(sum, window_slope(&a.window, Order, i, place.t[0]), gradient.x),
                            fmaf(slope, x, gradient.y), fmaf(sum, x, gradient.z));
        }
        const float z = own_point<Order>(
            k, [&](int point) { return window_weight(&a.window, Order, point, place.t[2]); });
        const float dz = own_point<Order>(
            k, [&](int point) { return window_slope(&a.window, Order, point, place.t[2]); });
        gradient = vec3(gradient.x * z, gradient.y * z, gradient.z * dz);
    }
    gradient = vec3(warp_sum<THREADS>(gradient.x), warp_sum<THREADS>(gradient.y),
                    warp_sum<THREADS>(gradient.z));
    const tern_vec3 f = mesh_force(&inverse, a.size, gradient, xq.w);
    if (xq.w != 0.0f && k < 3 && slots_check_force(&a.slots, f))
        fixed_add_atomic(a.slots.force + (k * a.slots.capacity + slot),
                         fixed_from_float(k == 0   ? f.x
                                          : k == 1 ? f.y
                                                   : f.z));
}

int32_t mesh_points(const tern_pme *self)
{
    return self->options.mesh[0] * self->options.mesh[1] * self->options.mesh[2];
}

MeshArgs arguments(const tern_pme *self)
{
    // A power of two, so that scaling loses nothing.
    int exponent = 0;
    (void)frexp(fmax(self->largest_source, 1e-20), &exponent);
    const int32_t *mesh = self->options.mesh;
    return {self->sources,
            self->window,
            {mesh[0], mesh[1], mesh[2]},
            ldexpf(static_cast<float>(LARGEST_CHARGE), -exponent),
            static_cast<int32_t *>(self->private_state),
            self->fft->mesh,
            self->influence_box};
}

using Kernel = void (*)(MeshArgs);

tern_status launch_by_cell(tern_pme *self, const Kernel (&kernels)[MAX_ORDER - MIN_ORDER + 1])
{
    const int order = self->options.order, threads = threads_per_atom(order);
    return cuda_launch(self->pool.ctx, kernels[order - MIN_ORDER],
                       static_cast<size_t>(self->sources.count) * threads, CELL_SLOTS * threads,
                       arguments(self));
}

tern_status prepare(tern_pme *self)
{
    self->private_state = tern_pool_buffer(&self->pool, mesh_points(self) + 3, sizeof(int32_t));
    return self->pool.status;
}

tern_status spread(tern_pme *self)
{
    TERN_TRY(launch_by_cell(self, {spread_kernel<3>, spread_kernel<4>, spread_kernel<5>,
                                   spread_kernel<6>, spread_kernel<7>, spread_kernel<8>}));
    return cuda_launch(self->pool.ctx, convert_kernel, (mesh_points(self) + 3) / 4, CONVERT_BLOCK,
                       arguments(self), mesh_points(self));
}

tern_status solve(tern_pme *self, const solve_args *args, int32_t count)
{
    return tern_solve_cuda(self->pool.ctx, args, count);
}

tern_status gather(tern_pme *self)
{
    return launch_by_cell(self, {gather_kernel<3>, gather_kernel<4>, gather_kernel<5>,
                                 gather_kernel<6>, gather_kernel<7>, gather_kernel<8>});
}

tern_status run_pass(tern_pme *self, const solve_args *args)
{
    const int32_t *size = self->options.mesh;
    TERN_TRY(spread(self));
    TERN_TRY(tern_fft_forward(self->fft));
    TERN_TRY(solve(self, args, size[0] * size[1] * (size[2] / 2 + 1)));
    TERN_TRY(tern_fft_backward(self->fft));
    return gather(self);
}

} // namespace

const pme_backend *tern_pme_backend_cuda(void)
{
    static const pme_backend backend = {prepare, run_pass};
    return &backend;
}
