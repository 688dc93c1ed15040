/* The module's state, and the stages that each back end implements its own way. */
#ifndef TERN_NBNXM_BACKEND_H
#define TERN_NBNXM_BACKEND_H

#include <tern/nbnxm.h>

#include "nbnxm/list.h"
#include "nbnxm/pair_constants.h"
#include "topology/pairs.h"

TERN_BEGIN_DECLS

typedef struct nbnxm_backend {
    /* Allocates `private_state` from the module's pool. */
    tern_status (*prepare)(tern_nbnxm *self);
    /* Sorts the keys, stably, into the grid's keys and order. */
    tern_status (*sort)(tern_nbnxm *self);
    /* The running sums from cell_counts to the grid's first_cell, and from counts to starts. */
    tern_status (*scan_cells)(tern_nbnxm *self);
    tern_status (*scan_partners)(tern_nbnxm *self);
    tern_status (*prune)(tern_nbnxm *self);
    /* Listed and excluded pairs, with tern_compute flags. */
    tern_status (*compute)(tern_nbnxm *self, uint32_t flags);
} nbnxm_backend;

const nbnxm_backend *tern_nbnxm_backend_cpu(void);
const nbnxm_backend *tern_nbnxm_backend_cuda(void);

struct tern_nbnxm {
    tern_pool pool;
    tern_pool list_pool; /* what grows */
    const nbnxm_backend *backend;
    void *private_state;
    tern_workspace *workspace;
    tern_nbnxm_options options;
    pair_constants constants;
    dispersion_terms dispersion;
    double self_energy, lj_self_energy;
    tern_sum *mesh_sums; /* of the excluded pairs under LJ-PME; zero between steps */
    lj_table lj;
    const int32_t *types;
    const bool *type_has_lj;
    exclusion_table exclusions;
    int32_t excluded_count; /* twice the pairs */
    bool has_exclusions;
    int32_t slot_count, column_count;
    uint32_t *unsorted_keys;
    int32_t *cell_counts;
    int64_t *counts, *starts;
    pair_grid grid;
    pair_list list;
};

static inline bool nbnxm_corrects_exclusions(const tern_nbnxm *self, bool energy)
{
    return self->has_exclusions && (energy || self->options.model.coulomb != TERN_COULOMB_CUTOFF);
}

/* Checks the topology and uploads the types, the table, the exclusions and the corrections. */
tern_status tern_nbnxm_load_topology(tern_nbnxm *self, tern_pool *scratch,
                                     const tern_pair_topology *topology);

TERN_END_DECLS
#endif
