/* The pull code's groups and coordinates, as centres, variables and biases. */
#include <stdio.h>

#include <tern/colvars.h>

#include "core/units.h"
#include "pbc/cell.h"
#include "prepare/mdp.h"

/* The key of a numbered group or coordinate. */
typedef struct numbered {
    char text[MAX_KEY_SIZE];
} numbered;

static numbered key_of(const char *kind, int32_t number, const char *part)
{
    numbered key;
    snprintf(key.text, sizeof key.text, "pull-%s%d-%s", kind, number, part);
    return key;
}

#define GROUP_KEY(part) key_of("group", number, part).text
#define COORD_KEY(part) key_of("coord", number, part).text

static tern_centre read_group(preparer *p, const tern_pull *pull, int32_t number)
{
    const tern_system *s = &p->input->system;
    const char *name = tern_mdp_text(p, GROUP_KEY("name"));
    const index_group g = name ? tern_find_group(p, name) : (index_group){0};
    if (g.count == 0)
        tern_mistake(p, "%s must name a group with atoms", GROUP_KEY("name"));
    int32_t *atoms = KEPT(p, int32_t, g.count);
    double *weights = KEPT(p, double, g.count);
    if (!atoms || !weights || g.count == 0)
        return (tern_centre){0};
    const bool weighted = tern_mdp_text(p, GROUP_KEY("weights"));
    if (weighted)
        tern_mdp_reals(p, GROUP_KEY("weights"), g.count, "one for each atom", weights);
    for (size_t i = 0; i < g.count; i++) {
        atoms[i] = g.atoms[i];
        weights[i] = (weighted ? weights[i] : 1.0) * s->masses[atoms[i]];
    }
    const int64_t given = tern_mdp_whole(p, GROUP_KEY("pbcatom"), 0, -1, (int64_t)s->atom_count);
    if (given < 0 && g.count > 1)
        tern_refuse(p, "%s = -1", GROUP_KEY("pbcatom"));
    const int32_t reference = g.count == 1 ? -1
                              : given > 0  ? (int32_t)given - 1
                                           : atoms[(g.count - 1) / 2];
    return (tern_centre){g.count, atoms, weights,
                         pull->follows_centres ? TERN_IMAGING_PREVIOUS : TERN_IMAGING_REFERENCE,
                         reference};
}

static size_t centre_count_of(const tern_variable *v)
{
    return v->kind == TERN_VARIABLE_DIHEDRAL ? 6 : v->kind == TERN_VARIABLE_ANGLE ? 4 : 2;
}

static void read_directions(preparer *p, int32_t number, tern_variable *v)
{
    uint8_t axes = tern_mdp_text(p, COORD_KEY("dim")) ? 0 : 7;
    if (!axes)
        tern_mdp_axes(p, COORD_KEY("dim"), 1, &axes);
    if (count_bits(axes) < (v->kind == TERN_VARIABLE_DIHEDRAL ? 3
                            : v->kind >= TERN_VARIABLE_ANGLE  ? 2
                                                              : 1))
        tern_mistake(p, "%s leaves too few dimensions for this geometry", COORD_KEY("dim"));
    if (tern_mdp_text(p, COORD_KEY("origin")))
        tern_mdp_reals(p, COORD_KEY("origin"), 3, "x, y and z", v->origin);
    if (v->centres[0] != 0 && (v->origin[0] != 0 || v->origin[1] != 0 || v->origin[2] != 0))
        tern_mistake(p, "%s needs 0 as the first of the groups", COORD_KEY("origin"));
    if (tern_mdp_text(p, COORD_KEY("vec")))
        tern_mdp_reals(p, COORD_KEY("vec"), 3, "x, y and z", v->axis);
    const double length = hypot(hypot(v->axis[0], v->axis[1]), v->axis[2]);
    const bool directed = v->kind != TERN_VARIABLE_DISTANCE && centre_count_of(v) == 2;
    if (directed && length == 0)
        tern_mistake(p, "this geometry needs a direction in %s", COORD_KEY("vec"));
    else if (!directed && length > 0)
        tern_remark(p, "this geometry does not use %s", COORD_KEY("vec"));
    for (int k = 0; k < 3; k++) {
        v->ignored[k] = !(axes >> k & 1);
        if (directed && v->ignored[k] && v->axis[k] != 0)
            tern_mistake(p, "%s has a part that %s leaves out", COORD_KEY("vec"), COORD_KEY("dim"));
        if (v->kind == TERN_VARIABLE_PERIODIC_DIRECTION && v->axis[k] != 0 &&
            p->input->parameters.piston.compressibility[k] != 0)
            tern_mistake(p, "direction-periodic needs a box that is fixed along %s",
                         COORD_KEY("vec"));
        if (directed && length > 0)
            v->axis[k] = (float)(v->axis[k] / length);
    }
}

static double unit_of(const tern_variable *v)
{
    return v->kind >= TERN_VARIABLE_ANGLE ? TERN_DEGREE : 1.0;
}

static void read_variable(preparer *p, int32_t number, int32_t group_count, tern_variable *v)
{
    v->radius = mdp_real(p, "pull-cylinder-r", 1.5);
    v->kind = (tern_variable_kind)tern_mdp_meaning(
        p, COORD_KEY("geometry"), tern_mdp_text(p, COORD_KEY("geometry")), &pull_geometry_option);
    const word_list groups = tern_mdp_words(p, COORD_KEY("groups"));
    if (groups.count != centre_count_of(v))
        tern_mistake(p, "%s needs %zu groups for this geometry", COORD_KEY("groups"),
                     centre_count_of(v));
    for (size_t k = 0; k < groups.count && is_ok(p); k++)
        v->centres[k] =
            (int32_t)tern_whole_number(p, groups.words[k], "a pull group", 0, group_count - 1);
    if (v->centres[0] == v->centres[1])
        tern_mistake(p, "%s begins with the same group twice", COORD_KEY("groups"));
    read_directions(p, number, v);
    v->expected_rate = unit_of(v) * mdp_real(p, COORD_KEY("rate"), 0.0);
}

/* A centre is sure only if its atoms are within a quarter of the box from its reference. */
static void check_extent(preparer *p, const tern_pull *pull, const tern_variable *v, int32_t number)
{
    const tern_triangular *b = &p->input->box;
    const tern_centre *c = &pull->set.centres[number];
    const tern_lattice lattice = {*b, triangular_diagonal(1 / b->xx, 1 / b->yy, 1 / b->zz)};
    const tern_vec3 used = vec3(!v->ignored[0], !v->ignored[1], !v->ignored[2]);
    const tern_vec3 edges = vec3(b->xx, hypotf(b->yx, b->yy), hypotf(hypotf(b->zx, b->zy), b->zz));
    const bool skewed = b->yx != 0 || b->zx != 0 || b->zy != 0;
    const float reach = vec3_norm2(vec3(used.x * edges.x, used.y * edges.y, used.z * edges.z));
    for (size_t i = 0; c->atom_count > 1 && i < c->atom_count && is_ok(p); i++) {
        const tern_vec3 whole =
            lattice_between(&lattice, p->input->x[c->atoms[i]], p->input->x[c->reference]);
        const tern_vec3 d = vec3(4 * used.x * whole.x, 4 * used.y * whole.y, 4 * used.z * whole.z);
        if (skewed ? vec3_norm2(d) > reach
                   : fabsf(d.x) > b->xx || fabsf(d.y) > b->yy || fabsf(d.z) > b->zz)
            MDP_REQUIRE(p, GROUP_KEY("name"),
                        pull->follows_centres && mdp_int(p, GROUP_KEY("pbcatom"), 0, -1) > 0,
                        "pull group %d reaches over a quarter of the box from its reference atom; "
                        "set a central one as %s, and pull-pbc-ref-prev-step-com = yes",
                        number, GROUP_KEY("pbcatom"));
    }
}

static tern_status measure_in(tern_context *cpu, tern_pbc **pbc, tern_colvars **colvars,
                              preparer *p, const tern_colvar_set *set, double *values)
{
    const tern_run_input *input = p->input;
    const tern_parameters *s = &input->parameters;
    TERN_TRY(tern_pbc_create(cpu, &input->box, pbc));
    TERN_TRY(tern_colvars_create(cpu, *pbc, input->system.atom_count, set, colvars));
    double *state = SCRATCH(p, double, tern_colvars_state_offset(*colvars, set->bias_count));
    TERN_TRY(p->status);
    const tern_moment moment = {{.offset = s->first_step}, s->time_origin, s->time_step, 0, -1};
    TERN_TRY(tern_colvars_start(*colvars, input->x, state));
    TERN_TRY(tern_colvars_evaluate(*colvars, input->x, &moment, state));
    TERN_TRY(tern_context_wait(cpu));
    size_t length;
    const tern_variable_report *reports = (const void *)tern_colvars_report(*colvars, &length);
    for (int32_t k = 0; k < set->variable_count; k++)
        values[k] = reports[k].value;
    return TERN_OK;
}

/* The variables at the start, on the CPU whatever the caller's back end. */
static void measure(preparer *p, const tern_colvar_set *set, double *values)
{
    tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
    options.thread_count = 1;
    tern_context *cpu = NULL;
    tern_pbc *pbc = NULL;
    tern_colvars *colvars = NULL;
    tern_status status = tern_context_create(&options, &cpu);
    if (status == TERN_OK)
        status = measure_in(cpu, &pbc, &colvars, p, set, values);
    tern_mdp_text(p, "pull");
    if (status != TERN_OK)
        tern_report(p, status == TERN_ERR_MEMORY ? status : TERN_ERR_FORMAT,
                    "the pull coordinates cannot be measured: %s",
                    cpu ? tern_context_message(cpu) : tern_status_string(status));
    tern_colvars_destroy(colvars);
    tern_pbc_destroy(pbc);
    tern_context_destroy(cpu);
}

static void read_bias(preparer *p, int32_t number, double start, tern_variable *v, tern_bias *bias)
{
    const int type = tern_mdp_meaning(p, COORD_KEY("type"), tern_mdp_text(p, COORD_KEY("type")),
                                      &pull_type_option);
    const double offset = tern_mdp_flag(p, COORD_KEY("start")) ? start / unit_of(v) : 0.0;
    const double at = (float)(mdp_real(p, COORD_KEY("init"), 0.0) + offset);
    const bool angular = v->kind >= TERN_VARIABLE_ANGLE;
    const double least = v->kind == TERN_VARIABLE_DIHEDRAL ? -180 : 0;
    if ((angular || v->kind == TERN_VARIABLE_DISTANCE) && (at < least || (angular && at > 180)))
        tern_mistake(p, "pull coordinate %d would start at %g, which its geometry rules out",
                     number, at);
    v->expected = unit_of(v) * at, v->guarded = true;
    bias->variable = number - 1;
    const double k = mdp_real(p, COORD_KEY("k"), 0.0);
    if (p->alchemy && mdp_real(p, COORD_KEY("kB"), k) != k)
        tern_refuse(p, "pull-coord-kB other than pull-coord-k");
    set_pull_bias(bias, type, k, v);
}

static void check_unused(preparer *p, const char *kind, int32_t count, const char *part)
{
    if (tern_mdp_text(p, key_of(kind, count + 1, part).text))
        tern_mistake(p, "this is past pull-n%ss = %d", kind, count);
}

void tern_make_pull(preparer *p)
{
    if (!tern_mdp_flag(p, "pull"))
        return;
    const int32_t groups =
        1 + (int32_t)tern_mdp_whole(p, "pull-ngroups", 1, 1, TERN_MAX_COLVARS - 1);
    const int32_t count = (int32_t)tern_mdp_whole(p, "pull-ncoords", 1, 1, TERN_MAX_COLVARS);
    check_unused(p, "group", groups - 1, "name");
    check_unused(p, "coord", count, "groups");
    tern_pull *pull = KEPT(p, tern_pull, 1);
    tern_centre *centres = KEPT(p, tern_centre, (size_t)groups);
    tern_variable *variables = KEPT(p, tern_variable, (size_t)count);
    tern_bias *biases = KEPT(p, tern_bias, (size_t)count);
    double *starts = SCRATCH(p, double, (size_t)count);
    if (!pull || !centres || !variables || !biases || !starts)
        return;
    *pull = (tern_pull){{groups, count, 0, centres, variables, biases},
                        mdp_int(p, "pull-nstxout", 50, 0),
                        mdp_int(p, "pull-nstfout", 50, 0),
                        tern_mdp_flag(p, "pull-print-com"),
                        tern_mdp_flag(p, "pull-print-ref-value"),
                        tern_mdp_flag(p, "pull-print-components"),
                        tern_mdp_flag(p, "pull-xout-average"),
                        tern_mdp_flag(p, "pull-fout-average"),
                        tern_mdp_flag(p, "pull-pbc-ref-prev-step-com")};
    for (int32_t k = 1; k < groups && is_ok(p); k++)
        centres[k] = read_group(p, pull, k);
    centres[0].imaging = centres[1].imaging, centres[0].reference = -1;
    for (int32_t k = 0; k < count && is_ok(p); k++) {
        tern_variable *v = &variables[k];
        read_variable(p, k + 1, groups, v);
        for (size_t i = v->kind == TERN_VARIABLE_CYLINDER; i < centre_count_of(v); i++)
            check_extent(p, pull, v, v->centres[i]);
    }
    if (is_ok(p))
        measure(p, &pull->set, starts);
    for (int32_t k = 0; k < count && is_ok(p); k++)
        read_bias(p, k + 1, starts[k], &variables[k], &biases[k]);
    pull->set.bias_count = count;
    p->input->parameters.pull = pull;
}
