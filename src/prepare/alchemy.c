/* The free-energy settings, and the molecules that couple-moltype names. */
#include <math.h>

#include "prepare/mdp.h"
#include "prepare/top.h"

static const char *const lambda_keys[TERN_LAMBDA_KINDS] = {"fep-lambdas",    "mass-lambdas",
                                                           "coul-lambdas",   "vdw-lambdas",
                                                           "bonded-lambdas", "restraint-lambdas"};

/* A component that is not listed follows fep-lambdas, and those follow init-lambda. */
static void read_states(preparer *p, tern_alchemy *a)
{
    size_t count = 0;
    for (int kind = 0; kind < TERN_LAMBDA_KINDS; kind++) {
        const size_t listed = tern_mdp_words(p, lambda_keys[kind]).count;
        a->reported[kind] = listed > 0, count = count ? count : listed;
        if (listed > TERN_MAX_LAMBDA_STATES)
            tern_refuse(p, "over %d lambda states", TERN_MAX_LAMBDA_STATES);
    }
    double *states = KEPT(p, double, count *TERN_LAMBDA_KINDS), *column = SCRATCH(p, double, count);
    for (size_t kind = 0; kind < TERN_LAMBDA_KINDS && is_ok(p); kind++) {
        if (a->reported[kind])
            tern_mdp_reals(p, lambda_keys[kind], count, "one for each state", column);
        for (size_t k = 0; k < count; k++) {
            double *row = states + k * TERN_LAMBDA_KINDS;
            row[kind] = a->reported[kind] ? column[k] : kind > 0 ? row[0] : fmax(a->lambda, 0.0);
        }
    }
    a->states = states, a->state_count = (int32_t)count;
    a->reported[TERN_LAMBDA_REST] |= count == 0;
}

/* With a single lambda, grompp softens charges whatever sc-coul says. */
static void read_soft_core(preparer *p, tern_alchemy *a)
{
    tern_soft_core *s = &a->soft_core;
    mdp_choice(p, &sc_function_option);
    *s = (tern_soft_core){mdp_real(p, "sc-alpha", 0.0), mdp_real(p, "sc-sigma", 0.3),
                          mdp_int(p, "sc-power", 1, 0), tern_mdp_flag(p, "sc-coul")};
    MDP_REQUIRE(p, "sc-power", s->alpha == 0 || s->power == 1 || s->power == 2,
                "sc-power must be 1 or 2");
    if (s->alpha != 0 && mdp_real(p, "sc-r-power", 6.0) != 6)
        tern_refuse(p, "sc-r-power other than 6");
    bool single = true;
    for (int kind = 1; kind < TERN_LAMBDA_KINDS; kind++)
        single &= !a->reported[kind];
    s->coulomb |= single && s->alpha > 0;
    for (size_t k = 0; k < (size_t)a->state_count && is_ok(p) && s->alpha > 0 && !s->coulomb; k++) {
        const double *row = a->states + k * TERN_LAMBDA_KINDS;
        const double q = row[TERN_LAMBDA_COULOMB], lj = row[TERN_LAMBDA_VDW];
        MDP_REQUIRE(p, "coul-lambdas", !(q > 0 && q < 1 && lj > 0 && lj < 1),
                    "state %zu has bare charges on soft atoms; change one after the other, or set "
                    "sc-coul = yes",
                    k);
    }
}

void tern_read_alchemy(preparer *p)
{
    tern_alchemy *a = mdp_choice(p, &free_energy_option) ? KEPT(p, tern_alchemy, 1) : NULL;
    if (a && p->sources.system)
        tern_refuse(p, "free-energy with an OpenMM system");
    if (!a && tern_mdp_text(p, "couple-moltype"))
        tern_remark(p, "without free-energy = yes, no molecule is coupled");
    if (!a)
        return;
    a->lambda = tern_mdp_double(p, "init-lambda", -1.0);
    a->rate = tern_mdp_double(p, "delta-lambda", 0.0);
    read_states(p, a);
    a->state = max_int(mdp_int(p, "init-lambda-state", -1, INT32_MIN), -1);
    if ((a->state >= 0) == (a->lambda >= 0))
        tern_mistake(p, "free-energy needs either init-lambda or init-lambda-state");
    else if (a->state >= a->state_count)
        tern_mistake(p, "there are %d lambda states, counted from 0", a->state_count);
    read_soft_core(p, a);
    a->interval = (int32_t)tern_mdp_whole(p, "nstdhdl", 50, 0, INT32_MAX / 2);
    a->neighbours = mdp_int(p, "calc-lambda-neighbors", 1, INT32_MIN);
    a->derivatives = !tern_mdp_text(p, "dhdl-derivatives") || tern_mdp_flag(p, "dhdl-derivatives");
    a->meant_for_edr =
        tern_mdp_text(p, "separate-dhdl-file") && !tern_mdp_flag(p, "separate-dhdl-file");
    a->energy = (tern_printed_energy)mdp_choice(p, &dhdl_print_energy_option);
    p->input->parameters.alchemy = p->alchemy = a;
}

/* 1-4 pairs keep their charges, whatever becomes of the atoms'. */
static void fix_pairs(topology *t, molecule *m)
{
    const function *charged = tern_find_function(t->p, t->pair_function, 2);
    for (entry *e = m->entries; e && e < m->entries + m->entry_count; e++) {
        if (e->f != t->pair_function)
            continue;
        const float values[MAX_VALUES] = {t->charge_scale, m->atoms[e->atoms[0]].charge,
                                          m->atoms[e->atoms[1]].charge, e->values[0], e->values[1]};
        e->f = charged;
        memcpy(e->values, values, sizeof values), memcpy(e->b, values, sizeof values);
    }
}

/* All other pairs of the molecule become listed ones, which have no cut-off. */
static void list_own_pairs(topology *t, molecule *m)
{
    preparer *p = t->p;
    const int32_t *old = m->exclusions, count = (int32_t)m->atom_count;
    const size_t old_count = m->exclusion_count;
    if (count > MAX_EXCLUDED)
        tern_refuse(p, "couple-intramol = no for a molecule of over %d atoms", MAX_EXCLUDED);
    m->exclusions = NULL, m->exclusion_count = 0;
    entry e = {.f = tern_first_function("pairs_nb")};
    size_t next = 0;
    for (int32_t i = 0; i < count && is_ok(p); i++) {
        for (int32_t j = i + 1; j < count; j++) {
            APPEND(p, m->exclusions, m->exclusion_count, i);
            APPEND(p, m->exclusions, m->exclusion_count, j);
            if (next < old_count && old[next] == i && old[next + 1] == j) {
                next += 2;
                continue;
            }
            e.atoms[0] = i, e.atoms[1] = j;
            e.values[0] = m->atoms[i].charge, e.values[1] = m->atoms[j].charge;
            tern_combine_types(t, m->atoms[i].type, m->atoms[j].type, e.values + 2);
            memcpy(e.b, e.values, sizeof e.b);
            APPEND(p, m->entries, m->entry_count, e);
        }
    }
}

/* It gets no name, so that no text can refer to it. */
static int32_t absent_type(topology *t)
{
    size_t count = t->type_numbers.count;
    if (look_up_word(&t->type_numbers, "") < 0) {
        APPEND(t->p, t->types, count, (atom_type){.name = "", .particle = 'a'});
        enter_word(t->p, &t->type_numbers, "", (int32_t)count - 1);
    }
    return max_int(look_up_word(&t->type_numbers, ""), 0);
}

void tern_couple_molecule(topology *t, molecule *m)
{
    enum { NO_CHARGES = 1, NO_LJ = 2 };
    static const option ends = {
        "", {{"vdw-q", 0}, {"vdw", NO_CHARGES}, {"q", NO_LJ}, {"none", NO_CHARGES | NO_LJ}}};
    preparer *p = t->p;
    const char *name = p->alchemy ? tern_mdp_text(p, "couple-moltype") : NULL;
    if (!name || (strcmp(name, m->name) != 0 && strcmp(name, "system") != 0))
        return;
    t->has_coupled = true;
    const int a = tern_mdp_meaning(p, "couple-lambda0", tern_mdp_text(p, "couple-lambda0"), &ends);
    const int b = tern_mdp_meaning(p, "couple-lambda1", tern_mdp_text(p, "couple-lambda1"), &ends);
    if (a == b)
        tern_remark(p, "couple-lambda0 and couple-lambda1 are the same");
    fix_pairs(t, m);
    if (!tern_mdp_flag(p, "couple-intramol"))
        list_own_pairs(t, m);
    const int32_t absent = absent_type(t);
    for (atom *at = m->atoms; at < m->atoms + m->atom_count; at++) {
        MDP_REQUIRE(p, "couple-moltype", at->b.type == at->type && at->b.charge == at->charge,
                    "%.60s has a state B in the topology too; use one or the other", m->name);
        at->charge = a & NO_CHARGES ? 0.0f : at->charge, at->type = a & NO_LJ ? absent : at->type;
        at->b.charge = b & NO_CHARGES ? 0.0f : at->b.charge;
        at->b.type = b & NO_LJ ? absent : at->b.type;
    }
}
