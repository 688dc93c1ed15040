/* What follows from a system's types and exclusions on the host. */
#ifndef TERN_NBNXM_PAIR_TOPOLOGY_H
#define TERN_NBNXM_PAIR_TOPOLOGY_H

#include "nbnxm/list.h"
#include "nbnxm/pair_constants.h"

TERN_BEGIN_DECLS

/* Without repeats. The topology must have passed tern_check_pair_topology(). */
tern_status tern_list_exclusions(tern_pool *pool, const tern_pair_topology *topology,
                                 size_t atom_count, exclusion_table *out);

tern_status tern_find_dispersion(tern_pool *scratch, const tern_pair_model *model,
                                 const tern_pair_topology *topology, int32_t atom_count,
                                 exclusion_table excluded, dispersion_terms *out);

TERN_END_DECLS
#endif
