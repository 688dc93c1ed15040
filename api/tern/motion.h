/** @file
 *  Sums over velocities by group: kinetic energy, and the removal of centre-of-mass motion. */
#ifndef TERN_MOTION_H
#define TERN_MOTION_H

#include <tern/topology.h>

TERN_BEGIN_DECLS

/** Masses and their groups in context memory. */
typedef struct tern_motion tern_motion;

/** Copies the masses (u) and the groups from host memory. NULL groups make one of all atoms. */
TERN_API tern_status tern_motion_create(tern_context *ctx, size_t atom_count, const float *masses,
                                        const tern_groups *groups, tern_motion **out);

/** Waits for queued work, then frees the module. Accepts NULL. */
TERN_API void tern_motion_destroy(tern_motion *self);

/** Queues the writing of each group's tensor, the sum of m/2 v (x) v in kJ/mol, to
 *  #TERN_COMPONENTS elements of `kinetic`. Both arrays are in context memory. */
TERN_API tern_status tern_motion_kinetic_energy(tern_motion *self, const tern_vec3 *v,
                                                tern_sum *kinetic);

/** Queues the subtraction of each group's centre-of-mass velocity from its atoms. */
TERN_API tern_status tern_motion_remove_drift(tern_motion *self, tern_vec3 *v);

/** Queues the subtraction of each group's rigid rotation about its centre of mass. The positions
 *  are taken as they are, so molecules must be whole. A group on a line is left alone. */
TERN_API tern_status tern_motion_remove_rotation(tern_motion *self, const tern_vec3 *x,
                                                 tern_vec3 *v);

/** Copies masks as in #tern_system from host memory. Removal then leaves frozen components alone;
 *  their atoms' masses still count, as in GROMACS. */
TERN_API tern_status tern_motion_freeze(tern_motion *self, const uint8_t *frozen);

TERN_END_DECLS
#endif
