/** @file
 *  Smooth particle-mesh Ewald: Essmann et al., J. Chem. Phys. 103, 8577 (1995).
 *
 *  It gives the long-range part of a split for all pairs, and corrects a net charge for its
 *  neutralising background. The self energy and the excluded pairs are taken off in nbnxm.h.
 *  It follows changes of the box by itself, and is fastest once a pair search has sorted the
 *  workspace. */
#ifndef TERN_EWALD_H
#define TERN_EWALD_H

#include <tern/workspace.h>

TERN_BEGIN_DECLS

/** The mesh, its transforms and its influence function. */
typedef struct tern_pme tern_pme;

/** Options of tern_pme_create(). */
typedef struct tern_pme_options {
    size_t struct_size; /**< Set by #TERN_PME_OPTIONS_INIT. */
    tern_split split;   /**< The division of 1/r. */
    double epsilon_r;   /**< Relative permittivity; 0 means infinite. */
    int32_t mesh[3];    /**< Points along the box vectors: `order` to 4096, under 2^30 in all. */
    int32_t order;      /**< Of the B-spline window: 3 to 8. */
} tern_pme_options;

/** The defaults; the split and the mesh must be set. */
#define TERN_PME_OPTIONS_INIT                                                                      \
    {                                                                                              \
        sizeof(tern_pme_options), {TERN_SPLIT_GAUSSIAN, 0.0}, 1.0, {0, 0, 0}, 4                    \
    }

/** Creates the module, which borrows the workspace. */
TERN_API tern_status tern_pme_create(tern_workspace *workspace, const tern_pme_options *options,
                                     tern_pme **out);

/** Waits for queued work, then frees the module. Accepts NULL. */
TERN_API void tern_pme_destroy(tern_pme *self);

/** Queues the addition of forces to the workspace. `flags` holds #tern_compute values. */
TERN_API tern_status tern_pme_compute(tern_pme *self, uint32_t flags);

/** Returns a mesh size of at least `size` that the context's FFT does quickly. */
TERN_API int32_t tern_pme_fast_size(const tern_context *ctx, int32_t size);

TERN_END_DECLS
#endif
