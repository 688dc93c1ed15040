/* The CPU back end: sharing the atoms and the mesh among threads. */
#include <string.h>

#include "ewald/cpu_state.h"
#include "ewald/solve_kernels.h"

TERN_CPU_SUM(solve, SOLVE_SUMS)

static tern_status prepare(tern_pme *self)
{
    const int32_t *size = self->options.mesh;
    const size_t slots = (size_t)self->workspace->slots.capacity;
    cpu_state *state = self->private_state = tern_pool_host(&self->pool, 1, sizeof *state);
    TERN_TRY(self->pool.status);
    state->row = size[2] + MAX_ORDER;
    state->places = tern_pool_buffer(&self->pool, slots, sizeof *state->places);
    state->reach = tern_pool_buffer(&self->pool, slots / SPAN, sizeof *state->reach);
    state->padded = tern_pool_buffer(
        &self->pool, (size_t)size[0] * (size_t)size[1] * (size_t)state->row, sizeof(float));
    return self->pool.status;
}

/* Within a parallel region, runs a kernel on one equal part of `count` per thread. */
static void share(const tern_pme *self, mesh_kernel *kernel, int32_t count)
{
    const int64_t parts = min_int(self->pool.ctx->threads, count);
#pragma omp for schedule(static)
    for (int64_t part = 0; part < parts; part++)
        kernel(self, self->private_state, (int32_t)(count * part / parts),
               (int32_t)(count * (part + 1) / parts));
}

static tern_status spread(tern_pme *self)
{
    const tern_context *ctx = self->pool.ctx;
#pragma omp parallel num_threads(ctx->threads)
    {
        share(self, SIMD_PICK(ctx, tern_locate), self->sources.count / SPAN);
        share(self, SIMD_PICK(ctx, tern_spread), self->options.mesh[0]);
    }
    return TERN_OK;
}

/* Most steps only multiply, which is worth a loop that vectorises. */
static tern_status solve(tern_pme *self, const solve_args *args, int32_t count)
{
    if (args->sums || !same_box(&args->lattice->box, args->influence_box))
        return tern_solve_cpu(self->pool.ctx, args, count);
    tern_complex *spectrum = args->spectrum;
    const float *influence = args->influence, sign = args->sign;
#pragma omp parallel for simd num_threads(self->pool.ctx->threads) schedule(static)
    for (int32_t point = 0; point < count; point++) {
        spectrum[point].re *= sign * influence[point];
        spectrum[point].im *= sign * influence[point];
    }
    return TERN_OK;
}

static tern_status gather(tern_pme *self)
{
    const cpu_state *state = self->private_state;
    const int32_t *size = self->options.mesh, order = self->options.order;
    *self->influence_box = self->workspace->slots.lattice->box;
#pragma omp parallel num_threads(self->pool.ctx->threads)
    {
#pragma omp for schedule(static)
        for (size_t r = 0; r < (size_t)size[0] * (size_t)size[1]; r++) {
            const float *from = self->fft->mesh + r * (size_t)size[2];
            float *to = state->padded + r * (size_t)state->row;
            memcpy(to, from, (size_t)size[2] * sizeof *to);
            for (int z = 0; z < order - 1; z++)
                to[size[2] + z] = from[z];
        }
        share(self, SIMD_PICK(self->pool.ctx, tern_gather), self->sources.count / SPAN);
    }
    return TERN_OK;
}

static tern_status run_pass(tern_pme *self, const solve_args *args)
{
    const int32_t *size = self->options.mesh;
    TERN_TRY(spread(self));
    TERN_TRY(tern_fft_forward(self->fft));
    TERN_TRY(solve(self, args, size[0] * size[1] * (size[2] / 2 + 1)));
    TERN_TRY(tern_fft_backward(self->fft));
    return gather(self);
}

const pme_backend *tern_pme_backend_cpu(void)
{
    static const pme_backend backend = {prepare, run_pass};
    return &backend;
}
