/** @file
 *  Thermostats that scale each group's velocities, and the friction of Langevin dynamics. */
#ifndef TERN_THERMOSTAT_H
#define TERN_THERMOSTAT_H

#include <tern/leapfrog.h>
#include <tern/topology.h>

TERN_BEGIN_DECLS

/** A thermostat. */
typedef struct tern_thermostat tern_thermostat;

/** Options of tern_thermostat_create(). */
typedef struct tern_thermostat_options {
    size_t struct_size;        /**< Set by #TERN_THERMOSTAT_OPTIONS_INIT. */
    double interval;           /**< The time between applications, ps. */
    uint64_t seed;             /**< Of the noise. */
    tern_thermostat_kind kind; /**< The method. */
    int32_t group_count;       /**< 1 to #TERN_MAX_GROUPS. */
    int64_t chain_length; /**< Nose-Hoover: 0 for leap-frog, or the links for velocity Verlet, where
                             each application covers half the interval. */
} tern_thermostat_options;

/** The defaults: v-rescale on one group every 0.2 ps. */
#define TERN_THERMOSTAT_OPTIONS_INIT                                                               \
    {                                                                                              \
        sizeof(tern_thermostat_options), 0.2, 0, TERN_THERMOSTAT_V_RESCALE, 1, 0                   \
    }

/** The most Nose-Hoover variables of all groups together. */
#define TERN_MAX_LINKS 512

/** What a thermostat keeps for the caller, in context memory. It starts as zeros. */
typedef struct tern_thermostat_state {
    float scales[TERN_MAX_GROUPS];       /**< The latest factors, for #tern_velocity_scaling. */
    float final_scales[TERN_MAX_GROUPS]; /**< Leap-frog Nose-Hoover: those for after the kick. */
    double heat[TERN_MAX_GROUPS];        /**< The energy that each bath has taken up, kJ/mol. */
    double positions[TERN_MAX_LINKS];    /**< Nose-Hoover, by group and then by link. */
    double velocities[TERN_MAX_LINKS];   /**< Of those, 1/ps. */
} tern_thermostat_state;

/** Copies one bath per group from host memory. */
TERN_API tern_status tern_thermostat_create(tern_context *ctx,
                                            const tern_thermostat_options *options,
                                            const tern_bath *baths, tern_thermostat **out);

/** Waits for queued work, then frees the thermostat. Accepts NULL. */
TERN_API void tern_thermostat_destroy(tern_thermostat *self);

/** Makes the baths' temperatures follow one course per group, copied from host memory. Step n is
 *  at `time_origin` + n `time_step`. Nose-Hoover masses are those for step 0. */
TERN_API tern_status tern_thermostat_anneal(tern_thermostat *self, const tern_annealing *annealing,
                                            double time_origin, double time_step);

/** Queues the writing of each bath's friction over one interval to context memory, whatever the
 *  kind of thermostat. */
TERN_API tern_status tern_thermostat_friction(tern_thermostat *self, tern_step step,
                                              tern_friction *friction);

/** Queues the choice of factors from the result of tern_motion_kinetic_energy(). */
TERN_API tern_status tern_thermostat_apply(tern_thermostat *self, tern_step step,
                                           const tern_sum *kinetic, tern_thermostat_state *state);

TERN_END_DECLS
#endif
