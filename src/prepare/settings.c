/* The settings that need neither atoms nor groups, with grompp's defaults and corrections. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/vec.h"
#include "prepare/mdp.h"

static void read_run(preparer *p, tern_parameters *s)
{
    const int64_t most_steps = INT64_MAX / 4;
    mdp_choice(p, &pbc_option);
    mdp_choice(p, &cutoff_scheme_option);
    s->integrator = (tern_integrator)mdp_choice(p, &integrator_option);
    s->step_count = tern_mdp_whole(p, "nsteps", 0, -most_steps, most_steps);
    s->first_step = tern_mdp_whole(p, "init-step", 0, 0, most_steps);
    s->part = mdp_int(p, "simulation-part", 1, 0);
    s->time_origin = tern_mdp_double(p, "tinit", 0.0);
    s->time_step = tern_mdp_double(p, "dt", 0.001);
    MDP_REQUIRE(p, "dt", s->time_step > 0 || !is_dynamic(s), "dt must be positive");
    s->continuation = tern_mdp_flag(p, "continuation");
    s->minimiser = (tern_minimiser){mdp_real(p, "emtol", 10.0), mdp_real(p, "emstep", 0.01),
                                    mdp_int(p, "nstcgsteep", 1000, 0)};
    s->lincs_order = mdp_int(p, "lincs-order", 4, 0);
    s->lincs_iterations = mdp_int(p, "lincs-iter", 1, 0);
    if (mdp_choice(p, &constraint_algorithm_option)) {
        s->constraint_tolerance = mdp_real(p, "shake-tol", 1e-4);
        MDP_REQUIRE(p, "shake-tol", s->constraint_tolerance > 0, "shake-tol must be positive");
    }
}

static void round_up(preparer *p, const char *key, int32_t *interval, int32_t sample)
{
    if (sample <= 0 || *interval % sample == 0)
        return;
    *interval += sample - *interval % sample;
    tern_remark(p, "%s becomes %d, a multiple of nstcalcenergy", key, *interval);
}

static void read_schedule(preparer *p, tern_parameters *s)
{
    tern_intervals *every = &s->every;
    every->search = mdp_int(p, "nstlist", 10, 1);
    every->log = mdp_int(p, "nstlog", 1000, 0);
    every->positions = mdp_int(p, "nstxout", 0, 0);
    every->velocities = mdp_int(p, "nstvout", 0, 0);
    every->forces = mdp_int(p, "nstfout", 0, 0);
    every->compressed = mdp_int(p, "nstxout-compressed", 0, 0);
    every->energies = (int32_t)tern_mdp_whole(p, "nstenergy", 1000, 0, INT32_MAX / 2);
    s->compressed_precision = (float)mdp_real(p, "compressed-x-precision", 1000.0);
    if (!is_dynamic(s))
        return;
    const int32_t sample = mdp_int(p, "nstcalcenergy", -1, INT32_MIN);
    every->sample = sample < 0 ? 100 : sample;
    if (every->energies > 0)
        every->sample = min_int(every->sample, every->energies);
    if (p->alchemy && p->alchemy->interval > 0)
        every->sample = min_int(every->sample, p->alchemy->interval);
    round_up(p, "nstenergy", &every->energies, every->sample);
    if (p->alchemy)
        round_up(p, "nstdhdl", &p->alchemy->interval, every->sample);
    every->momentum = abs(mdp_int(p, "nstcomm", 100, -INT32_MAX));
    const int removal = every->momentum > 0 ? mdp_choice(p, &comm_mode_option) : REMOVE_NOTHING;
    every->momentum = removal == REMOVE_NOTHING ? 0 : every->momentum;
    s->removes_rotation = removal == REMOVE_ROTATION;
}

static void read_coulomb(preparer *p, tern_parameters *s)
{
    tern_pair_model *m = &s->pair_model;
    m->coulomb_modifier = (tern_modifier)mdp_choice(p, &coulomb_modifier_option);
    m->coulomb_cutoff = mdp_real(p, "rcoulomb", 1.0);
    MDP_REQUIRE(p, "rcoulomb", m->coulomb_cutoff > 0, "rcoulomb must be positive");
    m->epsilon_r = mdp_real(p, "epsilon-r", 1.0);
    m->epsilon_rf = mdp_real(p, "epsilon-rf", 0.0);
    MDP_REQUIRE(p, "epsilon-r", m->epsilon_r >= 0, "epsilon-r must not be negative");
    const int type = mdp_choice(p, &coulombtype_option);
    const bool has_field = type == TERN_COULOMB_REACTION_FIELD || type == COULOMB_CONDUCTING_FIELD;
    if (has_field && m->epsilon_rf == 1 && m->epsilon_r != 1) {
        m->epsilon_rf = m->epsilon_r, m->epsilon_r = 1.0;
        tern_remark(p, "epsilon-r and epsilon-rf are exchanged, as in old files");
    }
    set_coulomb_type(m, type);
    MDP_REQUIRE(p, "epsilon-rf", !has_field || m->epsilon_rf == 0 || m->epsilon_rf >= m->epsilon_r,
                "epsilon-rf must be 0, or no less than epsilon-r");
    MDP_REQUIRE(p, "epsilon-r", m->epsilon_r > 0 || m->coulomb == TERN_COULOMB_CUTOFF,
                "epsilon-r = 0 needs coulombtype = cut-off");
    if (m->coulomb != TERN_COULOMB_EWALD)
        return;
    const double tolerance = mdp_real(p, "ewald-rtol", 1e-5);
    MDP_REQUIRE(p, "ewald-rtol", tolerance > 0 && tolerance < 1, "ewald-rtol must be in 0 to 1");
    if (is_ok(p))
        m->split = tern_split_gaussian(m->coulomb_cutoff, tolerance);
    s->slab = mdp_choice(p, &ewald_geometry_option);
    if (mdp_real(p, "epsilon-surface", 0.0) != 0)
        tern_refuse(p, "epsilon-surface other than 0");
}

static void read_lennard_jones(preparer *p, tern_pair_model *m)
{
    m->lj_modifier = (tern_modifier)mdp_choice(p, &vdw_modifier_option);
    m->lj_switch = mdp_real(p, "rvdw-switch", 0.0);
    m->lj_cutoff = mdp_real(p, "rvdw", 1.0);
    m->lj_mesh_tolerance = mdp_real(p, "ewald-rtol-lj", 0.001);
    const bool shifts = tern_mdp_is(p, "vdwtype", "shift");
    if (shifts || tern_mdp_is(p, "vdwtype", "switch")) {
        if (m->lj_modifier > TERN_MODIFIER_SHIFT)
            tern_mistake(p, "this vdwtype cannot go with a vdw-modifier that switches");
        m->lj_modifier = shifts ? TERN_MODIFIER_FORCE_SWITCH : TERN_MODIFIER_POTENTIAL_SWITCH;
    } else if (mdp_choice(p, &vdwtype_option)) {
        m->lj_mesh = (tern_lj_mesh_kind)mdp_choice(p, &lj_pme_comb_rule_option);
    }
    m->dispersion = dispersion_flags(mdp_choice(p, &dispcorr_option), m->lj_modifier);
    MDP_REQUIRE(p, "rvdw-switch",
                m->lj_modifier <= TERN_MODIFIER_SHIFT || m->lj_switch < m->lj_cutoff,
                "rvdw-switch must be less than rvdw");
    const bool may_be_shorter = m->coulomb == TERN_COULOMB_EWALD && !m->lj_mesh;
    MDP_REQUIRE(
        p, "rvdw",
        m->lj_cutoff == m->coulomb_cutoff || (may_be_shorter && m->lj_cutoff < m->coulomb_cutoff),
        "rvdw = %g must be rcoulomb = %g, or with PME less", m->lj_cutoff, m->coulomb_cutoff);
}

static void read_lists(preparer *p, tern_parameters *s)
{
    const double cutoff = s->pair_model.coulomb_cutoff;
    s->pressure_tolerance = mdp_real(p, "verlet-buffer-pressure-tolerance", 0.5);
    s->drift_tolerance = mdp_real(p, "verlet-buffer-tolerance", 0.005);
    if (s->drift_tolerance == 0)
        tern_mistake(p, "verlet-buffer-tolerance must be positive, or -1 to use rlist");
    s->list_radius = mdp_real(p, "rlist", 1.0);
    if (s->drift_tolerance > 0) { /* this is used where there is no temperature to go by */
        s->list_radius = (float)(cutoff * (s->every.search == 1 ? 1.0
                                           : is_dynamic(s)      ? 1.1
                                                                : 1.05));
        return;
    }
    s->pressure_tolerance = fmin(s->pressure_tolerance, -1.0);
    MDP_REQUIRE(p, "rlist", s->list_radius >= cutoff, "rlist = %g is less than the cut-off of %g",
                s->list_radius, cutoff);
}

static void read_fields(preparer *p, tern_parameters *s)
{
    for (int axis = 0; axis < 3; axis++) {
        char key[MAX_KEY_SIZE];
        snprintf(key, sizeof key, "electric-field-%c", "xyz"[axis]);
        double v[4] = {0};
        if (tern_mdp_text(p, key))
            tern_mdp_reals(p, key, 4, "E0, omega, t0 and sigma", v);
        if (v[2] != 0 && v[3] == 0)
            tern_mistake(p, "a pulse at t0 needs a sigma");
        s->field[axis] = (tern_field){v[0], v[1], v[2], v[3]};
    }
}

void tern_read_settings(preparer *p)
{
    tern_parameters *s = &p->input->parameters;
    tern_mdp_check_features(p);
    read_run(p, s);
    tern_read_alchemy(p);
    read_schedule(p, s);
    read_coulomb(p, s);
    read_lennard_jones(p, &s->pair_model);
    read_lists(p, s);
    read_fields(p, s);
    p->input->system.unbounded_molecules = tern_mdp_flag(p, "periodic-molecules");
}

/* The sizes that grompp picks from: a list of small ones, and then a series that doubles. */
static int32_t mesh_size(int32_t least)
{
    static const int32_t small[] = {6, 8, 10, 12, 14, 16, 20, 24, 25, 28, 32, 36, 40, 42, 44};
    static const int32_t series[] = {48, 50, 52, 54, 56, 60, 64, 70, 72, 75, 80, 81, 84};
    for (size_t k = 0; k < TERN_COUNT_OF(small); k++)
        if (small[k] >= least)
            return small[k];
    for (int32_t factor = 1;; factor *= 2) {
        for (size_t k = 0; k < TERN_COUNT_OF(series); k++) {
            const int32_t size = factor * series[k];
            if (size >= least && size % 4 == 0 && size != 140)
                return size;
        }
    }
}

void tern_choose_mesh(preparer *p)
{
    static const char *const keys[3] = {"fourier-nx", "fourier-ny", "fourier-nz"};
    tern_parameters *s = &p->input->parameters;
    const bool used = s->pair_model.coulomb == TERN_COULOMB_EWALD || s->pair_model.lj_mesh;
    s->mesh_order = (int32_t)tern_mdp_whole(p, "pme-order", 4, used ? 3 : 0, 1000);
    const float spacing = (float)mdp_real(p, "fourierspacing", 0.12);
    const tern_triangular *b = &p->input->box;
    const tern_vec3 edges[3] = {{b->xx, 0, 0}, {b->yx, b->yy, 0}, {b->zx, b->zy, b->zz}};
    const int32_t least = 2 * (s->mesh_order - 1);
    for (int axis = 0; axis < 3; axis++) {
        s->mesh[axis] = mdp_int(p, keys[axis], 0, 0);
        if (used && s->mesh[axis] > 0 && s->mesh[axis] < least)
            tern_mistake(p, "%s must be at least %d for this pme-order", keys[axis], least);
        if (!used || s->mesh[axis] > 0)
            continue;
        const double points = sqrtf(vec3_norm2(edges[axis])) / spacing + 0.999;
        MDP_REQUIRE(p, "fourierspacing", spacing > 0 && points < 1e5,
                    "fourierspacing = %g does not give a mesh of up to 100,000 points", spacing);
        if (is_ok(p))
            s->mesh[axis] = mesh_size(max_int((int32_t)points, least));
    }
}
