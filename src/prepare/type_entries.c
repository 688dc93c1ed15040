/* The parameters that a force field lists by the types of atoms. */
#include <math.h>

#include "prepare/top.h"

/* The types in the lower of their two directions, and the function. */
typedef struct type_key {
    int32_t types[4];
    int32_t function;
} type_key;

static const function nonbonded = {"", 1, "a pair of types", 2, 2, 0, USE_BONDED, TERN_TERM_LJ, 0};

static type_key key_of(const function *f, const int32_t *types)
{
    type_key key = {.function = f == &nonbonded ? -1 : (int32_t)(f - tern_functions)};
    const int last = f->arity - 1;
    int k = 0;
    while (k < last && types[k] == types[last - k])
        k++;
    const bool reversed = types[k] > types[last - k];
    for (k = 0; k <= last; k++)
        key.types[k] = types[reversed ? last - k : k];
    return key;
}

static int32_t find(const topology *t, const function *f, const int32_t *types)
{
    const type_key key = key_of(f, types);
    return tern_look_up(&t->entry_numbers, &key, sizeof key);
}

static bool same_values(const type_entry *a, const type_entry *b)
{
    for (int k = 0; k < MAX_VALUES; k++)
        if (a->values[k] != b->values[k] || a->b[k] != b->b[k])
            return false;
    return true;
}

/* Successive lines of function 9 for the same types add up. Any other line replaces. */
static void add(topology *t, const function *f, bool may_repeat, const type_entry *e)
{
    preparer *p = t->p;
    const int32_t known = find(t, f, e->types);
    const int32_t last = t->last_dihedral - 1;
    const bool continues =
        may_repeat && known >= 0 && memcmp(t->entries[last].types, e->types, sizeof e->types) == 0;
    bool differs = false, repeats = false;
    for (int32_t k = known, terms = 1; k >= 0; k = t->entries[k].next ? t->entries[k].next : -1) {
        const bool same = same_values(&t->entries[k], e);
        differs |= !same, repeats |= same;
        if (!same && !may_repeat)
            memcpy(t->entries[k].values, e->values, sizeof e->values),
                memcpy(t->entries[k].b, e->b, sizeof e->b);
        if (terms++ == 100 && continues)
            tern_refuse(p, "over 100 terms for one dihedral");
    }
    if (differs && !may_repeat)
        tern_remark(p, "this replaces earlier parameters of %s for the same types", f->name);
    else if (differs && !continues)
        tern_mistake(p, "these types have other dihedral terms further up; the terms of function 9 "
                        "must stand together, and cannot be replaced");
    else if (repeats && continues)
        tern_remark(p, "this repeats a term, which then counts twice, as in grompp");
    if (known >= 0 && !continues)
        return;
    APPEND(p, t->entries, t->entry_count, *e);
    if (continues && is_ok(p))
        t->entries[last].next = (int32_t)t->entry_count - 1;
    const type_key key = key_of(f, e->types);
    if (!continues)
        tern_enter(p, &t->entry_numbers, &key, sizeof key, (int32_t)t->entry_count - 1);
    if (is_term(f, TERN_TERM_PROPER))
        t->last_dihedral = (int32_t)t->entry_count;
}

static void read_values(topology *t, const function *f, bool may_repeat, char *line, type_entry *e)
{
    if (f->use == USE_REFUSED)
        return;
    if (tern_read_values(t, f, line, e->values, e->b) < f->values)
        tern_mistake(t->p, "%s needs %d parameters", f->name, f->values);
    if (is_ok(t->p))
        add(t, f, may_repeat, e);
}

void tern_read_nonbonded_pair(topology *t, char *line)
{
    type_entry e = {0};
    for (int k = 0; k < 2; k++)
        e.types[k] = tern_atom_type_number(t, tern_text_word(&line));
    tern_whole_number(t->p, tern_text_word(&line), "the function", 1, 1);
    read_values(t, &nonbonded, false, line, &e);
    if (is_ok(t->p))
        t->types[e.types[0]].has_own_pairs = t->types[e.types[1]].has_own_pairs = true;
}

void tern_read_type_entry(topology *t, const function *first, char *line)
{
    const bool is_pair = is_term(first, TERN_TERM_PAIR_14);
    const char *names[4] = {0}, *number = NULL;
    for (int k = 0; k < first->arity && !number; k++) {
        names[k] = tern_text_word(&line);
        if (k == 2 && first->arity == 4 && names[k] && strchr("123456789", *names[k]) &&
            !names[k][1]) {
            /* Two types are the outer ones of an improper dihedral, and else the inner ones. */
            number = names[2];
            if (*number == '2')
                names[3] = names[1], names[1] = names[2] = "X";
            else
                names[2] = names[1], names[1] = names[0], names[0] = names[3] = "X";
        }
    }
    type_entry e = {0};
    for (int k = 0; k < first->arity; k++)
        e.types[k] = is_pair ? tern_atom_type_number(t, names[k])
                     : first->arity == 4 && names[k] && strcmp(names[k], "X") == 0
                         ? WILDCARD
                         : tern_bonded_type_number(t, names[k]);
    const int64_t given =
        tern_whole_number(t->p, number ? number : tern_text_word(&line), "the function", 1, 99);
    const function *f = tern_find_function(t->p, first, given);
    read_values(t, is_pair ? first : f, given == 9 && first->arity == 4, line, &e);
}

/* The match with the fewest wildcards wins, and then the first in the file. */
const type_entry *tern_match_types(const topology *t, const function *f, const int32_t *types,
                                   bool *reversed)
{
    int32_t best = find(t, f, types);
    for (int wild = 1; wild <= 4 && best < 0 && f->traits & WILDCARDS; wild++) {
        for (unsigned mask = 1; mask < 16; mask++) {
            if (count_bits(mask) != wild)
                continue;
            int32_t pattern[4];
            for (int k = 0; k < 4; k++)
                pattern[k] = mask >> k & 1 ? WILDCARD : types[k];
            const int32_t found = find(t, f, pattern);
            best = found >= 0 && (best < 0 || found < best) ? found : best;
        }
    }
    *reversed = false;
    for (int k = 0; best >= 0 && k < f->arity; k++)
        *reversed |= t->entries[best].types[k] != types[k] && t->entries[best].types[k] != WILDCARD;
    return best < 0 ? NULL : &t->entries[best];
}

static bool listed_pair(const topology *t, const function *f, int32_t a, int32_t b, float *lj)
{
    const int32_t found = find(t, f, (const int32_t[4]){a, b});
    if (found >= 0)
        memcpy(lj, t->entries[found].values, 2 * sizeof *lj);
    return found >= 0;
}

/* A negative sigma stands for repulsion alone. */
void tern_combine_types(const topology *t, int32_t a, int32_t b, float *lj)
{
    const atom_type *u = &t->types[a], *v = &t->types[b];
    if (u->has_own_pairs && v->has_own_pairs && listed_pair(t, &nonbonded, a, b, lj))
        return;
    lj[1] = sqrtf(u->lj[1] * v->lj[1]);
    if (t->combination_rule == 1)
        lj[0] = sqrtf(u->lj[0] * v->lj[0]);
    else
        lj[0] = (u->lj[0] < 0 || v->lj[0] < 0 ? -1.0f : 1.0f) *
                (t->combination_rule == 2 ? 0.5f * (fabsf(u->lj[0]) + fabsf(v->lj[0]))
                                          : sqrtf(fabsf(u->lj[0] * v->lj[0])));
}

bool tern_pair_parameters(const topology *t, int32_t a, int32_t b, float *lj)
{
    if (listed_pair(t, t->pair_function, a, b, lj))
        return true;
    tern_combine_types(t, a, b, lj);
    lj[0] *= t->combination_rule == 1 ? t->lj_scale : 1.0f;
    lj[1] *= t->lj_scale;
    return t->generates_pairs;
}

void tern_lj_coefficients(const topology *t, float *lj)
{
    if (t->combination_rule == 1)
        return;
    const double cube = (double)lj[0] * lj[0] * lj[0], sixth = cube * cube, depth = 4.0 * lj[1];
    lj[0] = lj[0] < 0 ? 0.0f : (float)(depth * sixth);
    lj[1] = (float)(depth * sixth * sixth);
}
