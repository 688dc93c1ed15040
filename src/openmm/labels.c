/* A System has no names. Atoms are called after the elements that have their masses, and each run
 * of bonded atoms is a residue. */
#include "openmm/reader.h"

#define HYDROGEN 1.008f

static bool is_hydrogen(float mass)
{
    return mass > 0.9f && mass < 4.1f;
}

static const char *element_of(float mass)
{
    static const struct {
        const char *symbol;
        float mass;
    } elements[] = {{"LI", 6.94f},  {"B", 10.81f},  {"C", 12.01f},  {"N", 14.01f},  {"O", 16.00f},
                    {"F", 19.00f},  {"NA", 22.99f}, {"MG", 24.31f}, {"SI", 28.09f}, {"P", 30.97f},
                    {"S", 32.06f},  {"CL", 35.45f}, {"K", 39.10f},  {"AR", 39.95f}, {"CA", 40.08f},
                    {"MN", 54.94f}, {"FE", 55.85f}, {"CU", 63.55f}, {"ZN", 65.39f}, {"SE", 78.96f},
                    {"BR", 79.90f}, {"RB", 85.47f}, {"I", 126.90f}, {"CS", 132.91f}};
    for (size_t i = 0; i < TERN_COUNT_OF(elements); i++)
        if (fabsf(mass - elements[i].mass) < 0.05f)
            return elements[i].symbol;
    return is_hydrogen(mass) ? "H" : "X";
}

/* Each atom's reach is the last atom that is bonded to it. */
static void join(int32_t *reach, int32_t a, int32_t b)
{
    const pair_key pair = key_of(a, b, 0);
    if (reach[pair.low] < pair.high)
        reach[pair.low] = pair.high;
}

static void find_reach(const reader *o, int32_t *reach)
{
    const tern_system *s = o->system;
    const tern_constraint *constraints = o->constraints.items;
    for (const tern_bonded_list *l = s->bonded; l < s->bonded + s->bonded_count; l++) {
        const tern_term_info *info = tern_term_describe(l->term);
        for (size_t k = 0; info->joins && k < l->count * (size_t)info->atom_count; k++)
            if (k % (size_t)info->atom_count > 0)
                join(reach, l->atoms[k - 1], l->atoms[k]);
    }
    for (size_t i = 0; i < o->constraints.count; i++)
        join(reach, constraints[i].atoms[0], constraints[i].atoms[1]);
    for (size_t i = 0; i < s->vsite_count; i++)
        join(reach, s->vsites[i].atoms[0], s->vsites[i].atoms[1]);
}

/* Hands back what heavy hydrogens have taken from their partners. */
static void restore_masses(const reader *o, float *masses)
{
    const float *given = o->system->masses;
    const tern_constraint *constraints = o->constraints.items;
    memcpy(masses, given, o->system->atom_count * sizeof *masses);
    for (size_t end = 0; end < 2 * o->constraints.count; end++) {
        const int32_t *atoms = constraints[end / 2].atoms, own = atoms[end % 2];
        const int32_t other = atoms[1 - end % 2];
        if (is_hydrogen(given[other]) && given[own] > given[other])
            masses[own] += given[other] - HYDROGEN;
    }
}

static void label_waters(const tern_system *s, tern_atom_label *labels)
{
    static const char *const names[] = {"OW", "HW1", "HW2"};
    for (const tern_water *w = s->waters; w < s->waters + s->water_count; w++) {
        if (strcmp(labels[w->atoms[0]].name, "O") != 0 || !is_hydrogen(s->masses[w->atoms[1]]))
            continue;
        for (int k = 0; k < 3; k++)
            labels[w->atoms[k]].name = names[k], labels[w->atoms[k]].residue = "SOL";
    }
    for (const tern_vsite *v = s->vsites; v < s->vsites + s->vsite_count; v++)
        labels[v->atoms[0]].name = "MW", labels[v->atoms[0]].residue = labels[v->atoms[1]].residue;
}

void tern_openmm_build_labels(reader *o)
{
    const size_t n = o->system->atom_count;
    tern_atom_label *labels = tern_openmm_keep(o, n, sizeof *labels);
    int32_t *reach = tern_pool_host(o->xml.scratch, n, sizeof *reach);
    float *masses = tern_pool_host(o->xml.scratch, n, sizeof *masses);
    bool *is_first = tern_pool_host(o->xml.scratch, n, sizeof *is_first);
    if (!xml_ok(&o->xml))
        return;
    find_reach(o, reach);
    restore_masses(o, masses);
    for (int32_t atom = 0, last = -1, number = 0; atom < o->atom_count; atom++) {
        number += is_first[atom] = atom > last;
        last = reach[atom] > last ? reach[atom] : last;
        labels[atom] = (tern_atom_label){element_of(masses[atom]), "MOL", number};
    }
    label_waters(o->system, labels);
    o->system->labels = labels, o->is_first = is_first;
}
