/* The settings of a .tpr file, in the order in which it stores them.
 *
 * What is stepped over has no effect on a run that is accepted. */
#include "fileio/tpr_settings.h"

#include <math.h>

enum { ENSEMBLE_CONSTANT = 1 }; /* ensemble-temperature-setting */

static void refuse_nonzero(tern_cursor *c, size_t reals, const char *name)
{
    for (size_t i = 0; i < reals; i++)
        if (tern_cursor_real(c, name) != 0.0)
            tern_cursor_defer(c, "%s other than 0", name);
}

/* Returns 0 for an interval that does not matter, where grompp may have left -1. */
static int32_t interval_if(tern_cursor *c, const char *name, bool matters)
{
    const int32_t steps = tern_cursor_int(c);
    if (matters && steps < 0)
        tern_cursor_defer(c, "%s = %d, which is negative", name, steps);
    return matters ? steps : 0;
}

static int32_t interval(tern_cursor *c, const char *name)
{
    return interval_if(c, name, true);
}

static void read_run(tpr_reader *r, tern_parameters *p)
{
    tern_cursor *c = &r->cursor;
    choose(c, &pbc_option);
    r->input->system.unbounded_molecules = tern_cursor_bool(c);
    p->integrator = (tern_integrator)choose(c, &integrator_option);
    p->step_count = tern_cursor_long(c);
    p->first_step = tern_cursor_long(c);
    p->part = tern_cursor_int(c);
    tern_tpr_read_multiple_steps(r);
    if (r->version >= TPX_MASS_REPARTITION)
        tern_cursor_skip(c, 0, 1); /* grompp has applied it to the masses */
    if (r->version >= TPX_ENSEMBLE_TEMPERATURE) {
        r->has_fixed_temperature = tern_cursor_int(c) == ENSEMBLE_CONSTANT;
        p->piston.temperature = fmax(tern_cursor_real(c, "ensemble-temperature"), 0.0);
    }
}

static void read_schedule(tpr_reader *r, tern_parameters *p)
{
    tern_cursor *c = &r->cursor;
    p->every.sample = interval_if(c, "nstcalcenergy", is_dynamic(p));
    choose(c, &cutoff_scheme_option);
    tern_cursor_skip(c, 1, 0);
    p->every.search = interval(c, "nstlist");
    tern_cursor_skip(c, 1, 1); /* a relic, rtpi */
    p->every.momentum = interval_if(c, "nstcomm", is_dynamic(p));
    const int removal = choose_if(c, &comm_mode_option, p->every.momentum > 0);
    if (removal == REMOVE_NOTHING)
        p->every.momentum = 0;
    p->removes_rotation = p->every.momentum > 0 && removal == REMOVE_ROTATION;
    p->minimiser.restart_interval = tern_cursor_int(c);
    tern_cursor_skip(c, 1, 0); /* nbfgscorr */
    p->every.log = interval(c, "nstlog");
    p->every.positions = interval(c, "nstxout");
    p->every.velocities = interval(c, "nstvout");
    p->every.forces = interval(c, "nstfout");
    p->every.energies = interval(c, "nstenergy");
    p->every.compressed = interval(c, "nstxout-compressed");
    p->time_origin = tern_cursor_floating(c, sizeof(double), "tinit");
    p->time_step = tern_cursor_floating(c, sizeof(double), "dt");
    p->compressed_precision = (float)tern_cursor_real(c, "compressed-x-precision");
    p->drift_tolerance = tern_cursor_real(c, "verlet-buffer-tolerance");
    p->pressure_tolerance = r->version >= TPX_PRESSURE_TOLERANCE
                                ? tern_cursor_real(c, "verlet-buffer-pressure-tolerance")
                                : -1.0;
    p->list_radius = tern_cursor_real(c, "rlist");
    tern_cursor_skip(c, 1, 0);
}

static void read_pair_model(tern_cursor *c, tern_pair_model *m)
{
    const int coulomb = choose(c, &coulombtype_option);
    m->coulomb_modifier = (tern_modifier)choose(c, &coulomb_modifier_option);
    tern_cursor_skip(c, 0, 1); /* rcoulomb-switch */
    m->coulomb_cutoff = tern_cursor_real(c, "rcoulomb");
    m->lj_mesh = choose(c, &vdwtype_option) ? TERN_LJ_MESH_GEOMETRIC
                                            : TERN_LJ_MESH_NONE; /* see read_mesh() */
    m->lj_modifier = (tern_modifier)choose(c, &vdw_modifier_option);
    m->lj_switch = tern_cursor_real(c, "rvdw-switch");
    m->lj_cutoff = tern_cursor_real(c, "rvdw");
    m->dispersion = dispersion_flags(choose(c, &dispcorr_option), m->lj_modifier);
    m->epsilon_r = tern_cursor_real(c, "epsilon-r");
    m->epsilon_rf = tern_cursor_real(c, "epsilon-rf");
    tern_cursor_skip(c, 0, 1); /* table-extension */
    set_coulomb_type(m, coulomb);
}

static void read_mesh(tern_cursor *c, tern_parameters *p)
{
    tern_pair_model *m = &p->pair_model;
    const bool used = m->coulomb == TERN_COULOMB_EWALD;
    tern_cursor_skip(c, 0, 1); /* fourierspacing */
    for (int k = 0; k < 3; k++)
        p->mesh[k] = tern_cursor_int(c);
    p->mesh_order = tern_cursor_int(c);
    const double tolerance = tern_cursor_real(c, "ewald-rtol");
    m->lj_mesh_tolerance = tern_cursor_real(c, "ewald-rtol-lj");
    p->slab = choose(c, &ewald_geometry_option) && used;
    if (used)
        refuse_nonzero(c, 1, "epsilon-surface");
    else
        tern_cursor_skip(c, 0, 1);
    const int rule = choose(c, &lj_pme_comb_rule_option);
    if (m->lj_mesh != TERN_LJ_MESH_NONE)
        m->lj_mesh = (tern_lj_mesh_kind)rule;
    if (used && !(tolerance > 0.0 && tolerance < 1.0 && m->coulomb_cutoff > 0.0))
        tern_cursor_defer(c, "PME with ewald-rtol = %g and rcoulomb = %g", tolerance,
                          m->coulomb_cutoff);
    else if (used)
        m->split = tern_split_gaussian(m->coulomb_cutoff, tolerance);
}

static void read_tensor(tern_cursor *c, const char *name, double tensor[TERN_COMPONENTS])
{
    static const int components[9] = {TERN_XX, TERN_XY, TERN_XZ, TERN_XY, TERN_YY,
                                      TERN_YZ, TERN_XZ, TERN_YZ, TERN_ZZ};
    for (int k = 0; k < 9; k++)
        tensor[components[k]] = tern_cursor_real(c, name);
}

static void read_coupling(tpr_reader *r, tern_parameters *p)
{
    tern_cursor *c = &r->cursor;
    p->continuation = tern_cursor_bool(c);
    p->thermostat = (tern_thermostat_kind)choose(c, &tcoupl_option);
    tern_cursor_bool(c); /* print-nose-hoover-chain-variables */
    p->every.thermostat = interval_if(c, "nsttcouple", p->thermostat != TERN_THERMOSTAT_NONE);
    p->piston.kind = (tern_barostat_kind)choose(c, &pcoupl_option);
    const bool coupled = p->piston.kind != TERN_BAROSTAT_NONE;
    p->piston.coupling = (tern_coupling)choose(c, &pcoupltype_option);
    p->every.barostat = interval_if(c, "nstpcouple", coupled);
    p->piston.time_constant = tern_cursor_real(c, "tau-p");
    read_tensor(c, "ref-p", p->piston.pressure);
    read_tensor(c, "compressibility", p->piston.compressibility);
    if (p->piston.kind != TERN_BAROSTAT_PARRINELLO_RAHMAN)
        r->input->box_velocity = (tern_triangular){0};

    r->anchoring = (anchoring)choose(c, &refcoord_scaling_option);
    r->centre_count =
        r->version >= TPX_RESTRAINT_CENTRES ? tern_cursor_count(c, 24, "restraint centres") : 1;
    r->centres = tern_cursor_take(c, r->centre_count, 6 * c->real_size); /* states A, then B */
    p->constraint_tolerance = tern_cursor_real(c, "shake-tol");
}

static void read_algorithms(tpr_reader *r, tern_parameters *p)
{
    tern_cursor *c = &r->cursor;
    tern_cursor_skip(c, 2, 0); /* distance restraints */
    tern_cursor_bool(c);
    tern_cursor_skip(c, 2, 4); /* those again, and orientation restraints */
    p->minimiser.first_move = tern_cursor_real(c, "emstep");
    p->minimiser.force_tolerance = tern_cursor_real(c, "emtol");
    tern_cursor_bool(c);       /* shake-sor */
    tern_cursor_skip(c, 1, 1); /* shells */
    if (!choose(c, &constraint_algorithm_option))
        p->constraint_tolerance = 0.0;
    else if (!(p->constraint_tolerance > 0.0))
        tern_cursor_defer(c, "shake-tol = %g", p->constraint_tolerance);
    p->lincs_order = tern_cursor_int(c);
    tern_cursor_skip(c, 0, 1); /* lincs-warnangle */
    p->lincs_iterations = tern_cursor_int(c);
    tern_cursor_skip(c, 0, 1); /* bd-fric */
    p->seed = (uint64_t)tern_cursor_long(c);
    refuse_nonzero(c, 9, "deform");
    refuse_nonzero(c, 1, "cos-acceleration");
    tern_cursor_skip(c, 4, 4); /* userint and userreal */
}

static void read_baths(tpr_reader *r, size_t count, tern_parameters *p)
{
    tern_cursor *c = &r->cursor;
    if (count != (size_t)r->input->system.temperature_groups.count)
        tern_cursor_damaged(c, "%zu heat baths for %d tc-grps", count,
                            r->input->system.temperature_groups.count);
    tern_bath *baths = tpr_allocate(r, r->pool, count, sizeof *baths);
    if (!baths)
        return;
    for (size_t i = 0; i < count; i++)
        baths[i].degrees_of_freedom = tern_cursor_real(c, "the degrees of freedom");
    for (size_t i = 0; i < count; i++)
        baths[i].temperature = tern_cursor_real(c, "ref-t");
    for (size_t i = 0; i < count; i++)
        baths[i].time_constant = tern_cursor_real(c, "tau-t");
    p->baths = baths;
}

static void read_frozen(tpr_reader *r, size_t count)
{
    tern_cursor *c = &r->cursor;
    tern_system *s = &r->input->system;
    if (count != (size_t)r->freeze_groups.count)
        tern_cursor_damaged(c, "%zu freezedim for %d freezegrps", count, r->freeze_groups.count);
    uint8_t axes[TERN_MAX_GROUPS] = {0};
    for (size_t i = 0; i < 3 * count && c->status == TERN_OK; i++)
        axes[i / 3] |= (uint8_t)((tern_cursor_int(c) != 0) << i % 3);
    const uint8_t *groups = r->freeze_groups.of_atom;
    bool any = false;
    for (size_t i = 0; i < s->atom_count && !any; i++)
        any = axes[groups ? groups[i] : 0] != 0;
    uint8_t *frozen = any ? tpr_allocate(r, r->pool, s->atom_count, 1) : NULL;
    for (size_t i = 0; frozen && i < s->atom_count; i++)
        frozen[i] = axes[groups ? groups[i] : 0];
    s->frozen = frozen;
}

static const double *read_reals(tpr_reader *r, size_t count, const char *name)
{
    double *values = tpr_allocate(r, r->pool, count, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        values[i] = tern_cursor_real(&r->cursor, name);
    return values;
}

static void read_annealing(tpr_reader *r, size_t count, tern_parameters *p)
{
    tern_cursor *c = &r->cursor;
    tern_annealing *all = tpr_allocate(r, r->pool, count, sizeof *all);
    if (!all)
        return;
    int kinds[TERN_MAX_GROUPS];
    for (size_t i = 0; i < count; i++)
        kinds[i] = choose(c, &annealing_option);
    for (size_t i = 0; i < count; i++)
        all[i].point_count = (int32_t)tern_cursor_count(c, 8, "annealing points");
    for (size_t i = 0; i < count; i++) {
        all[i].periodic = kinds[i] == ANNEAL_REPEATEDLY;
        all[i].times = read_reals(r, (size_t)all[i].point_count, "annealing-time");
        all[i].temperatures = read_reals(r, (size_t)all[i].point_count, "annealing-temp");
        if (kinds[i] == ANNEAL_NEVER)
            all[i].point_count = 0;
        else if (all[i].point_count == 0)
            tern_cursor_defer(c, "annealing with annealing-npoints = 0");
        else if (is_dynamic(p))
            p->annealing = all;
    }
}

/* The piston follows the first bath if that is annealed, and always did in older versions. */
static void settle_piston_temperature(tpr_reader *r, tern_parameters *p)
{
    if (r->cursor.status != TERN_OK)
        return;
    const bool annealed = p->annealing && p->annealing[0].point_count > 0;
    const bool heated =
        p->thermostat != TERN_THERMOSTAT_NONE || p->integrator == TERN_INTEGRATOR_LANGEVIN;
    if (annealed && r->has_fixed_temperature && p->piston.kind == TERN_BAROSTAT_C_RESCALE)
        tern_cursor_defer(&r->cursor,
                          "ensemble-temperature-setting = constant with annealing and C-rescale");
    if (annealed || (heated && r->version < TPX_ENSEMBLE_TEMPERATURE))
        p->piston.temperature = p->baths[0].temperature;
}

static void read_group_options(tpr_reader *r, tern_parameters *p)
{
    tern_cursor *c = &r->cursor;
    const size_t baths = tern_cursor_count(c, 12, "tc-grps");
    p->chain_length = tern_cursor_int(c);
    const bool accelerates =
        r->version < TPX_ACCELERATION_GONE || r->version >= TPX_ACCELERATION_BACK;
    const size_t accelerated = accelerates ? tern_cursor_count(c, 12, "acc-grps") : 0;
    const size_t frozen = tern_cursor_count(c, 12, "freezegrps");
    const size_t energy_groups = tern_cursor_count(c, 4, "energygrps");
    read_baths(r, baths, p);
    read_frozen(r, frozen);
    refuse_nonzero(c, 3 * accelerated, "accelerate");
    for (size_t i = 0; i < energy_groups * energy_groups && c->status == TERN_OK; i++) {
        const int32_t flags = tern_cursor_int(c);
        if (flags != 0)
            tern_cursor_defer(c, flags & 1 ? "energygrp-excl" : "energygrp-table");
    }
    read_annealing(r, baths, p);
    settle_piston_temperature(r, p);
}

tern_status tern_tpr_read_settings(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    tern_parameters *p = &r->input->parameters;
    read_run(r, p);
    read_schedule(r, p);
    read_pair_model(c, &p->pair_model);
    tern_tpr_read_implicit_solvent(r);
    read_mesh(c, p);
    read_coupling(r, p);
    tern_tpr_read_free_energy(r);
    read_algorithms(r, p);
    tern_tpr_read_pull(r);
    tern_tpr_read_awh(r);
    tern_tpr_read_rotation(r);
    tern_tpr_read_interactive(r);
    read_group_options(r, p);
    tern_tpr_read_walls(r);
    tern_tpr_read_swaps(r);
    tern_tpr_read_qmmm(r);
    tern_tpr_read_tree(r, true);
    if (r->version >= TPX_DENSITY_FITTING)
        tern_tpr_read_tree(r, false);
    if (p->guide && !p->guide->atoms)
        tern_cursor_damaged(c, "a density-guided simulation without atoms");
    return c->status;
}
