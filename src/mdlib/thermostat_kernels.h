#ifndef TERN_MDLIB_THERMOSTAT_KERNELS_H
#define TERN_MDLIB_THERMOSTAT_KERNELS_H

#include <tern/thermostat.h>

#include "core/random.h"
#include "gpu_utils/kernel.h"

typedef struct thermostat_args {
    tern_thermostat_options options;
    const tern_bath *baths;
    tern_step step;
    const tern_sum *kinetic;
    tern_thermostat_state *state;
} thermostat_args;

/* The new kinetic energy over the old; `target` is the bath's mean over the old. */
TERN_INLINE double thermostat_ratio(const thermostat_args *a, int32_t group, const tern_bath *bath,
                                    double target)
{
    const double tau = bath->time_constant, interval = a->options.interval;
    if (a->options.kind == TERN_THERMOSTAT_BERENDSEN && tau > 0.0)
        return fmin(fmax(1.0 + interval / tau * (target - 1.0), 0.8 * 0.8), 1.25 * 1.25);
    if (a->options.kind != TERN_THERMOSTAT_V_RESCALE || tau < 0.0)
        return 1.0;
    /* Every velocity component relaxes as in a Langevin bath. One lies along the old velocity. */
    random_stream stream =
        random_open(a->options.seed, RANDOM_THERMOSTAT, a->step, (uint32_t)group);
    const double memory = tau > 0.0 ? exp(-interval / tau) : 0.0;
    const double noise = (1.0 - memory) * target / bath->degrees_of_freedom;
    const double along = sqrt(memory) + sqrt(noise) * random_normal(&stream);
    return along * along + noise * random_chi_squared(&stream, bath->degrees_of_freedom - 1.0);
}

TERN_INLINE void thermostat_item(const thermostat_args *a, int32_t group)
{
    const tern_bath bath = a->baths[group];
    const tern_sum *tensor = a->kinetic + (size_t)group * TERN_COMPONENTS;
    const double kinetic = fixed_to_double(tensor[TERN_XX] + tensor[TERN_YY] + tensor[TERN_ZZ]);
    const double mean = 0.5 * bath.degrees_of_freedom * TERN_BOLTZMANN * bath.temperature;
    const bool coupled = kinetic > 0.0 && bath.degrees_of_freedom > 0.0;
    const float scale =
        coupled ? (float)sqrt(thermostat_ratio(a, group, &bath, mean / kinetic)) : 1.0f;
    a->state->scales[group] = scale;
    a->state->heat[group] += kinetic * (1.0 - (double)scale * scale);
}
TERN_KERNEL(thermostat);

#endif
