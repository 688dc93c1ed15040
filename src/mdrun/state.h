/* What a run carries from step to step in context memory, beside positions, velocities and box. */
#ifndef TERN_MDRUN_STATE_H
#define TERN_MDRUN_STATE_H

#include <tern/barostat.h>
#include <tern/checkpoint.h>
#include <tern/thermostat.h>
#include <tern/workspace.h>

#include "core/inline.h"

/* The quantities that an energy step works out. The first are the terms of the potential. */
enum {
    QUANTITY_POTENTIAL = TERN_TERM_COUNT,
    QUANTITY_KINETIC,
    QUANTITY_TOTAL,
    QUANTITY_CONSERVED,
    QUANTITY_TEMPERATURE,
    QUANTITY_DISPERSION_PRESSURE,
    QUANTITY_PRESSURE,
    QUANTITY_CONSTRAINT_ERROR,
    QUANTITY_VOLUME,
    QUANTITY_DENSITY,
    QUANTITY_PV,
    QUANTITY_ENTHALPY,
    QUANTITY_SURFACE_TENSION,
    QUANTITY_SLOPES, /* by lambda */
    QUANTITY_BOX = QUANTITY_SLOPES + TERN_LAMBDA_KINDS,
    QUANTITY_BOX_VELOCITY = QUANTITY_BOX + TERN_COMPONENTS,
    QUANTITY_VIRIAL = QUANTITY_BOX_VELOCITY + TERN_COMPONENTS,
    QUANTITY_PRESSURE_TENSOR = QUANTITY_VIRIAL + TERN_COMPONENTS,
    QUANTITY_GROUPS = QUANTITY_PRESSURE_TENSOR + TERN_COMPONENTS, /* temperature, then scale */
    QUANTITY_CAPACITY = QUANTITY_GROUPS + 2 * TERN_MAX_GROUPS +
                        TERN_GROUP_TERMS * TERN_MAX_ENERGY_GROUPS * (TERN_MAX_ENERGY_GROUPS + 1) / 2
};

/* The sums by pair of energy groups follow the last temperature group in use. */
TERN_INLINE int32_t first_pair_quantity(int32_t temperature_groups)
{
    return QUANTITY_GROUPS + 2 * temperature_groups;
}

/* The latest values, and their statistics since the last frame of the energy file. */
typedef struct energy_ledger {
    int64_t sample_count;
    tern_energy_value quantities[QUANTITY_CAPACITY];
} energy_ledger;

typedef struct __attribute__((aligned(16))) run_state {
    tern_sum kinetic[2][TERN_MAX_GROUPS *
                        TERN_COMPONENTS]; /* after even and odd steps; md-vv uses the first */
    tern_constraint_sums constraints;
    tern_stress stress;
    tern_thermostat_state thermostat;
    tern_barostat_state barostat;
    energy_ledger ledger; /* last: a run allocates only the quantities that it uses */
} run_state;

/* A part of run_state that a checkpoint keeps bit for bit. */
typedef struct state_field {
    const char *name;
    tern_element element;
    size_t count, offset;
} state_field;

enum { MAX_STATE_FIELDS = 32 };

/* Returns their number. */
size_t tern_state_fields(int32_t group_count, state_field *fields);

/* Room for what has another form in a checkpoint. */
typedef struct exported_state {
    tern_triangular box_velocity;
    double kinetic[TERN_MAX_GROUPS * TERN_COMPONENTS];
} exported_state;

/* To and from the coupling variables that GROMACS knows. The checkpoint has its step and group
 * count, and then points into the state and the room. The kinetic energy is not imported. */
void tern_state_export(const run_state *state, exported_state *room, tern_checkpoint *checkpoint);
void tern_state_import(const tern_checkpoint *checkpoint, const tern_bath *baths, run_state *state);

/* It stops at a fault, so it tells where that was raised. */
typedef struct run_clock {
    int64_t step;       /* the first of the steps that are running */
    int64_t saved_step; /* the one that the snapshot was taken before */
} run_clock;

#endif
