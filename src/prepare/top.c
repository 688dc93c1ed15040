/* The directives of a topology, and those that list molecules and their atoms. */
#include "prepare/top.h"

#include <stdlib.h>
#include <strings.h>

#include "prepare/mdp.h"

/* The parts of a topology, in the order that they must have. */
typedef enum part { FORCE_FIELD, MOLECULE, SYSTEM, BETWEEN } part;

typedef struct reader {
    topology t;
    part part;
    molecule *molecule;
    void (*read)(struct reader *r, char *line); /* NULL passes over lines */
    const function *first;
    void (*read_type)(topology *t, char *line);
    char insertion_code; /* of the last atom's residue */
} reader;

static void read_molecule_type(reader *r, char *line)
{
    topology *t = &r->t;
    preparer *p = t->p;
    const char *word = tern_text_word(&line), *name = tern_intern(p, word ? word : "");
    const int32_t bonds = (int32_t)tern_whole_number(p, tern_text_word(&line), "nrexcl", 0, 100);
    const int32_t known = look_up_word(&t->molecule_numbers, name);
    if (known >= 0)
        tern_mistake(p, "the molecule %.60s is defined already, in line %d of %.300s", name,
                     t->molecules[known].at.line, t->molecules[known].at.path);
    size_t count = t->molecule_numbers.count;
    APPEND(p, t->molecules, count, (molecule){.name = name, .at = p->at, .excluded_bonds = bonds});
    enter_word(p, &t->molecule_numbers, name, (int32_t)count - 1);
    r->molecule = is_ok(p) ? &t->molecules[count - 1] : NULL;
}

/* A type of state B brings its own charge and mass, unless those follow. */
static void read_state_b(topology *t, char *const *words, atom *a)
{
    a->b.type = a->type, a->b.charge = a->charge, a->b.mass = a->mass;
    if (!t->p->alchemy || !words[0])
        return;
    a->b.type = tern_atom_type_number(t, words[0]);
    const atom_type *type = &t->types[a->b.type];
    a->b.charge = words[1] ? (float)tern_number(t->p, words[1], "the charge") : type->charge;
    a->b.mass = words[2] ? (float)tern_number(t->p, words[2], "the mass") : type->mass;
}

static void read_atom(reader *r, char *line)
{
    preparer *p = r->t.p;
    molecule *m = r->molecule;
    char *words[11];
    for (size_t k = 0; k < TERN_COUNT_OF(words); k++)
        words[k] = tern_text_word(&line);
    if (!words[5]) {
        tern_mistake(p, "an atom needs a number, a type, a residue's number and name, a name and a "
                        "charge group");
        return;
    }
    const int64_t number = tern_whole_number(p, words[0], "the atom's number", 1, TERN_MAX_ATOMS);
    if ((size_t)number != m->atom_count + 1)
        tern_mistake(p, "atom %s should be atom %zu", words[0], m->atom_count + 1);
    atom a = {.type = tern_atom_type_number(&r->t, words[1])};
    char *end = words[2] + strlen(words[2]) - 1, code = '\0';
    if (end > words[2] && (*end < '0' || *end > '9'))
        code = *end, *end = '\0';
    a.label = (tern_atom_label){
        tern_intern(p, words[4]), tern_intern(p, words[3]),
        (int32_t)tern_whole_number(p, words[2], "the residue's number", -999999999, 999999999)};
    tern_whole_number(p, words[5], "the charge group", INT32_MIN, INT32_MAX);
    if (!is_ok(p))
        return;
    const atom_type *type = &r->t.types[a.type];
    a.charge = words[6] ? (float)tern_number(p, words[6], "the charge") : type->charge;
    a.mass = words[7] ? (float)tern_number(p, words[7], "the mass") : type->mass;
    read_state_b(&r->t, words + 8, &a);
    if ((type->particle == 's' || type->particle == 'b') && !m->refusal)
        m->refusal = "shell particles", m->refused_at = p->at;
    if (m->atom_count > 0)
        m->has_several_residues |= a.label.residue != m->atoms[0].label.residue ||
                                   a.label.residue_number != m->atoms[0].label.residue_number ||
                                   code != r->insertion_code;
    r->insertion_code = code;
    APPEND(p, m->atoms, m->atom_count, a);
}

static void read_title(reader *r, char *line)
{
    r->t.p->input->system.title = tern_intern(r->t.p, tern_text_trim(line));
}

/* A name may differ in case, where that leaves no doubt. */
static int32_t find_molecule(topology *t, const char *name)
{
    int32_t number = look_up_word(&t->molecule_numbers, name), matches = number >= 0;
    for (int32_t k = 0, exact = matches; !exact && k < (int32_t)t->molecule_numbers.count; k++)
        if (strcasecmp(t->molecules[k].name, name) == 0)
            number = k, matches++;
    if (matches != 1)
        tern_mistake(t->p, "there is no [ moleculetype ] called %.60s", name);
    return number;
}

static void read_block(reader *r, char *line)
{
    topology *t = &r->t;
    preparer *p = t->p;
    const char *name = tern_text_word(&line);
    const int32_t number = find_molecule(t, name ? name : "");
    const size_t copies = (size_t)tern_whole_number(p, tern_text_word(&line),
                                                    "the number of molecules", 0, TERN_MAX_ATOMS);
    if (!is_ok(p) || copies == 0)
        return;
    molecule *m = &t->molecules[number];
    if (m->atom_count == 0)
        tern_mistake(p, "the molecule %.60s has no atoms", m->name);
    if (t->atom_count + copies * m->atom_count > TERN_MAX_ATOMS)
        tern_refuse(p, "over %d atoms", TERN_MAX_ATOMS);
    APPEND(p, t->blocks, t->block_count, (block){number, copies, t->atom_count});
    t->atom_count += copies * m->atom_count;
    m->used = true;
}

static void read_type(reader *r, char *line)
{
    if (r->first)
        tern_read_type_entry(&r->t, r->first, line);
    else
        r->read_type(&r->t, line);
}

static void read_in_molecule(reader *r, char *line)
{
    if (r->first)
        tern_read_interaction(&r->t, r->molecule, r->first, line);
    else
        tern_read_exclusions(&r->t, r->molecule, line);
}

static const struct directive {
    const char *name;
    part part;
    void (*read)(reader *r, char *line);
    void (*read_type)(topology *t, char *line);
    const char *functions;
} directives[] = {{"defaults", FORCE_FIELD, read_type, tern_read_defaults, NULL},
                  {"atomtypes", FORCE_FIELD, read_type, tern_read_atom_type, NULL},
                  {"nonbond_params", FORCE_FIELD, read_type, tern_read_nonbonded_pair, NULL},
                  {"cmaptypes", FORCE_FIELD, read_type, tern_read_cmap_type, NULL},
                  {"bondtypes", FORCE_FIELD, read_type, NULL, "bonds"},
                  {"constrainttypes", FORCE_FIELD, read_type, NULL, "constraints"},
                  {"pairtypes", FORCE_FIELD, read_type, NULL, "pairs"},
                  {"angletypes", FORCE_FIELD, read_type, NULL, "angles"},
                  {"dihedraltypes", FORCE_FIELD, read_type, NULL, "dihedrals"},
                  {"implicit_genborn_params", FORCE_FIELD, NULL, NULL, NULL},
                  {"implicit_surface_params", FORCE_FIELD, NULL, NULL, NULL},
                  {"moleculetype", MOLECULE, read_molecule_type, NULL, NULL},
                  {"atoms", MOLECULE, read_atom, NULL, NULL},
                  {"exclusions", MOLECULE, read_in_molecule, NULL, NULL},
                  {"dummies1", MOLECULE, read_in_molecule, NULL, "virtual_sites1"},
                  {"dummies2", MOLECULE, read_in_molecule, NULL, "virtual_sites2"},
                  {"dummies3", MOLECULE, read_in_molecule, NULL, "virtual_sites3"},
                  {"dummies4", MOLECULE, read_in_molecule, NULL, "virtual_sites4"},
                  {"dummiesn", MOLECULE, read_in_molecule, NULL, "virtual_sitesn"},
                  {"system", SYSTEM, read_title, NULL, NULL},
                  {"molecules", SYSTEM, read_block, NULL, NULL},
                  {"intermolecular_interactions", BETWEEN, NULL, NULL, NULL}};

static void begin_directive(reader *r, char *text)
{
    preparer *p = r->t.p;
    text[strcspn(text, "]")] = '\0';
    const char *name = tern_text_trim(text);
    struct directive d = {NULL, r->part == BETWEEN ? BETWEEN : MOLECULE, read_in_molecule, NULL,
                          name};
    for (size_t k = 0; k < TERN_COUNT_OF(directives); k++)
        d = tern_same_word(name, directives[k].name) ? directives[k] : d;
    r->first = d.functions ? tern_first_function(d.functions) : NULL;
    if (!d.name && !r->first)
        tern_mistake(p, "there is no directive [ %.60s ]", name);
    else if (!r->t.combination_rule && d.read_type != tern_read_defaults)
        tern_mistake(p, "[ %s ] must follow [ defaults ]; is a force field included first?", name);
    else if (d.part < r->part)
        tern_mistake(p, "[ %s ] must come before %s", name,
                     d.part == FORCE_FIELD ? "the first [ moleculetype ]"
                     : d.part == MOLECULE  ? "[ system ]"
                                           : "[ intermolecular_interactions ]");
    else if (d.part == MOLECULE && d.read != read_molecule_type && !r->molecule)
        tern_mistake(p, "[ %s ] must follow a [ moleculetype ]", name);
    r->part = d.part, r->read = d.read, r->read_type = d.read_type;
    if (d.part == BETWEEN)
        r->molecule = &r->t.between, r->molecule->atom_count = r->t.atom_count;
}

static void check_molecule(topology *t, molecule *m)
{
    t->p->at = m->refused_at;
    if (m->refusal && m->name)
        tern_refuse(t->p, "%s, in molecule %.60s", m->refusal, m->name);
    else if (m->refusal)
        tern_refuse(t->p, "%s, between molecules", m->refusal);
    t->p->at = m->at;
    if (is_ok(t->p))
        tern_finish_molecule(t, m);
}

void tern_read_topology(preparer *p)
{
    reader r = {.t = {.p = p,
                      .text = tern_preprocessor_open(p),
                      .pair_function = tern_first_function("pairs"),
                      .between = {.at = {p->sources.topology, 0}}}};
    topology *t = &r.t;
    p->input->system.title = "";
    /* Text before the first directive is a remark. */
    for (char *line; t->text && (line = tern_preprocessor_line(t->text));) {
        line += tern_text_blanks(line);
        if (*line == '[')
            begin_directive(&r, line + 1);
        else if (r.read && *line)
            r.read(&r, line);
        else if (r.part == BETWEEN && *line)
            tern_mistake(p, "a directive must follow [ intermolecular_interactions ]");
    }
    p->at = (place){p->sources.topology, 0};
    if (t->block_count == 0)
        tern_mistake(p, "it lists no [ molecules ]");
    for (size_t k = 0; k < t->molecule_numbers.count && is_ok(p); k++)
        if (t->molecules[k].used)
            check_molecule(t, &t->molecules[k]);
    check_molecule(t, &t->between);
    if (p->alchemy && !t->has_coupled && tern_mdp_text(p, "couple-moltype"))
        tern_mistake(p, "the system has no molecule called %.60s",
                     tern_mdp_text(p, "couple-moltype"));
    if (is_ok(p))
        tern_repartition_masses(t);
    /* A wrong number of molecules shows before they take up memory. */
    structure start;
    p->input->system.atom_count = t->atom_count;
    tern_read_structure(p, p->sources.structure, p->pool, &start);
    if (is_ok(p))
        tern_expand(t);
    tern_take_structure(p, &start);
}
