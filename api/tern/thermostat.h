/** @file
 *  Thermostats that scale each group's velocities. */
#ifndef TERN_THERMOSTAT_H
#define TERN_THERMOSTAT_H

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
} tern_thermostat_options;

/** The defaults: v-rescale on one group every 0.2 ps. */
#define TERN_THERMOSTAT_OPTIONS_INIT                                                               \
    {                                                                                              \
        sizeof(tern_thermostat_options), 0.2, 0, TERN_THERMOSTAT_V_RESCALE, 1                      \
    }

/** What a thermostat keeps for the caller, in context memory. It starts as zeros. */
typedef struct tern_thermostat_state {
    float scales[TERN_MAX_GROUPS]; /**< The latest factors, for #tern_velocity_scaling. */
    double heat[TERN_MAX_GROUPS];  /**< The energy that each bath has taken up, kJ/mol. */
} tern_thermostat_state;

/** Copies one bath per group from host memory. */
TERN_API tern_status tern_thermostat_create(tern_context *ctx,
                                            const tern_thermostat_options *options,
                                            const tern_bath *baths, tern_thermostat **out);

/** Waits for queued work, then frees the thermostat. Accepts NULL. */
TERN_API void tern_thermostat_destroy(tern_thermostat *self);

/** Queues the choice of factors from the result of tern_motion_kinetic_energy(). */
TERN_API tern_status tern_thermostat_apply(tern_thermostat *self, tern_step step,
                                           const tern_sum *kinetic, tern_thermostat_state *state);

TERN_END_DECLS
#endif
