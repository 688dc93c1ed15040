/** @file
 *  Short-range non-bonded forces from cluster pair lists.
 *
 *  A search sorts the workspace's atoms into clusters of eight and lists the cluster pairs within
 *  the outer radius. Pruning narrows that, for each cluster, to the single atoms within the inner
 *  radius. The force kernels walk the inner list. Search rarely, prune often, and take both
 *  intervals and radii from tern_verlet_choose().
 *
 *  Clusters follow Pall and Hess, Comput. Phys. Commun. 184, 2641 (2013). */
#ifndef TERN_NBNXM_H
#define TERN_NBNXM_H

#include <tern/workspace.h>

TERN_BEGIN_DECLS

/** Pair lists and kernels. */
typedef struct tern_nbnxm tern_nbnxm;

/** Options of tern_nbnxm_create(). */
typedef struct tern_nbnxm_options {
    size_t struct_size;    /**< Set by #TERN_NBNXM_OPTIONS_INIT. */
    tern_pair_model model; /**< The interactions. */
    double outer_radius;   /**< nm; 0 takes the inner radius. */
    double inner_radius;   /**< nm; 0 takes the cut-off. */
    double density;        /**< Atoms per nm^3 where the atoms are; 0 takes the box's mean. */
    double list_margin;    /**< The share by which the list may grow in place; 0 to 10. */
} tern_nbnxm_options;

/** The defaults: a plain cut-off at 1 nm without a buffer. */
#define TERN_NBNXM_OPTIONS_INIT                                                                    \
    {                                                                                              \
        sizeof(tern_nbnxm_options), TERN_PAIR_MODEL_INIT, 0.0, 0.0, 0.0, 0.25                      \
    }

/** Creates the module. It borrows the workspace, which can have one such module at a time, and
 *  copies the rest. */
TERN_API tern_status tern_nbnxm_create(tern_workspace *workspace, const tern_nbnxm_options *options,
                                       const tern_pair_topology *topology, tern_nbnxm **out);

/** Waits for queued work, then frees the module. Accepts NULL. */
TERN_API void tern_nbnxm_destroy(tern_nbnxm *self);

/** Loads positions (context memory) into the workspace, zeroes its forces, builds and prunes the
 *  lists, and waits. The lists grow as needed; graphs recorded before that must be dropped. */
TERN_API tern_status tern_nbnxm_search(tern_nbnxm *self, const tern_vec3 *x);

/** Queues the same within the memory that the last tern_nbnxm_search() left. If that is too
 *  little, the next wait returns #TERN_ERR_OVERFLOW: discard what was computed since, and call
 *  tern_nbnxm_search(). Results do not depend on how much memory there is. */
TERN_API tern_status tern_nbnxm_search_async(tern_nbnxm *self, const tern_vec3 *x);

/** Queues the renewal of the inner list from the workspace's positions. */
TERN_API tern_status tern_nbnxm_prune(tern_nbnxm *self);

/** Queues the addition of forces to the workspace. `flags` holds #tern_compute values.
 *  With a split or LJ-PME, excluded pairs are corrected for the mesh at any distance. If the
 *  workspace has energy groups, energies go to their pairs too, at the cost of a second walk.
 *  On the CPU, the forces' last bits depend on the thread count and the instruction set. */
TERN_API tern_status tern_nbnxm_compute(tern_nbnxm *self, uint32_t flags);

/** Waits, then calls `visit` for each pair of atoms that the inner list holds, once per image.
 *  For audits: it copies the whole list to the host. */
TERN_API tern_status tern_nbnxm_visit_pairs(const tern_nbnxm *self,
                                            void (*visit)(void *data, int32_t a, int32_t b),
                                            void *data);

/** A rule for the Lennard-Jones parameters of unlike types. */
typedef enum tern_combination {
    TERN_COMBINE_GEOMETRIC,        /**< Geometric means of sigma and epsilon. */
    TERN_COMBINE_LORENTZ_BERTHELOT /**< The arithmetic mean of sigma instead. */
} tern_combination;

/** Fills the square tables of #tern_pair_topology from each type's sigma and epsilon. */
TERN_API void tern_lj_combine(tern_combination rule, int32_t type_count, const float *sigma,
                              const float *epsilon, float *c6, float *c12);

/** What tern_verlet_choose() must meet. */
typedef struct tern_verlet_options {
    size_t struct_size;        /**< Set by #TERN_VERLET_OPTIONS_INIT. */
    tern_pair_model model;     /**< The interactions. */
    double time_step;          /**< ps. */
    double temperature;        /**< K, positive. */
    double drift_tolerance;    /**< Energy drift from missed pairs, kJ/(mol ps) per atom. */
    double pressure_tolerance; /**< Mean pressure error from them, bar; 0 for no limit. */
    int64_t search_interval;   /**< Steps; 0 takes the cheapest. */
} tern_verlet_options;

/** The defaults: GROMACS's tolerances, at 300 K and 2 fs. */
#define TERN_VERLET_OPTIONS_INIT                                                                   \
    {                                                                                              \
        sizeof(tern_verlet_options), TERN_PAIR_MODEL_INIT, 0.002, 300.0, 0.005, 0.5, 0             \
    }

/** When to renew the lists, and how wide they must be. */
typedef struct tern_verlet_schedule {
    int32_t search_interval; /**< Steps. */
    int32_t prune_interval;  /**< Steps, counted from the last search. */
    double outer_radius;     /**< nm. */
    double inner_radius;     /**< nm. */
    double density;          /**< For #tern_nbnxm_options. */
    double drift;            /**< The estimate for both lists, kJ/(mol ps) per atom. */
    double pressure_error;   /**< The estimate for both lists, bar. */
} tern_verlet_schedule;

/** Chooses buffers from a model of free thermal motion, never from timings. All arguments are in
 *  host memory; of the system it reads the masses, charges, pairs, constraints, waters and
 *  virtual sites. */
TERN_API tern_status tern_verlet_choose(tern_context *ctx, const tern_verlet_options *options,
                                        const tern_system *system, const tern_triangular *box,
                                        const tern_vec3 *x, tern_verlet_schedule *schedule);

TERN_END_DECLS
#endif
