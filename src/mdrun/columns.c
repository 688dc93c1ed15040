#include "mdrun/columns.h"

#include <stdio.h>
#include <string.h>

#include "mdlib/barostat_kernels.h"

static const char energy_unit[] = "kJ/mol";

static void add(energy_columns *c, int32_t quantity, const char *name, const char *unit)
{
    c->labels[c->count] = (tern_energy_label){name, unit};
    c->quantities[c->count++] = quantity;
}

static void add_joined(tern_pool *pool, energy_columns *c, int32_t quantity, const char *prefix,
                       const char *suffix, const char *unit)
{
    const size_t size = strlen(prefix) + strlen(suffix) + 1;
    char *name = tern_pool_host(pool, size, 1);
    if (name)
        (void)snprintf(name, size, "%s%s", prefix, suffix);
    add(c, quantity, name, unit);
}

static void add_potential(const tern_run_input *input, energy_columns *c)
{
    const tern_pair_model *model = &input->parameters.pair_model;
    bool present[TERN_TERM_COUNT] = {[TERN_TERM_LJ] = true, [TERN_TERM_COULOMB] = true};
    for (size_t i = 0; i < input->system.bonded_count; i++)
        present[input->system.bonded[i].term] = input->system.bonded[i].count > 0;
    present[TERN_TERM_COULOMB_14] = present[TERN_TERM_PAIR_14];
    present[TERN_TERM_DISPERSION] = model->dispersion != 0;
    present[TERN_TERM_MESH] = model->coulomb == TERN_COULOMB_EWALD;
    present[TERN_TERM_LJ_MESH] = model->lj_mesh != TERN_LJ_MESH_NONE;
    present[TERN_TERM_PULL] = input->parameters.pull != NULL;
    present[TERN_TERM_DENSITY] = input->parameters.guide != NULL;
    for (tern_term term = 0; term < TERN_TERM_COUNT; term++)
        if (present[term] && !tern_term_describe(term)->silent)
            add(c, (int32_t)term, tern_term_describe(term)->name, energy_unit);
    add(c, QUANTITY_POTENTIAL, "Potential", energy_unit);
}

/* The tilts are reported only if the barostat can change them. */
static void add_edges(tern_pool *pool, energy_columns *c, const tern_piston *piston, int32_t first,
                      const char *prefix, const char *unit)
{
    static const char *const names[TERN_COMPONENTS] = {"XX", "YY", "ZZ", "YX", "ZX", "ZY"};
    const bool tilts = has_off_diagonal(piston->compressibility);
    const int skipped_letters = !tilts && first == QUANTITY_BOX;
    for (int32_t k = 0; k < (tilts ? TERN_COMPONENTS : 3); k++)
        add_joined(pool, c, first + k, prefix, names[k] + skipped_letters, unit);
}

static void add_box(tern_pool *pool, energy_columns *c, const tern_piston *piston)
{
    add_edges(pool, c, piston, QUANTITY_BOX, "Box-", "nm");
    add(c, QUANTITY_VOLUME, "Volume", "nm^3");
    add(c, QUANTITY_DENSITY, "Density", "kg/m^3");
    if (has_off_diagonal(piston->pressure))
        return;
    add(c, QUANTITY_PV, "pV", energy_unit);
    add(c, QUANTITY_ENTHALPY, "Enthalpy", energy_unit);
}

static const char *const tensor_names[9] = {"XX", "XY", "XZ", "YX", "YY", "YZ", "ZX", "ZY", "ZZ"};

static void add_tensor(tern_pool *pool, energy_columns *c, int32_t first, const char *prefix,
                       const char *unit)
{
    static const int32_t components[9] = {TERN_XX, TERN_XY, TERN_XZ, TERN_XY, TERN_YY,
                                          TERN_YZ, TERN_XZ, TERN_YZ, TERN_ZZ};
    for (int k = 0; k < 9; k++)
        add_joined(pool, c, first + components[k], prefix, tensor_names[k], unit);
}

static void add_groups(tern_pool *pool, energy_columns *c, const tern_groups *groups, int32_t first,
                       const char *prefix, const char *unit)
{
    for (int32_t group = 0; group < groups->count; group++)
        add_joined(pool, c, first + 2 * group, prefix,
                   groups->names ? groups->names[group] : "System", unit);
}

static void add_pairs(tern_pool *pool, energy_columns *c, const tern_system *s)
{
    static const char *const terms[TERN_GROUP_TERMS] = {"Coul-SR", "LJ-SR", "Coul-14", "LJ-14"};
    const tern_groups *groups = &s->energy_groups;
    int term_count = TERN_GROUP_COULOMB_14;
    for (size_t k = 0; k < c->summary_count; k++)
        if (c->quantities[k] == TERN_TERM_PAIR_14)
            term_count = TERN_GROUP_TERMS;
    int32_t first = first_pair_quantity(s->temperature_groups.count);
    for (int32_t a = 0; a < groups->count && groups->count > 1; a++) {
        for (int32_t b = a; b < groups->count; b++, first += TERN_GROUP_TERMS) {
            char pair[1024];
            if (groups->names)
                (void)snprintf(pair, sizeof pair, ":%s-%s", groups->names[a], groups->names[b]);
            else
                (void)snprintf(pair, sizeof pair, ":%d-%d", a, b);
            for (int term = 0; term < term_count; term++)
                add_joined(pool, c, first + term, terms[term], pair, energy_unit);
        }
    }
}

static void add_slopes(energy_columns *c, const tern_alchemy *alchemy)
{
    static const char *const names[TERN_LAMBDA_KINDS] = {
        "dVremain/dl", "dEkin/dl", "dVcoul/dl", "dVvdw/dl", "dVbonded/dl", "dVrestraint/dl"};
    for (int32_t kind = 0; alchemy && kind < TERN_LAMBDA_KINDS; kind++)
        if (alchemy->reported[kind])
            add(c, QUANTITY_SLOPES + kind, names[kind], energy_unit);
}

tern_status tern_choose_columns(tern_pool *pool, const tern_run_input *input, energy_columns *c)
{
    const tern_parameters *p = &input->parameters;
    const bool thermostat = p->thermostat != TERN_THERMOSTAT_NONE;
    const bool barostat = p->piston.kind != TERN_BAROSTAT_NONE;
    const tern_piston piston = piston_in_full(p->piston);
    const bool inertial = piston.kind == TERN_BAROSTAT_PARRINELLO_RAHMAN;
    const bool unaccounted = p->integrator == TERN_INTEGRATOR_LANGEVIN ||
                             (inertial && has_off_diagonal(piston.pressure));
    c->count = 0;
    add_potential(input, c);
    add(c, QUANTITY_KINETIC, "Kinetic En.", energy_unit);
    add(c, QUANTITY_TOTAL, "Total Energy", energy_unit);
    if ((thermostat || barostat) && !unaccounted)
        add(c, QUANTITY_CONSERVED, "Conserved En.", energy_unit);
    add(c, QUANTITY_TEMPERATURE, "Temperature", "K");
    if (p->pair_model.dispersion)
        add(c, QUANTITY_DISPERSION_PRESSURE, "Pres. DC", "bar");
    add(c, QUANTITY_PRESSURE, "Pressure", "bar");
    add_slopes(c, p->alchemy);
    if (input->system.constraint_count > 0 && !(p->constraint_tolerance > 0))
        add(c, QUANTITY_CONSTRAINT_ERROR, "Constr. rmsd", "");
    c->summary_count = c->count;
    if (barostat)
        add_box(pool, c, &piston);
    add_tensor(pool, c, QUANTITY_VIRIAL, "Vir-", energy_unit);
    add_tensor(pool, c, QUANTITY_PRESSURE_TENSOR, "Pres-", "bar");
    add(c, QUANTITY_SURFACE_TENSION, "#Surf*SurfTen", "bar nm");
    if (inertial)
        add_edges(pool, c, &piston, QUANTITY_BOX_VELOCITY, "Box-Vel-", "nm/ps");
    add_pairs(pool, c, &input->system);
    add_groups(pool, c, &input->system.temperature_groups, QUANTITY_GROUPS, "T-", "K");
    if (thermostat && p->thermostat != TERN_THERMOSTAT_NOSE_HOOVER)
        add_groups(pool, c, &input->system.temperature_groups, QUANTITY_GROUPS + 1, "Lamb-", "");
    return pool->status;
}
