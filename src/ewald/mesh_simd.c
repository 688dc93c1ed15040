/* Spreading and gathering on the CPU. This file is compiled once per instruction set.
 *
 * Each thread owns a slab of the mesh and takes the atoms in one order, so the thread count changes
 * no bits. Rows are padded along z, which makes an atom's points contiguous there. */
#include "core/simd.h"

#include "ewald/cpu_state.h"

enum { QUADS = MAX_ORDER / 4 };

/* All of an axis's weights and slopes at once. */
TERN_INLINE void weigh(const pme_window *window, int order, float t, quad *weights, quad *slopes)
{
    TERN_UNROLL
    for (size_t h = 0; h < (size_t)(order + 3) / 4; h++) {
        weights[h] = quad_load(&window->coefficients[window_degree(order)][4 * h]);
        slopes[h] = (quad){0};
        TERN_UNROLL
        for (int p = window_degree(order) - 1; p >= 0; p--) {
            slopes[h] = quad_scale_add(slopes[h], t, weights[h]);
            weights[h] = quad_scale_add(weights[h], t, quad_load(&window->coefficients[p][4 * h]));
        }
    }
}

static uint64_t plane_bit(int32_t plane, int32_t planes)
{
    return (uint64_t)1 << (planes <= 64 ? plane : plane * 64 / planes);
}

static void locate_span(const tern_pme *self, const cpu_state *state, int32_t span)
{
    const tern_slots *slots = &self->sources;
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
    const float charge = self->sources.xq[slot].w;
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
                quad_store(points, quad_scale_add(xz, w[1][j / 4][j % 4], quad_load(points)));
            }
        }
    }
}

TERN_INLINE void spread_slab(const tern_pme *self, const cpu_state *state, int order, int32_t begin,
                             int32_t end)
{
    const tern_slots *slots = &self->sources;
    const int32_t *size = self->options.mesh;
    const size_t row = (size_t)state->row, first = (size_t)begin * (size_t)size[1],
                 last = (size_t)end * (size_t)size[1];
    memset(state->padded + first * row, 0, (last - first) * row * sizeof(float));
    uint64_t wanted = 0;
    for (int32_t base = begin - order + 1; base < end; base++)
        wanted |= plane_bit(base < 0 ? base + size[0] : base, size[0]);
    /* An atom's loads would stall on its neighbour's stores, so four distant spans take turns. */
    const int32_t stride = slots->count / CELL_SLOTS;
    for (int32_t start = 0; start < stride; start++) {
        int32_t spans[CELL_SLOTS / SPAN], count = 0;
        for (int32_t span = start; span < slots->count / SPAN; span += stride)
            if (state->reach[span] & wanted)
                spans[count++] = span;
        for (int32_t i = 0; i < SPAN; i++)
            for (int32_t k = 0; k < count; k++)
                if (slots->xq[spans[k] * SPAN + i].w != 0.0f)
                    spread_atom(self, state, order, spans[k] * SPAN + i, begin, end);
    }
    for (size_t r = first; r < last; r++) {
        float *to = self->fft->mesh + r * (size_t)size[2];
        memcpy(to, state->padded + r * row, (size_t)size[2] * sizeof *to);
        for (int z = 0; z < order - 1; z++)
            to[z] += state->padded[r * row + (size_t)(size[2] + z)];
    }
}

TERN_INLINE void gather_span(const tern_pme *self, const cpu_state *state, int order, int32_t span)
{
    const tern_slots slots = self->sources;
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
                    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): weigh() set all j */
                    sum = quad_scale_add(potential, w[1][j / 4][j % 4], sum);
                    slope = quad_scale_add(potential, dw[1][j / 4][j % 4], slope);
                }
                by_x = quad_scale_add(sum, dw[0][i / 4][i % 4], by_x);
                by_y = quad_scale_add(slope, w[0][i / 4][i % 4], by_y);
                plain = quad_scale_add(sum, w[0][i / 4][i % 4], plain);
            }
            gradient = vec3_add(gradient, vec3(quad_sum(by_x * w[2][h]), quad_sum(by_y * w[2][h]),
                                               quad_sum(plain * dw[2][h])));
        }
        slots_add_force(&slots, slot,
                        mesh_force(&slots.lattice->inverse, size, gradient, slots.xq[slot].w));
    }
}

void SIMD_NAME(tern_locate)(const tern_pme *self, const cpu_state *state, int32_t begin,
                            int32_t end)
{
    for (int32_t span = begin; span < end; span++)
        locate_span(self, state, span);
}

/* Order 4 is nearly always the one, and gets unrolled code of its own. The bound on the others
 * tells the compiler how far to unroll them. */
void SIMD_NAME(tern_spread)(const tern_pme *self, const cpu_state *state, int32_t begin,
                            int32_t end)
{
    const int32_t order = self->options.order;
    if (order == 4)
        spread_slab(self, state, 4, begin, end);
    else
        spread_slab(self, state, min_int(order, MAX_ORDER), begin, end);
}

void SIMD_NAME(tern_gather)(const tern_pme *self, const cpu_state *state, int32_t begin,
                            int32_t end)
{
    const int32_t order = self->options.order;
    for (int32_t span = begin; span < end; span++) {
        if (order == 4)
            gather_span(self, state, 4, span);
        else
            gather_span(self, state, min_int(order, MAX_ORDER), span);
    }
}
