/* Checks that the modules of this folder share. */
#ifndef TERN_MDLIB_CHECKS_H
#define TERN_MDLIB_CHECKS_H

#include <tern/topology.h>

#include "gpu_utils/pool.h"

TERN_BEGIN_DECLS

tern_status tern_check_time_step(tern_context *ctx, double time_step);
tern_status tern_check_masses(tern_context *ctx, size_t atom_count, const float *masses);
tern_status tern_check_constraints(tern_context *ctx, size_t atom_count, const float *masses,
                                   size_t count, const tern_constraint *constraints);
tern_status tern_check_lincs(tern_context *ctx, int32_t order, int32_t iterations,
                             double tolerance);

TERN_END_DECLS
#endif
