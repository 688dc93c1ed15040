/** @file
 *  Smooth particle-mesh Ewald: Essmann et al., J. Chem. Phys. 103, 8577 (1995). Its B-splines
 *  and Gaussian split can give way to fitted ones, which need far fewer points: tern_pme_choose().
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
    tern_split split;   /**< The division of 1/r, or of r^-6. */
    double epsilon_r;   /**< Relative permittivity; 0 means infinite. */
    int32_t mesh[3];    /**< Points along the box vectors: `order` to 4096, under 2^30 in all. */
    int32_t order;      /**< The points along each that share a charge: 3 to 8. */
    /** A charge at a share t of the way between two points gives the k-th of its points the sum of
     *  window[p][k] t^p, for p up to the order. The weights must be symmetric about the charge and
     *  add up to 1. All zeros stand for the B-spline. */
    float window[9][8];
} tern_pme_options;

/** The defaults; the split and the mesh must be set. */
#define TERN_PME_OPTIONS_INIT                                                                      \
    {                                                                                              \
        sizeof(tern_pme_options), {TERN_SPLIT_GAUSSIAN, 0.0, {0}}, 1.0, {0, 0, 0}, 4,              \
        {                                                                                          \
            {                                                                                      \
                0                                                                                  \
            }                                                                                      \
        }                                                                                          \
    }

/** Creates the module, which borrows the workspace. */
TERN_API tern_status tern_pme_create(tern_workspace *workspace, const tern_pme_options *options,
                                     tern_pme **out);

/** Creates the module for the long-range part of -C6/r^6, which goes to #TERN_TERM_LJ_MESH. The
 *  split comes from tern_split_dispersion(), and the permittivity is not used. Of the topology
 *  (host memory) it takes each atom's parameters with itself, and combines them by `rule`.
 *  Lorentz-Berthelot takes up to seven times as long as the geometric rule. */
TERN_API tern_status tern_pme_create_lj(tern_workspace *workspace, const tern_pme_options *options,
                                        tern_lj_mesh_kind rule, const tern_pair_topology *topology,
                                        tern_pme **out);

/** Waits for queued work, then frees the module. Accepts NULL. */
TERN_API void tern_pme_destroy(tern_pme *self);

/** Queues the addition of forces to the workspace. `flags` holds #tern_compute values. */
TERN_API tern_status tern_pme_compute(tern_pme *self, uint32_t flags);

/** The same, but takes the forces, the energy and the virial off the workspace's sums. */
TERN_API tern_status tern_pme_subtract(tern_pme *self, uint32_t flags);

/** Returns a mesh size of at least `size` that the context's FFT does quickly. */
TERN_API int32_t tern_pme_fast_size(const tern_context *ctx, int32_t size);

/** An estimate of the root mean square force error against a converged Ewald sum, kJ/(mol nm). */
typedef struct tern_pme_error {
    double liquid; /**< If the charges screen each other as in water. */
    double random; /**< If they are placed at random. */
} tern_pme_error;

/** What tern_pme_choose() found. */
typedef struct tern_pme_choice {
    tern_pme_options options;   /**< The pairs must take the same split. */
    tern_pme_error error;       /**< With these options. */
    tern_pme_error given_error; /**< With the given ones. */
} tern_pme_choice;

/** Chooses the cheapest polynomial split, window, order and mesh whose force error is no larger
 *  than that of the given options, or else these. The errors come from a model, and are compared
 *  for water, for molten salts, for random charges and for a lone charge. Nothing is timed.
 *  @param ctx        Its back end sets the costs and the mesh sizes.
 *  @param given      The options to match, with a Gaussian split.
 *  @param cutoff     Of the pairs, nm.
 *  @param box        In host memory.
 *  @param atom_count For the costs.
 *  @param charges    In host memory, or NULL. They only scale the estimates.
 *  @param choice     The result. */
TERN_API tern_status tern_pme_choose(tern_context *ctx, const tern_pme_options *given,
                                     double cutoff, const tern_triangular *box, size_t atom_count,
                                     const float *charges, tern_pme_choice *choice);

/** The correction of a Coulomb mesh for a slab, with vacuum between its images along z: Yeh and
 *  Berkowitz, J. Chem. Phys. 111, 3155 (1999), and for a net charge Ballenegger, Arnold and Cerda,
 *  J. Chem. Phys. 131, 094107 (2009). Its energy goes to #TERN_TERM_MESH, and its virial is that
 *  of scaling the positions with the box.
 *
 *  The dipole is that of the workspace's positions, which a pair search wraps into the cell, so
 *  the cell's faces along z must lie in the vacuum. */
typedef struct tern_slab tern_slab;

/** Creates the module, which borrows the workspace.
 *  @param workspace  The charges and positions.
 *  @param epsilon_r  Relative permittivity; 0 means infinite.
 *  @param pair_count The number of `pairs`; it may be 0.
 *  @param pairs      Two nearby atoms each, in host memory, such as the exclusions. An atom counts
 *                    at its image nearest to the lowest-numbered of itself and its partners, so
 *                    that a small molecule stays whole while it crosses a face.
 *  @param out        The module, or NULL on failure. */
TERN_API tern_status tern_slab_create(tern_workspace *workspace, double epsilon_r,
                                      size_t pair_count, const int32_t *pairs, tern_slab **out);

/** Waits for queued work, then frees the module. Accepts NULL. */
TERN_API void tern_slab_destroy(tern_slab *self);

/** Queues the addition of forces to the workspace. `flags` holds #tern_compute values. */
TERN_API tern_status tern_slab_compute(tern_slab *self, uint32_t flags);

TERN_END_DECLS
#endif
