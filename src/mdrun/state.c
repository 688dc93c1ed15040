/* How the state of a run goes into a checkpoint, and comes back. */
#include "mdrun/state.h"

#include <string.h>

#include "core/fixed.h"
#include "mdlib/barostat_kernels.h"
#include "mdlib/thermostat_kernels.h"

#define FIELD(member, element, count)                                                              \
    {                                                                                              \
        "state." #member, TERN_ELEMENT_##element, count, offsetof(run_state, member)               \
    }

/* Checkpoints store these names, so they never change. The ledger goes by its columns instead. */
size_t tern_state_fields(int32_t group_count, state_field *fields)
{
    const size_t groups = (size_t)group_count;
    const state_field table[] = {
        FIELD(kinetic[0], INT64, TERN_COMPONENTS * groups),
        FIELD(kinetic[1], INT64, TERN_COMPONENTS * groups),
        FIELD(stress.kinetic, DOUBLE, TERN_COMPONENTS),
        FIELD(stress.virial, DOUBLE, TERN_COMPONENTS),
        FIELD(stress.pressure, DOUBLE, TERN_COMPONENTS),
        FIELD(thermostat.scales, FLOAT, groups),
        FIELD(thermostat.heat, DOUBLE, groups),
        FIELD(thermostat.positions, DOUBLE, TERN_MAX_LINKS),
        FIELD(thermostat.velocities, DOUBLE, TERN_MAX_LINKS),
        FIELD(barostat.box_velocity, DOUBLE, TERN_COMPONENTS),
        FIELD(barostat.energy, DOUBLE, 1),
    };
    _Static_assert(TERN_COUNT_OF(table) <= MAX_STATE_FIELDS, "there are too many fields");
    memcpy(fields, table, sizeof table);
    return TERN_COUNT_OF(table);
}

void tern_state_export(const run_state *state, exported_state *room, tern_checkpoint *c)
{
    const tern_parameters *p = c->parameters;
    const bool whole_steps = p->integrator == TERN_INTEGRATOR_VELOCITY_VERLET;
    room->box_velocity = triangular_pack(state->barostat.box_velocity, 0.0);
    for (int32_t k = 0; k < c->group_count * TERN_COMPONENTS; k++)
        room->kinetic[k] = fixed_to_double(state->kinetic[(c->step + 1) % 2][k]);
    c->box_velocity = &room->box_velocity;
    c->previous_pressure = state->stress.pressure;
    c->barostat_integral = &state->barostat.energy;
    c->thermostat_integrals = state->thermostat.heat;
    c->half_step_kinetic = whole_steps ? NULL : room->kinetic;
    if (p->thermostat != TERN_THERMOSTAT_NOSE_HOOVER)
        return;
    c->chain_length = whole_steps ? p->chain_length : 1;
    c->chain_positions = state->thermostat.positions;
    c->chain_velocities = state->thermostat.velocities;
}

void tern_state_import(const tern_checkpoint *c, const tern_bath *baths, run_state *state)
{
    if (c->box_velocity)
        triangular_unpack(*c->box_velocity, state->barostat.box_velocity);
    const size_t links = (size_t)c->group_count * (size_t)c->chain_length;
    if (c->chain_positions && c->chain_velocities && links <= TERN_MAX_LINKS) {
        memcpy(state->thermostat.positions, c->chain_positions, links * sizeof(double));
        memcpy(state->thermostat.velocities, c->chain_velocities, links * sizeof(double));
        for (int32_t g = 0; g < c->group_count; g++) {
            const bath_chain chain =
                chain_of(&state->thermostat, g, c->chain_length, &baths[g], baths[g].temperature);
            state->thermostat.heat[g] = chain_energy(&chain);
        }
    }
    if (c->previous_pressure)
        memcpy(state->stress.pressure, c->previous_pressure, sizeof state->stress.pressure);
    if (c->barostat_integral)
        state->barostat.energy = *c->barostat_integral;
    for (int32_t group = 0; c->thermostat_integrals && group < c->group_count; group++)
        state->thermostat.heat[group] = c->thermostat_integrals[group];
}
