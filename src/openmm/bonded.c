/* Bonds, angles and torsions. Those without strength are dropped. */
#include "core/units.h"
#include "openmm/reader.h"

/* How OpenMM writes a kind of term, whose parameters it has in Tern's form. */
typedef struct term_form {
    tern_term term;
    const char *outer, *inner;
    const char *attributes[6];
    unsigned strengths; /* a bit for each parameter that scales the energy */
} term_form;

static void read_terms(reader *o, const term_form *form)
{
    xml_reader *r = &o->xml;
    const tern_term_info *info = tern_term_describe(form->term);
    const bool periodic = tern_xml_flag(r, "usesPeriodic", false);
    tern_xml_enter(r, form->outer);
    while (tern_xml_find(r, form->inner)) {
        term_entry e = {{0}, {0}};
        bool acts = false;
        tern_openmm_read_atoms(o, 'p', info->atom_count, e.atoms);
        for (int k = 0; k < info->parameter_count; k++) {
            const char *name = form->attributes[k];
            e.values[k] = form->term == TERN_TERM_PROPER && k == 2
                              ? (float)tern_xml_integer(r, name, 0, 1000)
                              : (float)xml_number(r, name);
            acts |= (form->strengths >> k & 1) && e.values[k] != 0;
        }
        if (acts)
            tern_openmm_append(o, &o->terms[form->term], &e, sizeof e);
        if (acts && form->term == TERN_TERM_BOND && !periodic)
            tern_openmm_append(o, &o->open_bonds, e.atoms, 2 * sizeof *e.atoms);
        o->system->unbounded_molecules |= acts && periodic && info->joins;
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
}

void tern_openmm_read_bonds(reader *o)
{
    read_terms(o, &(term_form){TERN_TERM_BOND, "Bonds", "Bond", {"d", "k"}, 2});
}

void tern_openmm_read_angles(reader *o)
{
    read_terms(o, &(term_form){TERN_TERM_ANGLE, "Angles", "Angle", {"a", "k"}, 2});
}

void tern_openmm_read_propers(reader *o)
{
    read_terms(
        o, &(term_form){TERN_TERM_PROPER, "Torsions", "Torsion", {"phase", "k", "periodicity"}, 2});
}

void tern_openmm_read_ryckaert(reader *o)
{
    static const term_form form = {TERN_TERM_RYCKAERT_BELLEMANS,
                                   "Torsions",
                                   "Torsion",
                                   {"c0", "c1", "c2", "c3", "c4", "c5"},
                                   63};
    read_terms(o, &form);
}

/* The 1-4 pairs that go with a table of Lennard-Jones. */
void tern_openmm_read_custom_bonds(reader *o)
{
    static const char *const forms[] = {"#*epsilon*((sigma/r)^12-(sigma/r)^6)"};
    static const char *const names[] = {"sigma", "epsilon"};
    xml_reader *r = &o->xml;
    const char *attributes[2];
    double factor = 0.0;
    (void)tern_openmm_match(o, "CustomBondForce", forms, TERN_COUNT_OF(forms), &factor);
    const bool periodic = tern_xml_flag(r, "usesPeriodic", false);
    tern_openmm_read_declarations(o, "PerBondParameters", 2, names, attributes);
    tern_xml_enter(r, "Bonds");
    while (tern_xml_find(r, "Bond")) {
        const double six = pow(xml_number(r, attributes[0]), 6);
        const double c6 = factor * xml_number(r, attributes[1]) * six;
        term_entry e = {{0}, {tern_openmm_narrow(o, c6), tern_openmm_narrow(o, c6 * six)}};
        tern_openmm_read_atoms(o, 'p', 2, e.atoms);
        if (c6 != 0)
            tern_openmm_append(o, &o->terms[TERN_TERM_PAIR_14], &e, sizeof e);
        if (c6 != 0 && !periodic)
            tern_openmm_append(o, &o->open_bonds, e.atoms, 2 * sizeof *e.atoms);
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
}

/* Harmonic impropers. Tern takes the shorter way round the circle, and the first form does not:
 * it is the same only while the angle stays clear of 180 degrees. */
void tern_openmm_read_custom_torsions(reader *o)
{
    static const char *const forms[] = {"k*(theta-theta0)^2",
                                        "k*min(dtheta,2*pi-dtheta)^2;dtheta=abs(theta-theta0);pi=#",
                                        "k*min(dtheta,2*#-dtheta)^2;dtheta=abs(theta-theta0)"};
    static const char *const names[] = {"theta0", "k"};
    xml_reader *r = &o->xml;
    const char *attributes[2];
    double pi = TERN_PI;
    const bool wraps = tern_openmm_match(o, "CustomTorsionForce", forms, TERN_COUNT_OF(forms), &pi);
    if (!(fabs(pi - TERN_PI) < 1e-6))
        xml_refuse(r, "a CustomTorsionForce with %.8g in place of pi is not supported", pi);
    (void)tern_xml_flag(r, "usesPeriodic", false);
    tern_openmm_read_declarations(o, "PerTorsionParameters", 2, names, attributes);
    tern_xml_enter(r, "Torsions");
    while (tern_xml_find(r, "Torsion")) {
        const double angle = tern_xml_within(r, attributes[0], -2 * TERN_PI, 2 * TERN_PI);
        const double k = xml_number(r, attributes[1]);
        term_entry e = {{0}, {(float)remainder(angle, 2 * TERN_PI), (float)(2 * k)}};
        tern_openmm_read_atoms(o, 'p', 4, e.atoms);
        if (k != 0 && !wraps && fabs(angle) > TERN_PI / 2)
            xml_refuse(r,
                       "a CustomTorsionForce of \"%s\" with theta0 = %g is not supported: it "
                       "jumps at 180 degrees, which is too near",
                       forms[0], angle);
        if (k != 0)
            tern_openmm_append(o, &o->terms[TERN_TERM_IMPROPER], &e, sizeof e);
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
}

/* A bond between the ends of an angle becomes one term with it. */
static void join_urey_bradley(reader *o)
{
    list *bonds = &o->terms[TERN_TERM_BOND], *angles = &o->terms[TERN_TERM_ANGLE];
    term_entry *bond = bonds->items, *angle = angles->items;
    const pair_key *keys = tern_openmm_sort_pairs(o, *bonds, sizeof *bond);
    if (!keys || !bond)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < angles->count; i++) {
        term_entry e = angle[i];
        const pair_key *key =
            tern_openmm_find_pair(keys, bonds->count, key_of(e.atoms[0], e.atoms[2], 0));
        float *across = key ? bond[key->place].values : NULL;
        if (!across || across[1] == 0) {
            angle[kept++] = e;
            continue;
        }
        e.values[2] = across[0], e.values[3] = across[1];
        across[1] = 0;
        tern_openmm_append(o, &o->terms[TERN_TERM_UREY_BRADLEY], &e, sizeof e);
    }
    angles->count = kept, kept = 0;
    for (size_t i = 0; i < bonds->count; i++)
        if (bond[i].values[1] != 0)
            bond[kept++] = bond[i];
    bonds->count = kept;
}

void tern_openmm_export_terms(reader *o, tern_term term, list entries)
{
    if (entries.count == 0)
        return;
    const tern_term_info *info = tern_term_describe(term);
    const size_t arity = (size_t)info->atom_count, width = (size_t)info->parameter_count;
    int32_t *atoms = tern_openmm_keep(o, entries.count * arity, sizeof *atoms);
    float *values = tern_openmm_keep(o, entries.count * width, sizeof *values);
    if (!xml_ok(&o->xml))
        return;
    const term_entry *e = entries.items;
    for (size_t i = 0; i < entries.count; i++) {
        memcpy(atoms + i * arity, e[i].atoms, arity * sizeof *atoms);
        memcpy(values + i * width, e[i].values, width * sizeof *values);
    }
    tern_bonded_list *lists = (tern_bonded_list *)o->system->bonded;
    lists[o->system->bonded_count++] = (tern_bonded_list){term, entries.count, atoms, values};
}

void tern_openmm_build_bonded(reader *o)
{
    join_urey_bradley(o);
    o->system->bonded = tern_openmm_keep(o, TERN_TERM_COUNT, sizeof(tern_bonded_list));
    for (int term = 0; term < TERN_TERM_COUNT; term++)
        if (term != TERN_TERM_PAIR_14)
            tern_openmm_export_terms(o, (tern_term)term, o->terms[term]);
    o->own_list_count = o->system->bonded_count;
}
