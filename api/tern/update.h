/** @file
 *  Update and constrain: leap-frog, SETTLE, LINCS and scaling together.
 *
 *  One kernel integrates and constrains free atoms, waters, and atoms with up to three
 *  constraints to otherwise free partners, as in h-bonds. For those it inverts the LINCS matrix
 *  exactly. Other constraints go through lincs.h. */
#ifndef TERN_UPDATE_H
#define TERN_UPDATE_H

#include <tern/leapfrog.h>
#include <tern/vsites.h>

TERN_BEGIN_DECLS

/** An integrator with constraints. */
typedef struct tern_update tern_update;

/** Options of tern_update_create(). */
typedef struct tern_update_options {
    size_t struct_size;       /**< Set by #TERN_UPDATE_OPTIONS_INIT. */
    double time_step;         /**< ps, positive. */
    int32_t lincs_order;      /**< As in #tern_lincs_options. */
    int32_t lincs_iterations; /**< As in #tern_lincs_options. */
    float tolerance;          /**< As in #tern_lincs_options. */
    int32_t whole_steps;      /**< Not 0: velocity Verlet; see tern_update_kick(). */
} tern_update_options;

/** The defaults: 2 fs, fourth order and one iteration. */
#define TERN_UPDATE_OPTIONS_INIT                                                                   \
    {                                                                                              \
        sizeof(tern_update_options), 0.002, 4, 1, 0.0f, 0                                          \
    }

/** Creates the module, as yet without atoms or periodicity. */
TERN_API tern_status tern_update_create(tern_context *ctx, const tern_update_options *options,
                                        tern_update **out);

/** Waits for queued work, then frees the module. Accepts NULL. */
TERN_API void tern_update_destroy(tern_update *self);

/** Sets or replaces the atoms, and waits. Of the system it copies the atom count, masses,
 *  constraints, waters, their virtual sites, temperature groups and frozen axes. Atoms without mass
 * are left alone, and a thermostat does not scale those that are in no group.
 *
 *  As in GROMACS, constraints take a wholly frozen atom as infinitely heavy, unless it is in a
 *  water. Other frozen atoms they take as free, and the frozen part of the correction is dropped.
 *  Constraints between wholly frozen atoms are left out. */
TERN_API tern_status tern_update_set(tern_update *self, const tern_system *system);

/** Borrows a cell, whose later changes it follows. NULL means no periodicity. */
TERN_API tern_status tern_update_set_pbc(tern_update *self, const tern_pbc *pbc);

/** The baths of one step of Langevin dynamics. */
typedef struct tern_noise {
    const tern_friction *friction; /**< Per temperature group, in context memory. */
    uint64_t seed;                 /**< With the step and the atom, it keys the random numbers. */
    tern_step step;                /**< The step. */
} tern_noise;

/** Gives the steps that are queued from now on an impulse of friction and noise, after which they
 *  are constrained again: Goga et al., J. Chem. Theory Comput. 8, 3637 (2012). The virial is that
 * of the first constraining. Set each step's number anew; NULL turns the noise off. */
TERN_API tern_status tern_update_set_noise(tern_update *self, const tern_noise *noise);

/** Queues one step as tern_leapfrog_step() does, with constraints. It adds their virial and
 *  errors to `sums`, in context memory. `scaling` and `sums` may be NULL. */
TERN_API tern_status tern_update_integrate(tern_update *self, const tern_vec3 *f, tern_vec3 *v,
                                           tern_vec3 *x, const tern_velocity_scaling *scaling,
                                           tern_constraint_sums *sums);

/** The same in one pass over a workspace: it takes the forces from there, zeroes them, and loads
 *  the new positions. */
TERN_API tern_status tern_update_integrate_workspace(tern_update *self, tern_workspace *workspace,
                                                     tern_vec3 *v, tern_vec3 *x,
                                                     const tern_velocity_scaling *scaling,
                                                     tern_constraint_sums *sums);

/** The same between tern_vsites_spread() and tern_vsites_construct(), with the same bits as those
 *  three calls. `sites` must be those of the system. On a GPU, four-site water takes one pass. */
TERN_API tern_status tern_update_integrate_sites(tern_update *self, tern_workspace *workspace,
                                                 tern_vsites *sites, tern_vec3 *v, tern_vec3 *x,
                                                 const tern_velocity_scaling *scaling,
                                                 tern_constraint_sums *sums);

/** With `whole_steps`, a step applies the forces for half the time, and `sums` gets half the
 *  virial. This queues the other half, with the forces at the new positions, which it leaves in the
 *  workspace. It then takes the components along constraints out of `v`. `workspace` and `scaling`
 *  may be NULL. */
TERN_API tern_status tern_update_kick(tern_update *self, const tern_workspace *workspace,
                                      tern_vec3 *v, tern_vec3 *x,
                                      const tern_velocity_scaling *scaling);

/** Queues the constraining of a starting state: `x`, and then `v` so that the step that led to
 *  `x` kept the constraints too, or with `whole_steps` so that it keeps them now. Frozen velocities
 *  become zero. As in GROMACS, a frozen atom that constraints take as free may move here. */
TERN_API tern_status tern_update_constrain(tern_update *self, tern_vec3 *v, tern_vec3 *x);

/** Queues tern_scale_resident() of positions or velocities, but for their frozen components. */
TERN_API tern_status tern_update_scale_resident(tern_update *self, const tern_triangular *matrix,
                                                tern_vec3 *vectors);

/** Queues the same with `matrix` in host memory. The cell is the caller's to
 *  scale. */
TERN_API tern_status tern_update_scale_coordinates(tern_update *self, const tern_triangular *matrix,
                                                   tern_vec3 *x);

TERN_END_DECLS
#endif
