/* The CPU back end's state, and the kernels that are compiled once per instruction set. */
#ifndef TERN_NBNXM_CPU_STATE_H
#define TERN_NBNXM_CPU_STATE_H

#include "core/quad.h"
#include "nbnxm/backend.h"
#include "nbnxm/search_kernels.h"

/* A cluster's positions, axis by axis. */
typedef struct __attribute__((aligned(32))) cluster_axes {
    float axis[3][CLUSTER];
} cluster_axes;

/* Excluded pairs are shared out and summed in blocks, so that threads change no energy. */
enum { EXCLUDED_BLOCK = 256 };

/* A range of clusters with its own forces. Each thread starts with a large one, and the small
 * ones go to whichever is free. They are added up in order, so results repeat for a given thread
 * count. */
typedef struct __attribute__((aligned(64))) cpu_task {
    int32_t begin, end;
    int32_t first_excluded, end_excluded; /* its share of the excluded pairs */
    tern_vec4 *force;                     /* per slot; the fourth component means nothing */
    bool *touches;                        /* per cell: whether it has forces there */
} cpu_task;

typedef struct cpu_state cpu_state;

typedef void grid_kernel(const grid_args *a, int32_t half);
typedef void search_kernel(const search_args *a, int32_t cell, bool listing);
typedef void prune_kernel(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task);
typedef void force_kernel(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task,
                          bool energy);

grid_kernel tern_grid_half_cell_portable, tern_grid_half_cell_avx2, tern_grid_half_cell_avx512;
search_kernel tern_search_cell_portable, tern_search_cell_avx2, tern_search_cell_avx512;
prune_kernel tern_prune_portable, tern_prune_avx2, tern_prune_avx512;
force_kernel tern_pair_forces_portable, tern_pair_forces_avx2, tern_pair_forces_avx512;
force_kernel tern_excluded_forces_portable, tern_excluded_forces_avx2, tern_excluded_forces_avx512;

struct cpu_state {
    /* For each byte, the inner-entry offsets of the atoms whose bits are set. */
    uint32_t picks[256][CLUSTER];
    cpu_task *tasks;
    int32_t task_count;
    bool fresh; /* there has been a search, and no pruning since */
    cluster_axes *axes;
    uint8_t *lj_atoms; /* per cluster: a bit for each atom with Lennard-Jones */
    /* Per cluster: where the inner run's atoms with Lennard-Jones end. Pruning puts them first. */
    int32_t *lj_end;
    /* The two slots of each excluded pair, as byte offsets of four-vectors, in the order of the
     * lower one. A vector can be read from any of them. */
    uint32_t *excluded[2];
    int32_t *first_excluded; /* per cell, and one more */
    uint32_t *spare_keys;
    int32_t *spare_order;
};

static inline void fill_shifts(const tern_nbnxm *self, quad *shifts)
{
    for (int32_t shift = 0; shift < SHIFT_COUNT; shift++) {
        const tern_vec3 v = shift_vector(&self->workspace->slots.lattice->box, shift);
        shifts[shift] = (quad){v.x, v.y, v.z, 0.0f};
    }
}

#endif
