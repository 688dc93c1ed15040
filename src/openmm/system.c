/* A System: its particles, its constraints, and which forces it may have. */
#include "openmm/reader.h"

static void read_particles(reader *o)
{
    xml_reader *r = &o->xml;
    list fixed = {0};
    tern_xml_enter(r, "Particles");
    while (tern_xml_find(r, "Particle")) {
        const int32_t atom = (int32_t)o->masses.count;
        const double given = tern_xml_within(r, "mass", 0, XML_LARGEST);
        const float mass = (float)given;
        if (atom == TERN_MAX_ATOMS)
            xml_refuse(r, "over %d particles are not supported", TERN_MAX_ATOMS);
        if (given > 0 && given < 1e-10)
            xml_refuse(r, "a mass of %g is too small for single precision", given);
        const bool is_site = tern_openmm_read_site(o);
        if (is_site && mass > 0)
            xml_mistake(r, "particle %d is a virtual site, and has a mass", atom);
        if (!is_site && mass == 0)
            tern_openmm_append(o, &fixed, &atom, sizeof atom);
        tern_openmm_append(o, &o->masses, &mass, sizeof mass);
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
    const size_t n = o->masses.count;
    if (n == 0)
        xml_mistake(r, "the system has no particles");
    float *masses = tern_openmm_keep(o, n, sizeof *masses);
    uint8_t *frozen = fixed.count > 0 ? tern_openmm_keep(o, n, 1) : NULL;
    if (!xml_ok(r))
        return;
    o->atom_count = (int32_t)n;
    o->system->atom_count = n;
    o->system->masses = memcpy(masses, o->masses.items, n * sizeof *masses);
    o->system->frozen = frozen;
    for (size_t i = 0; i < fixed.count; i++)
        frozen[((const int32_t *)fixed.items)[i]] = 7;
    if (frozen)
        note(o, "Particles without mass that are not virtual sites are frozen: %zu.\n",
             fixed.count);
}

static void read_constraints(reader *o)
{
    xml_reader *r = &o->xml;
    const tern_system *s = o->system;
    tern_xml_enter(r, "Constraints");
    while (tern_xml_find(r, "Constraint")) {
        tern_constraint c = {.length = (float)tern_xml_within(r, "d", 1e-6, 1e4)};
        tern_openmm_read_atoms(o, 'p', 2, c.atoms);
        const int32_t a = c.atoms[0], b = c.atoms[1];
        if (s->masses[a] > 0 && s->masses[b] > 0)
            tern_openmm_append(o, &o->constraints, &c, sizeof c);
        else if (!s->frozen || !s->frozen[a] || !s->frozen[b])
            xml_mistake(r, "the constraint between particles %d and %d moves one without mass", a,
                        b);
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
}

static void read_remover(reader *o)
{
    if (o->momentum_interval > 0)
        xml_refuse(&o->xml, "a second CMMotionRemover is not supported");
    o->momentum_interval = tern_xml_integer(&o->xml, "frequency", 1, INT32_MAX);
}

static void read_force(reader *o)
{
    static const struct {
        const char *type;
        void (*read)(reader *o);
        int32_t newest;
        bool has_energy;
    } forces[] = {
        {"HarmonicBondForce", tern_openmm_read_bonds, 2, true},
        {"HarmonicAngleForce", tern_openmm_read_angles, 2, true},
        {"PeriodicTorsionForce", tern_openmm_read_propers, 2, true},
        {"RBTorsionForce", tern_openmm_read_ryckaert, 2, true},
        {"CMAPTorsionForce", tern_openmm_read_maps, 2, true},
        {"NonbondedForce", tern_openmm_read_nonbonded, 4, true},
        {"CustomBondForce", tern_openmm_read_custom_bonds, 3, true},
        {"CustomTorsionForce", tern_openmm_read_custom_torsions, 3, true},
        {"CustomNonbondedForce", tern_openmm_read_table, 3, true},
        {"CMMotionRemover", read_remover, 1, false},
        {"MonteCarloBarostat", tern_openmm_read_barostat, 1, false},
        {"MonteCarloMembraneBarostat", tern_openmm_read_membrane_barostat, 1, false},
        {"MonteCarloAnisotropicBarostat", tern_openmm_read_anisotropic_barostat, 1, false},
    };
    xml_reader *r = &o->xml;
    const char *type = tern_xml_text(r, "type", NULL);
    (void)tern_xml_text(r, "name", "");
    const int32_t group =
        tern_xml_has(r, "forceGroup") ? tern_xml_integer(r, "forceGroup", 0, 31) : 0;
    for (size_t i = 0; i < TERN_COUNT_OF(forces); i++) {
        if (strcmp(type, forces[i].type) != 0)
            continue;
        o->force_groups |= (uint32_t)forces[i].has_energy << group;
        tern_openmm_version(o, forces[i].newest);
        forces[i].read(o);
        return;
    }
    xml_refuse(r, "%.60s is not supported", type);
}

tern_status tern_openmm_read_system(openmm_model *model, const char *path)
{
    static void (*const builders[])(reader * o) = {
        tern_openmm_build_constraints, tern_openmm_build_sites,  tern_openmm_build_maps,
        tern_openmm_build_bonded,      tern_openmm_build_labels, tern_openmm_build_exclusions,
        tern_openmm_build_pairs};
    reader *o = model->own = tern_pool_host(model->scratch, 1, sizeof *o);
    TERN_TRY(model->scratch->status);
    o->model = model, o->system = &model->input->system, o->system_path = path;
    *o->system = (tern_system){.title = "An OpenMM system"};
    xml_reader *r = &o->xml;
    double rows[3][3];
    (void)tern_openmm_open(o, path, "System");
    tern_openmm_version(o, 1);
    tern_openmm_read_box(o, rows);
    o->default_box = model->input->box;
    read_particles(o);
    read_constraints(o);
    tern_xml_enter(r, "Forces");
    while (tern_xml_find(r, "Force")) {
        read_force(o);
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
    tern_xml_close(r);
    for (size_t i = 0; i < TERN_COUNT_OF(builders) && xml_ok(r); i++) {
        r->line = 0;
        builders[i](o);
    }
    return tern_openmm_status(o);
}
