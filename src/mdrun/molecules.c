#include "mdrun/molecules.h"

typedef struct bond_list {
    int32_t *atoms; /* NULL to count only */
    size_t count;
} bond_list;

static void join(bond_list *bonds, int32_t a, int32_t b)
{
    if (bonds->atoms) {
        bonds->atoms[2 * bonds->count] = a;
        bonds->atoms[2 * bonds->count + 1] = b;
    }
    bonds->count++;
}

/* Springs are left out: they may tie separate molecules. */
static void list_bonds(const tern_system *s, bond_list *bonds)
{
    for (const tern_bonded_list *list = s->bonded; list && list < s->bonded + s->bonded_count;
         list++) {
        const size_t arity = (size_t)tern_term_describe(list->term)->atom_count;
        if (!tern_term_describe(list->term)->joins)
            continue;
        for (size_t i = 0; i < list->count * arity; i++)
            if (i % arity > 0)
                join(bonds, list->atoms[i - 1], list->atoms[i]);
    }
    for (size_t i = 0; i < s->constraint_count; i++)
        join(bonds, s->constraints[i].atoms[0], s->constraints[i].atoms[1]);
    for (size_t i = 0; i < 2 * s->water_count; i++)
        join(bonds, s->waters[i / 2].atoms[0], s->waters[i / 2].atoms[1 + i % 2]);
    for (size_t i = 0; i < s->vsite_count; i++)
        join(bonds, s->vsites[i].atoms[1], s->vsites[i].atoms[0]);
}

tern_status tern_find_molecules(tern_pool *scratch, const tern_system *system, tern_molecules **out)
{
    bond_list bonds = {NULL, 0};
    list_bonds(system, &bonds);
    bonds = (bond_list){tern_pool_host(scratch, bonds.count, 2 * sizeof(int32_t)), 0};
    TERN_TRY(scratch->status);
    list_bonds(system, &bonds);
    return tern_molecules_create(scratch->ctx, system->atom_count, bonds.count, bonds.atoms, out);
}
