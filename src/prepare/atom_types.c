/* [ defaults ] and [ atomtypes ]. */
#include <stdlib.h>

#include "prepare/mdp.h"
#include "prepare/top.h"

void tern_read_defaults(topology *t, char *line)
{
    static const option forms = {"", {{"1", 0}, {"LJ", 0}, {"2", REFUSE}, {"Buckingham", REFUSE}}};
    static const option rules = {
        "", {{"1", 1}, {"2", 2}, {"3", 3}, {"geometric", 1}, {"arithmetic", 2}, {"GeomSigEps", 3}}};
    preparer *p = t->p;
    const char *words[6];
    for (size_t k = 0; k < TERN_COUNT_OF(words); k++)
        words[k] = tern_text_word(&line);
    if (t->combination_rule)
        tern_mistake(p, "these are the second defaults; only one force field can be included");
    if (!words[1])
        tern_mistake(p, "defaults need nbfunc and comb-rule");
    if (words[0] && (strcmp(words[0], "2") == 0 || tern_same_word(words[0], "Buckingham")))
        tern_refuse(p, "Buckingham potentials");
    tern_mdp_meaning(p, "nbfunc", words[0], &forms);
    t->combination_rule = tern_mdp_meaning(p, "comb-rule", words[1], &rules);
    t->generates_pairs = words[2] && lower_case(*words[2]) == 'y';
    t->lj_scale = words[3] ? (float)tern_number(p, words[3], "fudgeLJ") : 1.0f;
    t->charge_scale = words[4] ? (float)tern_number(p, words[4], "fudgeQQ") : 1.0f;
    if (words[5] && tern_number(p, words[5], "the repulsion power") != 12)
        tern_refuse(p, "a repulsion power of %s instead of 12", words[5]);
}

static int32_t add_bonded_type(topology *t, const char *name)
{
    size_t count = t->bonded_type_numbers.count;
    const int32_t known = look_up_word(&t->bonded_type_numbers, name);
    if (known >= 0)
        return known;
    const char *copy = tern_copy_bytes(t->p, name, strlen(name));
    APPEND(t->p, t->bonded_types, count, copy);
    enter_word(t->p, &t->bonded_type_numbers, name, (int32_t)count - 1);
    return (int32_t)count - 1;
}

static bool is_letter(const char *word)
{
    return word && lower_case(*word) >= 'a' && lower_case(*word) <= 'z' && !word[1];
}

static bool is_integer(const char *word)
{
    char *end;
    (void)strtol(word, &end, 10);
    return !*end;
}

/* A bonded type and an atomic number may each follow the name. The particle's letter shows. */
void tern_read_atom_type(topology *t, char *line)
{
    preparer *p = t->p;
    const char *words[8];
    for (size_t k = 0; k < TERN_COUNT_OF(words); k++)
        words[k] = tern_text_word(&line);
    const size_t at = is_letter(words[5]) ? 5 : is_letter(words[3]) ? 3 : 4;
    if (!is_letter(words[at]) || !strchr("ansbvd", lower_case(*words[at]))) {
        tern_mistake(p, "an atom type needs a name, a mass, a charge, a particle type such as A, "
                        "and two Lennard-Jones parameters");
        return;
    }
    const bool has_bonded_type = at == 5 || (at == 4 && !is_integer(words[1]));
    atom_type type = {tern_copy_bytes(p, words[0], strlen(words[0])),
                      add_bonded_type(t, words[has_bonded_type]),
                      (float)tern_number(p, words[at - 2], "the mass"),
                      (float)tern_number(p, words[at - 1], "the charge"),
                      {0},
                      lower_case(*words[at]),
                      false};
    for (size_t k = 0; k < 2; k++)
        type.lj[k] = (float)tern_number(p, words[at + 1 + k], "a Lennard-Jones parameter");
    size_t count = t->type_numbers.count;
    const int32_t known = look_up_word(&t->type_numbers, words[0]);
    if (known < 0) {
        APPEND(p, t->types, count, type);
        enter_word(p, &t->type_numbers, words[0], (int32_t)count - 1);
    } else if (is_ok(p)) {
        atom_type *old = &t->types[known];
        if (old->lj[0] != type.lj[0] || old->lj[1] != type.lj[1] || old->mass != type.mass ||
            old->charge != type.charge || old->bonded_type != type.bonded_type)
            tern_remark(p, "this replaces the earlier atom type %.60s", words[0]);
        type.has_own_pairs = old->has_own_pairs;
        *old = type;
    }
}

static int32_t number_of(topology *t, const dictionary *numbers, const char *name)
{
    const int32_t number = name ? look_up_word(numbers, name) : -1;
    if (number < 0 && name)
        tern_mistake(t->p, "%.60s is not among the [ atomtypes ] so far", name);
    else if (number < 0)
        tern_mistake(t->p, "an atom type is missing");
    return max_int(number, 0);
}

int32_t tern_atom_type_number(topology *t, const char *name)
{
    return number_of(t, &t->type_numbers, name);
}

int32_t tern_bonded_type_number(topology *t, const char *name)
{
    return number_of(t, &t->bonded_type_numbers, name);
}
