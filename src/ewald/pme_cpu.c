/* The CPU back end: sharing the atoms and the mesh among threads. */
#include "ewald/cpu_state.h"
#include "ewald/solve_kernels.h"

TERN_CPU_SUM(solve, SOLVE_SUMS)

static size_t round_up(size_t count, size_t multiple)
{
    return (count + multiple - 1) / multiple * multiple;
}

static void lay_out_patch(const pme_window *window, cpu_state *state)
{
    for (int p = 0; p <= MAX_WINDOW_DEGREE; p++)
        for (int at = 0; at < window->order * window->order; at++) {
            state->patch[0][p][at] = window->coefficients[p][at / window->order];
            state->patch[1][p][at] = window->coefficients[p][at % window->order];
        }
}

static tern_status prepare(tern_pme *self)
{
    tern_pool *pool = &self->pool;
    const tern_simd simd = pool->ctx->simd;
    const size_t width = simd == TERN_SIMD_AVX512 ? 16 : simd == TERN_SIMD_AVX2 ? 8 : 4;
    const int32_t *size = self->options.mesh;
    const size_t nx = (size_t)size[0], ny = (size_t)size[1], nz = (size_t)size[2];
    const size_t order = (size_t)self->options.order;
    const size_t row = round_up(ny, 2 * width), waves = round_up(nz / 2 + 1, width);
    cpu_state *state = self->private_state = tern_pool_buffer(pool, 1, sizeof *state);
    TERN_TRY(pool->status);
    lay_out_patch(&self->window, state);
    state->row_vectors = (int32_t)(row / (2 * width));
    state->wave_vectors = (int32_t)(waves / width);
    /* Whole vectors may run past the last strip. */
    state->strip_size = round_up((ny + order - 1) * order, width);
    state->plane_size = round_up(nz * state->strip_size + (width + 1) * order, 16);
    state->buffer_size = round_up(2 * waves * (row > nx ? row : nx), 16);
    state->scratch_size = 2 * state->buffer_size + state->plane_size;
    state->reach = tern_pool_buffer(pool, (size_t)self->workspace->slots.capacity / CELL_SLOTS,
                                    sizeof *state->reach);
    state->strips = tern_pool_buffer(pool, nx * state->plane_size, sizeof(float));
    state->scratch =
        tern_pool_buffer(pool, (size_t)pool->ctx->threads * state->scratch_size, sizeof(float));
    self->influence = tern_pool_buffer(pool, nx * ny * waves, sizeof(float));
    if (self->fft)
        return pool->status;
    state->spectrum = tern_pool_buffer(pool, nx * ny * waves, sizeof(tern_complex));
    for (int axis = 0; axis < 3; axis++)
        state->plans[axis] =
            tern_fft_plan(pool, size[axis], axis < 2 ? state->wave_vectors : state->row_vectors);
    return pool->status;
}

/* Within a parallel region, runs a kernel on one equal part of `count` per thread. A part of two
 * such calls goes to the same thread, so they need no barrier between them. */
static void share(mesh_task task, mesh_kernel *kernel, int32_t count)
{
    const int64_t parts = min_int(task.pme->pool.ctx->threads, count);
#pragma omp for schedule(static) nowait
    for (int64_t part = 0; part < parts; part++) {
        task.scratch = task.state->scratch + (size_t)part * task.state->scratch_size;
        task.begin = (int32_t)(count * part / parts);
        task.end = (int32_t)(count * (part + 1) / parts);
        kernel(&task);
    }
}

static void spread(mesh_task task)
{
    const tern_pme *self = task.pme;
    share(task, SIMD_PICK(self->pool.ctx, tern_find_reach), self->sources.count / CELL_SLOTS);
#pragma omp barrier
    share(task, SIMD_PICK(self->pool.ctx, tern_spread), self->options.mesh[0]);
    share(task, SIMD_PICK(self->pool.ctx, tern_forward_planes), self->options.mesh[0]);
}

static void gather(mesh_task task)
{
    const tern_pme *self = task.pme;
    share(task, SIMD_PICK(self->pool.ctx, tern_backward_planes), self->options.mesh[0]);
#pragma omp barrier
    share(task, SIMD_PICK(self->pool.ctx, tern_gather), self->sources.count / CELL_SLOTS);
}

/* Most steps only multiply, which is worth a loop that vectorises. */
static tern_status multiply(mesh_task task)
{
    tern_context *ctx = task.pme->pool.ctx;
    const int32_t *size = task.solve->size, count = size[0] * size[1] * (size[2] / 2 + 1);
    if (task.renew)
        return tern_solve_cpu(ctx, task.solve, count);
    tern_complex *spectrum = task.solve->spectrum;
    const float *influence = task.solve->influence, sign = task.solve->sign;
#pragma omp parallel for simd num_threads(ctx->threads) schedule(static)
    for (int32_t point = 0; point < count; point++) {
        spectrum[point].re *= sign * influence[point];
        spectrum[point].im *= sign * influence[point];
    }
    return TERN_OK;
}

static tern_status run_with_fftw(mesh_task task)
{
#pragma omp parallel num_threads(task.pme->pool.ctx->threads)
    spread(task);
    TERN_TRY(tern_fft_forward(task.pme->fft));
    TERN_TRY(multiply(task));
    TERN_TRY(tern_fft_backward(task.pme->fft));
#pragma omp parallel num_threads(task.pme->pool.ctx->threads)
    gather(task);
    return TERN_OK;
}

static tern_status run_fused(mesh_task task)
{
    const tern_context *ctx = task.pme->pool.ctx;
#pragma omp parallel num_threads(ctx->threads)
    {
        spread(task);
#pragma omp barrier
        share(task, SIMD_PICK(ctx, tern_solve_lines), task.pme->options.mesh[1]);
#pragma omp barrier
        gather(task);
    }
    return TERN_OK;
}

static void weigh_sources(tern_pme *self)
{
    const tern_slots slots = self->sources;
#pragma omp parallel for num_threads(self->pool.ctx->threads) schedule(static)
    for (int32_t slot = 0; slot < slots.count; slot++)
        self->weighted[slot] = weighed_slot(&slots, self->source_weights, slot);
    self->sources.xq = self->weighted;
}

static tern_status run_pass(tern_pme *self, const solve_args *solve, const close_mesh_args *closing)
{
    if (self->source_weights)
        weigh_sources(self);
    const mesh_task task = {.pme = self,
                            .state = self->private_state,
                            .solve = solve,
                            .renew = solve->sums ||
                                     !same_box(&solve->lattice->box, self->influence_box)};
    TERN_TRY(self->fft ? run_with_fftw(task) : run_fused(task));
    *self->influence_box = solve->lattice->box;
    for (int32_t k = 0; closing && k < SOLVE_SUMS; k++)
        close_mesh_item(closing, k);
    return TERN_OK;
}

const pme_backend *tern_pme_backend_cpu(void)
{
    static const pme_backend backend = {prepare, run_pass};
    return &backend;
}
