/* Checks a molecule's virtual sites, and removes the terms that they keep constant, by the rules
 * of grompp. */
#include "prepare/top.h"

typedef struct site_map {
    const entry **site_of; /* per atom, or NULL */
    dictionary fixed;      /* the pairs that are constrained */
} site_map;

static bool is_fixed(const site_map *map, int32_t a, int32_t b)
{
    const int32_t key[2] = {min_int(a, b), max_int(a, b)};
    return tern_look_up(&map->fixed, key, sizeof key) >= 0;
}

/* The atom's place among those that a site is built from, from 1; else 0. */
static int parent_number(const entry *site, int32_t atom_index)
{
    int k = site->f->arity - 1;
    while (k > 0 && site->atoms[k] != atom_index)
        k--;
    return k;
}

static bool has_rigid_frame(const site_map *map, const entry *site)
{
    const int count = site->f->arity - 1;
    for (int k = 0; k < count; k++)
        if (!is_fixed(map, site->atoms[1 + k], site->atoms[1 + (k + 1) % count]))
            return false;
    return true;
}

static bool keeps_distance(const function *f)
{
    return is_site(f, TERN_VSITE_3FD) || is_site(f, TERN_VSITE_3FAD) ||
           is_site(f, TERN_VSITE_4FD) || is_site(f, TERN_VSITE_4FDN);
}

/* The bond of a site to its first atom, where the construction sets its length. */
static bool is_tether(const site_map *map, const entry *e)
{
    for (int k = 0; k < 2; k++) {
        const entry *site = map->site_of[e->atoms[k]];
        const int32_t other = e->atoms[1 - k];
        if (site && !map->site_of[other] && site->atoms[1] == other &&
            (keeps_distance(site->f) ||
             (is_site(site->f, TERN_VSITE_3OUT) && e->f->use == USE_CONSTRAINT)))
            return true;
    }
    return false;
}

/* Whether a term has only sites with the same atoms, and those atoms. A bond or an angle also needs
 * them to be rigid, unless the construction itself fixes it. Centres of many atoms do not count. */
static bool is_constant(const site_map *map, const entry *e)
{
    const int arity = e->f->arity;
    const entry *first = NULL;
    bool fixed_by_construction = true;
    for (int k = 0; k < arity; k++) {
        const entry *site = map->site_of[e->atoms[k]];
        if (!site || is_site(site->f, TERN_VSITE_N))
            continue;
        first = first ? first : site;
        fixed_by_construction &=
            arity == 2 ? keeps_distance(site->f) : is_site(site->f, TERN_VSITE_3FAD);
        if (site->f->arity != first->f->arity && arity < 4)
            return false;
        for (int i = 1; site->f->arity == first->f->arity && i < site->f->arity; i++)
            if (parent_number(first, site->atoms[i]) == 0)
                return false;
    }
    for (int k = 0; first && k < arity; k++) {
        const int number = map->site_of[e->atoms[k]] ? 1 : parent_number(first, e->atoms[k]);
        if (number == 0)
            return false;
        fixed_by_construction &= number <= 2;
    }
    return first && (arity == 4 || fixed_by_construction || has_rigid_frame(map, first));
}

static void remove_constant_terms(preparer *p, molecule *m, site_map *map)
{
    entry *const end = m->entries + m->entry_count;
    const function *connection = tern_find_function(p, tern_first_function("bonds"), 5);
    for (const entry *e = m->entries; e < end; e++) {
        const int32_t key[2] = {min_int(e->atoms[0], e->atoms[1]),
                                max_int(e->atoms[0], e->atoms[1])};
        if (e->f && (e->f->use == USE_CONSTRAINT || e->f->use == USE_WATER))
            tern_enter(p, &map->fixed, key, sizeof key, 0);
    }
    for (entry *e = m->entries; e < end; e++) {
        const function *f = e->f;
        if (!f)
            continue;
        if (f->traits & STRETCHES || f->use == USE_CONSTRAINT) {
            if (is_tether(map, e) || is_constant(map, e))
                e->f = f->traits & JOINS ? connection : NULL;
        } else if (f->traits & BENDS || is_term(f, TERN_TERM_PROPER) ||
                   is_term(f, TERN_TERM_IMPROPER)) {
            e->f = is_constant(map, e) ? NULL : f;
        }
        const bool is_rigid = e->f && (e->f->use == USE_CONSTRAINT || e->f->use == USE_WATER);
        for (int k = 0; is_rigid && k < f->arity; k++)
            if (map->site_of[e->atoms[k]])
                tern_mistake(p, "the site %d of %.60s is in a constraint", e->atoms[k] + 1,
                             m->name);
    }
}

static void check_masses(topology *t, const molecule *m, const site_map *map)
{
    for (size_t i = 0; i < m->atom_count; i++) {
        const atom *a = &m->atoms[i];
        const char particle = t->types[a->type].particle;
        const bool massless = map->site_of[i] || particle == 'v' || particle == 'd';
        if (massless ? a->mass != 0 : a->mass <= 0)
            tern_mistake(t->p, "atom %zu of %.60s, %.20s, has a mass of %g, and is %s virtual site",
                         i + 1, m->name, a->label.name, a->mass, massless ? "a" : "no");
    }
}

void tern_finish_sites(topology *t, molecule *m)
{
    preparer *p = t->p;
    site_map map = {.site_of = SCRATCH(p, const entry *, m->atom_count)};
    geometry known = {0};
    bool any = false;
    for (size_t k = 0; map.site_of && k < m->entry_count && is_ok(p); k++) {
        entry *e = &m->entries[k];
        if (!e->f || e->f->use != USE_VSITE)
            continue;
        const entry *earlier = map.site_of[e->atoms[0]];
        if (earlier && !(earlier == e - 1 && is_site(e->f, TERN_VSITE_N) && earlier->f == e->f))
            tern_mistake(p, "the site %d of %.60s is built twice", e->atoms[0] + 1, m->name);
        map.site_of[e->atoms[0]] = e, any = true;
        if (e->unset && !known.values)
            known = tern_list_geometry(p, m);
        if (e->unset)
            tern_derive_site(t, m, &known, e);
    }
    if (map.site_of && is_ok(p))
        check_masses(t, m, &map);
    if (any && is_ok(p))
        remove_constant_terms(p, m, &map);
}
