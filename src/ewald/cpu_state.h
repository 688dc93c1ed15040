/* The CPU back end's state, and the kernels that are compiled once per instruction set. */
#ifndef TERN_EWALD_CPU_STATE_H
#define TERN_EWALD_CPU_STATE_H

#include "ewald/backend.h"

enum { SPAN = 16 };

typedef struct cpu_state {
    mesh_place *places; /* per slot */
    /* Per SPAN slots: a bit for each of 64 ranges of planes that their atoms reach. */
    uint64_t *reach;
    float *padded;
    int32_t row; /* its length along z */
} cpu_state;

/* Each takes a range: of spans, or for spreading of planes. */
typedef void mesh_kernel(const tern_pme *self, const cpu_state *state, int32_t begin, int32_t end);

mesh_kernel tern_locate_portable, tern_locate_avx2, tern_locate_avx512;
mesh_kernel tern_spread_portable, tern_spread_avx2, tern_spread_avx512;
mesh_kernel tern_gather_portable, tern_gather_avx2, tern_gather_avx512;

#endif
