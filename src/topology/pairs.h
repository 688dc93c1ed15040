/* What the pair and mesh modules both need of the Lennard-Jones parameters. */
#ifndef TERN_TOPOLOGY_PAIRS_H
#define TERN_TOPOLOGY_PAIRS_H

#include <tern/topology.h>

#include "gpu_utils/pool.h"

TERN_BEGIN_DECLS

tern_status tern_check_pair_topology(tern_context *ctx, const tern_pair_topology *topology,
                                     size_t atom_count);

/* A type as a mesh sees it, from its parameters with itself. Two types get the C6
 * root_c6 root_c6' cosh^6((log_sigma - log_sigma') / 2), which is Lorentz and Berthelot's rule,
 * and the geometric one where log_sigma is left zero. */
typedef struct mesh_type {
    double root_c6, log_sigma;
} mesh_type;

/* Allocates one per type from the pool. The topology must have passed the check above. */
tern_status tern_mesh_types(tern_pool *pool, tern_lj_mesh_kind rule,
                            const tern_pair_topology *topology, mesh_type **out);

double tern_mesh_c6(mesh_type a, mesh_type b);

TERN_END_DECLS
#endif
