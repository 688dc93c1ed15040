#ifndef TERN_MDLIB_THERMOSTAT_KERNELS_H
#define TERN_MDLIB_THERMOSTAT_KERNELS_H

#include <tern/thermostat.h>

#include "mdlib/annealing.h"

typedef struct thermostat_args {
    tern_thermostat_options options;
    const tern_bath *baths;
    annealing_table annealing;
    tern_step step;
    const tern_sum *kinetic;
    tern_thermostat_state *state;
    tern_friction *friction;
} thermostat_args;

typedef thermostat_args friction_args;

TERN_INLINE tern_bath bath_at(const thermostat_args *a, int32_t group, tern_step step)
{
    tern_bath bath = a->baths[group];
    bath.temperature = annealed_temperature(&a->annealing, group, step, bath.temperature);
    return bath;
}

/* The Nose-Hoover variables of one group. Energies are in kJ/mol. */
typedef struct bath_chain {
    double *x, *v;
    int32_t length;
    double degrees, thermal;
    double mass; /* of a link that holds one degree of freedom; 0 if the group is not coupled */
} bath_chain;

/* The first link holds the group, and each later one the link before it. */
TERN_INLINE double link_degrees(const bath_chain *c, int32_t link)
{
    return link == 0 ? c->degrees : 1.0;
}

TERN_INLINE double link_acceleration(const bath_chain *c, int32_t link, double kinetic)
{
    const double held = link == 0
                            ? 2.0 * kinetic
                            : link_degrees(c, link - 1) * c->mass * c->v[link - 1] * c->v[link - 1];
    return (held / link_degrees(c, link) - c->thermal) / c->mass;
}

TERN_INLINE void link_kick(const bath_chain *c, int32_t link, double kinetic, double time)
{
    const double damping = link + 1 < c->length ? exp(-0.5 * time * c->v[link + 1]) : 1.0;
    c->v[link] = damping * (damping * c->v[link] + time * link_acceleration(c, link, kinetic));
}

/* Returns the factor for the velocities. Martyna et al., Mol. Phys. 87, 1117 (1996), with five
 * rounds of Suzuki's five weights. */
TERN_INLINE double chain_advance(const bath_chain *c, double kinetic, double time)
{
    const double outer_weight = 0.2967324292201065;
    double scale = 1.0;
    for (int part = 0; part < 25; part++) {
        const double h = time / 5.0 * (part % 5 == 2 ? 1.0 - 4.0 * outer_weight : outer_weight);
        for (int32_t link = c->length - 1; link >= 0; link--)
            link_kick(c, link, kinetic * scale * scale, 0.5 * h);
        scale *= exp(-h * c->v[0]);
        for (int32_t link = 0; link < c->length; link++) {
            c->x[link] += h * c->v[link];
            link_kick(c, link, kinetic * scale * scale, 0.5 * h);
        }
    }
    return scale;
}

/* The masses follow from `temperature`, which annealing does not change. */
TERN_INLINE bath_chain chain_of(tern_thermostat_state *s, int32_t group, int32_t length,
                                const tern_bath *bath, double temperature)
{
    const double period = fmax(bath->time_constant, 0.0) / (2.0 * TERN_PI);
    const int32_t first = group * length;
    const bath_chain c = {s->positions + first,
                          s->velocities + first,
                          length,
                          bath->degrees_of_freedom,
                          TERN_BOLTZMANN * bath->temperature,
                          TERN_BOLTZMANN * temperature * period * period};
    return c;
}

TERN_INLINE double chain_energy(const bath_chain *c)
{
    double energy = 0.0;
    for (int32_t k = 0; k < c->length; k++)
        energy += link_degrees(c, k) * (0.5 * c->mass * c->v[k] * c->v[k] + c->thermal * c->x[k]);
    return energy;
}

TERN_INLINE void nose_hoover(const thermostat_args *a, int32_t group, const tern_bath *bath,
                             double kinetic)
{
    tern_thermostat_state *s = a->state;
    const tern_step start = {NULL, 0};
    const double interval = a->options.interval;
    const bath_chain c = chain_of(s, group, max_int((int32_t)a->options.chain_length, 1), bath,
                                  bath_at(a, group, start).temperature);
    s->scales[group] = s->final_scales[group] = 1.0f;
    if (!(c.mass > 0.0 && c.degrees > 0.0))
        return;
    if (a->options.chain_length > 0) {
        s->scales[group] = (float)chain_advance(&c, kinetic, 0.5 * interval);
    } else { /* the friction acts on the mean of the old and the new velocity */
        const double change = interval * link_acceleration(&c, 0, kinetic);
        c.x[0] += interval * (c.v[0] + 0.5 * change);
        c.v[0] += change;
        s->scales[group] = (float)(1.0 - 0.5 * interval * c.v[0]);
        s->final_scales[group] = (float)(1.0 / (1.0 + 0.5 * interval * c.v[0]));
    }
    s->heat[group] = chain_energy(&c);
}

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
    const tern_bath bath = bath_at(a, group, a->step);
    const tern_sum *tensor = a->kinetic + (size_t)group * TERN_COMPONENTS;
    const double kinetic = fixed_to_double(tensor[TERN_XX] + tensor[TERN_YY] + tensor[TERN_ZZ]);
    if (a->options.kind == TERN_THERMOSTAT_NOSE_HOOVER) {
        nose_hoover(a, group, &bath, kinetic);
        return;
    }
    const double mean = 0.5 * bath.degrees_of_freedom * TERN_BOLTZMANN * bath.temperature;
    const bool coupled = kinetic > 0.0 && bath.degrees_of_freedom > 0.0;
    const float scale =
        coupled ? (float)sqrt(thermostat_ratio(a, group, &bath, mean / kinetic)) : 1.0f;
    a->state->scales[group] = scale;
    a->state->heat[group] += kinetic * (1.0 - (double)scale * scale);
}
TERN_KERNEL(thermostat);

TERN_INLINE void friction_item(const thermostat_args *a, int32_t group)
{
    const tern_bath bath = bath_at(a, group, a->step);
    const double tau = bath.time_constant,
                 loss = tau > 0.0 ? -expm1(-a->options.interval / tau) : 0.0;
    a->friction[group].loss = (float)loss;
    a->friction[group].noise =
        (float)sqrt(TERN_BOLTZMANN * fmax(bath.temperature, 0.0) * loss * (2.0 - loss));
}
TERN_KERNEL(friction);

#endif
