/* Pair forces on the CPU. This file is compiled once per instruction set.
 *
 * A vector of listed atoms is gathered, meets the cluster's atoms a group at a time, and has its
 * forces scattered back. A group's pairs are interleaved to hide the latency of their arithmetic. */
#include "core/simd.h"

#include "nbnxm/cpu_state.h"
#include "nbnxm/pair_math.h"

#ifndef XG
#define XG 4
#endif
#ifndef XP
#define XP 1
#endif
#ifndef XK
#define XK 0
#endif
#ifndef XU
#define XU 0
#endif
enum { STRETCH = 512, STRETCH_VECTORS = STRETCH / SIMD_WIDTH, GROUP = XG };

/* With a guess y of 1/r and the residual e = r^2 y^2 - OFFSET, one Newton step gives
 * r^-3 = y^3 e CUBE_SCALE. The charges take that factor, and the polynomial its inverse. */
#define OFFSET (5.0f / 3.0f)
#define CUBE_SCALE (1.0 / (1.0 - OFFSET))

typedef struct listed_vector {
    lanes xq[4];
    quad forces[SIMD_WIDTH];
} listed_vector;

/* A part of a run, unpacked. */
typedef struct stretch {
    int_lanes offsets[STRETCH_VECTORS]; /* of the slots, in bytes */
    int_lanes shifts[STRETCH_VECTORS];  /* likewise */
    int_lanes types[STRETCH_VECTORS];
    int_lanes masks[STRETCH_VECTORS];
    listed_vector vectors[XP?2:STRETCH_VECTORS];
    /* Counts of vectors: those that hold a mask, those that hold Lennard-Jones, and all. */
    int32_t masked_end, lj_end, end;
} stretch;

typedef struct own_atom {
    lanes xq[4];
    lanes pull[3]; /* the force that it exerts */
    const float *sixes, *twelves, *mesh_sixes;
} own_atom;

/* What a task's clusters share. */
typedef struct scene {
    lanes smooth[DEGREE_HIGH + 1], denominator[DEGREE_RATIO];
    lanes tally[TALLY_SIZE];
    own_atom own[CLUSTER];
    quad shifts[SHIFT_COUNT + 1];
    pair_constants c;
    int32_t type_count, lj_count;
} scene;

/* Known at compile time wherever it is used. */
typedef struct variant {
    int degree, lj_form;
    bool energy;
} variant;

TERN_INLINE bool all_equal(int_lanes values, int32_t value)
{
    return lanes_equal(values, value) == (1u << SIMD_WIDTH) - 1u;
}

TERN_INLINE int32_t vector_count(int32_t entries)
{
    return (int32_t)((uint32_t)(entries + SIMD_WIDTH - 1) / SIMD_WIDTH);
}

/* Lanes beyond the run become far images of the cluster's first atom. */
TERN_INLINE void unpack(const tern_nbnxm *self, int32_t cluster, int32_t lj_end, int32_t first,
                        stretch *restrict s)
{
    const cluster_run run = self->list.runs[cluster];
    const size_t start = run_inner_start(run) + (size_t)first;
    const int32_t count = min_int(run.inner_count - first, STRETCH);
    const int32_t masked = min_int(max_int(run.head_count - first, 0), count);
    const int32_t padding = (int32_t)entry_pack(cluster * CLUSTER, SHIFT_COUNT);
    s->masked_end = vector_count(masked);
    s->lj_end = vector_count(min_int(max_int(lj_end - first, 0), count));
    s->end = vector_count(count);
    for (int32_t v = 0; v < s->end; v++) {
        int_lanes entries;
        memcpy(&entries, self->list.inner + start + v * SIMD_WIDTH, sizeof entries);
        const int_lanes real = lanes_numbers() < count - v * SIMD_WIDTH;
        entries = (entries & real) | (padding & ~real);
        s->offsets[v] = entries >> (SHIFT_BITS - 4) & (int32_t)(UINT32_MAX >> SHIFT_BITS << 4);
        s->shifts[v] = (entries & ((1 << SHIFT_BITS) - 1)) << 4;
    }
    for (int32_t v = 0; v < s->masked_end; v++)
        s->masks[v] = lanes_load_bytes(self->list.masks + start + v * SIMD_WIDTH) &
                      (lanes_numbers() < masked - v * SIMD_WIDTH);
    const int32_t *slot_type = self->grid.slot_type;
    for (int32_t v = 0; v < s->lj_end; v++)
#if XT
        for (int k = 0; k < SIMD_WIDTH; k++)
            ((int32_t*)s->types)[v*SIMD_WIDTH+k] = *(const int32_t*)((const char*)slot_type + (((const uint32_t *)&s->offsets[v])[k]>>2));
#else
        s->types[v] = lanes_gather(slot_type, s->offsets[v] >> 4);
#endif
}

TERN_INLINE void gather(const tern_vec4 *xq, const scene *e, stretch *s, int32_t v)
{
    lanes *to = s->vectors[XP?v&1:v].xq, atoms[4];
    lanes_load_quads(xq, (const uint32_t *)&s->offsets[v], atoms);
    if (!all_equal(s->shifts[v], SHIFT_NONE * (int32_t)sizeof(quad))) {
        lanes shifts[4];
        lanes_load_quads(e->shifts, (const uint32_t *)&s->shifts[v], shifts);
        atoms[0] += shifts[0], atoms[1] += shifts[1], atoms[2] += shifts[2];
    }
    to[0] = atoms[0], to[1] = atoms[1], to[2] = atoms[2], to[3] = atoms[3];
}

TERN_INLINE void scatter(const stretch *s, int32_t v, tern_vec4 *force)
{
    uint64_t offsets[SIMD_WIDTH / 2];
    TERN_UNROLL
    for (int k = 0; k < SIMD_WIDTH / 2; k++)
        memcpy(offsets + k, (const uint64_t *)&s->offsets[v] + k, sizeof *offsets);
    TERN_UNROLL
    for (int k = 0; k < SIMD_WIDTH; k++) {
#if XU
        char *to = (char *)force + ((const uint32_t *)&s->offsets[v])[k];
#else
        char *to = (char *)force + (uint32_t)(offsets[k / 2] >> k % 2 * 32);
#endif
        quad_store(to, quad_load(to) + s->vectors[XP?v&1:v].forces[lanes_stored_at(k)]);
    }
}

#define K(x) __asm__ volatile("":"+v"(x))
/* Odd and even powers go apart, which halves the latency. */
TERN_INLINE lanes smooth_force(const scene *e, int degree, lanes r2)
{
    if (degree == DEGREE_FLAT)
        return e->smooth[0];
    if (degree == DEGREE_RATIO) {
        lanes above = e->smooth[degree], below = r2 + e->denominator[degree - 1];
        TERN_UNROLL
        for (int p = degree - 1; p >= 0; p--) {
            above = lanes_fma(above, r2, e->smooth[p]);
            below = p > 0 ? lanes_fma(below, r2, e->denominator[p - 1]) : below;
        }
        return lanes_divide(above, below);
    }
    const lanes x = r2 - (degree == DEGREE_SHORT ? 0.0f : e->c.centre), x2 = x * x;
    lanes parts[2];
    TERN_UNROLL
    for (int p = degree; p >= 0; p--)
        parts[p % 2] = p >= degree - 1 ? e->smooth[p] : lanes_fma(parts[p % 2], x2, e->smooth[p]);
    return lanes_fma(parts[1], x, parts[0]);
}

typedef struct lj_lanes {
    lanes six, twelve, mesh_six;
} lj_lanes;

TERN_INLINE void look_up_lj(const scene *e, variant kind, const own_atom *own, int_lanes types,
                            lj_lanes *lj)
{
    const int32_t count = e->type_count;
    const bool alike = (SIMD_WIDTH < 16 || count > 32) && all_equal(types, types[0]);
    if (!alike && count <= 2 * SIMD_WIDTH) {
        TERN_UNROLL
        for (int i = 0; i < GROUP; i++) {
            lj[i].six = lanes_lookup(own[i].sixes, 2 * SIMD_WIDTH, types);
            lj[i].twelve = lanes_lookup(own[i].twelves, 2 * SIMD_WIDTH, types);
        }
    } else if (alike) {
        TERN_UNROLL
        for (int i = 0; i < GROUP; i++) {
            lj[i].six = lanes_splat(own[i].sixes[types[0]]);
            lj[i].twelve = lanes_splat(own[i].twelves[types[0]]);
        }
    } else {
        TERN_UNROLL
        for (int i = 0; i < GROUP; i++) {
            lj[i].six = lanes_lookup(own[i].sixes, count, types);
            lj[i].twelve = lanes_lookup(own[i].twelves, count, types);
        }
    }
    for (int i = 0; kind.lj_form == LJ_GENERAL && i < GROUP; i++)
        lj[i].mesh_six =
            e->c.has_lj_mesh ? lanes_lookup(own[i].mesh_sixes, count, types) : lanes_splat(0.0f);
}

/* inv_r is zero beyond the cut-off. */
TERN_INLINE lanes add_lj(scene *e, variant kind, const lj_lanes *lj, lanes r2, lanes inv_r,
                         lanes force)
{
    const pair_constants *c = &e->c;
    const bool switched = kind.lj_form == LJ_SWITCHED;
    if (kind.lj_form == LJ_GENERAL) {
        const pair_terms terms = pair_general_lj(c, r2, inv_r, lj->six, lj->twelve, lj->mesh_six);
        if (kind.energy)
            e->tally[TALLY_SECOND] += terms.energy;
        return force + terms.force;
    }
    if (kind.energy)
        e->tally[TALLY_SECOND] += lanes_if_below(
            r2, c->cutoff2, pair_lj_energy(c, switched, r2, inv_r, lj->six, lj->twelve));
    return pair_add_lj_force(c, switched, r2, inv_r, lj->six, lj->twelve, force);
}

/* Adds to f the forces from the group that starts at the cluster's atom `first`. */
TERN_INLINE void tile(scene *e, variant kind, bool has_lj, const stretch *s, int32_t v,
                      int first, lanes *f)
{
    const pair_constants *c = &e->c;
    const lanes *j = s->vectors[XP?v&1:v].xq;
    own_atom *own = e->own + first;
    lanes d[GROUP][3], r2[GROUP], smooth[GROUP], force[GROUP];
    lj_lanes lj[GROUP];
    if (has_lj)
        look_up_lj(e, kind, own, s->types[v], lj);
    TERN_UNROLL
    for (int i = 0; i < GROUP; i++) {
        TERN_UNROLL
        for (int axis = 0; axis < 3; axis++)
            d[i][axis] = j[axis] - own[i].xq[axis];
        r2[i] = pair_distance2(d[i][0], d[i][1], d[i][2], c->least_distance2);
    }
    if (has_lj && v < s->masked_end) { /* puts those pairs at the cut-off */
        const int_lanes masks = s->masks[v] >> first;
        TERN_UNROLL
        for (int i = 0; i < GROUP; i++)
            r2[i] = lanes_max(r2[i], (lanes)(((masks & 1 << i) != 0) &
                                             (int_lanes)lanes_splat(c->cutoff2)));
    }
#if !XR
    TERN_UNROLL
    for (int i = 0; i < GROUP; i++) {
        smooth[i] = smooth_force(e, kind.degree, r2[i]);
        if (XK&1) K(smooth[i]);
    }
#endif
    lanes inverse_r[GROUP];
    TERN_UNROLL
    for (int i = 0; i < GROUP; i++) {
#if XR
        smooth[i] = smooth_force(e, kind.degree, r2[i]);
#endif
        const lanes y = lanes_rough_rsqrt(r2[i]), y2 = y * y, qq = j[3] * own[i].xq[3];
        const lanes residual = lanes_fma(r2[i], y2, lanes_splat(-OFFSET));
        const lanes inv_r =
            y * lanes_fma(residual, lanes_splat(-0.5f), lanes_splat(1.5f - 0.5f * OFFSET));
        force[i] = lanes_if_below(r2[i], c->cutoff2, lanes_fma(y * y2, residual, smooth[i]) * qq);
        inverse_r[i]=lanes_if_below(r2[i], c->cutoff2, inv_r);
        if (has_lj && !(XK&4))
            force[i] = add_lj(e, kind, lj + i, r2[i], inverse_r[i], force[i]);
        if (XK&2) K(force[i]);
        if (XK&4 && has_lj) K(inverse_r[i]);
        if (kind.energy)
            e->tally[TALLY_FIRST] += lanes_if_below(
                r2[i], c->cutoff2, pair_coulomb_energy(c, kind.degree, r2[i], inv_r, qq));
    }
    if (has_lj && XK&4) {
    TERN_UNROLL
    for (int i = 0; i < GROUP; i++) {
            force[i] = add_lj(e, kind, lj + i, r2[i], inverse_r[i], force[i]); K(force[i]);}
    }
    TERN_UNROLL
    for (int i = 0; i < GROUP; i++) {
        TERN_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            f[axis] = lanes_fma(force[i], d[i][axis], f[axis]);
            own[i].pull[axis] = lanes_fma(force[i], d[i][axis], own[i].pull[axis]);
        }
        if (kind.energy)
            pair_add_outer(e->tally, d[i], force[i]);
    }
}

TERN_INLINE void meet_cluster(scene *e, variant kind, stretch *s, int32_t v)
{
    const int lj_count = v < s->masked_end ? CLUSTER : v < s->lj_end ? e->lj_count : 0;
    lanes f[3] = {0};
#pragma GCC unroll 1
    for (int first = 0; first < CLUSTER; first += GROUP) {
        if (first < lj_count)
            tile(e, kind, true, s, v, first, f);
        else
            tile(e, kind, false, s, v, first, f);
    }
    lanes_store_quads(f, s->vectors[XP?v&1:v].forces);
}

TERN_INLINE void load_cluster(const tern_nbnxm *self, variant kind, int32_t cluster, scene *e)
{
    const float scale = (float)(e->c.prefactor * CUBE_SCALE);
    TERN_UNROLL
    for (int i = 0; i < CLUSTER; i++) {
        const tern_vec4 xq = self->workspace->slots.xq[cluster * CLUSTER + i];
        const size_t row =
            (size_t)self->grid.slot_type[cluster * CLUSTER + i] * (size_t)self->lj.stride;
        own_atom *own = &e->own[i];
        own->xq[0] = lanes_splat(xq.x), own->xq[1] = lanes_splat(xq.y);
        own->xq[2] = lanes_splat(xq.z), own->xq[3] = lanes_splat(xq.w * scale);
        own->pull[0] = own->pull[1] = own->pull[2] = lanes_splat(0.0f);
        own->sixes = self->lj.c6 + row, own->twelves = self->lj.c12 + row;
        if (kind.lj_form == LJ_GENERAL && e->c.has_lj_mesh)
            own->mesh_sixes = self->lj.c6_mesh + row;
    }
    e->lj_count = self->grid.bounds[cluster].lj_count;
    for (int k = 0; kind.energy && k < TALLY_SIZE; k++)
        e->tally[k] = lanes_splat(0.0f);
}

TERN_INLINE void close_cluster(const tern_nbnxm *self, variant kind, const scene *e,
                               tern_vec4 *force)
{
    TERN_UNROLL
    for (int i = 0; i < CLUSTER; i++)
        quad_store(force + i, quad_load(force + i) - lanes_sum3(e->own[i].pull));
    if (!kind.energy)
        return;
    double totals[TALLY_SIZE];
    for (int k = 0; k < TALLY_SIZE; k++)
        totals[k] = lanes_sum(e->tally[k]) * (k < TALLY_FIRST ? -0.5 : 1.0);
    totals[TALLY_FIRST] /= CUBE_SCALE;
    tally_add(&self->workspace->slots, totals, TERN_TERM_COULOMB, TERN_TERM_LJ);
}

TERN_INLINE void cluster_forces(const tern_nbnxm *self, variant kind, int32_t cluster,
                                int32_t lj_end, scene *e, tern_vec4 *force)
{
    const tern_vec4 *xq = self->workspace->slots.xq;
    /* Runs lie far apart, which the hardware does not foresee. */
    const size_t next =
        run_inner_start(self->list.runs[min_int(cluster + 1, self->slot_count / CLUSTER - 1)]);
    __builtin_prefetch(self->list.masks + next);
    stretch s;
    load_cluster(self, kind, cluster, e);
    for (int32_t first = 0; first < self->list.runs[cluster].inner_count; first += STRETCH) {
        unpack(self, cluster, lj_end, first, &s);
        const int32_t end = s.end;
#if XP
        gather(xq, e, &s, 0);
        for (int32_t v = 0; v < end; v++) {
            __builtin_prefetch(self->list.inner + next + first + v * SIMD_WIDTH);
            if (v + 1 < end)
                gather(xq, e, &s, v + 1);
            meet_cluster(e, kind, &s, v);
#if XS
            scatter(&s, v, force);
        }
#else
            if (v > 0)
                scatter(&s, v - 1, force);
        }
        scatter(&s, end - 1, force);
#endif
#else
        for (int32_t v = 0; v < end; v++)
            gather(xq, e, &s, v);
        for (int32_t v = 0; v < end; v++) {
            __builtin_prefetch(self->list.inner + next + first + v * SIMD_WIDTH);
            meet_cluster(e, kind, &s, v);
        }
        for (int32_t v = 0; v < end; v++)
            scatter(&s, v, force);
#endif
    }
    close_cluster(self, kind, e, force + (size_t)cluster * CLUSTER);
}

TERN_INLINE void task_forces(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task,
                             variant kind)
{
    scene e;
    e.c = self->constants;
    e.type_count = self->lj.type_count - 1; /* no filler is listed */
    const float *smooth = kind.degree == DEGREE_RATIO ? e.c.numerator : e.c.force;
    for (int p = 0; p <= kind.degree; p++)
        e.smooth[p] = lanes_splat((float)(smooth[p] / CUBE_SCALE));
    for (int p = 0; p < DEGREE_RATIO; p++)
        e.denominator[p] = lanes_splat(e.c.denominator[p]);
    fill_shifts(self, e.shifts);
    e.shifts[SHIFT_COUNT] = (quad){-2.0f * FAR_AWAY, 0.0f, 0.0f, 0.0f};
    for (int32_t cluster = task->begin; cluster < task->end; cluster++)
        if (self->list.runs[cluster].inner_count > 0)
            cluster_forces(self, kind, cluster, state->lj_end[cluster], &e, task->force);
}

typedef void (*task_kernel)(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task);

#define KERNEL(degree, form, energy)                                                               \
    static void forces_##degree##_##form##_##energy(const tern_nbnxm *self,                        \
                                                    const cpu_state *state, const cpu_task *task)  \
    {                                                                                              \
        task_forces(self, state, task, (variant){DEGREE_##degree, LJ_##form, energy});             \
    }
#define KERNELS(degree)                                                                            \
    KERNEL(degree, PLAIN, 0)                                                                       \
    KERNEL(degree, PLAIN, 1)                                                                       \
    KERNEL(degree, SWITCHED, 0)                                                                    \
    KERNEL(degree, SWITCHED, 1)                                                                    \
    static const task_kernel kernels_##degree[2][2] = {                                            \
        {forces_##degree##_PLAIN_0, forces_##degree##_PLAIN_1},                                    \
        {forces_##degree##_SWITCHED_0, forces_##degree##_SWITCHED_1}}

KERNELS(FLAT);
KERNELS(SHORT);
KERNELS(RATIO);
KERNELS(HIGH);
KERNEL(HIGH, GENERAL, 0)
KERNEL(HIGH, GENERAL, 1)

void SIMD_NAME(tern_pair_forces)(const tern_nbnxm *self, const cpu_state *state,
                                 const cpu_task *task, bool energy)
{
    const pair_constants *c = &self->constants;
    const task_kernel(*kernels)[2] = c->degree == DEGREE_FLAT    ? kernels_FLAT
                                     : c->degree == DEGREE_SHORT ? kernels_SHORT
                                     : c->has_ratio              ? kernels_RATIO
                                                                 : kernels_HIGH;
    static const task_kernel general[2] = {forces_HIGH_GENERAL_0, forces_HIGH_GENERAL_1};
    (c->lj_form == LJ_GENERAL ? general : kernels[c->lj_form])[energy](self, state, task);
}
