/* Reads a NonbondedForce, and the CustomNonbondedForce that holds a table of Lennard-Jones. */
#include "openmm/reader.h"

static method read_method(reader *o, const char *type, method last)
{
    static const char *const names[] = {"NoCutoff", "CutoffNonPeriodic", NULL, "Ewald", NULL, NULL};
    const method m = (method)tern_xml_integer(&o->xml, "method", 0, (int32_t)last);
    if (names[m])
        xml_refuse(&o->xml, "a %s with the method %s is not supported; make the system with PME",
                   type, names[m]);
    return m;
}

static lj_range read_range(reader *o, const char *correction, bool by_default)
{
    xml_reader *r = &o->xml;
    lj_range range = {tern_xml_within(r, "cutoff", 0.01, 1000), -1.0,
                      tern_xml_flag(r, correction, by_default)};
    (void)tern_xml_text(r, "switchingDistance", "");
    if (tern_xml_flag(r, "useSwitchingFunction", false))
        range.switch_start = tern_xml_within(r, "switchingDistance", 0, range.cutoff);
    if (range.switch_start == range.cutoff)
        xml_mistake(r, "the switch must start before the cut-off");
    return range;
}

static ewald_sum read_sum(xml_reader *r, const char *const names[4])
{
    ewald_sum sum = {tern_xml_has(r, names[0]) ? tern_xml_within(r, names[0], 0, 1000) : 0.0, {0}};
    for (int k = 0; k < 3; k++) {
        (void)tern_xml_text(r, names[1 + k], "");
        if (sum.alpha > 0)
            sum.mesh[k] = tern_xml_integer(r, names[1 + k], 5, 4096);
    }
    return sum;
}

static void read_values(xml_reader *r, double *values)
{
    values[CHARGE] = xml_number(r, "q");
    values[SIGMA] = xml_number(r, "sig");
    values[EPSILON] = xml_number(r, "eps");
}

static void read_globals(reader *o)
{
    xml_reader *r = &o->xml;
    if (!tern_xml_find(r, "GlobalParameters"))
        return;
    while (tern_xml_find(r, "Parameter")) {
        const char *name = tern_xml_text(r, "name", NULL);
        (void)tern_openmm_add_global(o, name, xml_number(r, "default"));
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
}

static void read_offsets(reader *o, const char *element, const char *target, list *offsets)
{
    xml_reader *r = &o->xml;
    if (!tern_xml_find(r, element))
        return;
    while (tern_xml_find(r, "Offset")) {
        const char *name = tern_xml_text(r, "parameter", NULL);
        offset shift = {r->line,
                        tern_openmm_find_global(o, name),
                        tern_xml_integer(r, target, 0, INT32_MAX),
                        {0}};
        read_values(r, shift.scales);
        if (shift.global < 0)
            xml_mistake(r, "there is no global parameter %.60s", name);
        tern_openmm_append(o, offsets, &shift, sizeof shift);
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
}

static void check_offsets(reader *o, list offsets, const char *target, size_t count)
{
    const offset *shift = offsets.items;
    for (size_t i = 0; i < offsets.count; i++) {
        if ((size_t)shift[i].target >= count) {
            o->xml.line = shift[i].line;
            xml_mistake(&o->xml, "there is no %s %d", target, shift[i].target);
        }
    }
}

static void read_pair(reader *o, list *pairs)
{
    int32_t atoms[2];
    tern_openmm_read_atoms(o, 'p', 2, atoms);
    tern_openmm_append(o, pairs, atoms, sizeof atoms);
}

/* Reads particles, or exceptions if there is a list for their pairs. */
static void read_entries(reader *o, const char *outer, const char *inner, list *to, list *pairs)
{
    xml_reader *r = &o->xml;
    tern_xml_enter(r, outer);
    while (tern_xml_find(r, inner)) {
        double values[PARAMETERS];
        read_values(r, values);
        if (values[SIGMA] < 0 || values[EPSILON] < 0)
            xml_mistake(r, "sig and eps must not be negative");
        if (pairs)
            read_pair(o, pairs);
        tern_openmm_append(o, to, values, sizeof values);
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
}

static void check_count(reader *o, size_t count)
{
    if (count != (size_t)o->atom_count)
        xml_mistake(&o->xml, "the force has %zu particles, and the system %d", count,
                    o->atom_count);
}

void tern_openmm_read_nonbonded(reader *o)
{
    xml_reader *r = &o->xml;
    nonbonded_force *f = &o->nonbonded;
    if (f->line)
        xml_refuse(r, "a second NonbondedForce is not supported");
    f->line = r->line;
    f->method = read_method(o, "NonbondedForce", METHOD_LJ_PME);
    f->range = read_range(o, "dispersionCorrection", true);
    if (f->method == METHOD_LJ_PME) /* OpenMM ignores both with a mesh */
        f->range.switch_start = -1.0, f->range.corrected = false;
    f->tolerance = tern_xml_within(r, "ewaldTolerance", 0, 0.49);
    f->coulomb = read_sum(r, (const char *[]){"alpha", "nx", "ny", "nz"});
    f->dispersion = read_sum(r, (const char *[]){"ljAlpha", "ljnx", "ljny", "ljnz"});
    f->periodic_exceptions = tern_xml_flag(r, "exceptionsUsePeriodic", false);
    (void)xml_number(r, "rfDielectric");
    if (!tern_xml_flag(r, "includeDirectSpace", true))
        xml_refuse(r, "a NonbondedForce without includeDirectSpace is not supported");
    const int32_t group =
        tern_xml_has(r, "recipForceGroup") ? tern_xml_integer(r, "recipForceGroup", -1, 31) : -1;
    if (group >= 0)
        o->force_groups |= 1u << group;
    read_globals(o);
    read_offsets(o, "ParticleOffsets", "particle", &f->particle_offsets);
    read_offsets(o, "ExceptionOffsets", "exception", &f->exception_offsets);
    read_entries(o, "Particles", "Particle", &f->particles, NULL);
    check_count(o, f->particles.count);
    read_entries(o, "Exceptions", "Exception", &f->exceptions, &f->excluded);
    check_offsets(o, f->particle_offsets, "particle", f->particles.count);
    check_offsets(o, f->exception_offsets, "exception", f->exceptions.count);
}

static void read_function(reader *o, bool holds_roots)
{
    xml_reader *r = &o->xml;
    table_force *f = &o->table;
    const char *name = tern_xml_text(r, "name", NULL), *type = tern_xml_text(r, "type", "");
    const bool repels = strcmp(name, "acoef") == 0;
    list *values = repels ? &f->c12 : &f->c6;
    if ((!repels && strcmp(name, "bcoef") != 0) || values->count > 0 ||
        strcmp(type, "Discrete2DFunction") != 0)
        xml_refuse(r, "the function %.60s of type %.60s is not supported", name, type);
    tern_openmm_version(o, 1);
    const int32_t size = tern_xml_integer(r, "xsize", 1, MAX_TYPES);
    if (size != tern_xml_integer(r, "ysize", 1, MAX_TYPES) || (f->size && size != f->size))
        xml_refuse(r, "tables that are not squares of one size are not supported");
    f->size = size;
    tern_xml_enter(r, "Values");
    while (tern_xml_find(r, "Value")) {
        const double given = xml_number(r, "v"), v = repels && holds_roots ? given * given : given;
        tern_openmm_append(o, values, &v, sizeof v);
        tern_xml_leave(r);
    }
    if (values->count != (size_t)size * (size_t)size)
        xml_mistake(r, "a table of size %d has %zu values", size, values->count);
    tern_xml_leave(r);
}

void tern_openmm_read_table(reader *o)
{
    static const char *const forms[] = {
        "acoef(type1,type2)/r^12-bcoef(type1,type2)/r^6",
        "(a/r6)^2-b/r6;r6=r^6;a=acoef(type1,type2);b=bcoef(type1,type2)"};
    xml_reader *r = &o->xml;
    table_force *f = &o->table;
    const char *attribute;
    const bool holds_roots =
        tern_openmm_match(o, "CustomNonbondedForce", forms, TERN_COUNT_OF(forms), NULL);
    if (f->line)
        xml_refuse(r, "a second CustomNonbondedForce is not supported");
    f->line = r->line;
    (void)read_method(o, "CustomNonbondedForce", METHOD_CUTOFF_PERIODIC);
    f->range = read_range(o, "useLongRangeCorrection", false);
    tern_openmm_read_declarations(o, "PerParticleParameters", 1, (const char *[]){"type"},
                                  &attribute);
    int32_t highest = 0;
    tern_xml_enter(r, "Particles");
    while (tern_xml_find(r, "Particle")) {
        const int32_t type = tern_xml_integer(r, attribute, 0, MAX_TYPES - 1);
        highest = type > highest ? type : highest;
        tern_openmm_append(o, &f->types, &type, sizeof type);
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
    check_count(o, f->types.count);
    tern_xml_enter(r, "Exclusions");
    while (tern_xml_find(r, "Exclusion")) {
        read_pair(o, &f->excluded);
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
    tern_xml_enter(r, "Functions");
    for (int k = 0; k < 2; k++) {
        tern_xml_enter(r, "Function");
        read_function(o, holds_roots);
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
    if (highest >= f->size)
        xml_mistake(r, "a particle has type %d, and the tables end at %d", highest, f->size - 1);
    tern_openmm_refuse_any(o, "InteractionGroups");
}
