/* The free-energy settings of a .tpr file. They are stored even if the feature is off. */
#include "fileio/tpr_settings.h"

enum { STORED_KINDS = TERN_LAMBDA_KINDS + 1 }; /* the last is for simulated tempering */

static double read_double(tern_cursor *c, bool used, const char *what)
{
    if (used)
        return tern_cursor_floating(c, sizeof(double), what);
    tern_cursor_take(c, 1, sizeof(double));
    return 0.0;
}

static size_t read_states(tpr_reader *r, tern_alchemy *a, bool used)
{
    tern_cursor *c = &r->cursor;
    a->state = max_int(tern_cursor_int(c), -1);
    a->lambda = read_double(c, used, "init-lambda");
    a->rate = read_double(c, used, "delta-lambda");
    const size_t count = tern_cursor_count(c, STORED_KINDS * sizeof(double), "lambda states");
    if (used && count > TERN_MAX_LAMBDA_STATES)
        tern_cursor_defer(c, "%zu lambda states, over the limit of %d", count,
                          TERN_MAX_LAMBDA_STATES);
    double *states =
        used ? tpr_allocate(r, r->pool, count * TERN_LAMBDA_KINDS, sizeof *states) : NULL;
    a->states = states, a->state_count = (int32_t)count;
    a->reported[TERN_LAMBDA_REST] = count == 0;
    for (size_t kind = 0; kind < STORED_KINDS && count > 0; kind++) {
        for (size_t k = 0; k < count; k++) {
            const double value = read_double(c, used, "a lambda");
            if (states && kind < TERN_LAMBDA_KINDS)
                states[k * TERN_LAMBDA_KINDS + kind] = value;
        }
        for (size_t k = 0; k < STORED_KINDS; k++) { /* each kind repeats these */
            const bool reported = tern_cursor_bool(c);
            if (k < TERN_LAMBDA_KINDS)
                a->reported[k] = reported;
        }
    }
    return count;
}

static void read_soft_core(tern_cursor *c, tern_soft_core *s, bool used)
{
    s->alpha = tern_cursor_real(c, "sc-alpha");
    s->power = tern_cursor_int(c);
    if (tern_cursor_real(c, "sc-r-power") != 6 && used && s->alpha != 0)
        tern_cursor_defer(c, "sc-r-power other than 6");
    s->sigma = tern_cursor_real(c, "sc-sigma");
    s->coulomb = tern_cursor_bool(c);
}

size_t tern_tpr_read_alchemy(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    const bool used = choose(c, &free_energy_option);
    tern_alchemy a = {0};
    const size_t states = read_states(r, &a, used);
    read_soft_core(c, &a.soft_core, used);
    a.interval = max_int(tern_cursor_int(c), 0);
    a.meant_for_edr = tern_cursor_int(c) != 0; /* in these two, yes comes first */
    a.derivatives = tern_cursor_int(c) == 0;
    tern_cursor_skip(c, 1, 0); /* the histograms of the energy file */
    tern_cursor_take(c, 1, sizeof(double));
    a.energy = (tern_printed_energy)choose(c, &dhdl_print_energy_option);
    if (r->version >= TPX_GAPSYS) {
        choose_if(c, &sc_function_option, used);
        tern_cursor_skip(c, 0, 3);
    }
    a.neighbours = tern_cursor_int(c);
    r->alchemy = used ? tpr_allocate(r, r->pool, 1, sizeof a) : NULL;
    if (r->alchemy)
        *r->alchemy = a;
    return states;
}
