#include "mdrun/dhdl.h"

#include "topology/lambdas.h"

#define LAMBDA "\\xl\\f{}"
#define DELTA_H "\\xD\\f{}H"

/* The places of a row's values. */
enum { AT_TOTAL, AT_POTENTIAL, AT_PV, AT_SLOPES, AT_STATES = AT_SLOPES + TERN_LAMBDA_KINDS };

static const char *const names[TERN_LAMBDA_KINDS] = {
    "fep-lambda", "mass-lambda", "coul-lambda", "vdw-lambda", "bonded-lambda", "restraint-lambda"};

typedef struct draft {
    const tern_alchemy *alchemy;
    int reported;
    bool has_one_lambda; /* and no state: that has shorter legends */
    text_builder text;
    table_column *columns;
    size_t count;
} draft;

/* The reported components of a row, or without one their names. */
static void add_vector(draft *d, const double *row)
{
    const char *before = d->reported > 1 ? "(" : "";
    for (int kind = 0; kind < TERN_LAMBDA_KINDS; kind++) {
        if (!d->alchemy->reported[kind])
            continue;
        if (row)
            tern_text_add(&d->text, "%s%.4f", before, row[kind]);
        else
            tern_text_add(&d->text, "%s%s", before, names[kind]);
        before = ", ";
    }
    tern_text_add(&d->text, "%s", d->reported > 1 ? ")" : "");
}

static void add_subtitle(draft *d, double temperature, const double *start)
{
    const tern_alchemy *a = d->alchemy;
    tern_text_add(&d->text, "@ subtitle \"");
    if (temperature > 0)
        tern_text_add(&d->text, "T = %g (K) ", temperature);
    if (a->rate == 0 && d->has_one_lambda) {
        tern_text_add(&d->text, LAMBDA " = %.4f", a->lambda);
    } else if (a->rate == 0) {
        tern_text_add(&d->text, LAMBDA " state %d: ", a->state);
        add_vector(d, NULL);
        tern_text_add(&d->text, " = ");
        add_vector(d, start);
    }
    tern_text_add(&d->text, "\"\n@ legend on\n");
}

/* The legend is left open. */
static void add_column(draft *d, size_t place, const char *legend)
{
    tern_text_add(&d->text, "@ s%zu legend \"%s", d->count, legend);
    d->columns[d->count++] = column_at(place, 1.0);
}

static void add_columns(draft *d, const double *start, bool has_pv)
{
    const tern_alchemy *a = d->alchemy;
    if (a->energy == TERN_PRINT_TOTAL)
        add_column(d, AT_TOTAL, "Total Energy (kJ/mol)\"\n");
    else if (a->energy == TERN_PRINT_POTENTIAL)
        add_column(d, AT_POTENTIAL, "Potential Energy (kJ/mol)\"\n");
    for (size_t kind = 0; kind < TERN_LAMBDA_KINDS && a->derivatives; kind++) {
        if (!a->reported[kind])
            continue;
        add_column(d, AT_SLOPES + kind, "dH/d" LAMBDA " ");
        tern_text_add(&d->text, "%s %s%.4f\"\n", d->has_one_lambda ? LAMBDA : names[kind],
                      d->has_one_lambda ? "" : "= ", start[kind]);
    }
    const state_range states = reported_states(a);
    for (size_t state = (size_t)states.first; state < (size_t)states.end; state++) {
        add_column(d, AT_STATES + state,
                   d->has_one_lambda ? DELTA_H " " LAMBDA " " : DELTA_H " " LAMBDA " to ");
        add_vector(d, a->states + state * TERN_LAMBDA_KINDS);
        tern_text_add(&d->text, "\"\n");
    }
    if (has_pv && a->state >= 0)
        add_column(d, AT_PV, "pV (kJ/mol)\"\n");
}

number_table tern_dhdl_table(tern_pool *pool, const tern_parameters *p, bool has_pv)
{
    tern_alchemy a = *p->alchemy;
    draft d = {&a, .text = {.pool = pool},
               .columns =
                   tern_pool_host(pool, AT_STATES + (size_t)a.state_count, sizeof *d.columns)};
    double start[TERN_LAMBDA_KINDS];
    a.rate = 0.0;
    for (int kind = 0; kind < TERN_LAMBDA_KINDS; kind++)
        start[kind] = lambda_at(&a, 0, kind), d.reported += a.reported[kind];
    a.rate = p->alchemy->rate;
    d.has_one_lambda = a.state < 0 && d.reported == 1;
    const char *title = a.state_count > 0 ? "dH/d" LAMBDA " and " DELTA_H : "dH/d" LAMBDA;
    tern_text_add(&d.text,
                  "# Written by Tern\n@    title \"%s\"\n@    xaxis  label \"Time (ps)\"\n"
                  "@    yaxis  label \"%s (kJ/mol [" LAMBDA "]\\S-1\\N)\"\n@TYPE xy\n",
                  title, title);
    add_subtitle(&d, p->annealing ? 0.0 : p->piston.temperature, start);
    const size_t unnamed = d.text.length;
    if (d.columns)
        add_columns(&d, start, has_pv);
    if (d.text.text && a.state_count == 0) /* gmx bar then takes lambda from the subtitle */
        d.text.text[unnamed] = '\0';
    return (number_table){.header = d.text.text,
                          .time_format = "%.4f",
                          .format = " %#.8g",
                          .interval = a.interval,
                          .column_count = d.count,
                          .columns = d.columns};
}

tern_status tern_dhdl_write(tern_output *file, const number_table *table, const tern_alchemy *a,
                            const output_frame *frame)
{
    const tern_energy_value *q = frame->ledger.quantities;
    double values[AT_STATES + TERN_MAX_LAMBDA_STATES] = {
        q[QUANTITY_TOTAL].value, q[QUANTITY_POTENTIAL].value, q[QUANTITY_PV].value};
    for (int kind = 0; kind < TERN_LAMBDA_KINDS; kind++)
        values[AT_SLOPES + kind] = q[QUANTITY_SLOPES + kind].value;
    for (int32_t state = 0; state < a->state_count; state++)
        values[AT_STATES + state] = frame->differences[state];
    return tern_table_write_row(file, table, frame->time, values);
}
