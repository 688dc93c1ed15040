/** @file
 *  Update and constrain: leap-frog, SETTLE, LINCS and scaling together.
 *
 *  One kernel integrates and constrains free atoms, waters, and atoms with up to three
 *  constraints to otherwise free partners, as in h-bonds. For those it inverts the LINCS matrix
 *  exactly. Other constraints go through lincs.h. */
#ifndef TERN_UPDATE_H
#define TERN_UPDATE_H

#include <tern/leapfrog.h>
#include <tern/workspace.h>

TERN_BEGIN_DECLS

/** An integrator with constraints. */
typedef struct tern_update tern_update;

/** Options of tern_update_create(). */
typedef struct tern_update_options {
    size_t struct_size;       /**< Set by #TERN_UPDATE_OPTIONS_INIT. */
    double time_step;         /**< ps, positive. */
    int32_t lincs_order;      /**< As in #tern_lincs_options. */
    int32_t lincs_iterations; /**< As in #tern_lincs_options. */
} tern_update_options;

/** The defaults: 2 fs, fourth order and one iteration. */
#define TERN_UPDATE_OPTIONS_INIT                                                                   \
    {                                                                                              \
        sizeof(tern_update_options), 0.002, 4, 1                                                   \
    }

/** Creates the module, as yet without atoms or periodicity. */
TERN_API tern_status tern_update_create(tern_context *ctx, const tern_update_options *options,
                                        tern_update **out);

/** Waits for queued work, then frees the module. Accepts NULL. */
TERN_API void tern_update_destroy(tern_update *self);

/** Sets or replaces the atoms, and waits. Of the system it copies the atom count, masses,
 *  constraints, waters and temperature groups. Atoms without mass are left alone, and a
 *  thermostat does not scale those that are in no group. */
TERN_API tern_status tern_update_set(tern_update *self, const tern_system *system);

/** Borrows a cell, whose later changes it follows. NULL means no periodicity. */
TERN_API tern_status tern_update_set_pbc(tern_update *self, const tern_pbc *pbc);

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

/** Queues the constraining of a starting state: `x`, and then `v` so that the step that led to
 *  `x` kept the constraints too. */
TERN_API tern_status tern_update_constrain(tern_update *self, tern_vec3 *v, tern_vec3 *x);

/** Queues tern_scale() of all atoms; `matrix` is in host memory. The cell is the caller's to
 *  scale. */
TERN_API tern_status tern_update_scale_coordinates(tern_update *self, const tern_triangular *matrix,
                                                   tern_vec3 *x);

TERN_END_DECLS
#endif
