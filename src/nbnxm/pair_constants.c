#include "nbnxm/pair_constants.h"

#include <string.h>

#include <tern/nbnxm.h>

#include "topology/split.h"

typedef struct ending {
    double a, b, shift;
} ending;

/* A force switch makes the force and its slope vanish at the cut-off. */
static ending ending_of(const tern_pair_model *model, int p)
{
    const double rc = model->lj_cutoff;
    const bool shifted = model->lj_modifier == TERN_MODIFIER_SHIFT ||
                         model->lj_modifier == TERN_MODIFIER_FORCE_SWITCH;
    ending e = {0.0, 0.0, shifted ? pow(rc, -p) / p : 0.0};
    if (model->lj_modifier == TERN_MODIFIER_FORCE_SWITCH) {
        const double s = rc - model->lj_switch;
        const double force = pow(rc, -p - 1), slope = -(p + 1) * force / rc;
        e.a = (slope * s - 3.0 * force) / (s * s);
        e.b = (2.0 * force - slope * s) / (s * s * s);
        e.shift -= (e.a / 3.0 + e.b / 4.0 * s) * s * s * s;
    }
    return e;
}

/* The share of the potential that a potential switch takes off. */
static double switched_off(const tern_pair_model *model, double r)
{
    const double t = fmax(r - model->lj_switch, 0.0) / (model->lj_cutoff - model->lj_switch);
    return t * t * t * (10.0 + t * (6.0 * t - 15.0));
}

static tern_split lj_split(const tern_pair_model *model)
{
    return tern_split_dispersion(model->lj_cutoff, model->lj_mesh_tolerance);
}

static double mesh_energy(const tern_pair_model *model, double r2)
{
    const tern_split split = lj_split(model);
    return dispersion_potential(&split, r2);
}

static double mesh_force(const tern_pair_model *model, double r2)
{
    const tern_split split = lj_split(model);
    return dispersion_force(&split, r2);
}

double tern_pair_power(const tern_pair_model *model, int power, double r)
{
    if (model->lj_modifier == TERN_MODIFIER_POTENTIAL_SWITCH)
        return pow(r, -power) * (1.0 - switched_off(model, r));
    if (model->lj_mesh != TERN_LJ_MESH_NONE && power == 6)
        return pow(r, -power) - mesh_energy(model, r * r);
    const ending e = ending_of(model, power);
    const double s = fmax(r - model->lj_switch, 0.0);
    return pow(r, -power) - power * ((e.a / 3.0 + e.b / 4.0 * s) * s * s * s + e.shift);
}

static double reaction_field(const tern_pair_model *model)
{
    if (model->coulomb != TERN_COULOMB_REACTION_FIELD)
        return 0.0;
    const double inside = model->epsilon_r, outside = model->epsilon_rf;
    const double strength = outside == 0.0 ? 0.5 : (outside - inside) / (2.0 * outside + inside);
    return strength / pow(model->coulomb_cutoff, 3);
}

/* What is added to 1/r, for included and excluded pairs alike. */
static double smooth_energy(const tern_pair_model *model, double r2)
{
    if (model->coulomb == TERN_COULOMB_EWALD)
        return -split_potential(&model->split, r2);
    const double rc = model->coulomb_cutoff;
    const bool shifted = model->coulomb == TERN_COULOMB_REACTION_FIELD ||
                         model->coulomb_modifier == TERN_MODIFIER_SHIFT;
    return reaction_field(model) * (r2 - rc * rc) - (shifted ? 1.0 / rc : 0.0);
}

static double smooth_force(const tern_pair_model *model, double r2)
{
    return model->coulomb == TERN_COULOMB_EWALD ? -split_force(&model->split, r2)
                                                : -2.0 * reaction_field(model);
}

double tern_pair_coulomb(const tern_pair_model *model, double r)
{
    return 1.0 / r + smooth_energy(model, r * r);
}

double tern_pair_self_potential(const tern_pair_model *model)
{
    return smooth_energy(model, 0.0);
}

typedef double (*smooth_function)(const tern_pair_model *model, double r2);

/* Interpolates at Chebyshev nodes in r^2, and expands the result in powers of r^2 - centre. */
static void fit(const tern_pair_model *model, smooth_function function, int degree, double centre,
                float *coefficients)
{
    enum { SIZE = DEGREE_HIGH + 2 };
    double sum[SIZE] = {0}, previous[SIZE] = {0}, chebyshev[SIZE] = {1.0};
    for (int n = 0; n <= degree; n++) {
        double weight = 0.0;
        for (int node = 0; node <= degree; node++) {
            const double angle = TERN_PI * (node + 0.5) / (degree + 1);
            weight += function(model, centre * (1.0 + cos(angle))) * cos(n * angle);
        }
        const double twice = n == 0 ? 1.0 : 2.0;
        for (int p = n + 1; p >= 0; p--) {
            sum[p] += twice * weight / (degree + 1) * chebyshev[p];
            const double next = (p > 0 ? twice * chebyshev[p - 1] : 0.0) - previous[p];
            previous[p] = chebyshev[p];
            chebyshev[p] = next;
        }
    }
    for (int p = 0; p <= DEGREE_HIGH; p++)
        coefficients[p] = (float)(sum[p] / pow(centre, p));
}

/* Interpolates the force at Chebyshev nodes in r, from a tenth of the cut-off on. There P - force Q
 * = 0, which is linear in the coefficients.
 */
static void fit_ratio(const tern_pair_model *model, pair_constants *c)
{
    enum { SIZE = 2 * DEGREE_RATIO + 1 };
    double rows[SIZE][SIZE + 1];
    for (int i = 0; i < SIZE; i++) {
        const double u = pow(0.55 + 0.45 * cos(TERN_PI * (i + 0.5) / SIZE), 2);
        const double force = smooth_force(model, u * c->cutoff2);
        for (int p = 0; p <= DEGREE_RATIO; p++) {
            rows[i][p] = pow(u, p);
            rows[i][DEGREE_RATIO + 1 + p] = (p < DEGREE_RATIO ? -force : force) * pow(u, p);
        }
    }
    for (int k = 0; k < SIZE; k++) {
        for (int i = 0; i < SIZE; i++) {
            const double factor = i == k ? 0.0 : rows[i][k] / rows[k][k];
            for (int column = k; column <= SIZE; column++)
                rows[i][column] -= factor * rows[k][column];
        }
    }
    for (int k = 0; k < SIZE; k++) {
        const int p = k % (DEGREE_RATIO + 1);
        (k == p ? c->numerator : c->denominator)[p] =
            (float)(rows[k][SIZE] / rows[k][k] * pow(c->cutoff2, DEGREE_RATIO - p));
    }
}

static double horner(double leading, const float *coefficients, int count, double x)
{
    while (count-- > 0)
        leading = leading * x + coefficients[count];
    return leading;
}

/* A fit's largest force error, as a share of the bare force at the cut-off. */
static double force_error(const tern_pair_model *model, const pair_constants *c, bool ratio)
{
    enum { SAMPLES = 200 };
    double worst = 0.0;
    for (int i = 0; i <= SAMPLES; i++) {
        const double r = model->coulomb_cutoff * i / SAMPLES;
        const double below = ratio ? horner(1.0, c->denominator, DEGREE_RATIO, r * r) : 1.0;
        const double above = ratio ? horner(0.0, c->numerator, DEGREE_RATIO + 1, r * r)
                                   : horner(0.0, c->force, c->degree + 1, r * r - c->centre);
        if (!(below > 0.0 && isfinite(above)))
            return INFINITY;
        worst = fmax(worst, fabs(above / below - smooth_force(model, r * r)) * r * c->cutoff2);
    }
    return worst;
}

static void copy_split(const tern_split *split, pair_constants *c)
{
    c->degree = DEGREE_SHORT;
    c->centre = 0.0f;
    for (int n = 0; n < TERN_SPLIT_TERMS; n++) {
        const double term = split->terms[n] * pow(split->coefficient, 2 * n + 1);
        c->energy[n] = (float)-term;
        if (n > 0)
            c->force[n - 1] = (float)(2 * n * term);
    }
}

static tern_status fit_coulomb(tern_context *ctx, const tern_pair_model *model, pair_constants *c)
{
    const double rc = model->coulomb_cutoff;
    /* The last coefficient goes as rc^-39, and must stay within the range of a float. */
    if (c->has_mesh && (rc < 0.2 || rc > 10.0))
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                         "an Ewald cut-off of %g nm is not implemented; use 0.2 to 10 nm", rc);
    if (c->has_mesh && model->split.kind == TERN_SPLIT_POLYNOMIAL) {
        copy_split(&model->split, c);
        return TERN_OK;
    }
    c->degree = c->has_mesh ? DEGREE_LOW : DEGREE_FLAT;
    fit(model, smooth_energy, c->has_mesh ? DEGREE_HIGH : 1, c->centre, c->energy);
    fit(model, smooth_force, c->degree, c->centre, c->force);
    if (!c->has_mesh)
        return TERN_OK;
    if (model->coulomb_modifier == TERN_MODIFIER_SHIFT)
        c->coulomb_shift = (float)tern_pair_coulomb(model, rc);
    /* The fit must stay well below the force that the cut-off itself drops. */
    const double dropped = 1.0 + smooth_force(model, rc * rc) * rc * rc * rc;
    fit_ratio(model, c);
    c->has_ratio = force_error(model, c, true) <= 0.1 * dropped;
    if (force_error(model, c, false) > 0.1 * dropped) {
        c->degree = DEGREE_HIGH;
        fit(model, smooth_force, c->degree, c->centre, c->force);
        if (force_error(model, c, false) > fmax(0.1 * dropped, 2e-5))
            return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                             "an Ewald tolerance (ewald-rtol) of %.0e is beyond single precision; "
                             "use 1e-10 or more",
                             tern_pair_coulomb(model, rc) * rc);
    }
    return TERN_OK;
}

static tern_status fit_lj_mesh(tern_context *ctx, const tern_pair_model *model, pair_constants *c)
{
    const double rc = model->lj_cutoff, tolerance = model->lj_mesh_tolerance;
    if (model->lj_modifier > TERN_MODIFIER_SHIFT)
        return tern_fail(
            ctx, TERN_ERR_UNSUPPORTED,
            "vdwtype = PME with a switch is not implemented; use vdw-modifier = Potential-shift");
    if (!(rc >= 0.2 && rc <= 5.0 && tolerance >= 1e-8 && tolerance < 1.0))
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                         "vdwtype = PME with rvdw = %g and ewald-rtol-lj = %g is not implemented; "
                         "use 0.2 to 5 nm and 1e-8 to 1",
                         rc, tolerance);
    lj_mesh_constants *mesh = &c->mesh;
    mesh->split = lj_split(model);
    mesh->centre = 0.5f * c->lj_cutoff2;
    fit(model, mesh_energy, DEGREE_HIGH, mesh->centre, mesh->energy);
    fit(model, mesh_force, DEGREE_HIGH, mesh->centre, mesh->force);
    if (model->lj_modifier == TERN_MODIFIER_SHIFT)
        mesh->shift = (float)mesh_energy(model, rc * rc);
    return TERN_OK;
}

static int32_t lj_form_of(const tern_pair_model *m)
{
    if (m->lj_modifier == TERN_MODIFIER_POTENTIAL_SWITCH || m->lj_mesh != TERN_LJ_MESH_NONE)
        return LJ_GENERAL;
    return m->lj_modifier == TERN_MODIFIER_FORCE_SWITCH || m->lj_cutoff < m->coulomb_cutoff
               ? LJ_SWITCHED
               : LJ_PLAIN;
}

static tern_status check_model(tern_context *ctx, const tern_pair_model *m)
{
    TERN_REQUIRE(ctx,
                 (unsigned)m->coulomb <= TERN_COULOMB_EWALD &&
                     (unsigned)m->coulomb_modifier <= TERN_MODIFIER_SHIFT &&
                     (unsigned)m->lj_modifier <= TERN_MODIFIER_POTENTIAL_SWITCH &&
                     (unsigned)m->lj_mesh <= TERN_LJ_MESH_LORENTZ_BERTHELOT &&
                     m->dispersion < 2 * TERN_DISPERSION_TABULATED,
                 "the pair model has an unknown Coulomb form, modifier, mesh or dispersion flag");
    TERN_REQUIRE(
        ctx, m->lj_cutoff >= 0.01 && m->lj_cutoff <= m->coulomb_cutoff && m->coulomb_cutoff <= 1e3,
        "the cut-offs must satisfy 0.01 <= Lennard-Jones (%g) <= Coulomb (%g) <= 1000 nm",
        m->lj_cutoff, m->coulomb_cutoff);
    TERN_REQUIRE(
        ctx,
        m->lj_modifier <= TERN_MODIFIER_SHIFT || (m->lj_switch >= 0 && m->lj_switch < m->lj_cutoff),
        "the switch at %g nm must start before the cut-off at %g nm", m->lj_switch, m->lj_cutoff);
    TERN_REQUIRE(
        ctx, m->lj_modifier != TERN_MODIFIER_POTENTIAL_SWITCH || m->lj_switch > 0 || !m->dispersion,
        "a potential switch with a dispersion correction needs a positive rvdw-switch");
    TERN_REQUIRE(ctx,
                 m->epsilon_r >= 0 && m->epsilon_rf >= 0 && isfinite(m->epsilon_r + m->epsilon_rf),
                 "the permittivities %g and %g must be finite and not negative", m->epsilon_r,
                 m->epsilon_rf);
    if (m->coulomb != TERN_COULOMB_EWALD)
        return TERN_OK;
    TERN_TRY(tern_check_split(ctx, &m->split, false));
    TERN_REQUIRE(ctx,
                 m->split.kind != TERN_SPLIT_POLYNOMIAL ||
                     fabs(m->split.coefficient * m->coulomb_cutoff - 1.0) < 1e-6,
                 "the split is for a cut-off of %g nm, not %g", 1.0 / m->split.coefficient,
                 m->coulomb_cutoff);
    return TERN_OK;
}

tern_status tern_pair_constants(tern_context *ctx, const tern_pair_model *model, pair_constants *c)
{
    TERN_TRY(check_model(ctx, model));
    const ending six = ending_of(model, 6), twelve = ending_of(model, 12);
    const float cutoff2 = (float)(model->coulomb_cutoff * model->coulomb_cutoff);
    *c = (pair_constants){
        .lj_form = lj_form_of(model),
        .has_lj_mesh = model->lj_mesh != TERN_LJ_MESH_NONE,
        .has_mesh = model->coulomb == TERN_COULOMB_EWALD,
        .prefactor = (float)coulomb_prefactor(model->epsilon_r),
        .cutoff2 = cutoff2,
        .centre = 0.5f * cutoff2,
        .lj_cutoff2 = (float)(model->lj_cutoff * model->lj_cutoff),
        .lj_switch = (float)model->lj_switch,
        .six = {(float)six.a, (float)six.b, (float)six.shift},
        .twelve = {(float)twelve.a, (float)twelve.b, (float)twelve.shift},
        .split = model->split,
    };
    if (model->lj_modifier == TERN_MODIFIER_POTENTIAL_SWITCH)
        c->inverse_switch_width = (float)(1.0 / (model->lj_cutoff - model->lj_switch));
    TERN_TRY(c->has_lj_mesh ? fit_lj_mesh(ctx, model, c) : TERN_OK);
    return fit_coulomb(ctx, model, c);
}

/* The integral of what a potential switch takes off r^-p, times r^2: Simpson's rule in log r. */
static double switched_off_integral(const tern_pair_model *model, int p)
{
    enum { STEPS = 1024 };
    const double step = log(model->lj_cutoff / model->lj_switch) / STEPS;
    double sum = 0.0;
    for (int i = 1; i <= STEPS; i++) {
        const double r = model->lj_switch * exp(i * step);
        sum += (i == STEPS ? 1 : 2 + 2 * (i % 2)) * switched_off(model, r) * pow(r, 3 - p);
    }
    return sum * step / 3.0;
}

/* What the modified r^-p lacks of the true one: at zero distance, and integrated over space. */
static double missing_power(const tern_pair_model *model, int p, double *at_zero, double *virial)
{
    const ending e = ending_of(model, p);
    const double rc = model->lj_cutoff, r1 = model->lj_switch, s = rc - r1;
    /* The integrals of the lacking force times r^3, within the switch and beyond the cut-off. */
    double moment = pow(rc, 3 - p) / (p - 3);
    const double cube[4] = {r1 * r1 * r1, 3.0 * r1 * r1, 3.0 * r1, 1.0};
    for (int k = 0; k < 4; k++)
        moment -= cube[k] * (e.a * pow(s, k + 3) / (k + 3) + e.b * pow(s, k + 4) / (k + 4));
    /* By parts, from the lacking potential. */
    if (model->lj_modifier == TERN_MODIFIER_POTENTIAL_SWITCH)
        moment = 3.0 / p * (moment + switched_off_integral(model, p));
    *at_zero = p * e.shift;
    *virial = -2.0 * TERN_PI * p * moment;
    /* By parts. Without a modifier, the step at the cut-off is not made up for. */
    const double step = model->lj_modifier == TERN_MODIFIER_NONE ? pow(rc, 3 - p) : 0.0;
    return 4.0 * TERN_PI / 3.0 * (p * moment - step);
}

/* GROMACS integrates a table with 500 points to the nm, whose last interval holds a tangent instead
 * of the potential. This is what that adds to the virial. A switch of under 0.01 nm stays exact,
 * since the table's error there grows to the size of the whole correction. */
static double table_virial(const tern_pair_model *model, int p)
{
    const double rc = model->lj_cutoff, width = 0.002, nudge = 1e-7;
    const double end = width * floorf((float)rc * 500.0f), start = end - width;
    if (!(model->dispersion & TERN_DISPERSION_TABULATED) ||
        model->lj_modifier != TERN_MODIFIER_POTENTIAL_SWITCH || rc - model->lj_switch < 0.00999)
        return 0.0;
    const double first = tern_pair_power(model, p, start), middle = 0.5 * (start + rc);
    const double force =
        (tern_pair_power(model, p, start - nudge) - tern_pair_power(model, p, start + nudge)) /
        (2.0 * nudge);
    /* The force times r^3 from there on: by parts and Simpson's rule, and then the tangent's. */
    const double exact =
        first * pow(start, 3) +
        0.5 * (rc - start) *
            (first * start * start + 4.0 * tern_pair_power(model, p, middle) * middle * middle);
    return -2.0 * TERN_PI * (exact - force * (pow(end, 4) - pow(start, 4)) / 4.0);
}

dispersion_terms tern_pair_dispersion(const tern_pair_model *model, double atom_count, double c6,
                                      double c12)
{
    const double weights[2] = {-c6, model->dispersion & TERN_DISPERSION_REPULSION ? c12 : 0.0};
    dispersion_terms terms = {0.0, 0.0, 0.0};
    for (int k = 0; k < 2 && model->dispersion; k++) {
        double at_zero, virial;
        const double integral = missing_power(model, 6 * (k + 1), &at_zero, &virial);
        virial += table_virial(model, 6 * (k + 1));
        const double weight = 0.5 * atom_count * weights[k];
        if (model->dispersion & TERN_DISPERSION_ENERGY) {
            terms.energy -= weight * at_zero; /* an atom is not its own neighbour */
            terms.energy_volume += weight * atom_count * integral;
        }
        if (model->dispersion & TERN_DISPERSION_PRESSURE)
            terms.virial_volume += weight * atom_count * virial / 3.0;
    }
    return terms;
}

void tern_lj_combine(tern_combination rule, int32_t type_count, const float *sigma,
                     const float *epsilon, float *c6, float *c12)
{
    for (int32_t i = 0; i < type_count; i++) {
        for (int32_t j = 0; j < type_count; j++) {
            const double size = rule == TERN_COMBINE_GEOMETRIC
                                    ? sqrt((double)sigma[i] * sigma[j])
                                    : 0.5 * ((double)sigma[i] + sigma[j]);
            const double depth = 4.0 * sqrt((double)epsilon[i] * epsilon[j]);
            c6[i * type_count + j] = (float)(depth * pow(size, 6));
            c12[i * type_count + j] = (float)(depth * pow(size, 12));
        }
    }
}
