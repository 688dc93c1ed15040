/** @file
 *  SETTLE for rigid water: Miyamoto and Kollman, J. Comput. Chem. 13, 952 (1992). */
#ifndef TERN_SETTLE_H
#define TERN_SETTLE_H

#include <tern/pbc.h>
#include <tern/topology.h>

TERN_BEGIN_DECLS

/** A solver for rigid waters. */
typedef struct tern_settle tern_settle;

/** Options of tern_settle_create(). */
typedef struct tern_settle_options {
    size_t struct_size; /**< Set by #TERN_SETTLE_OPTIONS_INIT. */
    double time_step;   /**< ps, positive; turns corrections into velocities and forces. */
} tern_settle_options;

/** The default: 2 fs. */
#define TERN_SETTLE_OPTIONS_INIT                                                                   \
    {                                                                                              \
        sizeof(tern_settle_options), 0.002                                                         \
    }

/** Copies what it needs of the masses (u) and waters from host memory. Waters may differ in
 *  shape and mass, and must not share atoms. */
TERN_API tern_status tern_settle_create(tern_context *ctx, const tern_settle_options *options,
                                        size_t atom_count, const float *masses, size_t water_count,
                                        const tern_water *waters, tern_settle **out);

/** Waits for queued work, then frees the solver. Accepts NULL. */
TERN_API void tern_settle_destroy(tern_settle *self);

/** Queues the correction of `x` along the bonds of `reference`, the positions one step earlier.
 *  It adds the correction over the time step to `v`, and the virial to `sums`. All are in context
 *  memory; `pbc`, `v` and `sums` may be NULL. */
TERN_API tern_status tern_settle_apply(tern_settle *self, const tern_pbc *pbc,
                                       const tern_vec3 *reference, tern_vec3 *x, tern_vec3 *v,
                                       tern_constraint_sums *sums);

TERN_END_DECLS
#endif
