/* AMBER's LEaP sorts a dihedral's atoms by the names of their types. The energy of an improper one
 * depends on that order, so force fields ask for it with _FF_AMBER_LEAP_ATOM_REORDERING. */
#include "prepare/top.h"

typedef struct typed_atom {
    const char *name; /* a wildcard's is empty */
    int32_t type, index;
} typed_atom;

static void exchange(typed_atom *a, typed_atom *b)
{
    const typed_atom first = *a;
    *a = *b, *b = first;
}

static void put_in_order(typed_atom *a, typed_atom *b)
{
    const int order = strcmp(a->name, b->name);
    if (order > 0 || (order == 0 && a->index > b->index))
        exchange(a, b);
}

/* An improper is left as it is if both its types and its atoms are new, in any molecule. */
static bool is_first_of_its_kind(topology *t, const function *f, const typed_atom *a)
{
    const int32_t keys[2][6] = {{f->kind, 0, a[0].type, a[1].type, a[2].type, a[3].type},
                                {f->kind, 1, a[0].index, a[1].index, a[2].index, a[3].index}};
    for (int k = 0; k < 2; k++)
        if (tern_look_up(&t->leap_impropers, keys[k], sizeof keys[k]) >= 0)
            return false;
    for (int k = 0; k < 2; k++)
        tern_enter(t->p, &t->leap_impropers, keys[k], sizeof keys[k], 0);
    return true;
}

void tern_order_like_leap(topology *t, const type_entry *match, bool reversed, entry *e)
{
    typed_atom a[4];
    for (int k = 0; k < 4; k++) {
        const int32_t type = match->types[reversed ? 3 - k : k];
        a[k] = (typed_atom){type == WILDCARD ? "" : t->bonded_types[type], type, e->atoms[k]};
    }
    const int outer = strcmp(a[0].name, a[3].name);
    if (match->values[1] != 0 && (outer != 0 ? outer : strcmp(a[1].name, a[2].name)) > 0)
        exchange(&a[0], &a[3]), exchange(&a[1], &a[2]);
    const bool improper =
        is_term(e->f, TERN_TERM_IMPROPER) || is_term(e->f, TERN_TERM_PERIODIC_IMPROPER);
    if (improper && !is_first_of_its_kind(t, e->f, a)) /* the third atom is the centre */
        put_in_order(&a[0], &a[1]), put_in_order(&a[1], &a[3]), put_in_order(&a[0], &a[1]);
    for (int k = 0; k < 4; k++)
        e->atoms[k] = a[k].index;
}
