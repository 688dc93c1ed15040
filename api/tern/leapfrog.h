/** @file
 *  The leap-frog integrator. */
#ifndef TERN_LEAPFROG_H
#define TERN_LEAPFROG_H

#include <tern/core.h>

TERN_BEGIN_DECLS

/** A leap-frog integrator. */
typedef struct tern_leapfrog tern_leapfrog;

/** Options of tern_leapfrog_create(). */
typedef struct tern_leapfrog_options {
    size_t struct_size; /**< Set by #TERN_LEAPFROG_OPTIONS_INIT. */
    double time_step;   /**< ps, positive. */
} tern_leapfrog_options;

/** The default: 2 fs. */
#define TERN_LEAPFROG_OPTIONS_INIT                                                                 \
    {                                                                                              \
        sizeof(tern_leapfrog_options), 0.002                                                       \
    }

/** What coupling does to the velocities in one step: v becomes scale v - drag v before the kick,
 *  where drag multiplies v as a column from the left.
 *  The struct is in host memory and what it points to is in context memory. */
typedef struct tern_velocity_scaling {
    const float *scales;         /**< One for each group that an atom is in; NULL for 1. */
    const tern_triangular *drag; /**< NULL for none. */
    const float *final_scales;   /**< As `scales`, but applied after the kick. */
} tern_velocity_scaling;

/** What a Langevin bath does in one step: v gains noise g / sqrt(m) - loss v, with g normal. */
typedef struct tern_friction {
    float loss;  /**< 1 - exp(-dt / tau). */
    float noise; /**< sqrt(kJ/mol). */
} tern_friction;

/** Copies the masses (u) and each atom's temperature group from host memory. NULL groups put all
 *  atoms in group 0. Atoms without mass are left alone. */
TERN_API tern_status tern_leapfrog_create(tern_context *ctx, const tern_leapfrog_options *options,
                                          size_t atom_count, const float *masses,
                                          const uint8_t *groups, tern_leapfrog **out);

/** Waits for queued work, then frees the integrator. Accepts NULL. */
TERN_API void tern_leapfrog_destroy(tern_leapfrog *self);

/** Queues one step on arrays in context memory: with the forces `f` at t, it takes `v` from
 *  t - dt/2 to t + dt/2 and `x` from t to t + dt. `scaling` may be NULL. An atom that would move
 *  over 1 nm stays, and raises a fault. */
TERN_API tern_status tern_leapfrog_step(tern_leapfrog *self, const tern_vec3 *f, tern_vec3 *v,
                                        tern_vec3 *x, const tern_velocity_scaling *scaling);

TERN_END_DECLS
#endif
