/* Integrators and barostats, and the .mdp options that stand for all that was read. */
#include "openmm/reader.h"

#define set(o, ...) tern_text_add((o)->model->settings, __VA_ARGS__)

/* OpenMM's default for constraints, which Tern's fixed number of iterations meets for hydrogens. */
#define USUAL_TOLERANCE 1e-5
#define COMPRESSIBILITY 4.5e-5
#define PRESSURE_TIME 5.0
enum { MOMENTUM_INTERVAL = 100 };

static int32_t read_seed(xml_reader *r)
{
    return tern_xml_integer(r, "randomSeed", INT32_MIN, INT32_MAX);
}

tern_status tern_openmm_read_integrator(openmm_model *model, const char *path)
{
    reader *o = model->own;
    xml_reader *r = &o->xml;
    integrator *i = &o->integrator;
    const char *type = tern_openmm_open(o, path, "Integrator");
    const bool is_old = strcmp(type, "LangevinIntegrator") == 0;
    const bool has_bath = is_old || strcmp(type, "LangevinMiddleIntegrator") == 0;
    if (!has_bath && strcmp(type, "VerletIntegrator") != 0)
        xml_refuse(r, "%.60s is not supported; use VerletIntegrator or LangevinMiddleIntegrator",
                   type);
    tern_openmm_version(o, 1);
    i->time_step = tern_xml_within(r, "stepSize", 1e-9, 1e3);
    i->tolerance = tern_xml_within(r, "constraintTolerance", 1e-30, 1);
    if (has_bath) {
        i->temperature = tern_xml_within(r, "temperature", 0, 1e9);
        i->friction = tern_xml_within(r, "friction", 0, 1e9);
        i->seed = read_seed(r);
    }
    if (tern_xml_has(r, "integrationForceGroups") &&
        (o->force_groups &
         ~(uint32_t)tern_xml_integer(r, "integrationForceGroups", INT32_MIN, INT32_MAX)))
        xml_refuse(r, "integrationForceGroups that leave out a force are not supported");
    tern_xml_close(r);
    if (is_old)
        note(o, "LangevinIntegrator runs as LangevinMiddleIntegrator, as it does in new versions "
                "of OpenMM.\n");
    return tern_openmm_status(o);
}

static int32_t read_global(reader *o, const char *attribute, const char *name)
{
    return tern_openmm_add_global(o, name, xml_number(&o->xml, attribute));
}

/* One whose frequency is 0 is switched off. */
static void keep_barostat(reader *o, barostat b)
{
    xml_reader *r = &o->xml;
    b.seed = read_seed(r);
    (void)tern_xml_flag(r, "rigidScaling", true); /* how moves are tried, not what they sample */
    if (tern_xml_integer(r, "frequency", 0, INT32_MAX) == 0)
        return;
    if (o->barostat.type)
        xml_refuse(r, "a second barostat is not supported");
    if (o->system->frozen)
        xml_refuse(r, "a %s with particles that are fixed by having no mass is not supported",
                   b.type);
    o->barostat = b;
}

void tern_openmm_read_barostat(reader *o)
{
    barostat b = {"MonteCarloBarostat", .isotropic = true, .tension = -1};
    b.pressure = read_global(o, "pressure", "MonteCarloPressure");
    b.temperature = read_global(o, "temperature", "MonteCarloTemperature");
    keep_barostat(o, b);
}

void tern_openmm_read_membrane_barostat(reader *o)
{
    enum { Z_FREE, Z_FIXED, CONSTANT_VOLUME };
    xml_reader *r = &o->xml;
    const int32_t z_mode = tern_xml_integer(r, "zmode", Z_FREE, CONSTANT_VOLUME);
    barostat b = {"MonteCarloMembraneBarostat", .base = true, .height = z_mode == Z_FREE};
    if (tern_xml_integer(r, "xymode", 0, 1) != 0 || z_mode == CONSTANT_VOLUME)
        xml_refuse(r, "a %s with XYAnisotropic or ConstantVolume is not supported", b.type);
    b.pressure = read_global(o, "pressure", "MembraneMonteCarloPressure");
    b.tension = read_global(o, "surfaceTension", "MembraneMonteCarloSurfaceTension");
    b.temperature = read_global(o, "temperature", "MembraneMonteCarloTemperature");
    keep_barostat(o, b);
}

void tern_openmm_read_anisotropic_barostat(reader *o)
{
    xml_reader *r = &o->xml;
    barostat b = {"MonteCarloAnisotropicBarostat", .height = true, .tension = -1};
    if (tern_xml_flag(r, "scalex", true) || tern_xml_flag(r, "scaley", true) ||
        !tern_xml_flag(r, "scalez", true))
        xml_refuse(r,
                   "a %s is only supported along z alone, since C-rescale keeps the shape of "
                   "the base",
                   b.type);
    (void)read_global(o, "pressurex", "MonteCarloPressureX");
    (void)read_global(o, "pressurey", "MonteCarloPressureY");
    b.pressure = read_global(o, "pressurez", "MonteCarloPressureZ");
    b.temperature = read_global(o, "temperature", "AnisotropicMonteCarloTemperature");
    keep_barostat(o, b);
}

/* Fills in what OpenMM derives from the tolerance. It goes by the System's own box, which is a
 * mere default in some files; so a box that is far larger takes its place. */
static ewald_sum complete_sum(const reader *o, ewald_sum sum, double density)
{
    const double tolerance = fmax(o->nonbonded.tolerance, 1e-15);
    const tern_triangular *a = &o->default_box, *b = &o->model->input->box;
    const double edges[3][2] = {{a->xx, b->xx}, {a->yy, b->yy}, {a->zz, b->zz}};
    if (sum.alpha > 0)
        return sum;
    sum.alpha = sqrt(-log(2.0 * tolerance)) / o->nonbonded.range.cutoff;
    for (int k = 0; k < 3; k++) {
        const double edge = edges[k][edges[k][1] > 1.25 * edges[k][0]];
        const double points = ceil(density * sum.alpha * edge / (3.0 * pow(tolerance, 0.2)));
        sum.mesh[k] = (int32_t)fmin(fmax(points, 6), 1e6);
    }
    return sum;
}

static void set_meshes(reader *o)
{
    const nonbonded_force *f = &o->nonbonded;
    const double cutoff = f->range.cutoff;
    ewald_sum sum = complete_sum(o, f->coulomb, 2.0);
    set(o, "coulombtype = PME\nrcoulomb = %.15g\npme-order = 5\newald-rtol = %.15g\n", cutoff,
        erfc(sum.alpha * cutoff));
    if (f->method == METHOD_LJ_PME) {
        const ewald_sum lj = complete_sum(o, f->dispersion, 1.0);
        const double z = pow(lj.alpha * cutoff, 2);
        set(o, "vdwtype = PME\nlj-pme-comb-rule = Geometric\newald-rtol-lj = %.15g\n",
            exp(-z) * (1.0 + z + 0.5 * z * z));
        if (memcmp(lj.mesh, sum.mesh, sizeof sum.mesh) != 0)
            note(o, "Coulomb and Lennard-Jones both take the finer of LJPME's two meshes.\n");
        for (int k = 0; k < 3; k++)
            sum.mesh[k] = lj.mesh[k] > sum.mesh[k] ? lj.mesh[k] : sum.mesh[k];
    }
    for (int k = 0; k < 3; k++)
        set(o, "fourier-n%c = %d\n", 'x' + k, sum.mesh[k]);
}

static void set_pairs(reader *o)
{
    const lj_range *lj = &o->range;
    if (o->nonbonded.method >= METHOD_PME)
        set_meshes(o);
    else
        set(o, "coulombtype = Cut-off\nrcoulomb = %.15g\n", lj->cutoff);
    set(o, "coulomb-modifier = None\nrvdw = %.15g\nDispCorr = %s\n", lj->cutoff,
        lj->corrected ? "AllEnerPres" : "no");
    if (lj->switch_start >= 0)
        set(o, "vdw-modifier = Potential-switch\nrvdw-switch = %.15g\n", lj->switch_start);
    else
        set(o, "vdw-modifier = %s\n",
            o->nonbonded.method == METHOD_LJ_PME ? "Potential-shift" : "None");
    if (o->system->unbounded_molecules)
        set(o, "periodic-molecules = yes\n");
}

static void set_dynamics(reader *o)
{
    const integrator *i = &o->integrator;
    const double tolerance = i->time_step > 0 ? i->tolerance : USUAL_TOLERANCE;
    const int32_t seed = i->seed ? i->seed : o->barostat.seed, interval = o->momentum_interval;
    if (i->time_step > 0)
        set(o, "integrator = %s\ndt = %.15g\n", i->friction > 0 ? "sd" : "md", i->time_step);
    if (i->friction > 0)
        set(o, "tc-grps = System\ntau-t = %.15g\nref-t = %.15g\n", fmin(1.0 / i->friction, 1e30),
            i->temperature);
    if (seed != 0)
        set(o, "ld-seed = %u\n", (uint32_t)seed);
    if (o->has_coupled_constraints || (o->system->constraint_count && tolerance < USUAL_TOLERANCE))
        set(o, "constraint-algorithm = SHAKE\nshake-tol = %.15g\n", tolerance);
    set(o, "comm-mode = %s\n", interval > 0 ? "Linear" : "None");
    if (interval > 0)
        set(o, "nstcomm = %d\n", interval > MOMENTUM_INTERVAL ? interval : MOMENTUM_INTERVAL);
    if (interval > 0 && interval < MOMENTUM_INTERVAL)
        note(o, "The CMMotionRemover acts every %d steps (nstcomm), not every %d.\n",
             MOMENTUM_INTERVAL, interval);
}

static void set_barostat(reader *o)
{
    const barostat *b = &o->barostat;
    const double pressure = o->globals[b->pressure].value;
    const double temperature = o->globals[b->temperature].value;
    const double tension = b->tension < 0 ? 0.0 : o->globals[b->tension].value;
    if (temperature < 0)
        xml_mistake(&o->xml, "the temperature of the %s is negative", b->type);
    set(o, "pcoupl = C-rescale\ntau-p = %g\n", PRESSURE_TIME);
    if (b->isotropic)
        set(o, "pcoupltype = isotropic\nref-p = %.15g\ncompressibility = %g\n", pressure,
            COMPRESSIBILITY);
    else
        set(o, "pcoupltype = %s\nref-p = %.15g %.15g\ncompressibility = %g %g\n",
            tension != 0 ? "surface-tension" : "semiisotropic", tension != 0 ? tension : pressure,
            pressure, b->base * COMPRESSIBILITY, b->height * COMPRESSIBILITY);
    if (o->integrator.friction == 0 || o->integrator.temperature != temperature)
        set(o, "ensemble-temperature-setting = constant\nensemble-temperature = %.15g\n",
            temperature);
    note(o,
         "The %s becomes C-rescale at %g bar and %g K, with tau-p = %g ps and a compressibility "
         "of %g per bar.\n",
         b->type, pressure, temperature, PRESSURE_TIME, COMPRESSIBILITY);
    if (!o->range.corrected && o->range.switch_start < 0 && o->nonbonded.method != METHOD_LJ_PME)
        note(o,
             "Lennard-Jones has neither a switch nor a long-range correction. Monte Carlo moves "
             "feel its step at the cut-off and C-rescale does not, so the density will be a little "
             "lower than in OpenMM.\n");
}

tern_status tern_openmm_conclude(openmm_model *model)
{
    reader *o = model->own;
    o->xml.path = o->system_path, o->xml.line = 0;
    set_pairs(o);
    set_dynamics(o);
    if (o->barostat.type)
        set_barostat(o);
    return tern_openmm_status(o);
}
