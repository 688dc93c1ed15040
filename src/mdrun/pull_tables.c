/* The columns and headings of pullx.xvg and pullf.xvg, which gmx wham counts on. */
#include <stdio.h>

#include "colvar/layout.h"
#include "mdrun/steering.h"

typedef struct draft {
    const tern_pull *pull;
    size_t base; /* of the values in a frame's report */
    table_column *columns;
    size_t count;
    text_builder legends;
} draft;

static void add(draft *d, int32_t coordinate, const char *legend, size_t place, double scale)
{
    tern_text_add(&d->legends, "@ s%zu legend \"%d%s\"\n", d->count, coordinate + 1, legend);
    d->columns[d->count++] = column_at(d->base + place, scale);
}

static void add_vector(draft *d, int32_t coordinate, const char *name, size_t place)
{
    for (size_t axis = 0; axis < 3; axis++) {
        char legend[64];
        (void)snprintf(legend, sizeof legend, "%s%c", name, "XYZ"[axis]);
        if (!d->pull->set.variables[coordinate].ignored[axis])
            add(d, coordinate, legend, place + axis, 1.0);
    }
}

static bool is_angle(const tern_variable *v)
{
    return v->kind >= TERN_VARIABLE_ANGLE && v->kind <= TERN_VARIABLE_DIHEDRAL;
}

static void add_position(draft *d, int32_t k)
{
    const tern_colvar_set *set = &d->pull->set;
    const tern_variable *v = &set->variables[k];
    const int32_t vectors = vector_count(v->kind);
    const double unit = is_angle(v) ? 1.0 / TERN_DEGREE : 1.0;
    char name[48] = " d";
    add(d, k, "", VARIABLE_REPORT(k, value), unit);
    if (d->pull->prints_references)
        add(d, k, " ref", VARIABLE_REPORT(k, expected), unit);
    for (int32_t j = 0; d->pull->prints_components && j < vectors; j++) {
        if (vectors > 1)
            (void)snprintf(name, sizeof name, " g %d-%d d", 2 * j + 1, 2 * j + 2);
        add_vector(d, k, name, VARIABLE_REPORT(k, vectors) + 3 * (size_t)j);
    }
    for (int32_t end = 0; d->pull->prints_centres && end < 2 * vectors; end++) {
        (void)snprintf(name, sizeof name, " g %d ", end + 1);
        add_vector(d, k, name,
                   end == 0 && v->kind == TERN_VARIABLE_CYLINDER
                       ? VARIABLE_REPORT(k, base)
                       : CENTRE_REPORT(set, v->centres[end]));
    }
}

number_table tern_pull_table(tern_pool *pool, const run_steering *steering, int which)
{
    const tern_pull *pull = steering->pull;
    const bool forces = which == PULL_FORCES;
    const bool averaged = forces ? pull->averages_forces : pull->averages_positions;
    const size_t most = (2 + 9 * MAX_VECTORS) * (size_t)pull->set.variable_count;
    draft d = {pull, averaged ? (size_t)(1 + which) * steering->pulled.report_count : 0,
               tern_pool_host(pool, most, sizeof *d.columns), .legends = {.pool = pool}};
    bool angles = false;
    for (int32_t k = 0; d.columns && k < pull->set.variable_count; k++) {
        angles |= is_angle(&pull->set.variables[k]);
        if (forces)
            add(&d, k, "", VARIABLE_REPORT(k, force), 1.0);
        else
            add_position(&d, k);
    }
    text_builder header = {.pool = pool};
    tern_text_add(&header,
                  "# Written by Tern\n@    title \"Pull %s%s\"\n@    xaxis  label \"Time (ps)\"\n"
                  "@    yaxis  label \"%s%s)\"\n@TYPE xy\n",
                  averaged ? "Average " : "", forces ? "force" : "COM",
                  forces ? "Force (kJ/mol/nm" : "Position (nm",
                  !angles  ? ""
                  : forces ? ", kJ/mol/rad"
                           : ", deg");
    if (d.count > 1 && d.legends.text)
        tern_text_add(&header, "@ legend on\n%s", d.legends.text);
    return (number_table){.header = header.text,
                          .time_format = "%.4f",
                          .format = "\t%g",
                          .interval = forces ? pull->force_interval : pull->position_interval,
                          .column_count = d.count,
                          .columns = d.columns};
}
