/* Pruning on the CPU. This file is compiled once per instruction set. */
#include "core/simd.h"

#include "nbnxm/cpu_state.h"
#include "nbnxm/pair_math.h"

enum { STRETCH = 512 };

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
        bits |= lanes_below(lanes_fma(pair_distance2(p[0], p[1], p[2], MIN_DISTANCE2),
                                      lanes_splat(PRUNE_SLACK), least),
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

void SIMD_NAME(tern_prune)(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task)
{
    quad shifts[SHIFT_COUNT];
    fill_shifts(self, shifts);
    for (int32_t cluster = task->begin; cluster < task->end; cluster++)
        if (self->list.runs[cluster].outer_count > 0)
            prune_cluster(self, state, task->touches, cluster, shifts);
}
