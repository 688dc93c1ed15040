/* What follows from a whole molecule: its exclusions, the constraints that replace bonds and
 * angles, and repartitioned masses. */
#include <math.h>
#include <stdlib.h>

#include "core/adjacency.h"
#include "core/units.h"
#include "prepare/mdp.h"
#include "prepare/top.h"

/* For each atom, the other ends of some pairs. */
typedef struct partners {
    int32_t *first, *atoms;
} partners;

static partners list_partners(preparer *p, size_t atom_count, size_t count, const int32_t *ends)
{
    const partners list = {SCRATCH(p, int32_t, atom_count + 1), SCRATCH(p, int32_t, count)};
    if (!list.first || !list.atoms)
        return (partners){NULL, NULL};
    tern_group_by_key(count, ends, atom_count, list.first, list.atoms);
    for (size_t k = 0; k < count; k++)
        list.atoms[k] = ends[list.atoms[k] ^ 1];
    return list;
}

static partners list_bonds(preparer *p, const molecule *m, bool with_waters)
{
    int32_t *ends = NULL;
    size_t count = 0;
    for (const entry *e = m->entries; e && e < m->entries + m->entry_count; e++) {
        const bool joins = e->f->traits & JOINS || (with_waters && e->f->use == USE_WATER);
        for (int k = 1; joins && k < e->f->arity; k++) {
            APPEND(p, ends, count, e->atoms[0]);
            APPEND(p, ends, count, e->atoms[k]);
        }
    }
    return list_partners(p, m->atom_count, count, ends);
}

static int compare_atoms(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* Adds the partners of an atom that the walk from `start` has not reached yet. */
static void reach(const partners *list, int32_t from, int32_t start, int32_t *reached_from,
                  int32_t *queue, size_t *length)
{
    for (int32_t k = list->first[from]; k < list->first[from + 1]; k++)
        if (reached_from[list->atoms[k]] != start + 1)
            reached_from[list->atoms[k]] = start + 1, queue[(*length)++] = list->atoms[k];
}

/* Leaves each pair once, in ascending order. */
static void make_exclusions(preparer *p, molecule *m)
{
    const partners bonds = list_bonds(p, m, false);
    const partners listed = list_partners(p, m->atom_count, m->exclusion_count, m->exclusions);
    int32_t *reached_from = SCRATCH(p, int32_t, m->atom_count);
    int32_t *queue = SCRATCH(p, int32_t, m->atom_count);
    if (!bonds.first || !listed.first || !reached_from || !queue)
        return;
    m->exclusions = NULL, m->exclusion_count = 0;
    for (int32_t i = 0; i < (int32_t)m->atom_count && is_ok(p); i++) {
        size_t length = 1, next = 0;
        queue[0] = i, reached_from[i] = i + 1;
        for (int32_t step = 0; step < m->excluded_bonds; step++)
            for (const size_t end = length; next < end; next++)
                reach(&bonds, queue[next], i, reached_from, queue, &length);
        reach(&listed, i, i, reached_from, queue, &length);
        if (length > MAX_EXCLUDED)
            tern_refuse(p, "over %d exclusions of one atom, as of atom %d of %.60s", MAX_EXCLUDED,
                        i + 1, m->name);
        qsort(queue, length, sizeof *queue, compare_atoms);
        for (size_t k = 0; k < length; k++) {
            if (queue[k] > i) {
                APPEND(p, m->exclusions, m->exclusion_count, i);
                APPEND(p, m->exclusions, m->exclusion_count, queue[k]);
            }
        }
    }
}

static bool begins_with(const molecule *m, int32_t index, char letter)
{
    return lower_case(*m->atoms[index].label.name) == letter;
}

static void constrain_angles(preparer *p, molecule *m, bool all, const function *constraint)
{
    const geometry known = tern_list_geometry(p, m);
    for (size_t k = 0, count = m->entry_count; k < count && is_ok(p); k++) {
        entry *e = &m->entries[k];
        if (!(e->f->traits & BENDS))
            continue;
        const int32_t *a = e->atoms;
        const int hydrogens =
            begins_with(m, a[0], 'h') + begins_with(m, a[1], 'h') + begins_with(m, a[2], 'h');
        if (!all && hydrogens < 2 - begins_with(m, a[1], 'o'))
            continue;
        const double u = tern_known_length(&known, a[0], a[1]);
        const double v = tern_known_length(&known, a[1], a[2]);
        const double length = sqrt(u * u + v * v - 2 * u * v * cos(e->values[0] * TERN_DEGREE));
        if (!(length > 0) || is_term(e->f, TERN_TERM_LINEAR_ANGLE))
            tern_mistake(p,
                         "the angle of atoms %d, %d and %d of %.60s cannot become a constraint: "
                         "it is linear, or lacks a bond",
                         a[0] + 1, a[1] + 1, a[2] + 1, m->name);
        const entry fixed = {.f = constraint,
                             .atoms = {a[0], a[2]},
                             .values = {(float)length},
                             .b = {(float)length}};
        e->f = NULL;
        APPEND(p, m->entries, m->entry_count, fixed);
    }
}

static void add_constraints(preparer *p, molecule *m)
{
    enum { NONE, H_BONDS, ALL_BONDS, H_ANGLES, ALL_ANGLES };
    static const option levels = {"constraints",
                                  {{"none", NONE},
                                   {"h-bonds", H_BONDS},
                                   {"all-bonds", ALL_BONDS},
                                   {"h-angles", H_ANGLES},
                                   {"all-angles", ALL_ANGLES}}};
    const int level = mdp_choice(p, &levels);
    const function *constraint = tern_first_function("constraints");
    p->at = m->at;
    if (level >= H_ANGLES)
        constrain_angles(p, m, level == ALL_ANGLES, constraint);
    for (size_t k = 0, count = m->entry_count; k < count && level != NONE; k++) {
        entry e = m->entries[k];
        if (e.f && e.f->traits & STRETCHES &&
            (level > H_BONDS || begins_with(m, e.atoms[0], 'h') ||
             begins_with(m, e.atoms[1], 'h'))) {
            e.b[0] = e.f->b_values ? e.b[0] : e.values[0];
            m->entries[k].f = NULL, e.f = constraint;
            if (e.values[0] == 0)
                tern_refuse(p, "flexible constraints, as a bond of length 0 in %.60s", m->name);
            APPEND(p, m->entries, m->entry_count, e);
        }
    }
}

static bool is_idle(const entry *e)
{
    bool all_zero = e->f->traits & IDLE_AT_ZERO;
    for (int k = 0; k < e->f->values; k++)
        all_zero &= e->values[k] == 0 && e->b[k] == 0;
    return all_zero || (is_periodic(e->f) && e->values[1] == 0 && e->b[1] == 0);
}

/* Sorts the entries by function, without those that were removed or have no effect. */
static void tidy(preparer *p, molecule *m)
{
    size_t starts[MAX_FUNCTIONS + 1] = {0};
    for (entry *e = m->entries; e && e < m->entries + m->entry_count; e++) {
        e->f = e->f && is_idle(e) ? NULL : e->f;
        if (e->f)
            starts[e->f - tern_functions + 1]++;
    }
    for (size_t k = 0; k < MAX_FUNCTIONS; k++)
        starts[k + 1] += starts[k];
    entry *sorted = SCRATCH(p, entry, starts[MAX_FUNCTIONS]);
    for (const entry *e = m->entries; sorted && e && e < m->entries + m->entry_count; e++)
        if (e->f)
            sorted[starts[e->f - tern_functions]++] = *e;
    m->entries = sorted, m->entry_count = sorted ? starts[MAX_FUNCTIONS] : 0;
}

void tern_finish_molecule(topology *t, molecule *m)
{
    if (m->name) {
        make_exclusions(t->p, m);
        add_constraints(t->p, m);
        tern_finish_sites(t, m);
        tern_couple_molecule(t, m);
    }
    tidy(t->p, m);
}

/* An atom lighter than `least` takes the difference from the one that it is bound to. */
static void repartition(preparer *p, molecule *m, float least)
{
    const partners bonds = list_bonds(p, m, true);
    for (size_t i = 0; bonds.first && i < m->atom_count && is_ok(p); i++) {
        atom *a = &m->atoms[i];
        const int32_t count = bonds.first[i + 1] - bonds.first[i];
        if (a->mass == 0 || a->mass >= least)
            continue;
        if (count == 0) {
            tern_remark(p, "atom %zu of %.60s has no bond, and stays light", i + 1, m->name);
            continue;
        }
        atom *partner = &m->atoms[bonds.atoms[bonds.first[i]]];
        if (a->b.mass != a->mass || partner->b.mass != partner->mass)
            tern_mistake(p, "atom %zu of %.60s cannot get a mass of %g: masses differ in state B",
                         i + 1, m->name, least);
        partner->b.mass = partner->mass -= least - a->mass, a->b.mass = a->mass = least;
        if (count > 1 || partner->mass < least)
            tern_mistake(p, "atom %zu of %.60s cannot get a mass of %g: it has %s", i + 1, m->name,
                         least, count > 1 ? "several bonds" : "too light a partner");
    }
}

void tern_repartition_masses(topology *t)
{
    const float factor = (float)mdp_real(t->p, "mass-repartition-factor", 1.0);
    if (factor < 1)
        tern_mistake(t->p, "mass-repartition-factor must be 1 or more");
    molecule *const end = t->molecules + t->molecule_numbers.count;
    float lightest = INFINITY;
    for (const molecule *m = t->molecules; m < end; m++)
        for (size_t i = 0; m->used && i < m->atom_count; i++)
            lightest = m->atoms[i].mass > 0 ? fminf(lightest, m->atoms[i].mass) : lightest;
    for (molecule *m = t->molecules; m < end && factor > 1; m++)
        if (m->used)
            repartition(t->p, m, factor * lightest);
}
