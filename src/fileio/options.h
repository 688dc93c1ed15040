/* What the values of GROMACS's options mean here, in a .tpr file or in text. */
#ifndef TERN_FILEIO_OPTIONS_H
#define TERN_FILEIO_OPTIONS_H

#include <tern/parameters.h>

enum { REFUSE = -1, MAX_CHOICES = 18 };

/* An .mdp option whose values are numbered in this order in a .tpr file. The first is the default.
 */
typedef struct option {
    const char *name;
    struct {
        const char *word;
        int meaning;
    } choices[MAX_CHOICES];
} option;

/* refcoord-scaling */
typedef enum anchoring { ANCHOR_FIXED, ANCHOR_SCALED, ANCHOR_CENTRED } anchoring;

/* clang-format off */
static const option pbc_option = {"pbc", {{"xyz", 0}, {"no", REFUSE}, {"xy", REFUSE}, {"screw", REFUSE}}};
static const option integrator_option = {"integrator", {
    {"md", TERN_INTEGRATOR_LEAPFROG}, {"steep", TERN_INTEGRATOR_STEEPEST_DESCENT},
    {"cg", TERN_INTEGRATOR_CONJUGATE_GRADIENT}, {"bd", REFUSE}, {"sd2", REFUSE}, {"nm", REFUSE},
    {"l-bfgs", REFUSE}, {"tpi", REFUSE}, {"tpic", REFUSE}, {"sd", TERN_INTEGRATOR_LANGEVIN},
    {"md-vv", TERN_INTEGRATOR_VELOCITY_VERLET}, {"md-vv-avek", REFUSE}, {"mimic", REFUSE}}};
static const option cutoff_scheme_option = {"cutoff-scheme", {{"Verlet", 0}, {"group", REFUSE}}};
enum { REMOVE_NOTHING, REMOVE_DRIFT, REMOVE_ROTATION };
static const option comm_mode_option = {"comm-mode", {
    {"linear", REMOVE_DRIFT}, {"angular", REMOVE_ROTATION}, {"none", REMOVE_NOTHING},
    {"linear-acceleration-correction", REFUSE}}};

/* Not a tern_coulomb_kind: a reaction field whose dielectric constant is infinite. */
enum { COULOMB_CONDUCTING_FIELD = 100 };
/* With Verlet lists, gmx mdrun takes PME-switch for PME. */
static const option coulombtype_option = {"coulombtype", {
    {"cut-off", TERN_COULOMB_CUTOFF}, {"reaction-field", TERN_COULOMB_REACTION_FIELD},
    {"generalized-reaction-field", REFUSE}, {"PME", TERN_COULOMB_EWALD}, {"Ewald", REFUSE},
    {"P3M-AD", REFUSE}, {"Poisson", REFUSE}, {"switch", REFUSE}, {"shift", REFUSE},
    {"user", REFUSE}, {"generalized-Born", REFUSE}, {"reaction-field-nec", REFUSE},
    {"Encad-shift", REFUSE}, {"PME-user", REFUSE}, {"PME-switch", TERN_COULOMB_EWALD},
    {"PME-user-switch", REFUSE}, {"reaction-field-zero", COULOMB_CONDUCTING_FIELD},
    {"FMM", REFUSE}}};
static const option coulomb_modifier_option = {"coulomb-modifier", {
    {"potential-shift-Verlet", TERN_MODIFIER_SHIFT}, {"potential-shift", TERN_MODIFIER_SHIFT},
    {"none", TERN_MODIFIER_NONE}, {"potential-switch", REFUSE},
    {"exact-cutoff", TERN_MODIFIER_NONE}, {"force-switch", REFUSE}}};
static const option vdwtype_option = {"vdwtype", {
    {"cut-off", false}, {"switch", REFUSE}, {"shift", REFUSE}, {"user", REFUSE},
    {"Encad-shift", REFUSE}, {"PME", true}}};
static const option lj_pme_comb_rule_option = {"lj-pme-comb-rule", {
    {"geometric", TERN_LJ_MESH_GEOMETRIC}, {"Lorentz-Berthelot", TERN_LJ_MESH_LORENTZ_BERTHELOT}}};
static const option vdw_modifier_option = {"vdw-modifier", {
    {"potential-shift-Verlet", TERN_MODIFIER_SHIFT}, {"potential-shift", TERN_MODIFIER_SHIFT},
    {"none", TERN_MODIFIER_NONE}, {"potential-switch", TERN_MODIFIER_POTENTIAL_SWITCH},
    {"exact-cutoff", TERN_MODIFIER_NONE}, {"force-switch", TERN_MODIFIER_FORCE_SWITCH}}};
static const option dispcorr_option = {"DispCorr", {
    {"no", 0},
    {"EnerPres", TERN_DISPERSION_ENERGY | TERN_DISPERSION_PRESSURE},
    {"Ener", TERN_DISPERSION_ENERGY},
    {"AllEnerPres", TERN_DISPERSION_ENERGY | TERN_DISPERSION_PRESSURE | TERN_DISPERSION_REPULSION},
    {"AllEner", TERN_DISPERSION_ENERGY | TERN_DISPERSION_REPULSION}}};
static const option ewald_geometry_option = {"ewald-geometry", {{"3d", false}, {"3dc", true}}};

static const option tcoupl_option = {"tcoupl", {
    {"no", TERN_THERMOSTAT_NONE}, {"Berendsen", TERN_THERMOSTAT_BERENDSEN},
    {"Nose-Hoover", TERN_THERMOSTAT_NOSE_HOOVER}, {"yes", TERN_THERMOSTAT_BERENDSEN},
    {"Andersen", REFUSE}, {"Andersen-massive", REFUSE}, {"V-rescale", TERN_THERMOSTAT_V_RESCALE}}};
static const option pcoupl_option = {"pcoupl", {
    {"no", TERN_BAROSTAT_NONE}, {"Berendsen", TERN_BAROSTAT_BERENDSEN},
    {"Parrinello-Rahman", TERN_BAROSTAT_PARRINELLO_RAHMAN}, {"isotropic", TERN_BAROSTAT_BERENDSEN},
    {"MTTK", REFUSE}, {"C-rescale", TERN_BAROSTAT_C_RESCALE}}};
static const option pcoupltype_option = {"pcoupltype", {
    {"isotropic", TERN_COUPLING_ISOTROPIC}, {"semiisotropic", TERN_COUPLING_SEMI_ISOTROPIC},
    {"anisotropic", TERN_COUPLING_ANISOTROPIC}, {"surface-tension", TERN_COUPLING_SURFACE_TENSION}}};
static const option refcoord_scaling_option = {"refcoord-scaling", {
    {"no", ANCHOR_FIXED}, {"all", ANCHOR_SCALED}, {"com", ANCHOR_CENTRED}}};

static const option constraint_algorithm_option = {"constraint-algorithm", {
    {"LINCS", false}, {"SHAKE", true}}};
enum { ANNEAL_NEVER, ANNEAL_ONCE, ANNEAL_REPEATEDLY };
static const option annealing_option = {"annealing", {
    {"no", ANNEAL_NEVER}, {"single", ANNEAL_ONCE}, {"periodic", ANNEAL_REPEATEDLY}}};

enum { UMBRELLA, CONSTANT_FORCE, FLAT_BOTTOM, FLAT_BOTTOM_HIGH };
static const option pull_type_option = {"pull-coord-type", {
    {"umbrella", UMBRELLA}, {"constraint", REFUSE}, {"constant-force", CONSTANT_FORCE},
    {"flat-bottom", FLAT_BOTTOM}, {"flat-bottom-high", FLAT_BOTTOM_HIGH},
    {"external-potential", REFUSE}}};
static const option pull_geometry_option = {"pull-coord-geometry", {
    {"distance", TERN_VARIABLE_DISTANCE}, {"direction", TERN_VARIABLE_DIRECTION},
    {"cylinder", TERN_VARIABLE_CYLINDER},
    {"direction-periodic", TERN_VARIABLE_PERIODIC_DIRECTION}, {"direction-relative", REFUSE},
    {"angle", TERN_VARIABLE_ANGLE}, {"dihedral", TERN_VARIABLE_DIHEDRAL},
    {"angle-axis", TERN_VARIABLE_AXIS_ANGLE}, {"transformation", REFUSE}}};

#define GUIDE_PREFIX "density-guided-simulation-"
static const option similarity_option = {GUIDE_PREFIX "similarity-measure", {
    {"inner-product", TERN_SIMILARITY_INNER_PRODUCT},
    {"relative-entropy", TERN_SIMILARITY_RELATIVE_ENTROPY},
    {"cross-correlation", TERN_SIMILARITY_CROSS_CORRELATION}}};
static const option amplitude_option = {GUIDE_PREFIX "atom-spreading-weight", {
    {"unity", TERN_AMPLITUDE_UNITY}, {"mass", TERN_AMPLITUDE_MASS},
    {"charge", TERN_AMPLITUDE_CHARGE}}};
static const option free_energy_option = {"free-energy", {
    {"no", 0}, {"yes", 1}, {"static", 1}, {"slow-growth", 1}, {"expanded", REFUSE}}};
static const option sc_function_option = {"sc-function", {{"beutler", 0}, {"gapsys", REFUSE}}};
static const option dhdl_print_energy_option = {"dhdl-print-energy", {
    {"no", TERN_PRINT_NOTHING}, {"total", TERN_PRINT_TOTAL}, {"potential", TERN_PRINT_POTENTIAL},
    {"yes", TERN_PRINT_TOTAL}}};
/* clang-format on */

static const tern_guide default_guide = {.map = "reference.mrc",
                                         .force_constant = 1e9,
                                         .width = 0.2f,
                                         .range = 4.0,
                                         .adaptive_time = 4.0,
                                         .matrix = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                         .interval = 1,
                                         .normalises = true};

static inline bool is_dynamic(const tern_parameters *p)
{
    return p->integrator != TERN_INTEGRATOR_STEEPEST_DESCENT &&
           p->integrator != TERN_INTEGRATOR_CONJUGATE_GRADIENT;
}

/* So that a run has the pressure that GROMACS gives it. */
static inline uint32_t dispersion_flags(int chosen, tern_modifier modifier)
{
    const bool tabulated =
        chosen & TERN_DISPERSION_PRESSURE && modifier == TERN_MODIFIER_POTENTIAL_SWITCH;
    return (uint32_t)chosen | (tabulated ? TERN_DISPERSION_TABULATED : 0);
}

/* Takes the meaning of coulombtype, once the model has its epsilon-rf. */
static inline void set_coulomb_type(tern_pair_model *m, int meaning)
{
    const bool conducting = meaning == COULOMB_CONDUCTING_FIELD;
    m->coulomb = conducting ? TERN_COULOMB_REACTION_FIELD : (tern_coulomb_kind)meaning;
    m->epsilon_rf = conducting ? 0.0 : m->epsilon_rf;
}

/* Makes the potential of a pull coordinate, once that has its reference. */
static inline void set_pull_bias(tern_bias *bias, int type, double k, const tern_variable *v)
{
    if (type == CONSTANT_FORCE) {
        bias->slope = k;
        return;
    }
    bias->strength = k, bias->at = v->expected, bias->rate = v->expected_rate;
    bias->side = (type == FLAT_BOTTOM) - (type == FLAT_BOTTOM_HIGH);
}

/* Sets the three weights of a flat-bottomed restraint. Returns false for an unknown geometry. */
static inline bool set_flat_bottom_axes(double geometry, double *weights)
{
    /* The axes that count, as bits: a sphere, a cylinder along z, layers across x, y and z, and
     * cylinders along x, y and z. */
    static const unsigned axes[8] = {7, 3, 1, 2, 4, 6, 5, 3};
    if (!(geometry >= 1 && geometry <= 8 && geometry == (int)geometry))
        return false;
    for (int k = 0; k < 3; k++)
        weights[k] = axes[(int)geometry - 1] >> k & 1;
    return true;
}

#endif
