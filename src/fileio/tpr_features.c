/* The features of a .tpr file that Tern lacks. Their options are stepped over so that the rest of
 * the file can be checked. */
#include "fileio/tpr_settings.h"

static bool refuse_switch(tern_cursor *c, const char *setting)
{
    const bool on = tern_cursor_bool(c);
    if (on)
        tern_cursor_defer(c, "%s", setting);
    return on;
}

static void skip_flags(tern_cursor *c, int count)
{
    for (int i = 0; i < count; i++)
        tern_cursor_bool(c);
}

static void skip_doubles(tern_cursor *c, size_t count)
{
    tern_cursor_take(c, count, sizeof(double));
}

/* Steps over a list of atoms or groups, and returns its length. */
static size_t skip_list(tern_cursor *c, const char *what)
{
    const size_t count = tern_cursor_count(c, 4, what);
    tern_cursor_skip(c, count, 0);
    return count;
}

void tern_tpr_read_multiple_steps(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    if (r->version >= TPX_MULTIPLE_STEPS && refuse_switch(c, "mts = yes"))
        tern_cursor_skip(c, 2 * tern_cursor_count(c, 8, "mts-levels"), 0);
}

void tern_tpr_read_implicit_solvent(tpr_reader *r)
{
    static const option solvent = {"implicit-solvent", {{"no", 0}, {"GBSA", REFUSE}}};
    tern_cursor *c = &r->cursor;
    if (r->version >= TPX_IMPLICIT_SOLVENT_GONE)
        return;
    tern_cursor_skip(c, 2, 2);
    choose(c, &solvent);
    tern_cursor_skip(c, 1, 6);
}

static void skip_expanded_ensemble(tpr_reader *r, size_t states)
{
    tern_cursor *c = &r->cursor;
    tern_cursor_skip(c, 0, states); /* init-lambda-weights */
    skip_flags(c, states > 0 && r->version < TPX_HISTOGRAM_COUNTS);
    tern_cursor_skip(c, 7, 1); /* the moves */
    skip_flags(c, 1);
    tern_cursor_skip(c, 3, 3); /* the weights */
    skip_flags(c, 1);
    tern_cursor_skip(c, 4, 2); /* when they stop changing */
    if (r->version >= TPX_HISTOGRAM_COUNTS)
        tern_cursor_skip(c, 0, 2 * states);
}

void tern_tpr_read_free_energy(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    const size_t states = tern_tpr_read_alchemy(r);
    const bool tempered = refuse_switch(c, "simulated-tempering = yes");
    if (tempered)
        tern_cursor_skip(c, 1, 2 + states);
    /* Tempering moves between its states as an expanded ensemble. */
    if (tempered ? tern_cursor_bool(c) : refuse_switch(c, "free-energy = expanded"))
        skip_expanded_ensemble(r, states);
}

static void skip_awh_bias(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    tern_cursor_skip(c, 3, 0); /* the target and the growth, with the doubles between them */
    skip_doubles(c, r->version >= TPX_AWH_GROWTH ? 3 : 2);
    if (r->version >= TPX_AWH_METRIC) {
        skip_flags(c, 1);
        skip_doubles(c, 1);
    }
    skip_doubles(c, 1); /* error-init */
    const size_t dimension_size = 8 + 7 * sizeof(double);
    const size_t dimensions = tern_cursor_count(c, dimension_size, "AWH dimensions");
    tern_cursor_skip(c, 1, 0); /* share-group */
    skip_flags(c, 1);          /* equilibrate-histogram */
    if (r->version >= TPX_AWH_TOLERANCE)
        skip_doubles(c, 1);
    tern_cursor_take(c, dimensions, dimension_size);
}

void tern_tpr_read_awh(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    if (!refuse_switch(c, "awh = yes"))
        return;
    const size_t biases = tern_cursor_count(c, 44, "AWH biases");
    tern_cursor_skip(c, 6, 0); /* the intervals, a seed of two words and the potential */
    skip_flags(c, 1);
    for (size_t i = 0; i < biases; i++)
        skip_awh_bias(r);
}

void tern_tpr_read_rotation(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    if (!refuse_switch(c, "rotation = yes"))
        return;
    const size_t groups = tern_cursor_count(c, 68, "rotation groups");
    tern_cursor_skip(c, 2, 0); /* the output */
    for (size_t i = 0; i < groups; i++) {
        tern_cursor_skip(c, 2, 0);
        const size_t atoms = skip_list(c, "rotated atoms");
        tern_cursor_skip(c, 2, 3 * atoms + 12); /* their reference, and the potential */
    }
}

void tern_tpr_read_interactive(tpr_reader *r)
{
    if (refuse_switch(&r->cursor, "IMD-group"))
        skip_list(&r->cursor, "IMD atoms");
}

void tern_tpr_read_walls(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    const int32_t walls = tern_cursor_index(c, 3, "nwall");
    if (walls > 0)
        tern_cursor_defer(c, "nwall = %d", walls);
    tern_cursor_skip(c, 3, 4); /* their form, which is stored even without any */
}

void tern_tpr_read_swaps(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    const int32_t axis = tern_cursor_index(c, 4, "swapcoords");
    if (axis == 0)
        return;
    tern_cursor_defer(c, "swapcoords = %c", "XYZ"[axis - 1]);
    const size_t groups = tern_cursor_count(c, 20, "swap groups");
    for (size_t i = 0; i < groups; i++) {
        tern_cursor_text(c);
        skip_list(c, "swapped atoms");
        tern_cursor_skip(c, 2, 0); /* the numbers wanted in the compartments */
    }
    skip_flags(c, 2);
    tern_cursor_skip(c, 2, 9); /* the schedule and the channels */
}

void tern_tpr_read_qmmm(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    const bool on = refuse_switch(c, "QMMM = yes");
    tern_cursor_skip(c, 1, 1);
    const uint64_t groups = (uint64_t)tern_cursor_index(c, INT32_MAX, "the number of QMMM-grps");
    if (on) /* each has nine integers, a flag and two reals */
        tern_cursor_take(c, groups, 36 + cursor_width(c, 1) + 2 * c->real_size);
}
