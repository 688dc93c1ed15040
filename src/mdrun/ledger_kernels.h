/* Energies, temperatures and pressure from the sums that a step has left. */
#ifndef TERN_MDRUN_LEDGER_KERNELS_H
#define TERN_MDRUN_LEDGER_KERNELS_H

#include "core/units.h"
#include "gpu_utils/kernel.h"
#include "mdlib/barostat_kernels.h"
#include "mdrun/state.h"
#include "workspace/slots.h"

enum { LEDGER_TEAM = 64 };

typedef struct ledger_args {
    run_state *state;
    tern_force_sums *forces;
    const tern_lattice *lattice;
    const tern_bath *baths;
    tern_sum *pair_sums; /* by pair of energy groups */
    int32_t group_count, quantity_count;
    double mass, constraint_count;
    tern_piston piston; /* in full */
    bool sample;
    bool whole_steps;  /* md-vv */
    bool scaled_since; /* a thermostat has acted since the kinetic energy was measured */
} ledger_args;

TERN_INLINE double temperature_of(double kinetic, double degrees_of_freedom)
{
    return degrees_of_freedom > 0.0 ? 2.0 * kinetic / (degrees_of_freedom * TERN_BOLTZMANN) : 0.0;
}

/* Returns the energy that the heat baths have taken up. */
TERN_INLINE double ledger_motion(const ledger_args *a, tern_stress *stress, tern_energy_value *q)
{
    const run_state *s = a->state;
    double degrees = 0.0, heat = 0.0;
    for (int32_t group = 0; group < a->group_count; group++) {
        double tensor[TERN_COMPONENTS];
        TERN_UNROLL
        for (int k = 0; k < TERN_COMPONENTS; k++) {
            const int32_t at = group * TERN_COMPONENTS + k;
            tensor[k] = 0.5 * fixed_to_double(s->kinetic[0][at] + s->kinetic[!a->whole_steps][at]);
            stress->kinetic[k] += tensor[k];
        }
        const double own = a->baths[group].degrees_of_freedom;
        degrees += own;
        const double scale = a->scaled_since ? s->thermostat.scales[group] : 1.0;
        heat += s->thermostat.heat[group] - tensor_trace(tensor) * (1.0 - scale * scale);
        q[QUANTITY_GROUPS + 2 * group].value = temperature_of(tensor_trace(tensor), own);
        q[QUANTITY_GROUPS + 2 * group + 1].value = s->thermostat.scales[group];
    }
    q[QUANTITY_KINETIC].value = tensor_trace(stress->kinetic);
    q[QUANTITY_TEMPERATURE].value = temperature_of(tensor_trace(stress->kinetic), degrees);
    return heat;
}

TERN_INLINE void ledger_pressure(const ledger_args *a, tern_stress *stress, tern_energy_value *q)
{
    const tern_triangular box = a->lattice->box;
    const double volume = triangular_determinant(&box), to_bar = 2.0 * TERN_BAR / volume;
    double edges[TERN_COMPONENTS];
    triangular_unpack(box, edges);
    TERN_UNROLL
    for (int k = 0; k < TERN_COMPONENTS; k++) {
        const tern_sum constraints = (a->whole_steps ? 2 : 1) * a->state->constraints.virial[k];
        stress->virial[k] = fixed_to_double(a->forces->virial[k] + constraints);
        q[QUANTITY_BOX + k].value = edges[k];
        q[QUANTITY_BOX_VELOCITY + k].value = a->state->barostat.box_velocity[k];
        stress->pressure[k] = to_bar * (stress->kinetic[k] - stress->virial[k]);
        q[QUANTITY_VIRIAL + k].value = stress->virial[k];
        q[QUANTITY_PRESSURE_TENSOR + k].value = stress->pressure[k];
    }
    const double *p = stress->pressure;
    q[QUANTITY_PRESSURE].value = tensor_trace(p) / 3.0;
    q[QUANTITY_DISPERSION_PRESSURE].value = -to_bar * fixed_to_double(a->forces->dispersion_virial);
    q[QUANTITY_SURFACE_TENSION].value = (p[TERN_ZZ] - 0.5 * (p[TERN_XX] + p[TERN_YY])) * box.zz;
    q[QUANTITY_VOLUME].value = volume;
    q[QUANTITY_DENSITY].value = TERN_KG_PER_M3 * a->mass / volume;
    q[QUANTITY_PV].value = tensor_trace(a->piston.pressure) / 3.0 * volume / TERN_BAR;
}

TERN_INLINE void ledger_derive(const ledger_args *a)
{
    run_state *s = a->state;
    tern_energy_value *q = s->ledger.quantities;
    tern_stress stress = {{0}, {0}, {0}};
    double potential = 0.0;
    for (int term = 0; term < TERN_TERM_COUNT; term++)
        potential += q[term].value;
    const double heat = ledger_motion(a, &stress, q);
    ledger_pressure(a, &stress, q);
    const double total = potential + q[QUANTITY_KINETIC].value, pv = q[QUANTITY_PV].value;
    const bool inertial = a->piston.kind == TERN_BAROSTAT_PARRINELLO_RAHMAN;
    q[QUANTITY_POTENTIAL].value = potential;
    q[QUANTITY_TOTAL].value = total;
    q[QUANTITY_ENTHALPY].value = total + pv;
    q[QUANTITY_CONSERVED].value =
        total + heat +
        (inertial ? pv + box_kinetic_energy(&a->piston, &a->lattice->box, s->barostat.box_velocity)
                  : s->barostat.energy);
    q[QUANTITY_CONSTRAINT_ERROR].value =
        1e-4 * sqrt(fixed_to_double(s->constraints.deviation) / fmax(a->constraint_count, 1.0));
    s->stress = stress;
    s->ledger.sample_count += a->sample;
    for (int k = 0; k < TERN_COMPONENTS; k++)
        a->forces->virial[k] = s->constraints.virial[k] = 0;
    a->forces->dispersion_virial = s->constraints.deviation = 0;
}

/* One team takes the sums, and leaves them zero for the next energy step. */
TERN_INLINE void ledger_item(const ledger_args *a, int32_t i)
{
    (void)i;
    energy_ledger *ledger = &a->state->ledger;
    for (int32_t term = team_member(); term < TERN_TERM_COUNT; term += team_size()) {
        ledger->quantities[term].value = fixed_to_double(a->forces->terms[term]);
        a->forces->terms[term] = 0;
    }
    const int32_t first_pair = first_pair_quantity(a->group_count);
    for (int32_t k = team_member(); first_pair + k < a->quantity_count; k += team_size()) {
        ledger->quantities[first_pair + k].value = fixed_to_double(a->pair_sums[k]);
        a->pair_sums[k] = 0;
    }
    team_sync();
    if (team_member() == 0)
        ledger_derive(a);
    team_sync();
    const int32_t count = a->sample ? a->quantity_count : 0;
    for (int32_t k = team_member(); k < count; k += team_size()) {
        tern_energy_value *q = &ledger->quantities[k];
        const double n = (double)ledger->sample_count;
        const double deviation = n > 1.0 ? q->value - q->sum / (n - 1.0) : 0.0;
        q->squares += deviation * deviation * (n - 1.0) / n;
        q->sum += q->value;
    }
}
TERN_KERNEL(ledger);

#endif
