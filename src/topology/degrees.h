/* The degrees of freedom of each temperature group, shared out as GROMACS does. */
#ifndef TERN_TOPOLOGY_DEGREES_H
#define TERN_TOPOLOGY_DEGREES_H

#include <tern/topology.h>

/* `by_bath` has TERN_MAX_GROUPS zeros. */
tern_status tern_count_degrees(tern_context *ctx, const tern_system *s, const tern_parameters *p,
                               double *by_bath);

#endif
