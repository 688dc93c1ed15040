// The convolution on the GPU, in three kernels that transform in shared memory: planes; lines along
// x, there and back; and planes again. Where a plane is too large, its y axis gets kernels of its
// own.
//
// The multiplication conjugates the spectrum, so the way back is made of forward transforms too.
#include "ewald/cuda_state.cuh"
#include "fft/block.cuh"

namespace
{

// Small enough to start where one block of the pair kernel has ended.
constexpr int MAX_BLOCK = 256;
constexpr int32_t SHARED_BYTES = 48 * 1024;
// Blocks that start early hold registers while they wait. That pays up to this many atoms per
// multiprocessor, where the mesh takes longer than the pairs.
constexpr int32_t EARLY_ATOMS = 256;

// A block takes some rows along z, two to a complex line.
struct RowArgs {
    int32_t *charges;
    float *potential;
    tern_complex *spectrum;
    tern_faults *faults;
    float unit;
    int32_t rows, row_count; // of a block, and of the mesh
    int32_t buffer_size;
    fft_divisor length, kept;
    fft_plan plans[2]; // along z, and along y if the rows are a plane
};

// A block takes a power of two of the spectrum's lines along x or y.
struct LineArgs {
    tern_complex *spectrum;
    int32_t stride, line_count;
    int32_t line_bits;
    fft_plan plan;
};

__device__ __forceinline__ fft_value *shared_values()
{
    extern __shared__ fft_value dynamic_values[];
    return dynamic_values;
}

__device__ __forceinline__ void copy_roots(const fft_plan &plan, tern_complex *to)
{
    TERN_ROLLED
    for (int32_t k = team_member(); k < plan.size; k += team_size())
        start_copy(to + k, plan.roots + k);
}

struct RowBlock {
    FftBuffers buffers;
    tern_complex *roots; // along z, then along y
    int32_t first, rows, pairs;
};

__device__ __forceinline__ RowBlock begin_rows(const RowArgs &a)
{
    fft_value *const shared = shared_values();
    auto *roots = reinterpret_cast<tern_complex *>(shared + 2 * a.buffer_size);
    copy_roots(a.plans[0], roots);
    copy_roots(a.plans[1], roots + a.length.value);
    const int32_t first = static_cast<int32_t>(blockIdx.x) * a.rows;
    const int32_t rows = min_int(a.rows, a.row_count - first);
    await_predecessor();
    return {{shared, shared + a.buffer_size}, roots, first, rows, (rows + 1) / 2};
}

// Calls visit(point, value, paired) for the first row of each pair: a point of the block's part of
// the mesh, the value that holds it, and whether there is a second row.
template <typename Visit>
__device__ __forceinline__ void for_points(const RowArgs &a, const RowBlock &b, Visit visit)
{
    TERN_ROLLED
    for (int32_t item = team_member(); item < b.pairs * a.length.value; item += team_size()) {
        const int32_t pair = fft_divide(item, a.length), skipped = pair * a.length.value;
        visit(item + skipped, b.buffers.values[(item - skipped) * a.plans[0].lines + pair],
              2 * pair + 1 < b.rows);
    }
}

// The same for the waves: their place in the spectrum's rows, and in the lines with their mirrors.
template <typename Visit>
__device__ __forceinline__ void for_waves(const RowArgs &a, const RowBlock &b, Visit visit)
{
    TERN_ROLLED
    for (int32_t item = team_member(); item < b.pairs * a.kept.value; item += team_size()) {
        const int32_t pair = fft_divide(item, a.kept), skipped = pair * a.kept.value;
        const int32_t z = item - skipped, mirror = z > 0 ? a.length.value - z : 0;
        visit(item + skipped, z * a.plans[0].lines + pair, mirror * a.plans[0].lines + pair,
              2 * pair + 1 < b.rows);
    }
}

__device__ __forceinline__ void take_charges(const RowArgs &a, const RowBlock &b)
{
    int32_t *charges = a.charges + b.first * a.length.value;
    for_points(a, b, [&](int32_t point, fft_value &value, bool paired) {
        start_copy(&value.re, charges + point);
        start_copy(&value.im, charges + (paired ? point + a.length.value : point));
    });
    finish_copies();
    bool fits = true;
    for_points(a, b, [&](int32_t point, fft_value &value, bool paired) {
        const float first = static_cast<float>(__float_as_int(value.re));
        const float second = paired ? static_cast<float>(__float_as_int(value.im)) : 0.0f;
        fits &= fmaxf(fabsf(first), fabsf(second)) <= static_cast<float>(POINT_LIMIT);
        value = fft_scale(fft_pair(first, second), 0.5f * a.unit);
        charges[point] = 0;
        if (paired)
            charges[point + a.length.value] = 0;
    });
    if (!fits)
        fault_raise(a.faults, FAULT_MESH);
    __syncthreads();
}

__global__ void __launch_bounds__(MAX_BLOCK) forward_rows_kernel(const __grid_constant__ RowArgs a)
{
    RowBlock b = begin_rows(a);
    take_charges(a, b);
    // One copy of the passes serves both axes, because fetching code is much of the time.
    TERN_ROLLED
    for (int axis = 0;; axis++) {
        block_transform(a.plans[axis], b.roots + axis * a.length.value, b.buffers);
        if (axis > 0)
            break;
        for_waves(a, b, [&](int32_t place, int32_t wave, int32_t mirror, bool) {
            fft_separate(b.buffers.values[wave], b.buffers.values[mirror], &b.buffers.spare[place],
                         &b.buffers.spare[place + a.kept.value]);
        });
        b.buffers.exchange();
    }
    auto *spectrum = reinterpret_cast<fft_value *>(a.spectrum) + b.first * a.kept.value;
    TERN_ROLLED
    for (int32_t at = team_member(); at < b.rows * a.kept.value; at += team_size())
        spectrum[at] = b.buffers.values[at];
}

__global__ void __launch_bounds__(MAX_BLOCK) backward_rows_kernel(const __grid_constant__ RowArgs a)
{
    RowBlock b = begin_rows(a);
    const tern_complex *spectrum = a.spectrum + b.first * a.kept.value;
    TERN_ROLLED
    for (int32_t at = team_member(); at < b.rows * a.kept.value; at += team_size())
        start_copy(b.buffers.values + at, spectrum + at);
    finish_copies();
    __syncthreads();
    TERN_ROLLED
    for (int axis = 1;; axis--) {
        block_transform(a.plans[axis], b.roots + axis * a.length.value, b.buffers);
        if (axis == 0)
            break;
        for_waves(a, b, [&](int32_t place, int32_t wave, int32_t mirror, bool paired) {
            fft_combine(b.buffers.values[place],
                        paired ? b.buffers.values[place + a.kept.value] : fft_pair(0.0f, 0.0f),
                        &b.buffers.spare[wave], &b.buffers.spare[mirror]);
        });
        b.buffers.exchange();
    }
    float *potential = a.potential + b.first * a.length.value;
    for_points(a, b, [&](int32_t point, fft_value value, bool paired) {
        potential[point] = value.re;
        if (paired)
            potential[point + a.length.value] = value.im;
    });
}

// A thread loads, multiplies and stores points of one line.
struct LineBlock {
    FftBuffers buffers;
    tern_complex *roots;
    int32_t line, start;
};

// Calls visit(i, point, at) with an index along the line, in the spectrum and in the buffers.
template <typename Visit>
__device__ __forceinline__ void for_line(const LineArgs &a, const LineBlock &b, Visit visit)
{
    const int32_t end = b.line < a.line_count ? a.plan.size << a.line_bits : 0;
    TERN_ROLLED
    for (int32_t at = team_member(); at < end; at += team_size())
        visit(at >> a.line_bits, b.start + (at >> a.line_bits) * a.stride, at);
}

__device__ __forceinline__ LineBlock begin_lines(const LineArgs &a)
{
    fft_value *const shared = shared_values();
    const int32_t size = a.plan.size << a.line_bits;
    const int32_t line =
        static_cast<int32_t>(blockIdx.x << a.line_bits) + (team_member() & (a.plan.lines - 1));
    const LineBlock b = {
        {shared, shared + size}, reinterpret_cast<tern_complex *>(shared + 2 * size), line, line};
    copy_roots(a.plan, b.roots);
    return b;
}

__device__ __forceinline__ void load_lines(const LineArgs &a, const LineBlock &b)
{
    await_predecessor();
    for_line(a, b, [&](int32_t, int32_t point, int32_t at) {
        start_copy(b.buffers.values + at, a.spectrum + point);
    });
    finish_copies();
}

__device__ __forceinline__ void store_lines(const LineArgs &a, const LineBlock &b)
{
    for_line(a, b, [&](int32_t, int32_t point, int32_t at) {
        reinterpret_cast<fft_value *>(a.spectrum)[point] = b.buffers.values[at];
    });
}

__global__ void __launch_bounds__(MAX_BLOCK) y_lines_kernel(const __grid_constant__ LineArgs a)
{
    LineBlock b = begin_lines(a);
    b.start += b.line / a.stride * a.stride * (a.plan.size - 1);
    load_lines(a, b);
    __syncthreads();
    block_transform(a.plan, b.roots, b.buffers);
    store_lines(a, b);
}

// Works out the influence of the thread's waves, and their energy and virial if those are wanted.
__device__ __forceinline__ void renew_influence(const LineArgs &a, const LineBlock &b,
                                                const solve_args &solve, float *influence,
                                                tern_faults *faults)
{
    const int32_t kept = solve.size[2] / 2 + 1, y = b.line / kept, z = b.line - y * kept;
    float terms[SOLVE_SUMS] = {};
    for_line(a, b, [&](int32_t x, int32_t point, int32_t at) {
        const solve_wave wave = solve_wave_at(&solve, x, y, z);
        const fft_value value = b.buffers.values[at];
        solve_wave_tally(&wave, value.re * value.re + value.im * value.im, terms);
        solve.influence[point] = influence[at] = wave.influence;
    });
    if (solve.sums)
        warp_add_sums(
            terms, [&](int i) { return solve.sums + i; }, faults);
}

__global__ void __launch_bounds__(MAX_BLOCK)
    solve_lines_kernel(const __grid_constant__ LineArgs a, const __grid_constant__ solve_args solve,
                       tern_faults *faults)
{
    LineBlock b = begin_lines(a);
    float *influence = reinterpret_cast<float *>(b.roots + a.plan.size);
    for_line(a, b, [&](int32_t, int32_t point, int32_t at) {
        start_copy(influence + at, solve.influence + point);
    });
    const bool renew = !same_box(&solve.lattice->box, solve.influence_box) || solve.sums;
    load_lines(a, b);
    TERN_ROLLED
    for (bool back = false;; back = true) {
        __syncthreads();
        block_transform(a.plan, b.roots, b.buffers);
        if (back)
            break;
        if (renew)
            renew_influence(a, b, solve, influence, faults);
        for_line(a, b, [&](int32_t, int32_t, int32_t at) {
            const fft_value product = fft_scale(b.buffers.values[at], solve.sign * influence[at]);
            b.buffers.values[at] = fft_pair(product.re, -product.im);
        });
    }
    store_lines(a, b);
}

// An odd number of lines keeps a row's points in different banks.
int32_t lines_for_rows(int32_t rows)
{
    return (rows + 1) / 2 | 1;
}

int32_t row_buffer_size(int32_t rows, int32_t length)
{
    return max_int(lines_for_rows(rows) * length, (rows + rows % 2) * (length / 2 + 1));
}

int32_t row_bytes(int32_t rows, int32_t length, bool plane)
{
    return (2 * row_buffer_size(rows, length) + length + (plane ? rows : 0)) * sizeof(fft_value);
}

int32_t line_bytes(int32_t lines, int32_t length)
{
    return length * (lines * (2 * sizeof(fft_value) + sizeof(float)) + sizeof(tern_complex));
}

// As many as coalesce well, if that leaves room and a block for every second multiprocessor.
int32_t lines_per_block(const tern_context *ctx, int32_t line_count, int32_t length)
{
    int32_t lines = 16;
    while (lines > 1 && (line_bytes(lines, length) > SHARED_BYTES ||
                         (lines > 4 && 2 * line_count < lines * ctx->info.processor_count)))
        lines /= 2;
    return lines;
}

// A thread for every two values.
uint32_t block_size(int32_t values)
{
    return static_cast<uint32_t>(min_int(MAX_BLOCK, (values + 2 * WARP - 1) / (2 * WARP) * WARP));
}

template <typename Kernel, typename... Arguments>
tern_status launch(tern_pme *self, Kernel kernel, int32_t blocks, int32_t values, int32_t bytes,
                   const Arguments &...arguments)
{
    const uint32_t threads = block_size(values);
    const size_t total = static_cast<size_t>(blocks) * threads;
    const bool early = static_cast<const CudaMesh *>(self->private_state)->starts_early;
    return cuda_launch_with(self->pool.ctx, kernel, total, threads,
                            {static_cast<size_t>(bytes), early}, arguments...);
}

template <typename Kernel, typename... Arguments>
tern_status launch_lines(tern_pme *self, Kernel kernel, int axis, const Arguments &...arguments)
{
    const CudaMesh &mesh = *static_cast<const CudaMesh *>(self->private_state);
    const int32_t *size = self->options.mesh, kept = size[2] / 2 + 1;
    const fft_plan &plan = mesh.plans[axis];
    const LineArgs a = {mesh.spectrum, axis == 0 ? size[1] * kept : kept, size[1 - axis] * kept,
                        count_bits(static_cast<uint32_t>(plan.lines - 1)), plan};
    return launch(self, kernel, (a.line_count + plan.lines - 1) / plan.lines,
                  plan.lines * plan.size, line_bytes(plan.lines, plan.size), a, arguments...);
}

tern_status launch_rows(tern_pme *self, void (*kernel)(RowArgs), float unit)
{
    const CudaMesh &mesh = *static_cast<const CudaMesh *>(self->private_state);
    const int32_t *size = self->options.mesh;
    const RowArgs a = {mesh.charges,
                       mesh.potential,
                       mesh.spectrum,
                       self->pool.ctx->faults,
                       unit,
                       mesh.rows,
                       size[0] * size[1],
                       row_buffer_size(mesh.rows, size[2]),
                       fft_divisor_of(size[2]),
                       fft_divisor_of(size[2] / 2 + 1),
                       {mesh.plans[2], mesh.whole_planes ? mesh.plans[1] : fft_plan{}}};
    return launch(self, kernel, (a.row_count + a.rows - 1) / a.rows, a.buffer_size,
                  row_bytes(a.rows, size[2], mesh.whole_planes), a);
}

} // namespace

tern_status tern_plan_convolution(tern_pme *self, CudaMesh *mesh)
{
    tern_pool *pool = &self->pool;
    const int32_t *size = self->options.mesh, kept = size[2] / 2 + 1;
    TERN_TRY(cuda_enter(pool->ctx));
    mesh->starts_early =
        self->workspace->atom_count <= EARLY_ATOMS * pool->ctx->info.processor_count &&
        cuda_can_start_early(reinterpret_cast<const void *>(y_lines_kernel));
    mesh->whole_planes = row_bytes(size[1], size[2], true) <= SHARED_BYTES;
    mesh->rows = mesh->whole_planes ? size[1] : 30;
    while (mesh->rows > 2 && row_bytes(mesh->rows, size[2], false) > SHARED_BYTES)
        mesh->rows -= 4;
    mesh->plans[0] =
        tern_fft_plan(pool, size[0], lines_per_block(pool->ctx, size[1] * kept, size[0]));
    mesh->plans[1] = tern_fft_plan(
        pool, size[1],
        mesh->whole_planes ? kept : lines_per_block(pool->ctx, size[0] * kept, size[1]));
    mesh->plans[2] = tern_fft_plan(pool, size[2], lines_for_rows(mesh->rows));
    return pool->status;
}

tern_status tern_convolve_cuda(tern_pme *self, const solve_args *solve, float unit)
{
    const bool whole_planes = static_cast<const CudaMesh *>(self->private_state)->whole_planes;
    TERN_TRY(launch_rows(self, forward_rows_kernel, unit));
    TERN_TRY(whole_planes ? TERN_OK : launch_lines(self, y_lines_kernel, 1));
    TERN_TRY(launch_lines(self, solve_lines_kernel, 0, *solve, self->pool.ctx->faults));
    TERN_TRY(whole_planes ? TERN_OK : launch_lines(self, y_lines_kernel, 1));
    return launch_rows(self, backward_rows_kernel, unit);
}
