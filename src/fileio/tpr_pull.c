/* The pull code's groups and coordinates, as centres, variables and biases. */
#include "core/units.h"
#include "fileio/tpr_settings.h"

enum { EXTERNAL_NUMBER = 5 };

static void read_group(tpr_reader *r, const tern_pull *pull, tern_centre *centre)
{
    tern_cursor *c = &r->cursor;
    const size_t atom_count = r->input->system.atom_count;
    const size_t count = tern_cursor_count(c, 4, "pulled atoms");
    int32_t *atoms = tpr_allocate(r, r->pool, count, sizeof *atoms);
    double *weights = tpr_allocate(r, r->pool, count, sizeof *weights);
    for (size_t i = 0; atoms && i < count; i++)
        atoms[i] = tern_cursor_index(c, atom_count, "a pulled atom");
    const size_t weight_count = tern_cursor_count(c, 4, "pull weights");
    if (weight_count != 0 && weight_count != count)
        tern_cursor_damaged(c, "%zu weights for a pull group of %zu atoms", weight_count, count);
    for (size_t i = 0; weights && i < count; i++)
        weights[i] = weight_count > 0 ? tern_cursor_real(c, "a pull weight") : 1.0;
    const int32_t reference = tern_cursor_int(c);
    if (count > 1 && reference < 0)
        tern_cursor_defer(c, "pull-group-pbcatom = -1");
    else if (count > 1 && (size_t)reference >= atom_count)
        tern_cursor_damaged(c, "a pull group whose pbcatom is not in the system");
    *centre = (tern_centre){count, atoms, weights,
                            pull->follows_centres ? TERN_IMAGING_PREVIOUS : TERN_IMAGING_REFERENCE,
                            reference};
}

static void read_three(tern_cursor *c, const char *what, double *values)
{
    for (int k = 0; k < 3; k++)
        values[k] = tern_cursor_real(c, what);
}

static void read_geometry(tpr_reader *r, size_t group_count, tern_variable *v)
{
    tern_cursor *c = &r->cursor;
    v->kind = (tern_variable_kind)choose(c, &pull_geometry_option);
    const int32_t count = tern_cursor_index(c, TERN_COUNT_OF(v->centres) + 1, "a number of groups");
    for (int32_t k = 0; k < count; k++)
        v->centres[k] = tern_cursor_index(c, group_count, "a pull group");
    for (int k = 0; k < 3; k++)
        v->ignored[k] = tern_cursor_int(c) == 0;
    if (r->version >= TPX_PULL_EXPRESSION)
        tern_cursor_text(c);
    read_three(c, "pull-coord-origin", v->origin);
    read_three(c, "pull-coord-vec", v->axis);
    v->guarded = true;
}

static void read_coordinate(tpr_reader *r, size_t group_count, tern_variable *v, tern_bias *bias)
{
    tern_cursor *c = &r->cursor;
    const uint8_t *stored = c->at;
    const int type = choose(c, &pull_type_option);
    if (c->status == TERN_OK && int_at(stored, 0) == EXTERNAL_NUMBER)
        tern_cursor_text(c); /* potential-provider */
    read_geometry(r, group_count, v);
    tern_cursor_bool(c); /* start, which grompp has added to init */
    const double unit = v->kind >= TERN_VARIABLE_ANGLE ? TERN_DEGREE : 1.0;
    v->expected = unit * tern_cursor_real(c, "pull-coord-init");
    v->expected_rate = unit * tern_cursor_real(c, "pull-coord-rate");
    const double k = tern_cursor_real(c, "pull-coord-k");
    if (tern_cursor_real(c, "pull-coord-kB") != k && r->alchemy)
        tern_cursor_defer(c, "pull-coord-kB other than pull-coord-k");
    set_pull_bias(bias, type, k, v);
}

void tern_tpr_read_pull(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    if (!tern_cursor_bool(c))
        return;
    const size_t groups = tern_cursor_count(c, 12, "pull groups");
    const size_t count = tern_cursor_count(c, 64, "pull coordinates");
    if (groups > TERN_MAX_COLVARS || count > TERN_MAX_COLVARS)
        tern_cursor_refuse(c, "over %d pull groups or coordinates", TERN_MAX_COLVARS);
    tern_pull *pull = tpr_allocate(r, r->pool, 1, sizeof *pull);
    tern_centre *centres = tpr_allocate(r, r->pool, groups, sizeof *centres);
    tern_variable *variables = tpr_allocate(r, r->pool, count, sizeof *variables);
    tern_bias *biases = tpr_allocate(r, r->pool, count, sizeof *biases);
    if (!pull || !centres || !variables || !biases)
        return;
    const double radius = tern_cursor_real(c, "pull-cylinder-r");
    tern_cursor_skip(c, 0, 1); /* constr-tol */
    pull->prints_centres = tern_cursor_bool(c);
    pull->prints_references = tern_cursor_bool(c);
    pull->prints_components = tern_cursor_bool(c);
    pull->position_interval = tern_cursor_int(c);
    pull->force_interval = tern_cursor_int(c);
    pull->follows_centres = r->version >= TPX_PULL_PREVIOUS_CENTRE && tern_cursor_bool(c);
    for (size_t i = 0; i < groups; i++)
        read_group(r, pull, &centres[i]);
    for (size_t i = 0; i < count; i++) {
        variables[i].radius = radius, biases[i].variable = (int32_t)i;
        read_coordinate(r, groups, &variables[i], &biases[i]);
    }
    pull->averages_positions = r->version >= TPX_PULL_AVERAGE && tern_cursor_bool(c);
    pull->averages_forces = r->version >= TPX_PULL_AVERAGE && tern_cursor_bool(c);
    pull->set = (tern_colvar_set){(int32_t)groups, (int32_t)count, (int32_t)count,
                                  centres,         variables,      biases};
    r->input->parameters.pull = pull;
}

void tern_tpr_weigh_pull_groups(tpr_reader *r)
{
    const tern_pull *pull = r->input->parameters.pull;
    for (int32_t k = 0; pull && k < pull->set.centre_count; k++) {
        const tern_centre *centre = &pull->set.centres[k];
        for (size_t i = 0; i < centre->atom_count; i++)
            ((double *)centre->weights)[i] *= r->input->system.masses[centre->atoms[i]];
    }
}
