/* Lists of atoms, groups and centres. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "fileio/ndx.h"
#include "plumed/reader.h"

/* A centre is listed as -1 less its number. */
static void add_entry(reader *r, atom_list *list, int32_t entry)
{
    if (r->atom_budget == 0)
        tern_decline(r, "the lists have too many atoms in all");
    r->atom_budget -= r->atom_budget > 0;
    READER_APPEND(r, list->atoms, list->count, int32_t, entry);
}

/* Both ends count from 1. */
static void add_range(reader *r, atom_list *list, long first, long last, long stride)
{
    const long count = (long)r->request->system->atom_count;
    if (first < 1 || first > count || last < 1 || last > count)
        tern_decline(r, "atom %ld is not in 1 to %ld", first < 1 || first > count ? first : last,
                     count);
    else if (stride == 0 || stride < -count || stride > count || (last - first) * stride < 0)
        tern_decline(r, "a range of atoms does not lead from %ld to %ld", first, last);
    for (long atom = first; reader_ok(r) && (last - atom) * stride >= 0; atom += stride)
        add_entry(r, list, (int32_t)atom - 1);
}

static void add_numbers(reader *r, atom_list *list, const char *item)
{
    char *end = NULL;
    const long first = strtol(item, &end, 10);
    const bool range = end[0] == '-' && isdigit((unsigned char)end[1]);
    const long last = range ? strtol(end + 1, &end, 10) : first;
    const long stride = range && end[0] == ':' && end[1] ? strtol(end + 1, &end, 10) : 1;
    if (*end)
        tern_decline(r, "'%.60s' is neither an atom nor a range", item);
    add_range(r, list, first, last, stride);
}

static void add_named(reader *r, atom_list *list, const char *label)
{
    for (const named_atoms *g = r->groups; g && g < r->groups + r->group_count; g++) {
        if (strcmp(g->label, label) != 0)
            continue;
        if (g->centre >= 0)
            add_entry(r, list, -1 - g->centre);
        for (size_t k = 0; k < g->group.count && reader_ok(r); k++)
            add_entry(r, list, g->group.atoms[k]);
        return;
    }
    tern_decline(r, "'%.60s' is not a group or centre that Tern knows", label);
}

static atom_list take_list(reader *r, const char *key, bool required)
{
    atom_list list = {0, NULL};
    char *rest = tern_take_text(r, key);
    const bool given = rest != NULL;
    for (const char *item; reader_ok(r) && (item = tern_next_item(&rest));) {
        if (isdigit((unsigned char)*item))
            add_numbers(r, &list, item);
        else if (strcmp(item, "@mdatoms") == 0)
            add_range(r, &list, 1, (long)r->request->system->atom_count, 1);
        else
            add_named(r, &list, item);
    }
    if ((required || given) && list.count == 0)
        tern_decline(r, "%.60s needs atoms in %s", r->now.name, key);
    return list;
}

atom_list tern_take_atoms(reader *r, const char *key, bool required)
{
    const atom_list list = take_list(r, key, required);
    for (size_t k = 0; k < list.count; k++)
        if (list.atoms[k] < 0)
            tern_decline(r, "Tern's %.60s takes real atoms, and %s has a centre", r->now.name, key);
    return list;
}

size_t tern_take_centres(reader *r, const char *key, size_t most, int32_t *centres)
{
    tern_colvar_set *set = &r->script->set;
    const atom_list list = take_list(r, key, true);
    if (list.count > most)
        tern_decline(r, "Tern's %.60s takes at most %zu atoms", r->now.name, most);
    for (size_t k = 0; k < list.count && reader_ok(r); k++) {
        centres[k] = list.atoms[k] < 0 ? -1 - list.atoms[k] : set->centre_count;
        if (list.atoms[k] >= 0)
            READER_APPEND(r, set->centres, set->centre_count, tern_centre,
                          (tern_centre){.atom_count = 1, .atoms = &list.atoms[k]});
    }
    return reader_ok(r) ? list.count : 0;
}

/* The group of that name in a GROMACS index file, or else its first. */
static atom_list read_index_file(reader *r, const char *path, const char *name)
{
    atom_list list = {0, NULL};
    tern_pool memory = tern_pool_of(r->scratch->ctx);
    index_file file = {0};
    r->status = tern_ndx_read(&memory, path, &file);
    size_t k = 0;
    while (k < file.count && name && strcmp(file.groups[k].name, name) != 0)
        k++;
    for (size_t i = 0; k < file.count && i < file.groups[k].count && reader_ok(r); i++)
        add_range(r, &list, file.groups[k].atoms[i] + 1L, file.groups[k].atoms[i] + 1L, 1);
    if (list.count == 0)
        tern_decline(r, "%.200s has no atoms in the group %.60s", path, name ? name : "at its top");
    tern_pool_clear(&memory);
    return list;
}

void tern_read_group(reader *r)
{
    const char *path = tern_path_in(r->scratch, r->request->folder, tern_take_text(r, "NDX_FILE"));
    const char *name = path ? tern_take_text(r, "NDX_GROUP") : NULL;
    const atom_list list =
        path && reader_ok(r) ? read_index_file(r, path, name) : take_list(r, "ATOMS", true);
    READER_APPEND(r, r->groups, r->group_count, named_atoms, (named_atoms){r->now.label, list, -1});
}

void tern_read_centre(reader *r)
{
    tern_colvar_set *set = &r->script->set;
    const atom_list list = tern_take_atoms(r, "ATOMS", true);
    const bool by_mass = strcasecmp(r->now.name, "COM") == 0 || tern_take_flag(r, "MASS");
    double *weights = tern_pool_host(&r->script->pool, list.count, sizeof *weights);
    if (!reader_ok(r))
        return;
    for (size_t k = 0; k < list.count; k++)
        weights[k] = by_mass ? r->request->system->masses[list.atoms[k]] : 1.0;
    if (!by_mass)
        tern_take_numbers(r, "WEIGHTS", list.count, weights);
    READER_APPEND(r, r->groups, r->group_count, named_atoms,
                  (named_atoms){.label = r->now.label, .centre = set->centre_count});
    READER_APPEND(r, set->centres, set->centre_count, tern_centre,
                  (tern_centre){list.count, list.atoms, weights, TERN_IMAGING_CHAIN, 0});
}
