/* Pruning and pair forces on the CPU. This file is compiled once per instruction set, with
 * TERN_PAIR_KERNELS naming its table.
 *
 * A stretch of a cluster's listed atoms is gathered into vectors that stay in the first-level
 * cache. Four of the cluster's atoms at a time sweep over it, and its forces are scattered back. */
#include "core/simd.h"

#include "nbnxm/cpu_state.h"
#include "nbnxm/pair_math.h"

enum { GROUP = 4, STRETCH = 512, STRETCH_VECTORS = STRETCH / SIMD_WIDTH };

static void fill_shifts(const tern_nbnxm *self, quad *shifts)
{
    for (int32_t shift = 0; shift < SHIFT_COUNT; shift++) {
        const tern_vec3 v = shift_vector(&self->workspace->slots.lattice->box, shift);
        shifts[shift] = (quad){v.x, v.y, v.z, 0.0f};
    }
}

/* A bit for each atom of `listed`, moved by `offset`, that is within range of a probe. */
TERN_INLINE uint32_t within_range(const cluster_axes *listed, quad offset, const tern_vec4 *probes,
                                  float radius2)
{
    enum { STEP = (int)SIMD_WIDTH < CLUSTER ? SIMD_WIDTH : CLUSTER };
    uint32_t bits = 0;
    TERN_UNROLL
    for (int first = 0; first < CLUSTER; first += STEP) {
        lanes p[3];
        TERN_UNROLL
        for (int axis = 0; axis < 3; axis++)
            p[axis] = lanes_load_some(&listed->axis[axis][first]) + offset[axis];
        lanes least = lanes_splat(0.0f);
        TERN_UNROLL
        for (int i = 1; i < CLUSTER; i++) {
            const lanes z = lanes_fma(p[2], lanes_splat(probes[i].z), lanes_splat(probes[i].w));
            least = lanes_min(least, lanes_fma(p[0], lanes_splat(probes[i].x),
                                               lanes_fma(p[1], lanes_splat(probes[i].y), z)));
        }
        bits |= lanes_below(
                    lanes_fma(pair_distance2(p[0], p[1], p[2]), lanes_splat(PRUNE_SLACK), least),
                    radius2)
                << first;
    }
    return bits;
}

/* Writes eight entries, of which the first count_bits(atoms) are meant. */
TERN_INLINE int32_t append(uint32_t *restrict to, const cpu_state *restrict state, uint32_t entry,
                           uint32_t atoms)
{
    const uint32_t base = entry_atom(entry, 0);
    for (int k = 0; k < CLUSTER; k++)
        to[k] = base + state->picks[atoms][k];
    return count_bits(atoms);
}

static void prune_cluster(const tern_nbnxm *self, const cpu_state *state, bool *touches,
                          int32_t cluster, const quad *shifts)
{
    cluster_run *run = &self->list.runs[cluster];
    const uint32_t *outer = self->list.outer + run->start;
    const uint8_t *prunable = self->list.prunable + run->start;
    const tern_vec4 *own = self->workspace->slots.xq + (size_t)cluster * CLUSTER;
    const cluster_bounds *bounds = self->grid.bounds;
    const float radius = (float)self->options.inner_radius;
    const quad origin = quad_load(own);
    tern_vec4 probes[CLUSTER];
    for (int i = 0; i < CLUSTER; i++)
        probes[i] = prune_probe(own, i, bounds[cluster].atom_count);

    /* Entries are staged, because a whole-vector store could reach into another thread's run.
     * Those without Lennard-Jones wait at the far end of the run. */
    uint32_t *inner = self->list.inner + run_inner_start(*run);
    const int32_t outer_count = run->outer_count, room = outer_count * CLUSTER;
    int32_t front = run->head_count, back = room;
    for (int32_t first = 0; first < outer_count; first += STRETCH / CLUSTER) {
        uint32_t with_lj[STRETCH], without_lj[STRETCH];
        int32_t with = 0, without = 0;
        for (int32_t k = first; k < min_int(outer_count, first + STRETCH / CLUSTER); k++) {
            const int32_t other = entry_index(outer[k]);
            const uint32_t kept = prunable[k] & within_range(&state->axes[other],
                                                             shifts[entry_shift(outer[k])] - origin,
                                                             probes, radius * radius);
            const uint32_t lj = (1u << bounds[other].lj_count) - 1u;
            with += append(with_lj + with, state, outer[k], kept & lj);
            without += append(without_lj + without, state, outer[k], kept & ~lj);
            touches[(uint32_t)other / CELL_CLUSTERS] = true;
        }
        memcpy(inner + front, with_lj, (size_t)with * sizeof *inner);
        front += with;
        back -= without;
        memcpy(inner + back, without_lj, (size_t)without * sizeof *inner);
    }
    memmove(inner + front, inner + back, (size_t)(room - back) * sizeof *inner);
    state->lj_end[cluster] = front;
    run->inner_count = front + room - back;
}

static void prune(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task)
{
    quad shifts[SHIFT_COUNT];
    fill_shifts(self, shifts);
    for (int32_t cluster = task->begin; cluster < task->end; cluster++)
        if (self->list.runs[cluster].outer_count > 0)
            prune_cluster(self, state, task->touches, cluster, shifts);
}

typedef struct listed_vector {
    lanes xq[4];
    lanes force[3];
} listed_vector;

typedef struct stretch {
    listed_vector vectors[STRETCH_VECTORS];
    int_lanes types[STRETCH_VECTORS];
    int_lanes masks[STRETCH_VECTORS];
    uint32_t entries[STRETCH + SIMD_WIDTH];
    /* Counts of vectors: those that hold a mask, those that hold Lennard-Jones, and all. */
    int32_t masked_end, lj_end, end;
} stretch;

/* Gathers the entries from `first` on. Padding is a far image of the first slot. */
static void gather(const tern_nbnxm *self, cluster_run run, int32_t lj_end, int32_t first,
                   const quad *shifts, stretch *s)
{
    const tern_vec4 *xq = self->workspace->slots.xq;
    const size_t start = run_inner_start(run) + (size_t)first;
    const int32_t count = min_int(run.inner_count - first, STRETCH);
    const int32_t masked = min_int(max_int(run.head_count - first, 0), count);
    s->masked_end = (masked + SIMD_WIDTH - 1) / SIMD_WIDTH;
    s->lj_end = (min_int(max_int(lj_end - first, 0), count) + SIMD_WIDTH - 1) / SIMD_WIDTH;
    s->end = (count + SIMD_WIDTH - 1) / SIMD_WIDTH;
    memcpy(s->entries, self->list.inner + start, (size_t)count * sizeof *s->entries);
    for (int k = 0; k < SIMD_WIDTH; k++)
        s->entries[count + k] = entry_pack(0, SHIFT_COUNT);
    for (int32_t v = 0; v < s->end; v++) {
        const uint32_t *entries = s->entries + (size_t)v * SIMD_WIDTH;
        quad atoms[SIMD_WIDTH];
        TERN_UNROLL
        for (int k = 0; k < SIMD_WIDTH; k++)
            atoms[k] = quad_load(&xq[entry_index(entries[k])]) + shifts[entry_shift(entries[k])];
        lanes_from_quads(atoms, s->vectors[v].xq);
        s->vectors[v].force[0] = s->vectors[v].force[1] = s->vectors[v].force[2] =
            lanes_splat(0.0f);
    }
    int32_t *types = (int32_t *)s->types, *masks = (int32_t *)s->masks;
    for (int32_t k = 0; k < s->lj_end * SIMD_WIDTH; k++)
        types[k] = self->grid.slot_type[entry_index(s->entries[k])];
    for (int32_t k = 0; k < s->masked_end * SIMD_WIDTH; k++)
        masks[k] = k < masked ? self->list.masks[start + (size_t)k] : 0;
}

static void scatter(const stretch *s, tern_vec4 *force)
{
    for (int32_t v = 0; v < s->end; v++) {
        quad forces[SIMD_WIDTH];
        lanes_to_quads(s->vectors[v].force, forces);
        TERN_UNROLL
        for (int k = 0; k < SIMD_WIDTH; k++) {
            tern_vec4 *to = &force[entry_index(s->entries[v * SIMD_WIDTH + k])];
            quad_store(to, quad_load(to) + forces[k]);
        }
    }
}

/* Known at compile time wherever it is used. */
typedef struct variant {
    int degree;
    bool switched, energy;
} variant;

typedef struct group {
    int first; /* within the cluster */
    tern_vec4 own[GROUP];
    const float *c6[GROUP], *c12[GROUP];
    int32_t type_count;
    lanes pull[GROUP][3]; /* the forces that the group's atoms exert */
} group;

/* Only the group's first `lj_count` atoms get Lennard-Jones. */
TERN_INLINE void sweep(const pair_constants *restrict c, variant kind, int lj_count, bool masked,
                       group *restrict g, stretch *restrict s, int32_t begin, int32_t end,
                       lanes *restrict tally)
{
    for (int32_t v = begin; v < end; v++) {
        listed_vector *j = &s->vectors[v];
        lanes r2[GROUP], smooth[GROUP];
        TERN_UNROLL
        for (int i = 0; i < GROUP; i++) {
            r2[i] = pair_distance2(j->xq[0] - g->own[i].x, j->xq[1] - g->own[i].y,
                                   j->xq[2] - g->own[i].z);
            if (masked)
                r2[i] = lanes_max(r2[i], (lanes)(((s->masks[v] & 1 << (g->first + i)) != 0) &
                                                 (int_lanes)lanes_splat(c->cutoff2)));
        }
        pair_polynomial(c, c->force, kind.degree, GROUP, r2, smooth);
        lanes f[3] = {j->force[0], j->force[1], j->force[2]};
        TERN_UNROLL
        for (int i = 0; i < GROUP; i++) {
            const lanes inv_r = lanes_rsqrt(r2[i]), qq = j->xq[3] * g->own[i].w;
            lanes force = pair_coulomb_force(inv_r, smooth[i], qq);
            if (i < lj_count) {
                const lanes c6 = lanes_lookup(g->c6[i], g->type_count, s->types[v]);
                const lanes c12 = lanes_lookup(g->c12[i], g->type_count, s->types[v]);
                force = pair_add_lj_force(c, kind.switched, r2[i], inv_r, c6, c12, force);
                if (kind.energy)
                    tally[TALLY_SECOND] += lanes_if_below(
                        r2[i], c->cutoff2, pair_lj_energy(c, kind.switched, r2[i], inv_r, c6, c12));
            }
            force = lanes_if_below(r2[i], c->cutoff2, force);
            const lanes d[3] = {j->xq[0] - g->own[i].x, j->xq[1] - g->own[i].y,
                                j->xq[2] - g->own[i].z};
            TERN_UNROLL
            for (int axis = 0; axis < 3; axis++) {
                f[axis] = lanes_fma(force, d[axis], f[axis]);
                g->pull[i][axis] = lanes_fma(force, d[axis], g->pull[i][axis]);
            }
            if (kind.energy) {
                tally[TALLY_FIRST] += lanes_if_below(
                    r2[i], c->cutoff2, pair_coulomb_energy(c, kind.degree, r2[i], inv_r, qq));
                pair_add_outer(tally, d, force);
            }
        }
        j->force[0] = f[0], j->force[1] = f[1], j->force[2] = f[2];
    }
}

TERN_INLINE void sweep_group(const tern_nbnxm *self, variant kind, int32_t cluster, int first,
                             stretch *s, tern_vec4 *force, lanes *tally)
{
    const pair_constants *c = &self->constants;
    const int32_t slot = cluster * CLUSTER + first,
                  lj_count = self->grid.bounds[cluster].lj_count - first;
    group g;
    g.first = first;
    g.type_count = self->lj.type_count;
    TERN_UNROLL
    for (int i = 0; i < GROUP; i++) {
        const size_t row = (size_t)self->grid.slot_type[slot + i] * (size_t)self->lj.stride;
        g.own[i] = self->workspace->slots.xq[slot + i];
        g.own[i].w *= c->prefactor;
        g.c6[i] = self->lj.c6 + row;
        g.c12[i] = self->lj.c12 + row;
        g.pull[i][0] = g.pull[i][1] = g.pull[i][2] = lanes_splat(0.0f);
    }
    sweep(c, kind, GROUP, true, &g, s, 0, s->masked_end, tally);
    if (lj_count > GROUP / 2 || (kind.energy && lj_count > 0))
        sweep(c, kind, GROUP, false, &g, s, s->masked_end, s->lj_end, tally);
    else if (lj_count > 0)
        sweep(c, kind, GROUP / 2, false, &g, s, s->masked_end, s->lj_end, tally);
    sweep(c, kind, 0, false, &g, s, lj_count > 0 ? s->lj_end : s->masked_end, s->end, tally);
    TERN_UNROLL
    for (int i = 0; i < GROUP; i++) {
        force[slot + i].x -= lanes_sum(g.pull[i][0]);
        force[slot + i].y -= lanes_sum(g.pull[i][1]);
        force[slot + i].z -= lanes_sum(g.pull[i][2]);
    }
}

TERN_INLINE void task_forces(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task,
                             variant kind)
{
    quad shifts[SHIFT_COUNT + 1];
    fill_shifts(self, shifts);
    shifts[SHIFT_COUNT] = (quad){-2.0f * FAR_AWAY, 0.0f, 0.0f, 0.0f};
    stretch s;
    for (int32_t cluster = task->begin; cluster < task->end; cluster++) {
        const cluster_run run = self->list.runs[cluster];
        lanes tally[TALLY_SIZE];
        for (int k = 0; k < TALLY_SIZE; k++)
            tally[k] = lanes_splat(0.0f);
        for (int32_t first = 0; first < run.inner_count; first += STRETCH) {
            gather(self, run, state->lj_end[cluster], first, shifts, &s);
            for (int atom = 0; atom < self->grid.bounds[cluster].atom_count; atom += GROUP)
                sweep_group(self, kind, cluster, atom, &s, task->force, tally);
            scatter(&s, task->force);
        }
        if (kind.energy) {
            double totals[TALLY_SIZE];
            for (int k = 0; k < TALLY_SIZE; k++)
                totals[k] = lanes_sum(tally[k]) * (k < TALLY_FIRST ? -0.5 : 1.0);
            tally_add(&self->workspace->slots, totals, TERN_TERM_COULOMB, TERN_TERM_LJ);
        }
    }
}

typedef void (*task_kernel)(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task);

#define KERNEL(degree, switched, energy)                                                           \
    static void forces_##degree##_##switched##energy(const tern_nbnxm *self,                       \
                                                     const cpu_state *state, const cpu_task *task) \
    {                                                                                              \
        task_forces(self, state, task, (variant){DEGREE_##degree, switched, energy});              \
    }
#define KERNELS(degree)                                                                            \
    KERNEL(degree, 0, 0)                                                                           \
    KERNEL(degree, 0, 1)                                                                           \
    KERNEL(degree, 1, 0) KERNEL(degree, 1, 1) static const task_kernel kernels_##degree[2][2] = {  \
        {forces_##degree##_00, forces_##degree##_01},                                              \
        {forces_##degree##_10, forces_##degree##_11}}

KERNELS(FLAT);
KERNELS(LOW);
KERNELS(HIGH);

static void forces(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task,
                   bool energy)
{
    const pair_constants *c = &self->constants;
    const task_kernel(*kernels)[2] = c->degree == DEGREE_FLAT  ? kernels_FLAT
                                     : c->degree == DEGREE_LOW ? kernels_LOW
                                                               : kernels_HIGH;
    kernels[c->switched][energy](self, state, task);
}

const cpu_kernels *TERN_PAIR_KERNELS(void)
{
    static const cpu_kernels kernels = {prune, forces};
    return &kernels;
}
