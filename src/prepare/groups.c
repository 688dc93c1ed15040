/* The groups that the options name. */
#include <strings.h>

#include "prepare/mdp.h"

enum { NO_GROUP = TERN_MAX_GROUPS - 1 };

index_group tern_find_group(preparer *p, const char *name)
{
    const size_t atom_count = p->input->system.atom_count;
    for (size_t k = 0; k < p->index.count; k++) {
        const index_group *g = &p->index.groups[k];
        if (strcasecmp(g->name, name) != 0)
            continue;
        for (size_t i = 0; i < g->count; i++) {
            if ((size_t)g->atoms[i] < atom_count)
                continue;
            p->at = (place){p->sources.index, g->line};
            tern_mistake(p, "the group %.60s has atom %d, and the system has atoms 1 to %zu", name,
                         g->atoms[i] + 1, atom_count);
            return (index_group){.name = ""};
        }
        return *g;
    }
    const index_group g = tern_default_group(p, name);
    if (g.count == 0 && p->sources.index)
        tern_mistake(p, "the group %.60s is neither in %.300s nor a default one", name,
                     p->sources.index);
    else if (g.count == 0)
        tern_mistake(p, "%.60s is not a default group of this system, and there is no index file",
                     name);
    return g;
}

static void mark(preparer *p, const char *key, index_group g, uint8_t number, uint8_t *of_atom)
{
    for (size_t i = 0; i < g.count && is_ok(p); i++) {
        if (of_atom[g.atoms[i]] != NO_GROUP)
            tern_mistake(p, "atom %d is in the %s twice, the second time in %.60s", g.atoms[i] + 1,
                         key, g.name);
        of_atom[g.atoms[i]] = number;
    }
}

/* What happens to the atoms that an option leaves out, and whether its groups stay apart. */
typedef enum coverage { REST_IS_A_GROUP, REST_IS_IN_NONE, ALL_ARE_ONE } coverage;

static tern_groups divide(preparer *p, const char *key, coverage how)
{
    const size_t atom_count = p->input->system.atom_count;
    const word_list list = tern_mdp_words(p, key);
    if (list.count >= NO_GROUP)
        tern_refuse(p, "over %d %s", NO_GROUP - 1, key);
    const char **names = KEPT(p, const char *, list.count + 1);
    uint8_t *of_atom = list.count ? KEPT(p, uint8_t, atom_count) : NULL;
    if (!names || !of_atom) {
        if (names)
            names[0] = "rest";
        return (tern_groups){1, names, NULL};
    }
    memset(of_atom, NO_GROUP, atom_count);
    for (size_t k = 0; k < list.count && is_ok(p); k++) {
        const index_group g = tern_find_group(p, list.words[k]);
        names[k] = tern_intern(p, g.name);
        mark(p, key, g, how == ALL_ARE_ONE ? 0 : (uint8_t)k, of_atom);
    }
    int32_t count = how == ALL_ARE_ONE ? 1 : (int32_t)list.count;
    size_t left = 0;
    for (size_t i = 0; i < atom_count; i++)
        if (of_atom[i] == NO_GROUP)
            of_atom[i] = (uint8_t)count, left++;
    if (left > 0 && how == REST_IS_IN_NONE)
        tern_remark(p, "%zu atoms are in none of the %s", left, key);
    else if (left > 0)
        names[count++] = "rest";
    return (tern_groups){count, names, count == 1 && left == 0 ? NULL : of_atom};
}

static void freeze(preparer *p, tern_system *s)
{
    const size_t named = tern_mdp_words(p, "freezegrps").count;
    const tern_groups groups = divide(p, "freezegrps", REST_IS_A_GROUP);
    uint8_t axes[TERN_MAX_GROUPS] = {0}, any = 0;
    if (is_ok(p))
        tern_mdp_axes(p, "freezedim", named, axes);
    uint8_t *frozen = named ? KEPT(p, uint8_t, s->atom_count) : NULL;
    for (size_t i = 0; frozen && i < s->atom_count; i++) {
        frozen[i] = axes[groups.of_atom ? groups.of_atom[i] : 0] | (s->frozen ? s->frozen[i] : 0);
        any |= frozen[i];
    }
    if (any)
        s->frozen = frozen;
}

/* What cannot move has no part in a group's motion. */
static void leave_out_frozen(preparer *p, tern_system *s)
{
    tern_groups *g = &s->momentum_groups;
    if (!s->frozen || !memchr(s->frozen, 7, s->atom_count))
        return;
    uint8_t *of_atom = KEPT(p, uint8_t, s->atom_count);
    for (size_t i = 0; of_atom && i < s->atom_count; i++)
        of_atom[i] = s->frozen[i] == 7 ? (uint8_t)g->count : g->of_atom ? g->of_atom[i] : 0;
    g->of_atom = of_atom;
}

void tern_make_groups(preparer *p)
{
    tern_system *s = &p->input->system;
    if (p->sources.index && !keep(p, tern_ndx_read(p->scratch, p->sources.index, &p->index)))
        return;
    s->temperature_groups = divide(p, "tc-grps", REST_IS_A_GROUP);
    s->energy_groups = divide(p, "energygrps", REST_IS_A_GROUP);
    s->momentum_groups = divide(p, "comm-grps", REST_IS_IN_NONE);
    s->compressed_groups = divide(p, "compressed-x-grps", ALL_ARE_ONE);
    freeze(p, s);
    if (p->input->parameters.every.momentum > 0)
        leave_out_frozen(p, s);
}
