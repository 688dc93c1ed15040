/* Thermostat, annealing and barostat. */
#include <math.h>

#include "prepare/mdp.h"
#include "topology/degrees.h"

/* grompp's default: the longest divisor of 100 steps that fits `times` into the time constant. */
static int32_t coupling_interval(preparer *p, const char *key, double tau, int times)
{
    const int32_t given = mdp_int(p, key, -1, -1);
    if (given == 0)
        tern_mistake(p, "%s must be positive, or -1 for the default", key);
    if (given != -1)
        return given;
    int32_t steps =
        (int32_t)fmax(fmin(tau / (p->input->parameters.time_step * times) + 0.001, 100.0), 1.0);
    while (100 % steps != 0)
        steps--;
    return steps;
}

static bool has_baths(const tern_parameters *s)
{
    return s->thermostat != TERN_THERMOSTAT_NONE || s->integrator == TERN_INTEGRATOR_LANGEVIN;
}

static void check_coverage(preparer *p)
{
    const tern_system *system = &p->input->system;
    const size_t named = tern_mdp_words(p, "tc-grps").count;
    if (named == 0)
        tern_mistake(p, "a thermostat or Langevin dynamics needs tc-grps, tau-t and ref-t");
    for (size_t i = 0; system->temperature_groups.of_atom && i < system->atom_count; i++)
        if (system->temperature_groups.of_atom[i] >= named && is_ok(p))
            tern_mistake(p, "atom %zu, %.20s of %.20s, is in none of the tc-grps", i + 1,
                         system->labels[i].name, system->labels[i].residue);
}

static void read_baths(preparer *p, tern_parameters *s, tern_bath *baths, size_t count)
{
    double taus[TERN_MAX_GROUPS] = {0}, temperatures[TERN_MAX_GROUPS] = {0}, shortest = INFINITY;
    check_coverage(p);
    tern_mdp_reals(p, "tau-t", count, "one for each of the tc-grps", taus);
    tern_mdp_reals(p, "ref-t", count, "one for each of the tc-grps", temperatures);
    for (size_t k = 0; k < count; k++) {
        if (temperatures[k] < 0)
            tern_mistake(p, "ref-t must not be negative");
        baths[k].temperature = temperatures[k], baths[k].time_constant = taus[k];
        shortest = taus[k] > 0 ? fmin(shortest, taus[k]) : shortest;
    }
    const bool oscillates = s->thermostat == TERN_THERMOSTAT_NOSE_HOOVER;
    if (s->thermostat != TERN_THERMOSTAT_NONE)
        s->every.thermostat = coupling_interval(p, "nsttcouple", shortest, oscillates ? 20 : 5);
    const int32_t links = max_int(mdp_int(p, "nh-chain-length", 10, 0), 1);
    if (oscillates)
        s->chain_length = s->integrator == TERN_INTEGRATOR_VELOCITY_VERLET ? links : 1;
}

static void read_annealing_points(preparer *p, tern_annealing *all, size_t count)
{
    const word_list lengths = tern_mdp_words(p, "annealing-npoints");
    if (lengths.count != count)
        tern_mistake(p, "annealing-npoints needs a value for each of the %zu tc-grps", count);
    size_t total = 0, starts[TERN_MAX_GROUPS] = {0};
    for (size_t k = 0; k < lengths.count && is_ok(p); k++) {
        const int64_t points = tern_whole_number(p, lengths.words[k], "annealing-npoints",
                                                 all[k].point_count ? 2 : 0, 100000);
        all[k].point_count *= (int32_t)points;
        starts[k] = total, total += (size_t)points;
    }
    double *times = KEPT(p, double, total), *temperatures = KEPT(p, double, total);
    if (!times || !temperatures)
        return;
    tern_mdp_reals(p, "annealing-temp", total, "the sum of annealing-npoints", temperatures);
    tern_mdp_reals(p, "annealing-time", total, "the sum of annealing-npoints", times);
    for (size_t k = 0; k < count; k++) {
        const double *t = all[k].times = times + starts[k];
        all[k].temperatures = temperatures + starts[k];
        for (int32_t i = 0; i < all[k].point_count; i++) {
            if (i == 0 ? t[0] > (float)p->input->parameters.time_origin + 1e-7 : t[i] < t[i - 1])
                tern_mistake(p, "annealing-time must begin by tinit, and then rise");
            MDP_REQUIRE(p, "annealing-temp", all[k].temperatures[i] >= 0,
                        "annealing-temp must not be negative");
        }
    }
}

static void read_annealing(preparer *p, tern_parameters *s, size_t count)
{
    const word_list kinds = tern_mdp_words(p, "annealing");
    tern_annealing *all = KEPT(p, tern_annealing, kinds.count);
    bool any = false;
    for (size_t k = 0; all && k < kinds.count; k++) {
        const char *word = lower_case(*kinds.words[k]) == 'n' ? "no" : kinds.words[k];
        const int kind = tern_mdp_meaning(p, "annealing", word, &annealing_option);
        all[k] = (tern_annealing){kind != ANNEAL_NEVER, kind == ANNEAL_REPEATEDLY, NULL, NULL};
        any |= kind != ANNEAL_NEVER;
    }
    if (any && kinds.count != count)
        tern_mistake(p, "annealing needs a value for each of the %zu tc-grps", count);
    if (!any || !is_ok(p) || !is_dynamic(s))
        return;
    read_annealing_points(p, all, count);
    s->annealing = all;
}

/* Returns a negative one if the system has none. */
static double ensemble_temperature(preparer *p, const tern_parameters *s, size_t count)
{
    enum { AUTOMATIC, CONSTANT, VARIABLE, NONE };
    static const option setting = {"ensemble-temperature-setting",
                                   {{"auto", AUTOMATIC},
                                    {"constant", CONSTANT},
                                    {"variable", VARIABLE},
                                    {"not-available", NONE}}};
    const int how = mdp_choice(p, &setting);
    const bool annealed = s->annealing && s->annealing[0].point_count > 0;
    if (annealed && how == CONSTANT && s->piston.kind == TERN_BAROSTAT_C_RESCALE)
        tern_refuse(p, "ensemble-temperature-setting = constant with annealing and C-rescale");
    if (how == CONSTANT || (how == VARIABLE && !annealed))
        return mdp_real(p, "ensemble-temperature", -1.0);
    bool agreed = how != NONE && has_baths(s) && (how == VARIABLE || !s->annealing || count == 1);
    for (size_t k = 1; k < count && how == AUTOMATIC; k++)
        agreed &= s->baths[k].temperature == s->baths[0].temperature;
    return agreed ? s->baths[0].temperature : -1.0;
}

/* grompp passes over values beyond those that the coupling needs. */
static void read_tensor(preparer *p, const char *key, tern_coupling coupling, double *tensor)
{
    static const int components[6] = {TERN_XX, TERN_YY, TERN_ZZ, TERN_XY, TERN_XZ, TERN_YZ};
    static const int sources[3][6] = {
        {0, 0, 0, -1, -1, -1}, {0, 0, 1, -1, -1, -1}, {0, 1, 2, 3, 4, 5}};
    static const size_t needs[3] = {1, 2, 6};
    const int shape = coupling == TERN_COUPLING_SURFACE_TENSION ? 1 : (int)coupling;
    const word_list list = tern_mdp_words(p, key);
    if (list.count < needs[shape]) {
        tern_mistake(p, "%s has %zu values, and this pcoupltype needs %zu", key, list.count,
                     needs[shape]);
        return;
    }
    if (list.count > needs[shape])
        tern_remark(p, "this pcoupltype uses only the first %zu of the values of %s", needs[shape],
                    key);
    for (int k = 0; k < 6 && sources[shape][k] >= 0; k++)
        tensor[components[k]] = (float)tern_number(p, list.words[sources[shape][k]], key);
}

static void read_piston(preparer *p, tern_parameters *s, size_t bath_count)
{
    tern_piston *piston = &s->piston;
    const int kind = mdp_choice(p, &pcoupl_option);
    piston->kind = is_dynamic(s) ? (tern_barostat_kind)kind : TERN_BAROSTAT_NONE;
    piston->coupling = (tern_coupling)mdp_choice(p, &pcoupltype_option);
    piston->time_constant = mdp_real(p, "tau-p", 5.0);
    const double temperature = ensemble_temperature(p, s, bath_count);
    piston->temperature = fmax(temperature, 0.0);
    if (piston->kind == TERN_BAROSTAT_NONE)
        return;
    MDP_REQUIRE(p, "pcoupl", temperature >= 0 || piston->kind != TERN_BAROSTAT_C_RESCALE,
                "C-rescale needs one ref-t for all tc-grps, or an ensemble-temperature");
    MDP_REQUIRE(p, "tau-p", piston->time_constant > 0, "tau-p must be positive");
    const bool oscillates = piston->kind == TERN_BAROSTAT_PARRINELLO_RAHMAN;
    s->every.barostat =
        coupling_interval(p, "nstpcouple", piston->time_constant, oscillates ? 200 : 25);
    read_tensor(p, "ref-p", piston->coupling, piston->pressure);
    read_tensor(p, "compressibility", piston->coupling, piston->compressibility);
    const double *c = piston->compressibility;
    double sum = 0.0;
    for (int k = 0; k < TERN_COMPONENTS; k++)
        sum += fabs(c[k]);
    if (fmin(c[TERN_XX], fmin(c[TERN_YY], c[TERN_ZZ])) < 0 || sum == 0)
        tern_mistake(p, "compressibility must be positive");
}

void tern_make_coupling(preparer *p)
{
    tern_parameters *s = &p->input->parameters;
    const size_t count = (size_t)p->input->system.temperature_groups.count;
    tern_bath *baths = KEPT(p, tern_bath, count);
    double degrees[TERN_MAX_GROUPS] = {0};
    if (!baths || !keep(p, tern_count_degrees(p->pool->ctx, &p->input->system, s, degrees)))
        return;
    for (size_t k = 0; k < count; k++)
        baths[k].degrees_of_freedom = (float)degrees[k];
    s->baths = baths;
    const int thermostat = mdp_choice(p, &tcoupl_option);
    if (is_dynamic(s) && s->integrator != TERN_INTEGRATOR_LANGEVIN)
        s->thermostat = (tern_thermostat_kind)thermostat;
    if (has_baths(s))
        read_baths(p, s, baths, count);
    read_annealing(p, s, count);
    read_piston(p, s, count);
    s->seed = tern_mdp_seed(p, "ld-seed",
                            s->integrator == TERN_INTEGRATOR_LANGEVIN ||
                                s->thermostat == TERN_THERMOSTAT_V_RESCALE ||
                                s->piston.kind == TERN_BAROSTAT_C_RESCALE);
}
