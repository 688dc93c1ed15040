/* The convolution on the CPU. This file is compiled once per instruction set.
 *
 * A plane is transformed along z with y in the lanes, two real vectors to a complex one. It is then
 * transposed, and z stays in the lanes. Lanes beyond the mesh hold zeros. The multiplication
 * conjugates the spectrum, so the way back is made of forward transforms too. */
#include "fft/vectors.h"

#include "ewald/cpu_state.h"

#define transform SIMD_NAME(tern_fft_vectors)

static fft_buffers scratch_buffers(const mesh_task *task)
{
    return (fft_buffers){(fft_value *)task->scratch,
                         (fft_value *)(task->scratch + task->state->buffer_size)};
}

/* In floats. */
static size_t row_size(const cpu_state *state)
{
    return (size_t)state->row_vectors * 2 * SIMD_WIDTH;
}

/* Adds up a plane's strips into one row along y for each z. */
TERN_INLINE void fold_strips(const mesh_task *task, float *strip, float *rows, int order)
{
    const int32_t ny = task->pme->options.mesh[1], nz = task->pme->options.mesh[2];
    const size_t row = row_size(task->state), strip_size = task->state->strip_size;
    memset(rows, 0, (size_t)nz * row * sizeof *rows);
    for (int32_t z = 0; z < nz; z++) {
        float *first = strip + (size_t)z * strip_size;
#pragma omp simd
        for (int i = 0; i < (order - 1) * order; i++)
            first[i] += first[ny * order + i];
    }
    for (int32_t z = 0; z < nz; z++, strip += strip_size) {
        for (int32_t y = 0; y < ny; y += SIMD_WIDTH) {
            lanes parts[MAX_ORDER];
            TERN_UNROLL
            for (int k = 0; k < order; k += 4)
                lanes_from_rows(strip + (y * order + k), (size_t)order, parts + k);
            TERN_UNROLL
            for (int k = 0; k < order; k++)
                *(lanes *)(rows + (size_t)mesh_wrap(z + k, nz) * row + y) += parts[k];
        }
    }
    for (int32_t z = 0; z < nz && ny % SIMD_WIDTH != 0; z++)
        memset(rows + (size_t)z * row + ny, 0, (row - (size_t)ny) * sizeof *rows);
}

/* Writes a plane's strips from its rows. A strip's last vectors run into the next strip. */
TERN_INLINE void fill_strips(const mesh_task *task, const float *rows, float *strip, int order)
{
    const int32_t ny = task->pme->options.mesh[1], nz = task->pme->options.mesh[2];
    const size_t row = row_size(task->state), strip_size = task->state->strip_size;
    for (int32_t z = 0; z < nz; z++, strip += strip_size) {
        for (int32_t y = 0; y < ny; y += SIMD_WIDTH) {
            float *to = strip + (ptrdiff_t)y * order;
#pragma omp simd
            for (int lane = 0; lane < SIMD_WIDTH; lane++) {
                TERN_UNROLL
                for (int k = 0; k < order; k++)
                    to[lane * order + k] = (rows + (size_t)mesh_wrap(z + k, nz) * row + y)[lane];
            }
        }
        memcpy(strip + (ptrdiff_t)ny * order, strip, (size_t)(order - 1) * order * sizeof *strip);
    }
}

/* From `rows` rows of `columns` complex numbers to the reverse. Both buffers must have room for
 * whole vectors in both directions. */
static fft_buffers transpose(fft_buffers b, int32_t rows, int32_t from_vectors, int32_t columns,
                             int32_t to_vectors)
{
    const size_t pitch = (size_t)from_vectors * 2 * SIMD_WIDTH;
    memset(b.values + (size_t)rows * from_vectors, 0,
           (size_t)(to_vectors * SIMD_WIDTH - rows) * from_vectors * sizeof *b.values);
    for (int32_t column = 0; column < columns; column += 4) {
        const float *from = (const float *)(b.values + column / SIMD_WIDTH) + column % SIMD_WIDTH;
        fft_value *to = b.spare + (size_t)column * to_vectors;
        for (int32_t v = 0; v < to_vectors; v++, from += SIMD_WIDTH * pitch) {
            lanes re[4], im[4];
            lanes_from_rows(from, pitch, re);
            lanes_from_rows(from + SIMD_WIDTH, pitch, im);
            TERN_UNROLL
            for (int k = 0; k < 4; k++)
                to[k * to_vectors + v] = fft_pair(re[k], im[k]);
        }
    }
    return fft_exchange(b);
}

static fft_value *spectrum_at(const mesh_task *task, int32_t x, int32_t y)
{
    return (fft_value *)task->state->spectrum +
           ((size_t)y * (size_t)task->pme->options.mesh[0] + (size_t)x) *
               (size_t)task->state->wave_vectors;
}

static void forward_plane(const mesh_task *task, fft_buffers b, int32_t x)
{
    const cpu_state *state = task->state;
    const int32_t ny = task->pme->options.mesh[1], nz = task->pme->options.mesh[2];
    const int32_t kept = nz / 2 + 1, pairs = state->row_vectors, waves = state->wave_vectors;
    b = transform(&state->plans[2], b);
    for (int32_t z = 0, at = 0; z < kept; z++)
        for (int32_t v = 0; v < pairs; v++, at += 2)
            fft_separate(b.values[z * pairs + v], b.values[(z > 0 ? nz - z : 0) * pairs + v],
                         &b.spare[at], &b.spare[at + 1]);
    b = transform(&state->plans[1], transpose(fft_exchange(b), kept, 2 * pairs, ny, waves));
    for (int32_t y = 0; y < ny; y++)
        for (int32_t v = 0; v < waves; v++)
            spectrum_at(task, x, y)[v] = fft_scale(b.values[y * waves + v], 0.5f);
}

static fft_buffers backward_plane(const mesh_task *task, fft_buffers b, int32_t x)
{
    const cpu_state *state = task->state;
    const int32_t ny = task->pme->options.mesh[1], nz = task->pme->options.mesh[2];
    const int32_t kept = nz / 2 + 1, pairs = state->row_vectors, waves = state->wave_vectors;
    for (int32_t v = 0; v < waves; v++)
        for (int32_t y = 0; y < ny; y++)
            b.values[y * waves + v] = spectrum_at(task, x, y)[v];
    b = transpose(transform(&state->plans[1], b), ny, waves, kept, 2 * pairs);
    for (int32_t z = 0, at = 0; z < kept; z++)
        for (int32_t v = 0; v < pairs; v++, at += 2)
            fft_combine(b.values[at], b.values[at + 1], &b.spare[z * pairs + v],
                        &b.spare[(z > 0 ? nz - z : 0) * pairs + v]);
    return transform(&state->plans[2], fft_exchange(b));
}

/* Copies between a plane's rows and the mesh of the library's transforms. */
static void copy_plane(const mesh_task *task, float *rows, int32_t x, bool to_library)
{
    const size_t ny = (size_t)task->pme->options.mesh[1], nz = (size_t)task->pme->options.mesh[2];
    float *point = task->pme->fft->mesh + (size_t)x * ny * nz;
    for (size_t y = 0, row = row_size(task->state); y < ny; y++)
        for (size_t z = 0; z < nz; z++, point++)
            if (to_library)
                *point = rows[z * row + y];
            else
                rows[z * row + y] = *point;
}

void SIMD_NAME(tern_forward_planes)(const mesh_task *task)
{
    const fft_buffers b = scratch_buffers(task);
    for (int32_t x = task->begin; x < task->end; x++) {
        WITH_ORDER(task->pme->options.order, fold_strips, task,
                   task->state->strips + (size_t)x * task->state->plane_size, (float *)b.values);
        if (task->pme->fft)
            copy_plane(task, (float *)b.values, x, true);
        else
            forward_plane(task, b, x);
    }
}

void SIMD_NAME(tern_backward_planes)(const mesh_task *task)
{
    for (int32_t x = task->begin; x < task->end; x++) {
        fft_buffers b = scratch_buffers(task);
        if (task->pme->fft)
            copy_plane(task, (float *)b.values, x, false);
        else
            b = backward_plane(task, b, x);
        WITH_ORDER(task->pme->options.order, fill_strips, task, (const float *)b.values,
                   task->state->strips + (size_t)x * task->state->plane_size);
    }
}

/* Works out the influence of the waves at one y, and their energy and virial if those are wanted.
 */
static void renew_influence(const mesh_task *task, int32_t y, const fft_value *values,
                            float *influence)
{
    const solve_args solve = *task->solve;
    const int32_t waves = task->state->wave_vectors;
    double sums[SOLVE_SUMS] = {0};
    for (int32_t x = 0; x < solve.size[0]; x++, values += waves) {
        float terms[SOLVE_SUMS] = {0};
        for (int32_t z = 0; z <= solve.size[2] / 2; z++) {
            const solve_wave wave = solve_wave_at(&solve, x, y, z);
            const float re = values[z / SIMD_WIDTH].re[z % SIMD_WIDTH],
                        im = values[z / SIMD_WIDTH].im[z % SIMD_WIDTH];
            solve_wave_tally(&wave, re * re + im * im, terms);
            influence[x * waves * SIMD_WIDTH + z] = wave.influence;
        }
        for (int k = 0; k < SOLVE_SUMS; k++)
            sums[k] += terms[k];
    }
    for (int k = 0; solve.sums && k < SOLVE_SUMS; k++)
        sum_add(solve.sums + k, sums[k], task->pme->pool.ctx->faults);
}

/* After an even number of passes the values are back in the spectrum. */
void SIMD_NAME(tern_solve_lines)(const mesh_task *task)
{
    const fft_plan *plan = &task->state->plans[0];
    const size_t count = (size_t)plan->size * (size_t)plan->lines;
    const float sign = task->solve->sign;
    for (int32_t y = task->begin; y < task->end; y++) {
        lanes *influence = (lanes *)task->solve->influence + (size_t)y * count;
        const fft_buffers b =
            transform(plan, (fft_buffers){spectrum_at(task, 0, y), (fft_value *)task->scratch});
        if (task->renew)
            renew_influence(task, y, b.values, (float *)influence);
        for (size_t at = 0; at < count; at++) {
            const lanes factor = influence[at] * sign;
            b.values[at] = fft_pair(b.values[at].re * factor, b.values[at].im * -factor);
        }
        (void)transform(plan, b);
    }
}
