/* Pair forces on the CPU. This file is compiled once per instruction set.
 *
 * A vector of listed atoms is gathered, meets the cluster's atoms a group at a time, and has its
 * forces scattered back. The gather runs a vector ahead of the arithmetic, and the scatter a
 * vector behind. */
#include "core/simd.h"

#include "nbnxm/cpu_state.h"
#include "nbnxm/pair_math.h"

enum { STRETCH = 512, STRETCH_VECTORS = STRETCH / SIMD_WIDTH, GROUP = 4 };
enum { LINE = 16 }; /* entries in a cache line */

/* With a guess y of 1/r and the residual e = r^2 y^2 - OFFSET, one Newton step gives
 * r^-3 = y^3 e CUBE_SCALE. The charges take that factor, and the polynomial its inverse. */
#define OFFSET (5.0f / 3.0f)
#define CUBE_SCALE (1.0 / (1.0 - OFFSET))

/* Makes the compiler forget where a pointer leads. */
#define HIDE(pointer) __asm__ volatile("" : "+r"(pointer))

/* A part of a run, unpacked. */
typedef struct stretch {
    int_lanes offsets[STRETCH_VECTORS]; /* of the slots' four-vectors, in bytes */
    int_lanes shifts[STRETCH_VECTORS];  /* likewise */
    int_lanes types[STRETCH_VECTORS];
    int_lanes masks[STRETCH_VECTORS];
    /* Counts of vectors: those that hold a mask, those that hold Lennard-Jones, and all. */
    int32_t masked_end, lj_end, end;
} stretch;

typedef struct own_atom {
    lanes xq[4];
    lanes pull[3]; /* the force that it exerts */
    const float *sixes, *twelves, *mesh_sixes;
} own_atom;

/* The constants as vectors, and the cluster in hand. */
typedef struct scene {
    lanes smooth[DEGREE_HIGH + 1], denominator[DEGREE_RATIO + 1];
    lanes tally[TALLY_SIZE];
    own_atom own[CLUSTER];
    quad shifts[SHIFT_COUNT + 1];
    pair_constants c;
    int32_t type_count, lj_count;
} scene;

typedef struct lj_lanes {
    lanes six, twelve, mesh_six;
} lj_lanes;

/* Known at compile time wherever it is used. */
typedef struct variant {
    int degree, lj_form;
    bool ratio, energy;
} variant;

TERN_INLINE bool all_equal(int_lanes values, int32_t value)
{
    return lanes_equal(values, value) == ALL_LANES;
}

TERN_INLINE int32_t vector_count(int32_t entries)
{
    return (int32_t)((uint32_t)(entries + SIMD_WIDTH - 1) / SIMD_WIDTH);
}

/* Lanes beyond the run become far images of the cluster's first atom. */
static void unpack(const tern_nbnxm *self, int32_t cluster, int32_t lj_end, int32_t first,
                   stretch *restrict s)
{
    enum { QUAD_BITS = 4 };
    const cluster_run run = self->list.runs[cluster];
    const uint32_t *inner = self->list.inner + run_inner_start(run) + first;
    const uint8_t *masks = self->list.masks + run_inner_start(run) + first;
    const int32_t count = min_int(run.inner_count - first, STRETCH);
    const int32_t masked = min_int(max_int(run.head_count - first, 0), count);
    const int32_t padding = (int32_t)entry_pack(cluster * CLUSTER, SHIFT_COUNT);
    s->masked_end = vector_count(masked);
    s->lj_end = vector_count(min_int(max_int(lj_end - first, 0), count));
    s->end = vector_count(count);
    for (int32_t v = 0, k = 0; k < count; v++, k += SIMD_WIDTH) {
        int_lanes entries;
        memcpy(&entries, inner + k, sizeof entries);
        if (count - k < SIMD_WIDTH)
            entries = padding ^ ((entries ^ padding) & (lanes_numbers() < count - k));
        s->offsets[v] =
            entries >> (SHIFT_BITS - QUAD_BITS) & (int32_t)(UINT32_MAX >> SHIFT_BITS << QUAD_BITS);
        s->shifts[v] = entries << QUAD_BITS & ((1 << SHIFT_BITS) - 1) << QUAD_BITS;
    }
    for (int32_t v = 0, k = 0; k < masked; v++, k += SIMD_WIDTH)
        s->masks[v] = lanes_load_bytes(masks + k) & (lanes_numbers() < masked - k);
    for (int32_t v = 0; v < s->lj_end; v++)
        s->types[v] = lanes_gather(self->grid.slot_type, s->offsets[v] >> QUAD_BITS);
}

TERN_INLINE void gather(const tern_vec4 *xq, const scene *e, const stretch *s, int32_t v, lanes *to)
{
    lanes atoms[4];
    lanes_load_quads(xq, (const uint32_t *)&s->offsets[v], atoms);
    if (!all_equal(s->shifts[v], SHIFT_NONE * (int32_t)sizeof(quad))) {
        lanes shifts[4];
        lanes_load_quads(e->shifts, (const uint32_t *)&s->shifts[v], shifts);
        atoms[0] += shifts[0], atoms[1] += shifts[1], atoms[2] += shifts[2];
    }
    to[0] = atoms[0], to[1] = atoms[1], to[2] = atoms[2], to[3] = atoms[3];
}

TERN_INLINE void scatter(const stretch *s, int32_t v, const quad *from, tern_vec4 *force)
{
    TERN_UNROLL
    for (uint32_t k = 0; k < SIMD_WIDTH; k++) {
        char *to = (char *)force + ((const uint32_t *)&s->offsets[v])[k];
        HIDE(to); /* an indexed address would cost more micro-operations */
        quad_store(to, quad_load(to) + from[lanes_stored_at(k)]);
    }
}

TERN_INLINE lanes horner(const lanes *terms, int count, int stride, lanes x)
{
    lanes sum = terms[(ptrdiff_t)(count - 1) * stride];
    TERN_UNROLL
    for (ptrdiff_t p = count - 2; p >= 0; p--)
        sum = lanes_fma(sum, x, terms[p * stride]);
    return sum;
}

/* A long polynomial takes its odd and even powers apart, which halves the latency. */
TERN_INLINE lanes smooth_force(const scene *e, variant kind, lanes r2)
{
    if (kind.ratio)
        return lanes_divide(horner(e->smooth, DEGREE_RATIO + 1, 1, r2),
                            horner(e->denominator, DEGREE_RATIO + 1, 1, r2));
    if (kind.degree <= DEGREE_SHORT)
        return horner(e->smooth, kind.degree + 1, 1, r2);
    const lanes x = r2 - e->c.centre;
    return lanes_fma(horner(e->smooth + 1, (kind.degree + 1) / 2, 2, x * x), x,
                     horner(e->smooth, kind.degree / 2 + 1, 2, x * x));
}

TERN_INLINE void look_up_rows(const own_atom *own, int32_t count, int_lanes types, lj_lanes *lj)
{
    TERN_UNROLL
    for (int i = 0; i < GROUP; i++) {
        lj[i].six = lanes_lookup(own[i].sixes, count, types);
        lj[i].twelve = lanes_lookup(own[i].twelves, count, types);
    }
}

/* One instruction of AVX-512 looks up a short row, which is quicker than to test the types. */
TERN_INLINE void look_up_lj(const scene *e, variant kind, const own_atom *own, int_lanes types,
                            lj_lanes *lj)
{
    const int32_t count = e->type_count;
    const bool is_short = count <= 2 * SIMD_WIDTH;
    if (!(is_short && SIMD_WIDTH == 16) && all_equal(types, types[0])) {
        TERN_UNROLL
        for (int i = 0; i < GROUP; i++) {
            lj[i].six = lanes_splat(own[i].sixes[types[0]]);
            lj[i].twelve = lanes_splat(own[i].twelves[types[0]]);
        }
    } else if (is_short) {
        look_up_rows(own, 2 * SIMD_WIDTH, types, lj);
    } else {
        look_up_rows(own, count, types, lj);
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

/* The force over the distance. Without Lennard-Jones, `lj` is NULL. */
TERN_INLINE lanes pair_force(scene *e, variant kind, lanes r2, lanes qq, const lj_lanes *lj)
{
    const pair_constants *c = &e->c;
    const lanes smooth = smooth_force(e, kind, r2), y = lanes_rough_rsqrt(r2), y2 = y * y;
    const lanes residual = lanes_fma(r2, y2, lanes_splat(-OFFSET));
    const lanes inv_r =
        y * lanes_fma(residual, lanes_splat(-0.5f), lanes_splat(1.5f - 0.5f * OFFSET));
    const lanes force = lanes_if_below(r2, c->cutoff2, lanes_fma(y * y2, residual, smooth) * qq);
    if (kind.energy)
        e->tally[TALLY_FIRST] +=
            lanes_if_below(r2, c->cutoff2, pair_coulomb_energy(c, kind.degree, r2, inv_r, qq));
    return lj ? add_lj(e, kind, lj, r2, lanes_if_below(r2, c->cutoff2, inv_r), force) : force;
}

/* Adds to f the forces on vector v, which holds j, from the group that starts at atom `first`. */
TERN_INLINE void meet_group(scene *e, variant kind, bool has_lj, const stretch *s, int32_t v,
                            const lanes *j, int first, lanes *f)
{
    own_atom *own = e->own + first;
    HIDE(own); /* or its vectors are loaded early, only to be spilled */
    lanes d[GROUP][3], r2[GROUP], force[GROUP];
    lj_lanes lj[GROUP];
    if (has_lj)
        look_up_lj(e, kind, own, s->types[v], lj);
    TERN_UNROLL
    for (int i = 0; i < GROUP; i++) {
        TERN_UNROLL
        for (int axis = 0; axis < 3; axis++)
            d[i][axis] = j[axis] - own[i].xq[axis];
        r2[i] = pair_distance2(d[i][0], d[i][1], d[i][2], e->c.least_distance2);
    }
    if (has_lj && v < s->masked_end) { /* a pair that is masked is put at the cut-off */
        const int_lanes masks = s->masks[v] >> first, far = (int_lanes)lanes_splat(e->c.cutoff2);
        TERN_UNROLL
        for (int i = 0; i < GROUP; i++)
            r2[i] = lanes_max(r2[i], (lanes)(((masks & 1 << i) != 0) & far));
    }
    TERN_UNROLL
    for (int i = 0; i < GROUP; i++)
        force[i] = pair_force(e, kind, r2[i], j[3] * own[i].xq[3], has_lj ? lj + i : NULL);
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

TERN_INLINE void meet_cluster(scene *e, variant kind, const stretch *s, int32_t v, const lanes *j,
                              quad *forces)
{
    const int lj_count = v < s->masked_end ? CLUSTER : v < s->lj_end ? e->lj_count : 0;
    lanes f[3] = {0};
#pragma GCC unroll 1
    for (int first = 0; first < CLUSTER; first += GROUP) {
        if (first < lj_count)
            meet_group(e, kind, true, s, v, j, first, f);
        else
            meet_group(e, kind, false, s, v, j, first, f);
    }
    lanes_store_quads(f, forces);
}

static void load_cluster(const tern_nbnxm *self, int32_t cluster, scene *e)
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
        if (e->c.has_lj_mesh)
            own->mesh_sixes = self->lj.c6_mesh + row;
    }
    e->lj_count = self->grid.bounds[cluster].lj_count;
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
    const cluster_run next = self->list.runs[min_int(cluster + 1, self->slot_count / CLUSTER - 1)];
    const uint32_t *coming = self->list.inner + run_inner_start(next);
    int32_t fetched = 0;
    __builtin_prefetch(self->list.masks + run_inner_start(next));
    load_cluster(self, cluster, e);
    for (int k = 0; kind.energy && k < TALLY_SIZE; k++)
        e->tally[k] = lanes_splat(0.0f);
    for (int32_t first = 0; first < self->list.runs[cluster].inner_count; first += STRETCH) {
        stretch s;
        lanes listed[2][4];
        quad forces[2][SIMD_WIDTH];
        unpack(self, cluster, lj_end, first, &s);
        const int32_t end = s.end;
        for (int32_t v = -1; v <= end; v++) {
            __builtin_prefetch(coming + fetched);
            __builtin_prefetch(coming + min_int(fetched + LINE, next.inner_count));
            fetched = min_int(fetched + 2 * LINE, next.inner_count);
            if (v + 1 < end)
                gather(xq, e, &s, v + 1, listed[~v & 1]);
            if (v >= 0 && v < end)
                meet_cluster(e, kind, &s, v, listed[v & 1], forces[v & 1]);
            if (v > 0)
                scatter(&s, v - 1, forces[~v & 1], force);
        }
    }
    close_cluster(self, kind, e, force + (size_t)cluster * CLUSTER);
}

TERN_INLINE void task_forces(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task,
                             variant kind)
{
    scene e;
    e.c = self->constants;
    e.type_count = self->lj.type_count - 1; /* no filler is listed */
    for (int p = 0; p <= (kind.ratio ? DEGREE_RATIO : kind.degree); p++)
        e.smooth[p] =
            lanes_splat((float)((kind.ratio ? e.c.numerator : e.c.force)[p] / CUBE_SCALE));
    for (int p = 0; p <= DEGREE_RATIO; p++)
        e.denominator[p] = lanes_splat(p < DEGREE_RATIO ? e.c.denominator[p] : 1.0f);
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
        task_forces(self, state, task,                                                             \
                    (variant){DEGREE_##degree, LJ_##form, DEGREE_##degree == DEGREE_LOW, energy}); \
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
KERNELS(LOW); /* by the ratio */
KERNELS(HIGH);
KERNEL(HIGH, GENERAL, 0)
KERNEL(HIGH, GENERAL, 1)

void SIMD_NAME(tern_pair_forces)(const tern_nbnxm *self, const cpu_state *state,
                                 const cpu_task *task, bool energy)
{
    const pair_constants *c = &self->constants;
    const task_kernel(*kernels)[2] = c->degree == DEGREE_FLAT    ? kernels_FLAT
                                     : c->degree == DEGREE_SHORT ? kernels_SHORT
                                     : c->has_ratio              ? kernels_LOW
                                                                 : kernels_HIGH;
    static const task_kernel general[2] = {forces_HIGH_GENERAL_0, forces_HIGH_GENERAL_1};
    (c->lj_form == LJ_GENERAL ? general : kernels[c->lj_form])[energy](self, state, task);
}
