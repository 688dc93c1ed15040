/** @file
 *  LINCS: Hess et al., J. Comput. Chem. 18, 1463 (1997).
 *
 *  Constraints may be coupled in any way. Sets that hold a triangle, where the expansion converges
 *  slowly, get twice the order. Where triangles share a side it may diverge at any order. A length
 *  that ends over 10% off, or over 1% in a set with a triangle, raises a fault.
 *
 *  With a tolerance it runs SHAKE instead (Ryckaert et al., J. Comput. Phys. 23, 327 (1977)),
 *  which solves coupled triangles too, and raises a fault after 1000 sweeps. */
#ifndef TERN_LINCS_H
#define TERN_LINCS_H

#include <tern/pbc.h>
#include <tern/topology.h>

TERN_BEGIN_DECLS

/** A constraint solver. */
typedef struct tern_lincs tern_lincs;

/** Options of tern_lincs_create(). */
typedef struct tern_lincs_options {
    size_t struct_size; /**< Set by #TERN_LINCS_OPTIONS_INIT. */
    double time_step;   /**< ps, positive; turns corrections into velocities and forces. */
    int32_t order;      /**< Terms of the matrix expansion, 0 to 100. */
    int32_t iterations; /**< Corrections for rotation, 0 to 100. */
    double tolerance; /**< Of relative lengths. If positive, it takes the place of those two; under
                         4e-7 counts as that. */
} tern_lincs_options;

/** The defaults: 2 fs, fourth order and one iteration. */
#define TERN_LINCS_OPTIONS_INIT                                                                    \
    {                                                                                              \
        sizeof(tern_lincs_options), 0.002, 4, 1, 0.0                                               \
    }

/** Copies what it needs of the masses (u) and constraints from host memory. */
TERN_API tern_status tern_lincs_create(tern_context *ctx, const tern_lincs_options *options,
                                       size_t atom_count, const float *masses,
                                       size_t constraint_count, const tern_constraint *constraints,
                                       tern_lincs **out);

/** Waits for queued work, then frees the solver. Accepts NULL. */
TERN_API void tern_lincs_destroy(tern_lincs *self);

/** Queues the correction of `x` along the bonds of `reference`, the positions one step earlier.
 *  It adds the correction over the time step to `v`, and the virial and errors to `sums`. All are
 *  in context memory; `pbc`, `v` and `sums` may be NULL. */
TERN_API tern_status tern_lincs_apply(tern_lincs *self, const tern_pbc *pbc,
                                      const tern_vec3 *reference, tern_vec3 *x, tern_vec3 *v,
                                      tern_constraint_sums *sums);

TERN_END_DECLS
#endif
