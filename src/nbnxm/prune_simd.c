/* Pruning on the CPU. This file is compiled once per instruction set. */
#include "core/simd.h"

#include "nbnxm/cpu_state.h"
#include "nbnxm/pair_math.h"

enum { STRETCH = 256, AT_ONCE = (SIMD_WIDTH + CLUSTER - 1) / CLUSTER };

/* A cluster, about its first atom. */
typedef struct probe_set {
    lanes probes[CLUSTER][4];
    float offsets[SHIFT_COUNT][4];
    float radius2;
} probe_set;

/* A bit for each atom that is within range of a probe, of AT_ONCE outer entries. */
TERN_INLINE uint32_t within_range(const cluster_axes *axes, const probe_set *own, uint32_t entry,
                                  uint32_t next)
{
    uint32_t bits = 0;
    TERN_UNROLL
    for (int first = 0; first < CLUSTER; first += SIMD_WIDTH) {
        lanes p[3], least[2];
        TERN_UNROLL
        for (int axis = 0; axis < 3; axis++)
            p[axis] = lanes_load_eights(&axes[entry_index(entry)].axis[axis][first],
                                        axes[entry_index(next)].axis[axis]) +
                      lanes_splat_eights(own->offsets[entry_shift(entry)][axis],
                                         own->offsets[entry_shift(next)][axis]);
        least[0] = lanes_splat(0.0f);
        TERN_UNROLL
        for (int i = 1; i < CLUSTER; i++) {
            const lanes *probe = own->probes[i];
            const lanes value = lanes_fma(
                p[0], probe[0], lanes_fma(p[1], probe[1], lanes_fma(p[2], probe[2], probe[3])));
            least[i % 2] = i == 1 ? value : lanes_min(least[i % 2], value);
        }
        bits |= lanes_below(lanes_fma(pair_distance2(p[0], p[1], p[2], MIN_DISTANCE2),
                                      lanes_splat(PRUNE_SLACK), lanes_min(least[0], least[1])),
                            own->radius2)
                << first;
    }
    return bits;
}

/* Writes eight entries, of which the first count_bits(atoms) are meant. */
TERN_INLINE size_t append(uint32_t *restrict to, const cpu_state *restrict state, uint32_t base,
                          uint32_t atoms)
{
    typedef uint32_t eight __attribute__((vector_size(CLUSTER * sizeof(uint32_t))));
    eight entries;
    memcpy(&entries, state->picks[atoms], sizeof entries);
    entries += base;
    memcpy(to, &entries, sizeof entries);
    return (size_t)count_bits(atoms);
}

static void load_probes(const tern_nbnxm *self, int32_t cluster, const quad *shifts,
                        probe_set *restrict own)
{
    const tern_vec4 *xq = self->workspace->slots.xq + (size_t)cluster * CLUSTER;
    for (int i = 1; i < CLUSTER; i++) {
        const tern_vec4 probe = prune_probe(xq, i, self->grid.bounds[cluster].atom_count);
        own->probes[i][0] = lanes_splat(probe.x), own->probes[i][1] = lanes_splat(probe.y);
        own->probes[i][2] = lanes_splat(probe.z), own->probes[i][3] = lanes_splat(probe.w);
    }
    for (int shift = 0; shift < SHIFT_COUNT; shift++)
        quad_store(own->offsets[shift], shifts[shift] - quad_load(xq));
    own->radius2 = (float)self->options.inner_radius * (float)self->options.inner_radius;
}

static void prune_cluster(const tern_nbnxm *self, const cpu_state *state, int32_t cluster,
                          const probe_set *own)
{
    cluster_run *run = &self->list.runs[cluster];
    const cluster_axes *axes = state->axes;
    const uint8_t *lj_atoms = state->lj_atoms;
    /* Entries are staged, because a whole-vector store could reach into another thread's run. */
    uint32_t *inner = self->list.inner + run_inner_start(*run);
    size_t lj_end = (size_t)run->head_count, end = lj_end;
    for (int32_t first = 0; first < run->outer_count; first += STRETCH) {
        const uint32_t *outer = self->list.outer + run->start + first;
        const uint8_t *prunable = self->list.prunable + run->start + first;
        const int32_t count = min_int(run->outer_count - first, STRETCH);
        uint8_t near[STRETCH];
        for (int32_t k = 0; k < count; k += AT_ONCE) {
            const uint32_t bits = within_range(axes, own, outer[k], outer[k + (k + 1 < count)]);
            near[k + AT_ONCE - 1] = (uint8_t)(bits >> CLUSTER);
            near[k] = (uint8_t)bits;
            __builtin_prefetch(inner + end + (size_t)k * 3, 1);
        }
        uint32_t with_lj[STRETCH * CLUSTER], without_lj[STRETCH * CLUSTER];
        size_t with = 0, without = 0;
        for (int32_t k = 0; k < count; k++) {
            const uint32_t kept = near[k] & prunable[k], lj = lj_atoms[entry_index(outer[k])];
            const uint32_t base = entry_atom(outer[k], 0);
            with += append(with_lj + with, state, base, kept & lj);
            without += append(without_lj + without, state, base, kept & ~lj);
        }
        memmove(inner + lj_end + with, inner + lj_end, (end - lj_end) * sizeof *inner);
        memcpy(inner + lj_end, with_lj, with * sizeof *inner);
        memcpy(inner + end + with, without_lj, without * sizeof *inner);
        lj_end += with, end += with + without;
    }
    state->lj_end[cluster] = (int32_t)lj_end;
    run->inner_count = (int32_t)end;
}

void SIMD_NAME(tern_prune)(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task)
{
    quad shifts[SHIFT_COUNT];
    probe_set own;
    fill_shifts(self, shifts);
    for (int32_t cluster = task->begin; cluster < task->end; cluster++) {
        if (self->list.runs[cluster].outer_count == 0)
            continue;
        load_probes(self, cluster, shifts, &own);
        prune_cluster(self, state, cluster, &own);
    }
}
