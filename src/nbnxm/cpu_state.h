/* The CPU back end's state, and the kernels that are compiled once per instruction set. */
#ifndef TERN_NBNXM_CPU_STATE_H
#define TERN_NBNXM_CPU_STATE_H

#include "nbnxm/backend.h"

/* A cluster's positions, axis by axis. */
typedef struct __attribute__((aligned(32))) cluster_axes {
    float axis[3][CLUSTER];
} cluster_axes;

/* A range of clusters with its own forces. There is one per thread; they are added up in order,
 * so results repeat for a given thread count. */
typedef struct __attribute__((aligned(64))) cpu_task {
    int32_t begin, end;
    tern_vec4 *force; /* per slot; zero between steps */
    bool *touches;    /* per cell */
} cpu_task;

typedef struct cpu_state cpu_state;

typedef struct cpu_kernels {
    void (*prune)(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task);
    void (*forces)(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task,
                   bool energy);
} cpu_kernels;

struct cpu_state {
    const cpu_kernels *kernels;
    cpu_task *tasks;
    cluster_axes *axes;
    /* Per cluster: where the inner run's atoms with Lennard-Jones end. Pruning puts them first. */
    int32_t *lj_end;
    uint32_t *spare_keys;
    int32_t *spare_order;
    /* For each byte, the inner-entry offsets of the atoms whose bits are set. */
    uint32_t picks[256][CLUSTER];
};

const cpu_kernels *tern_pair_kernels_portable(void);
const cpu_kernels *tern_pair_kernels_avx2(void);
const cpu_kernels *tern_pair_kernels_avx512(void);

#endif
