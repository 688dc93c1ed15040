/* Spreading and gathering on the CPU.
 *
 * Each thread owns a slab of the mesh and takes the atoms in slot order, so the thread count
 * changes no bits. Rows are padded along z, which makes an atom's points contiguous there. */
#include "core/quad.h"
#include "ewald/backend.h"

enum { QUADS = MAX_ORDER / 4, SPAN = 16 };

typedef struct cpu_state {
    mesh_place *places; /* per slot */
    /* Per SPAN slots: a bit for each of 64 ranges of planes that their atoms reach. */
    uint64_t *reach;
    float *padded;
    int32_t row; /* its length along z */
} cpu_state;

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

/* All of an axis's weights and slopes at once. */
TERN_INLINE void weigh(const pme_window *window, int order, float t, quad *weights, quad *slopes)
{
    TERN_UNROLL
    for (size_t h = 0; h < (size_t)(order + 3) / 4; h++) {
        weights[h] = quad_load(&window->coefficients[order - 1][4 * h]);
        slopes[h] = (quad){0};
        TERN_UNROLL
        for (int p = order - 2; p >= 0; p--) {
            slopes[h] = slopes[h] * t + weights[h];
            weights[h] = weights[h] * t + quad_load(&window->coefficients[p][4 * h]);
        }
    }
}

static uint64_t plane_bit(int32_t plane, int32_t planes)
{
    return (uint64_t)1 << (planes <= 64 ? plane : plane * 64 / planes);
}

static void locate_span(const tern_pme *self, const cpu_state *state, int32_t span)
{
    const tern_slots *slots = &self->workspace->slots;
    const int32_t *size = self->options.mesh;
    const tern_triangular inverse = slots->lattice->inverse;
    uint64_t reach = 0;
    for (int32_t slot = span * SPAN; slot < (span + 1) * SPAN; slot++) {
        if (slots->xq[slot].w == 0.0f)
            continue;
        state->places[slot] = mesh_locate(&inverse, size, slots_position(slots, slot));
        reach |= plane_bit(state->places[slot].base[0], size[0]);
    }
    state->reach[span] = reach;
}

TERN_INLINE void spread_atom(const tern_pme *self, const cpu_state *state, int order, int32_t slot,
                             int32_t begin, int32_t end)
{
    const int32_t *size = self->options.mesh;
    const mesh_place place = state->places[slot];
    const float charge = self->workspace->slots.xq[slot].w;
    quad w[3][QUADS], unused[QUADS];
    size_t rows[MAX_ORDER] = {0};
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++)
        weigh(&self->window, order, place.t[axis], w[axis], unused);
    TERN_UNROLL
    for (int j = 0; j < order; j++)
        rows[j] = (size_t)mesh_wrap(place.base[1] + j, size[1]) * (size_t)state->row +
                  (size_t)place.base[2];
    const size_t plane_size = (size_t)size[1] * (size_t)state->row;
    const int32_t planes = size[0];
    float *padded = state->padded;
    TERN_UNROLL
    for (int i = 0; i < order; i++) {
        const int32_t x = mesh_wrap(place.base[0] + i, planes);
        if (x < begin || x >= end)
            continue;
        TERN_UNROLL
        for (size_t h = 0; h < (size_t)(order + 3) / 4; h++) {
            const quad xz = w[2][h] * (charge * w[0][i / 4][i % 4]);
            TERN_UNROLL
            for (int j = 0; j < order; j++) {
                float *points = padded + (size_t)x * plane_size + rows[j] + 4 * h;
                quad_store(points, quad_load(points) + xz * w[1][j / 4][j % 4]);
            }
        }
    }
}

TERN_INLINE void spread_slab(const tern_pme *self, const cpu_state *state, int order, int32_t begin,
                             int32_t end)
{
    const tern_slots *slots = &self->workspace->slots;
    const int32_t *size = self->options.mesh;
    const size_t row = (size_t)state->row, first = (size_t)begin * (size_t)size[1],
                 last = (size_t)end * (size_t)size[1];
    memset(state->padded + first * row, 0, (last - first) * row * sizeof(float));
    uint64_t wanted = 0;
    for (int32_t base = begin - order + 1; base < end; base++)
        wanted |= plane_bit(base < 0 ? base + size[0] : base, size[0]);
    for (int32_t span = 0; span < slots->count / SPAN; span++)
        for (int32_t slot = span * SPAN; state->reach[span] & wanted && slot < (span + 1) * SPAN;
             slot++)
            if (slots->xq[slot].w != 0.0f)
                spread_atom(self, state, order, slot, begin, end);
    for (size_t r = first; r < last; r++) {
        float *to = self->fft->mesh + r * (size_t)size[2];
        memcpy(to, state->padded + r * row, (size_t)size[2] * sizeof *to);
        for (int z = 0; z < order - 1; z++)
            to[z] += state->padded[r * row + (size_t)(size[2] + z)];
    }
}

TERN_INLINE void gather_span(const tern_pme *self, const cpu_state *state, int order, int32_t span)
{
    const tern_slots slots = self->workspace->slots;
    const int32_t *size = self->options.mesh;
    for (int32_t slot = span * SPAN; slot < (span + 1) * SPAN; slot++) {
        if (slots.xq[slot].w == 0.0f)
            continue;
        const mesh_place *place = &state->places[slot];
        quad w[3][QUADS], dw[3][QUADS];
        TERN_UNROLL
        for (int axis = 0; axis < 3; axis++)
            weigh(&self->window, order, place->t[axis], w[axis], dw[axis]);
        tern_vec3 gradient = vec3_zero();
        TERN_UNROLL
        for (int h = 0; h < (order + 3) / 4; h++) {
            quad by_x = {0}, by_y = {0}, plain = {0};
            TERN_UNROLL
            for (int i = 0; i < order; i++) {
                const size_t plane =
                    (size_t)mesh_wrap(place->base[0] + i, size[0]) * (size_t)size[1];
                quad sum = {0}, slope = {0};
                TERN_UNROLL
                for (int j = 0; j < order; j++) {
                    const size_t r = plane + (size_t)mesh_wrap(place->base[1] + j, size[1]);
                    const quad potential = quad_load(state->padded + r * (size_t)state->row +
                                                     (size_t)(place->base[2] + 4 * h));
                    sum += potential * w[1][j / 4][j % 4];
                    slope += potential * dw[1][j / 4][j % 4];
                }
                by_x += sum * dw[0][i / 4][i % 4];
                by_y += slope * w[0][i / 4][i % 4];
                plain += sum * w[0][i / 4][i % 4];
            }
            gradient = vec3_add(gradient, vec3(quad_sum(by_x * w[2][h]), quad_sum(by_y * w[2][h]),
                                               quad_sum(plain * dw[2][h])));
        }
        slots_add_force(&slots, slot,
                        mesh_force(&slots.lattice->inverse, size, gradient, slots.xq[slot].w));
    }
}

/* Order 4 is nearly always the one, and gets unrolled code of its own. The bound on the others
 * tells the compiler how far to unroll them. */
static tern_status spread(tern_pme *self)
{
    const cpu_state *state = self->private_state;
    const int32_t planes = self->options.mesh[0], order = self->options.order;
    const int32_t slabs = min_int(self->pool.ctx->threads, planes);
#pragma omp parallel num_threads(self->pool.ctx->threads)
    {
#pragma omp for schedule(static)
        for (int32_t span = 0; span < self->workspace->slots.count / SPAN; span++)
            locate_span(self, state, span);
#pragma omp for schedule(static) nowait
        for (int32_t slab = 0; slab < slabs; slab++) {
            const int32_t begin = planes * slab / slabs, end = planes * (slab + 1) / slabs;
            if (order == 4)
                spread_slab(self, state, 4, begin, end);
            else
                spread_slab(self, state, min_int(order, MAX_ORDER), begin, end);
        }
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
#pragma omp for schedule(static) nowait
        for (int32_t span = 0; span < self->workspace->slots.count / SPAN; span++) {
            if (order == 4)
                gather_span(self, state, 4, span);
            else
                gather_span(self, state, min_int(order, MAX_ORDER), span);
        }
    }
    return TERN_OK;
}

const pme_backend *tern_pme_backend_cpu(void)
{
    static const pme_backend backend = {prepare, spread, gather};
    return &backend;
}
