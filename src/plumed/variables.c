/* DISTANCE, ANGLE, TORSION and COORDINATION. */
#include "plumed/reader.h"

static void add_variable(reader *r, const char *component, tern_variable variable)
{
    plumed_script *s = r->script;
    int32_t name_count = s->set.variable_count;
    tern_name_value(r, component, "", (named_value){.variable = name_count});
    if (!reader_ok(r))
        return;
    READER_APPEND(r, s->names, name_count, const char *, r->values[r->value_count - 1].name);
    READER_APPEND(r, s->set.variables, s->set.variable_count, tern_variable, variable);
}

static void need_atoms(reader *r, bool enough)
{
    if (!enough)
        tern_decline(r, "%.60s has too few atoms", r->now.name);
}

void tern_read_distance(reader *r)
{
    static const char *const components[3] = {"x", "y", "z"};
    tern_variable v = {.kind = TERN_VARIABLE_DISTANCE};
    need_atoms(r, tern_take_centres(r, "ATOMS", 2, v.centres) == 2);
    if (!tern_take_flag(r, "COMPONENTS")) {
        add_variable(r, NULL, v);
        return;
    }
    for (int k = 0; k < 3; k++) {
        tern_variable along = v;
        along.kind = TERN_VARIABLE_DIRECTION, along.axis[k] = 1.0;
        add_variable(r, components[k], along);
    }
}

/* Of four atoms, the vectors lead from the second to the first and from the third to the last. */
void tern_read_angle(reader *r)
{
    int32_t c[4] = {0};
    const size_t count = tern_take_centres(r, "ATOMS", 4, c);
    need_atoms(r, count >= 3);
    add_variable(
        r, NULL,
        (tern_variable){.kind = TERN_VARIABLE_ANGLE,
                        .centres = {c[1], c[0], c[1 + (count == 4)], c[2 + (count == 4)]}});
}

void tern_read_torsion(reader *r)
{
    int32_t c[4] = {0};
    need_atoms(r, tern_take_centres(r, "ATOMS", 4, c) == 4);
    add_variable(r, NULL,
                 (tern_variable){.kind = TERN_VARIABLE_DIHEDRAL,
                                 .centres = {c[0], c[1], c[1], c[2], c[2], c[3]}});
}

static void take_powers(reader *r, tern_switch *f)
{
    const bool rational = f->kind == TERN_SWITCH_RATIONAL;
    const double most = TERN_MAX_SWITCH_POWER;
    f->n = (int32_t)tern_take_integer(r, rational ? "NN" : "A", rational ? 6.0 : NAN, 1, most);
    f->m = (int32_t)tern_take_integer(r, rational ? "MM" : "B", rational ? 0.0 : NAN, 0, most);
    f->m = rational && f->m == 0 ? 2 * f->n : f->m;
}

static tern_switch read_switch(reader *r, char *text)
{
    static const char *const names[] = {"RATIONAL", "EXP",   "GAUSSIAN", "TANH",
                                        "SMAP",     "CUBIC", "COSINUS",  "Q"};
    const action outer = r->now;
    tern_switch f = {0};
    r->now = tern_split_action(r, text);
    while (f.kind < TERN_SWITCH_Q && strcmp(r->now.name, names[f.kind]) != 0)
        f.kind++;
    if (strcmp(r->now.name, names[f.kind]) != 0 || r->now.label)
        tern_decline(r, "Tern has no switching function %.60s", r->now.name);
    f.d0 = tern_take_number(r, "D_0", 0.0);
    if (tern_take_numbers(r, "D_MAX", 1, &f.cutoff) && !(f.cutoff > 0))
        tern_decline(r, "D_MAX is not positive");
    (void)tern_take_flag(r, "STRETCH");
    f.unstretched = tern_take_flag(r, "NOSTRETCH");
    f.r0 = f.kind == TERN_SWITCH_CUBIC ? 0.0 : tern_take_number(r, "R_0", NAN);
    if (f.kind == TERN_SWITCH_RATIONAL || f.kind == TERN_SWITCH_SMAP)
        take_powers(r, &f);
    if (f.kind == TERN_SWITCH_Q) {
        f.beta = tern_take_number(r, "BETA", 50.0);
        f.r0 = tern_take_number(r, "LAMBDA", 1.8);
        f.r0 *= tern_take_number(r, "REF", NAN);
    }
    tern_end_action(r);
    r->now = outer;
    return f;
}

/* Without SWITCH, the rational function ends where it has fallen to about 1e-5. */
static tern_switch read_plain_switch(reader *r)
{
    tern_switch f = {.kind = TERN_SWITCH_RATIONAL};
    f.r0 = tern_take_number(r, "R_0", NAN);
    f.d0 = tern_take_number(r, "D_0", 0.0);
    take_powers(r, &f);
    f.cutoff = f.m > f.n ? f.d0 + f.r0 * pow(10.0, 5.0 / (f.m - f.n)) : 0.0;
    return f;
}

void tern_read_coordination(reader *r)
{
    tern_contacts *c = tern_pool_host(&r->script->pool, 1, sizeof *c);
    const atom_list first = tern_take_atoms(r, "GROUPA", true);
    const atom_list second = tern_take_atoms(r, "GROUPB", false);
    char *function = tern_take_text(r, "SWITCH");
    if (!reader_ok(r))
        return;
    *c = (tern_contacts){.function = function ? read_switch(r, function) : read_plain_switch(r),
                         first.count,
                         first.atoms,
                         second.count,
                         second.atoms};
    c->one_to_one = second.count > 0 && tern_take_flag(r, "PAIR");
    r->script->is_open |= c->open = tern_take_flag(r, "NOPBC");
    (void)tern_take_flag(r, "SERIAL");
    switch_constants constants = {0};
    if (reader_ok(r) && tern_switch_prepare(r->scratch->ctx, &c->function, &constants) != TERN_OK)
        tern_decline(r, "%s", tern_context_message(r->scratch->ctx));
    if (c->one_to_one && first.count != second.count)
        tern_decline(r, "PAIR needs groups that are equally long");
    if (tern_take_flag(r, "NLIST")) {
        const double radius = tern_take_number(r, "NL_CUTOFF", NAN);
        (void)tern_take_integer(r, "NL_STRIDE", NAN, 1, INT32_MAX);
        if (!(radius > 0 && (float)(radius * radius) >= constants.cutoff2))
            tern_decline(r, "NL_CUTOFF cuts the switching function short; give that a D_MAX");
        r->script->skips_lists = true;
    }
    add_variable(r, NULL, (tern_variable){.kind = TERN_VARIABLE_COORDINATION, .contacts = c});
}
