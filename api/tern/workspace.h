/** @file
 *  Where the force modules meet: positions and charges in, forces, energies and virial out.
 *
 *  A workspace keeps the atoms in the spatial order of the last pair search, and adds forces in
 *  fixed point, so results do not depend on which module or thread comes first. The caller's
 *  arrays always keep the caller's order. With any one force module, or several:
 *
 *      tern_workspace_set_positions(workspace, x);
 *      tern_pme_compute(pme, 0);
 *      tern_workspace_take_forces(workspace, f);
 *
 *  Forces have a resolution of 1e-6 kJ/(mol nm). A contribution of 8e9 or more is a fault. */
#ifndef TERN_WORKSPACE_H
#define TERN_WORKSPACE_H

#include <tern/pbc.h>
#include <tern/topology.h>

TERN_BEGIN_DECLS

/** Positions, charges and accumulators in context memory. */
typedef struct tern_workspace tern_workspace;

/** Flags of a force module's compute call. They never change the forces' bits. */
enum tern_compute {
    TERN_COMPUTE_ENERGY = 1,     /**< Add energies and the virial too. */
    TERN_COMPUTE_VIRIAL_ONLY = 2 /**< Of those only the virial will be read, so a module may leave
                                      energies incomplete. The virial keeps its bits. */
};

/** Energies and virial. */
typedef struct tern_energies {
    double terms[TERN_TERM_CAPACITY]; /**< By #tern_term, kJ/mol. */
    double virial[TERN_COMPONENTS];   /**< -1/2 sum of r (x) f, kJ/mol. */
} tern_energies;

/** Creates a workspace in the context of `pbc`, which it borrows. It copies `charges` (e, host
 *  memory); NULL means that there are none. */
TERN_API tern_status tern_workspace_create(const tern_pbc *pbc, size_t atom_count,
                                           const float *charges, tern_workspace **out);

/** Waits for queued work, then frees the workspace. Accepts NULL. */
TERN_API void tern_workspace_destroy(tern_workspace *self);

/** Queues the loading of positions (context memory). Call it again after the box changes.
 *  Between pair searches an atom must move continuously: wrap positions only before a search. */
TERN_API tern_status tern_workspace_set_positions(tern_workspace *self, const tern_vec3 *x);

/** Queues the writing of the forces added so far to `f` (context memory), and keeps them. */
TERN_API tern_status tern_workspace_get_forces(const tern_workspace *self, tern_vec3 *f);

/** As tern_workspace_get_forces(), and zeroes the forces for the next step. */
TERN_API tern_status tern_workspace_take_forces(tern_workspace *self, tern_vec3 *f);

/** Makes the pair and 1-4 interactions that are queued from now on act at the distance
 *  sqrt(r^2 + length^2), so that overlapping atoms have forces within range. 0 turns that off. */
TERN_API tern_status tern_workspace_soften(tern_workspace *self, double length);

/** The terms that are also summed by pair of groups. */
enum tern_group_term {
    TERN_GROUP_COULOMB,    /**< #TERN_TERM_COULOMB */
    TERN_GROUP_LJ,         /**< #TERN_TERM_LJ */
    TERN_GROUP_COULOMB_14, /**< #TERN_TERM_COULOMB_14 */
    TERN_GROUP_LJ_14,      /**< #TERN_TERM_PAIR_14 */
    TERN_GROUP_TERMS       /**< Their number. */
};

/** Copies up to #TERN_MAX_ENERGY_GROUPS groups, which must hold all atoms, from host memory. Call
 *  it at most once, before creating the force modules. */
TERN_API tern_status tern_workspace_set_groups(tern_workspace *self, const tern_groups *groups);

/** Waits, then gives and zeroes #TERN_GROUP_TERMS energies for each pair of groups, in the order
 *  (0, 0), (0, 1) ... (1, 1) ... */
TERN_API tern_status tern_workspace_take_group_energies(tern_workspace *self, double *energies);

/** Queues the zeroing of the energies and the virial. */
TERN_API tern_status tern_workspace_clear_energies(tern_workspace *self);

/** Waits as tern_context_wait() does, then gives the energies added so far and zeroes them. */
TERN_API tern_status tern_workspace_take_energies(tern_workspace *self, tern_energies *energies);

TERN_END_DECLS
#endif
