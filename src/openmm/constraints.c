/* Finds the rigid waters among the constraints. */
#include "openmm/reader.h"

typedef struct links {
    int32_t count;
    int32_t partners[2]; /* the first two */
    float lengths[2];
    bool in_water;
} links;

/* Whether the atom is the tip of an isosceles triangle that no other constraint touches. */
static bool find_water(const links *all, const float *masses, int32_t tip, tern_water *water)
{
    const links *own = &all[tip];
    if (own->count != 2 || own->in_water || own->lengths[0] != own->lengths[1])
        return false;
    const pair_key ends = key_of(own->partners[0], own->partners[1], 0);
    const links *low = &all[ends.low];
    if (low->count != 2 || all[ends.high].count != 2 || masses[ends.low] != masses[ends.high])
        return false;
    const int base = low->partners[0] == tip;
    *water = (tern_water){{tip, ends.low, ends.high}, own->lengths[0], low->lengths[base]};
    return low->partners[base] == ends.high && water->hh < 2 * water->oh;
}

void tern_openmm_build_constraints(reader *o)
{
    tern_system *s = o->system;
    const tern_constraint *given = o->constraints.items;
    const size_t count = o->constraints.count;
    const pair_key *keys = tern_openmm_sort_pairs(o, o->constraints, sizeof *given);
    for (size_t i = 1; keys && i < count; i++)
        if (same_pair(keys[i - 1], keys[i]))
            xml_mistake(&o->xml, "particles %d and %d are constrained twice", keys[i].low,
                        keys[i].high);
    links *all = tern_pool_host(o->xml.scratch, s->atom_count, sizeof *all);
    tern_water *waters = tern_openmm_keep(o, count / 3, sizeof *waters);
    tern_constraint *others = tern_openmm_keep(o, count, sizeof *others);
    if (!xml_ok(&o->xml))
        return;
    for (size_t end = 0; end < 2 * count; end++) {
        const tern_constraint *c = &given[end / 2];
        links *own = &all[c->atoms[end % 2]];
        if (own->count < 2)
            own->partners[own->count] = c->atoms[1 - end % 2], own->lengths[own->count] = c->length;
        own->count++;
    }
    for (int32_t atom = 0; atom < o->atom_count; atom++) {
        tern_water water;
        if (!find_water(all, s->masses, atom, &water))
            continue;
        waters[s->water_count++] = water;
        for (int k = 0; k < 3; k++)
            all[water.atoms[k]].in_water = true;
    }
    for (size_t i = 0; i < count; i++) {
        const links *a = &all[given[i].atoms[0]], *b = &all[given[i].atoms[1]];
        if (a->in_water)
            continue;
        others[s->constraint_count++] = given[i];
        o->has_coupled_constraints |= a->count > 1 && b->count > 1;
    }
    s->waters = waters, s->constraints = others;
}
