/* The lines of a molecule that name several of its atoms. */
#include <math.h>

#include "prepare/mdp.h"
#include "prepare/top.h"

/* martinize writes RUBBER_FC*1.0, of which grompp reads the first factor alone. */
static void cut_factor(preparer *p, char *word)
{
    char *star = strchr(word, '*');
    double factor, value;
    if (!star || !tern_is_number(star + 1, &factor))
        return;
    *star = '\0';
    if (factor != 1 && tern_is_number(word, &value))
        tern_remark(p, "the factor %.60s has no effect, as in grompp", star + 1);
}

/* grompp stops at a word that is no number, and some files rely on that for their remarks. */
int tern_read_values(topology *t, const function *f, char *line, float *values, float *b)
{
    int count = 0;
    for (char *word; (word = tern_text_word(&line)); count++) {
        double value;
        cut_factor(t->p, word);
        if (tern_is_number(word, &value)) {
            if (count < f->values)
                values[count] = b[count] = (float)value;
            else if (t->p->alchemy && count < f->values + f->b_values)
                b[count - f->values] = (float)value;
            continue;
        }
        if (count < f->values && (count > 0 || strchr("0123456789", word[strspn(word, "+-.")])))
            tern_mistake(t->p, "'%.60s' is not a number", word);
        tern_remark(t->p, "'%.60s' is neither a number nor a macro, so the line ends before it",
                    word);
        break;
    }
    if (count != 0 && count != f->values && count != f->values + f->b_values)
        tern_mistake(t->p, "%s takes %d parameters%s, and this has %d", f->name, f->values,
                     f->b_values ? ", or twice that with state B" : "", count);
    return count;
}

static const atom *atom_at(const topology *t, const molecule *m, int32_t index)
{
    if (m->name)
        return &m->atoms[index];
    const block *b = t->blocks;
    for (size_t span = t->block_count; span > 1; span -= span / 2)
        b += b[span / 2].first_atom <= (size_t)index ? span / 2 : 0;
    m = &t->molecules[b->molecule];
    return &m->atoms[((size_t)index - b->first_atom) % m->atom_count];
}

static int32_t read_atom(topology *t, const molecule *m, const char *word)
{
    const int64_t number = tern_whole_number(t->p, word, "an atom", INT32_MIN, INT32_MAX);
    if (number < 1 || (size_t)number > m->atom_count)
        tern_mistake(t->p, "atom %lld is not in %.60s, which has %zu so far", (long long)number,
                     m->name ? m->name : "the system", m->atom_count);
    return is_ok(t->p) ? (int32_t)number - 1 : 0;
}

void tern_read_exclusions(topology *t, molecule *m, char *line)
{
    const int32_t first = read_atom(t, m, tern_text_word(&line));
    for (const char *word; is_ok(t->p) && (word = tern_text_word(&line));) {
        const int32_t other = read_atom(t, m, word);
        APPEND(t->p, m->exclusions, m->exclusion_count, first);
        APPEND(t->p, m->exclusions, m->exclusion_count, other);
    }
}

static void read_centre(topology *t, molecule *m, const function *f, char *line)
{
    enum { EQUAL = 1, BY_MASS, GIVEN };
    preparer *p = t->p;
    const size_t first = m->entry_count;
    entry e = {.f = f, .atoms = {read_atom(t, m, tern_text_word(&line))}};
    const int64_t how = tern_whole_number(p, tern_text_word(&line), "the function", EQUAL, GIVEN);
    double sum = 0.0;
    for (const char *word; is_ok(p) && (word = tern_text_word(&line));) {
        e.atoms[1] = read_atom(t, m, word);
        e.values[0] = how == EQUAL     ? 1.0f
                      : how == BY_MASS ? m->atoms[e.atoms[1]].mass
                                       : (float)tern_number(p, tern_text_word(&line), "a weight");
        if (e.values[0] < 0 || e.atoms[1] == e.atoms[0])
            tern_mistake(p, "a site cannot have a negative weight, or be built from itself");
        sum += e.values[0];
        APPEND(p, m->entries, m->entry_count, e);
    }
    if (sum == 0)
        tern_mistake(p, "the site has no atoms with a weight");
    for (size_t k = first; k < m->entry_count && is_ok(p); k++)
        m->entries[k].values[0] = (float)(m->entries[k].values[0] / sum);
}

static void add(topology *t, molecule *m, entry e)
{
    double weights[3];
    if (is_periodic(e.f) && e.values[1] != 0 && fabsf(e.values[2] - roundf(e.values[2])) > 0.01f)
        tern_mistake(t->p, "the multiplicity %g is not a whole number", e.values[2]);
    if (is_periodic(e.f))
        e.values[2] = roundf(e.values[2]), e.b[2] = roundf(e.b[2]);
    if (is_term(e.f, TERN_TERM_FLAT_BOTTOM) && !set_flat_bottom_axes(e.values[0], weights))
        tern_mistake(t->p, "a flat-bottomed restraint has a geometry from 1 to 8");
    if (e.f->use == USE_CONSTRAINT && e.values[0] == 0 && !m->refusal)
        m->refusal = "flexible constraints", m->refused_at = t->p->at;
    m->restrained |= e.f->arity == 1;
    APPEND(t->p, m->entries, m->entry_count, e);
}

static void lack_parameters(topology *t, const entry *e, const atom *const *atoms)
{
    text_builder names = {.pool = t->p->scratch};
    for (int k = 0; k < e->f->arity; k++) {
        const atom_type *type = &t->types[atoms[k]->type];
        tern_text_add(&names, " %.60s",
                      is_term(e->f, TERN_TERM_PAIR_14) ? type->name
                                                       : t->bonded_types[type->bonded_type]);
    }
    tern_mistake(t->p, "%s has no parameters, neither here nor in the force field for the types%s",
                 e->f->name, names.text ? names.text : "");
}

static void note_state_b(topology *t, const entry *e)
{
    tern_remark(t->p, "%s has no parameters for the types of state B, and keeps those of A",
                e->f->name);
}

/* For function 2, grompp takes zeros where its manual promises the types' parameters. */
static void add_pair(topology *t, molecule *m, entry *e, const atom *const *atoms, int given)
{
    if (given == 0 && e->f->number == 2)
        tern_mistake(t->p, "a pair of function 2 needs its five parameters");
    if (given == 0 && !tern_pair_parameters(t, atoms[0]->type, atoms[1]->type, e->values))
        lack_parameters(t, e, atoms);
    if (given == 0 && !tern_pair_parameters(t, atoms[0]->b.type, atoms[1]->b.type, e->b))
        memcpy(e->b, e->values, sizeof e->b), note_state_b(t, e);
    add(t, m, *e);
}

/* The number of a map may follow the function. */
static void add_cmap(topology *t, molecule *m, entry *e, const atom *const *atoms)
{
    const float chosen = roundf(e->values[0]);
    e->values[0] = chosen > 0 ? chosen - 1 : (float)tern_match_cmap(t, atoms);
    e->b[0] = e->values[0];
    if (e->values[0] < 0 || e->values[0] >= (float)t->map_count)
        lack_parameters(t, e, atoms);
    add(t, m, *e);
}

/* The parameters for the types of state B, or NULL if those of `match` stay. */
static const type_entry *match_state_b(topology *t, const entry *e, const atom *const *atoms,
                                       const type_entry *match, bool *reversed)
{
    int32_t types[MAX_ARITY] = {0};
    bool differs = false;
    for (int k = 0; k < e->f->arity; k++) {
        types[k] = t->types[atoms[k]->b.type].bonded_type;
        differs |= types[k] != t->types[atoms[k]->type].bonded_type;
    }
    if (!differs || e->f->b_values == 0)
        return NULL;
    const type_entry *other = tern_match_types(t, e->f, types, reversed);
    if (!other)
        note_state_b(t, e);
    else if (other != match && (match->next || other->next))
        tern_mistake(t->p, "a dihedral of several terms cannot change its types; list the terms "
                           "with the parameters of both states");
    return other == match ? NULL : other;
}

static void add_typed(topology *t, molecule *m, entry *e, const atom *const *atoms, int given)
{
    const bool like_leap =
        e->f->traits & WILDCARDS && tern_is_defined(t->text, "_FF_AMBER_LEAP_ATOM_REORDERING");
    const bool complete = given > 0 || e->f->values == 0;
    int32_t types[MAX_ARITY] = {0};
    for (int k = 0; k < e->f->arity; k++)
        types[k] = t->types[atoms[k]->type].bonded_type;
    bool reversed = false;
    const type_entry *match =
        complete && !like_leap ? NULL : tern_match_types(t, e->f, types, &reversed);
    if (match && like_leap)
        tern_order_like_leap(t, match, reversed, e);
    if (complete)
        add(t, m, *e);
    else if (!match)
        lack_parameters(t, e, atoms);
    bool b_reversed = reversed;
    const type_entry *b =
        match && !complete ? match_state_b(t, e, atoms, match, &b_reversed) : NULL;
    for (; match && !complete; match = match->next ? &t->entries[match->next] : NULL) {
        memcpy(e->values, match->values, sizeof e->values);
        memcpy(e->b, (b ? b : match)->b, sizeof e->b);
        if (reversed && is_term(e->f, TERN_TERM_LINEAR_ANGLE))
            e->values[0] = 1.0f - e->values[0];
        if ((b ? b_reversed : reversed) && is_term(e->f, TERN_TERM_LINEAR_ANGLE))
            e->b[0] = 1.0f - e->b[0];
        add(t, m, *e);
    }
}

/* grompp drops these two kinds of restraint unless an option asks for them. */
static void decline(topology *t, molecule *m, const function *f)
{
    preparer *p = t->p;
    const place at = p->at;
    const char *key = strcmp(f->directive, "distance_restraints") == 0      ? "disre"
                      : strcmp(f->directive, "orientation_restraints") == 0 ? "orire"
                                                                            : NULL;
    const bool dropped = key && (!tern_mdp_text(p, key) || tern_mdp_is(p, key, "no"));
    p->at = at;
    if (dropped && !t->noted_restraints)
        tern_remark(p, "%s are left out, since %s = no", f->name, key);
    t->noted_restraints |= dropped;
    if (!dropped && !m->refusal)
        m->refusal = f->name, m->refused_at = at;
}

static void read_atoms(topology *t, const molecule *m, char **line, entry *e)
{
    const bool is_water = e->f->use == USE_WATER;
    for (int k = 0; k < e->f->arity; k++) {
        e->atoms[k] = is_water && k > 0 ? e->atoms[0] + k : read_atom(t, m, tern_text_word(line));
        for (int other = 0; other < k; other++)
            if (e->atoms[other] == e->atoms[k] && !is_term(e->f, TERN_TERM_ANGLE_RESTRAINT))
                tern_mistake(t->p, "atom %d is named twice", e->atoms[k] + 1);
    }
    if (is_water && (size_t)e->atoms[2] >= m->atom_count)
        tern_mistake(t->p, "a settle needs two more atoms after its oxygen");
}

void tern_read_interaction(topology *t, molecule *m, const function *first, char *line)
{
    preparer *p = t->p;
    if (is_site(first, TERN_VSITE_N) && m->name) {
        read_centre(t, m, first, line);
        return;
    }
    entry e = {.f = first};
    read_atoms(t, m, &line, &e);
    const char *word = tern_text_word(&line);
    const int64_t number = word ? tern_whole_number(p, word, "the function", -99, 99) : 1;
    e.mirrored = number < 0 && is_site(first, TERN_VSITE_3) && number <= -3;
    e.f = tern_find_function(p, first, e.mirrored ? -number : number);
    if (!m->name && (e.f->traits & JOINS || e.f->use > USE_BONDED || e.f->arity == 1))
        tern_mistake(p, "%s cannot stand among the interactions between molecules", e.f->name);
    if (e.f->use == USE_REFUSED) {
        decline(t, m, e.f);
        return;
    }
    const int given = tern_read_values(t, e.f, line, e.values, e.b);
    if (!is_ok(p))
        return;
    const atom *atoms[MAX_ARITY];
    for (int k = 0; k < MAX_ARITY; k++)
        atoms[k] = atom_at(t, m, e.atoms[k]);
    if (e.f->use == USE_VSITE) {
        e.unset = given < e.f->values;
        add(t, m, e);
    } else if (is_term(e.f, TERN_TERM_PAIR_14)) {
        add_pair(t, m, &e, atoms, given);
    } else if (is_term(e.f, TERN_TERM_CMAP)) {
        add_cmap(t, m, &e, atoms);
    } else {
        add_typed(t, m, &e, atoms, given);
    }
}
