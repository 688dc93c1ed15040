/* Pair forces on the CPU. This file is compiled once per instruction set.
 *
 * A stretch of a cluster's listed atoms is gathered into vectors that stay in the first-level
 * cache. Passes with few live values and short dependency chains then work out the Coulomb force,
 * add Lennard-Jones, and apply the result; the stretch's forces are scattered back. */
#include "core/simd.h"

#include "nbnxm/cpu_state.h"
#include "nbnxm/pair_math.h"

enum { STRETCH = 256, STRETCH_VECTORS = STRETCH / SIMD_WIDTH, MIXED = -1 };

/* How many of the cluster's atoms the registers have room for when forces are applied. */
enum { GROUP = SIMD_WIDTH == 16 ? 4 : 2 };

typedef struct listed_vector {
    lanes xq[4];
    lanes force[3];
    lanes pairs[CLUSTER]; /* the force over the distance, with each of the cluster's atoms */
} listed_vector;

typedef struct stretch {
    listed_vector vectors[STRETCH_VECTORS];
    lanes inverse_r[STRETCH_VECTORS][CLUSTER]; /* zero beyond the cut-off */
    int_lanes slots[STRETCH_VECTORS];
    int_lanes types[STRETCH_VECTORS];
    int_lanes masks[STRETCH_VECTORS];
    int32_t common_types[STRETCH_VECTORS]; /* of all a vector's lanes, or MIXED */
    /* Counts of vectors: those that hold a mask, those that hold Lennard-Jones, and all. */
    int32_t masked_end, lj_end, end;
} stretch;

typedef struct own_cluster {
    lanes xq[CLUSTER][4];
    lanes pull[CLUSTER][3]; /* the forces that its atoms exert */
    lanes tally[TALLY_SIZE];
} own_cluster;

/* Known at compile time wherever it is used. */
typedef struct variant {
    int degree, lj_form;
    bool energy;
} variant;

TERN_INLINE bool all_equal(int_lanes values, int32_t value)
{
    return lanes_below(__builtin_convertvector(values == value, lanes), 0.0f) ==
           (1u << SIMD_WIDTH) - 1u;
}

TERN_INLINE void load_quads(const void *table, const int32_t *indices, lanes *out)
{
    quad quads[SIMD_WIDTH];
    TERN_UNROLL
    for (int k = 0; k < SIMD_WIDTH; k++)
        quads[k] = quad_load((const quad *)table + (uint32_t)indices[k]);
    lanes_from_quads(quads, out);
}

/* Lanes from `count` on become far images of the first slot. */
TERN_INLINE int_lanes load_entries(const uint32_t *list, int32_t count)
{
    int_lanes entries = {0};
    if (count >= SIMD_WIDTH) {
        memcpy(&entries, list, sizeof entries);
        return entries;
    }
    for (int k = 0; k < SIMD_WIDTH; k++)
        entries[k] = k < count ? (int32_t)list[k] : (int32_t)entry_pack(0, SHIFT_COUNT);
    return entries;
}

static void gather(const tern_nbnxm *self, cluster_run run, int32_t lj_end, int32_t first,
                   const quad *shifts, stretch *restrict s)
{
    const tern_vec4 *xq = self->workspace->slots.xq;
    const size_t start = run_inner_start(run) + (size_t)first;
    const int32_t count = min_int(run.inner_count - first, STRETCH);
    const int32_t masked = min_int(max_int(run.head_count - first, 0), count);
    s->masked_end = (masked + SIMD_WIDTH - 1) / SIMD_WIDTH;
    s->lj_end = (min_int(max_int(lj_end - first, 0), count) + SIMD_WIDTH - 1) / SIMD_WIDTH;
    s->end = (count + SIMD_WIDTH - 1) / SIMD_WIDTH;
    int_lanes shift_numbers[STRETCH_VECTORS];
    for (int32_t v = 0; v < s->end; v++) {
        const int_lanes entries =
            load_entries(self->list.inner + start + v * SIMD_WIDTH, count - v * SIMD_WIDTH);
        s->slots[v] = entries >> SHIFT_BITS & INT32_MAX >> (SHIFT_BITS - 1);
        shift_numbers[v] = entries & ((1 << SHIFT_BITS) - 1);
    }
    for (int32_t v = 0; v < s->end; v++) {
        lanes atoms[4], offsets[4] = {0};
        load_quads(xq, (const int32_t *)&s->slots[v], atoms);
        if (!all_equal(shift_numbers[v], SHIFT_NONE))
            load_quads(shifts, (const int32_t *)&shift_numbers[v], offsets);
        TERN_UNROLL
        for (int k = 0; k < 4; k++)
            s->vectors[v].xq[k] = atoms[k] + offsets[k];
    }
    int32_t *types = (int32_t *)s->types, *masks = (int32_t *)s->masks;
    const int32_t *slot_type = self->grid.slot_type;
    for (int32_t v = 0; v < s->lj_end; v++) {
        TERN_UNROLL
        for (int k = 0; k < SIMD_WIDTH; k++)
            types[v * SIMD_WIDTH + k] = slot_type[((const uint32_t *)&s->slots[v])[k]];
    }
    for (int32_t k = 0; k < s->masked_end * SIMD_WIDTH; k++)
        masks[k] = k < masked ? self->list.masks[start + (size_t)k] : 0;
    for (int32_t v = 0; v < s->lj_end; v++)
        s->common_types[v] = all_equal(s->types[v], s->types[v][0]) ? s->types[v][0] : MIXED;
}

static void scatter(const stretch *restrict s, tern_vec4 *restrict force)
{
    for (int32_t v = 0; v < s->end; v++) {
        quad forces[SIMD_WIDTH];
        lanes_to_quads(s->vectors[v].force, forces);
        TERN_UNROLL
        for (int k = 0; k < SIMD_WIDTH; k++) {
            tern_vec4 *to = &force[((const uint32_t *)&s->slots[v])[k]];
            quad_store(to, quad_load(to) + forces[k]);
        }
    }
}

/* A pair that is masked is put at the cut-off. */
TERN_INLINE lanes distance2(const pair_constants *c, const own_cluster *own, int i,
                            const stretch *s, int32_t v, bool masked)
{
    const lanes *j = s->vectors[v].xq;
    const lanes r2 = pair_distance2(j[0] - own->xq[i][0], j[1] - own->xq[i][1],
                                    j[2] - own->xq[i][2], c->least_distance2);
    if (!masked)
        return r2;
    return lanes_max(r2,
                     (lanes)(((s->masks[v] & 1 << i) != 0) & (int_lanes)lanes_splat(c->cutoff2)));
}

TERN_INLINE lanes smooth_ratio(const pair_constants *c, lanes r2)
{
    lanes above = lanes_splat(c->numerator[DEGREE_RATIO]),
          below = r2 + c->denominator[DEGREE_RATIO - 1];
    TERN_UNROLL
    for (int p = DEGREE_RATIO - 1; p >= 0; p--) {
        above = lanes_fma(above, r2, lanes_splat(c->numerator[p]));
        if (p > 0)
            below = lanes_fma(below, r2, lanes_splat(c->denominator[p - 1]));
    }
    return lanes_divide(above, below);
}

TERN_INLINE void coulomb_pass(const pair_constants *restrict c, variant kind,
                              own_cluster *restrict own, stretch *restrict s, int32_t begin,
                              int32_t end, bool masked, bool has_lj)
{
    for (int32_t v = begin; v < end; v++) {
        listed_vector *j = &s->vectors[v];
        lanes r2[CLUSTER], smooth[CLUSTER];
        TERN_UNROLL
        for (int i = 0; i < CLUSTER; i++)
            r2[i] = distance2(c, own, i, s, v, masked);
        if (kind.degree != DEGREE_RATIO)
            pair_polynomial(c->centre, c->force, kind.degree, CLUSTER, r2, smooth);
        TERN_UNROLL

        for (int i = 0; i < CLUSTER; i++) {
            if (kind.degree == DEGREE_RATIO)
                smooth[i] = smooth_ratio(c, r2[i]);
            const lanes inv_r = lanes_rsqrt(r2[i]), qq = j->xq[3] * own->xq[i][3];
            j->pairs[i] =
                lanes_if_below(r2[i], c->cutoff2, pair_coulomb_force(inv_r, smooth[i], qq));
            if (has_lj)
                s->inverse_r[v][i] = lanes_if_below(r2[i], c->cutoff2, inv_r);
            if (kind.energy)
                own->tally[TALLY_FIRST] += lanes_if_below(
                    r2[i], c->cutoff2, pair_coulomb_energy(c, kind.degree, r2[i], inv_r, qq));
        }
    }
}

TERN_INLINE void lj_pass(const tern_nbnxm *restrict self, variant kind, own_cluster *restrict own,
                         int i, int32_t type, stretch *restrict s)
{
    const pair_constants *c = &self->constants;
    const bool switched = kind.lj_form == LJ_SWITCHED;
    const size_t row = (size_t)type * (size_t)self->lj.stride;
    const float *sixes = self->lj.c6 + row, *twelves = self->lj.c12 + row;
    for (int32_t v = 0; v < s->lj_end; v++) {
        const int32_t common = s->common_types[v];
        lanes c6, c12;
        if (common != MIXED) {
            c6 = lanes_splat(sixes[common]), c12 = lanes_splat(twelves[common]);
        } else {
            c6 = lanes_lookup(sixes, self->lj.type_count, s->types[v]);
            c12 = lanes_lookup(twelves, self->lj.type_count, s->types[v]);
        }
        const lanes r2 = distance2(c, own, i, s, v, v < s->masked_end), inv_r = s->inverse_r[v][i];
        lanes *force = &s->vectors[v].pairs[i];
        if (kind.lj_form == LJ_GENERAL) {
            const lanes c6_mesh = c->has_lj_mesh ? lanes_lookup(self->lj.c6_mesh + row,
                                                                self->lj.type_count, s->types[v])
                                                 : lanes_splat(0.0f);
            const pair_terms lj = pair_general_lj(c, r2, inv_r, c6, c12, c6_mesh);
            *force += lj.force;
            if (kind.energy)
                own->tally[TALLY_SECOND] += lj.energy;
            continue;
        }
        *force = pair_add_lj_force(c, switched, r2, inv_r, c6, c12, *force);
        if (kind.energy)
            own->tally[TALLY_SECOND] +=
                lanes_if_below(r2, c->cutoff2, pair_lj_energy(c, switched, r2, inv_r, c6, c12));
    }
}

TERN_INLINE void apply_pass(variant kind, own_cluster *restrict own, int first, stretch *restrict s)
{
    lanes pull[GROUP][3];
    memcpy(pull, own->pull[first], sizeof pull);
    for (int32_t v = 0; v < s->end; v++) {
        listed_vector *j = &s->vectors[v];
        lanes f[3];
        TERN_UNROLL
        for (int axis = 0; axis < 3; axis++)
            f[axis] = first == 0 ? lanes_splat(0.0f) : j->force[axis];
        TERN_UNROLL
        for (int i = 0; i < GROUP; i++) {
            const lanes force = j->pairs[first + i], *at = own->xq[first + i];
            const lanes d[3] = {j->xq[0] - at[0], j->xq[1] - at[1], j->xq[2] - at[2]};
            TERN_UNROLL
            for (int axis = 0; axis < 3; axis++) {
                f[axis] = lanes_fma(force, d[axis], f[axis]);
                pull[i][axis] = lanes_fma(force, d[axis], pull[i][axis]);
            }
            if (kind.energy)
                pair_add_outer(own->tally, d, force);
        }
        j->force[0] = f[0], j->force[1] = f[1], j->force[2] = f[2];
    }
    memcpy(own->pull[first], pull, sizeof pull);
}

TERN_INLINE void cluster_forces(const tern_nbnxm *self, variant kind, int32_t cluster,
                                int32_t lj_end, const quad *shifts, tern_vec4 *force)
{
    const pair_constants *c = &self->constants;
    const cluster_run run = self->list.runs[cluster];
    const int32_t slot = cluster * CLUSTER;
    stretch s;
    own_cluster own;
    TERN_UNROLL
    for (int i = 0; i < CLUSTER; i++) {
        const tern_vec4 xq = self->workspace->slots.xq[slot + i];
        own.xq[i][0] = lanes_splat(xq.x), own.xq[i][1] = lanes_splat(xq.y);
        own.xq[i][2] = lanes_splat(xq.z), own.xq[i][3] = lanes_splat(xq.w * c->prefactor);
        own.pull[i][0] = own.pull[i][1] = own.pull[i][2] = lanes_splat(0.0f);
    }
    for (int k = 0; kind.energy && k < TALLY_SIZE; k++)
        own.tally[k] = lanes_splat(0.0f);
    for (int32_t first = 0; first < run.inner_count; first += STRETCH) {
        gather(self, run, lj_end, first, shifts, &s);
        coulomb_pass(c, kind, &own, &s, 0, s.masked_end, true, true);
        coulomb_pass(c, kind, &own, &s, s.masked_end, s.lj_end, false, true);
        coulomb_pass(c, kind, &own, &s, s.lj_end, s.end, false, false);
        for (int i = 0; i < self->grid.bounds[cluster].lj_count; i++)
            lj_pass(self, kind, &own, i, self->grid.slot_type[slot + i], &s);
        TERN_UNROLL
        for (int i = 0; i < CLUSTER; i += GROUP)
            apply_pass(kind, &own, i, &s);
        scatter(&s, force);
    }
    for (int i = 0; i < CLUSTER; i++) {
        force[slot + i].x -= lanes_sum(own.pull[i][0]);
        force[slot + i].y -= lanes_sum(own.pull[i][1]);
        force[slot + i].z -= lanes_sum(own.pull[i][2]);
    }
    if (kind.energy) {
        double totals[TALLY_SIZE];
        for (int k = 0; k < TALLY_SIZE; k++)
            totals[k] = lanes_sum(own.tally[k]) * (k < TALLY_FIRST ? -0.5 : 1.0);
        tally_add(&self->workspace->slots, totals, TERN_TERM_COULOMB, TERN_TERM_LJ);
    }
}

/* Runs lie far apart, which the hardware does not foresee. */
TERN_INLINE void prefetch_run(const pair_list *list, int32_t cluster)
{
    enum { LINE = 16 };
    const cluster_run run = list->runs[cluster];
    __builtin_prefetch(list->masks + run_inner_start(run));
    for (int32_t k = 0; k < run.inner_count; k += LINE)
        __builtin_prefetch(list->inner + run_inner_start(run) + k);
}

TERN_INLINE void task_forces(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task,
                             variant kind)
{
    quad shifts[SHIFT_COUNT + 1];
    fill_shifts(self, shifts);
    shifts[SHIFT_COUNT] = (quad){-2.0f * FAR_AWAY, 0.0f, 0.0f, 0.0f};
    for (int32_t cluster = task->begin; cluster < task->end; cluster++) {
        prefetch_run(&self->list, min_int(cluster + 1, task->end - 1));
        if (self->list.runs[cluster].inner_count > 0)
            cluster_forces(self, kind, cluster, state->lj_end[cluster], shifts, task->force);
    }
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
