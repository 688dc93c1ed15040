/* RESTRAINT, MOVINGRESTRAINT, the walls and METAD. All but the last make a bias for each argument.
 */
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "plumed/reader.h"

#define FIELD(name) offsetof(tern_bias_report, name)

/* The name of a bias's state follows from its label, its variables, its grid and a number: that
 * of its argument, or the bits of its bias factor. */
static void add_bias(reader *r, tern_bias bias, uint64_t number)
{
    plumed_script *s = r->script;
    text_builder about = {.pool = r->scratch}, name = {.pool = &s->pool};
    tern_text_add(&about, "%s %" PRIu64 " %d", r->now.label, number, bias.kind);
    for (int32_t k = 0; k < argument_count(&bias); k++) {
        uint64_t ends[2];
        memcpy(&ends[0], &bias.hills.axes[k].low, sizeof *ends);
        memcpy(&ends[1], &bias.hills.axes[k].high, sizeof *ends);
        tern_text_add(&about, " %s %" PRIx64 " %" PRIx64 " %d", s->names[argument_of(&bias, k)],
                      ends[0], ends[1], bias.hills.axes[k].bins);
    }
    if (!reader_ok(r))
        return;
    tern_text_add(&name, "plumed.");
    tern_text_add_digest(&name, about.text);
    int32_t name_count = s->set.bias_count;
    READER_APPEND(r, s->state_names, name_count, const char *, name.text);
    READER_APPEND(r, s->set.biases, s->set.bias_count, tern_bias, bias);
}

static void name_sum(reader *r, const char *component, size_t count, size_t field)
{
    const int32_t first = r->script->set.bias_count - (int32_t)count;
    tern_name_value(r, component, "", (named_value){NULL, -1, first, (int32_t)count, field});
}

static void name_usual(reader *r, size_t count)
{
    name_sum(r, "bias", count, FIELD(energy));
    name_sum(r, "force2", count, FIELD(squared_force));
}

/* A number for each argument. NULL after a failure. */
static double *take_each(reader *r, const char *key, size_t count, double otherwise)
{
    double *values = tern_pool_host(r->scratch, count + 1, sizeof *values);
    for (size_t k = 0; values && k < count; k++)
        values[k] = otherwise;
    if (values)
        tern_take_numbers(r, key, count, values);
    return reader_ok(r) ? values : NULL;
}

void tern_read_restraint(reader *r)
{
    named_value *arguments = NULL;
    const size_t n = tern_take_arguments(r, true, &arguments);
    const double *at = take_each(r, "AT", n, NAN), *kappa = take_each(r, "KAPPA", n, 0.0);
    const double *slope = take_each(r, "SLOPE", n, 0.0);
    for (size_t k = 0; k < n && reader_ok(r); k++)
        add_bias(r,
                 (tern_bias){.variable = arguments[k].variable,
                             .at = at[k],
                             .strength = kappa[k],
                             .slope = slope[k]},
                 k);
    name_usual(r, n);
}

void tern_read_walls(reader *r)
{
    named_value *arguments = NULL;
    const size_t n = tern_take_arguments(r, true, &arguments);
    const double *at = take_each(r, "AT", n, NAN), *kappa = take_each(r, "KAPPA", n, NAN);
    const double *offset = take_each(r, "OFFSET", n, 0.0), *scale = take_each(r, "EPS", n, 1.0);
    const double *power = take_each(r, "EXP", n, 2.0);
    for (size_t k = 0; k < n && reader_ok(r); k++)
        add_bias(r,
                 (tern_bias){.kind = TERN_BIAS_WALL,
                             .variable = arguments[k].variable,
                             .side = strcasecmp(r->now.name, "UPPER_WALLS") == 0 ? 1 : -1,
                             .at = at[k],
                             .strength = kappa[k],
                             .offset = offset[k],
                             .scale = scale[k],
                             .power = power[k]},
                 k);
    name_usual(r, n);
}

/* Returns the number of points. Each argument's are `most` apart in `points`. */
static int32_t take_waypoints(reader *r, size_t n, size_t most, tern_waypoint *points)
{
    double *at = take_each(r, "AT0", n, NAN), *kappa = take_each(r, "KAPPA0", n, NAN);
    for (size_t p = 0; reader_ok(r); p++) {
        char keys[3][32];
        (void)snprintf(keys[0], sizeof keys[0], "STEP%zu", p);
        (void)snprintf(keys[1], sizeof keys[1], "AT%zu", p);
        (void)snprintf(keys[2], sizeof keys[2], "KAPPA%zu", p);
        const int64_t step = tern_take_integer(r, keys[0], p == 0 ? NAN : -1.0, 0, 0x1p53);
        if (step < 0 || !reader_ok(r))
            return (int32_t)p;
        if (p > 0)
            tern_take_numbers(r, keys[1], n, at), tern_take_numbers(r, keys[2], n, kappa);
        for (size_t k = 0; k < n; k++)
            points[k * most + p] = (tern_waypoint){step, at[k], kappa[k]};
    }
    return 0;
}

void tern_read_moving_restraint(reader *r)
{
    named_value *arguments = NULL;
    const size_t n = tern_take_arguments(r, true, &arguments), most = r->now.word_count;
    char *sides = tern_take_text(r, "VERSE");
    for (const char *side; (side = tern_next_item(&sides));)
        if (strcmp(side, "B") != 0)
            tern_decline(r, "Tern's MOVINGRESTRAINT takes only VERSE=B");
    if (n * most > TERN_MAX_COLVARS)
        tern_decline(r, "MOVINGRESTRAINT has too many arguments and steps");
    tern_waypoint *points =
        reader_ok(r) ? tern_pool_host(&r->script->pool, n * most, sizeof *points) : NULL;
    const int32_t count = points ? take_waypoints(r, n, most, points) : 0;
    const int32_t first = r->script->set.bias_count;
    for (size_t k = 0; k < n && reader_ok(r); k++)
        add_bias(r,
                 (tern_bias){.variable = arguments[k].variable,
                             .waypoint_count = count,
                             .waypoints = points + k * most},
                 k);
    name_usual(r, n);
    for (size_t k = 0; k < n && reader_ok(r); k++) {
        const int32_t bias = first + (int32_t)k;
        tern_name_value(r, arguments[k].name, "_cntr", (named_value){NULL, -1, bias, 1, FIELD(at)});
        tern_name_value(r, arguments[k].name, "_work",
                        (named_value){NULL, -1, bias, 1, FIELD(work)});
        tern_name_value(r, arguments[k].name, "_kappa",
                        (named_value){NULL, -1, bias, 1, FIELD(strength)});
    }
    name_sum(r, "work", n, FIELD(work));
}

/* The finer of GRID_BIN and GRID_SPACING counts, and without either a fifth of a hill's width. */
static void take_grid(reader *r, size_t n, const named_value *arguments, tern_metadynamics *m)
{
    double low[MAX_AXES] = {0}, bins[MAX_AXES] = {1, 1}, spacing[MAX_AXES] = {INFINITY, INFINITY};
    if (!tern_take_numbers(r, "GRID_MIN", n, low))
        tern_decline(r, "Tern's METAD needs GRID_MIN and GRID_MAX");
    const double *high = take_each(r, "GRID_MAX", n, NAN), *width = take_each(r, "SIGMA", n, NAN);
    const bool counted = tern_take_numbers(r, "GRID_BIN", n, bins);
    const bool spaced = tern_take_numbers(r, "GRID_SPACING", n, spacing);
    for (size_t k = 0; k < n && reader_ok(r); k++) {
        const double gap = counted || spaced ? spacing[k] : 0.2 * width[k];
        const double count = fmax(bins[k], ceil((high[k] - low[k]) / gap));
        if (!(gap > 0 && bins[k] >= 1 && count == floor(count) && count <= TERN_MAX_GRID_POINTS))
            tern_decline(r, "the grid needs a whole number of bins from 1 to %d",
                         TERN_MAX_GRID_POINTS);
        else
            m->axes[k] =
                (tern_grid_axis){arguments[k].variable, (int32_t)count, low[k], high[k], width[k]};
    }
}

void tern_read_metadynamics(reader *r)
{
    named_value *arguments = NULL;
    const size_t n = tern_take_arguments(r, true, &arguments);
    if (n > MAX_AXES)
        tern_decline(r, "Tern's METAD takes one or two arguments");
    if (!reader_ok(r))
        return;
    tern_metadynamics m = {.axis_count = (int32_t)n};
    take_grid(r, n, arguments, &m);
    m.height = tern_take_number(r, "HEIGHT", NAN);
    m.interval = (int32_t)tern_take_integer(r, "PACE", NAN, 1, INT32_MAX);
    const double factor = tern_take_number(r, "BIASFACTOR", -1.0);
    const double temperature = tern_take_number(r, "TEMP", r->request->temperature);
    if (factor != -1 && !(factor > 1 && temperature > 0))
        tern_decline(r, "Tern's METAD needs a BIASFACTOR over 1, and TEMP or one ref-t");
    m.tempering = factor > 1 ? TERN_BOLTZMANN * temperature * (factor - 1) : 0.0;
    if (!reader_ok(r))
        return;
    uint64_t bits;
    memcpy(&bits, &factor, sizeof bits);
    add_bias(r, (tern_bias){.kind = TERN_BIAS_METADYNAMICS, .hills = m}, bits);
    name_sum(r, "bias", 1, FIELD(energy));
    tern_add_hills_file(r, factor, factor > 1 ? factor / (factor - 1) : 1.0);
}
