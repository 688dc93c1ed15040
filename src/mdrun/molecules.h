/* Which interactions hold a molecule together. */
#ifndef TERN_MDRUN_MOLECULES_H
#define TERN_MDRUN_MOLECULES_H

#include <tern/pbc.h>
#include <tern/topology.h>

#include "gpu_utils/pool.h"

/* The caller owns the result. */
tern_status tern_find_molecules(tern_pool *scratch, const tern_system *system,
                                tern_molecules **out);

#endif
