/* The files of PRINT and METAD. */
#include "plumed/reader.h"

enum { MAX_FILES = 900, BIAS_DOUBLES = sizeof(tern_bias_report) / sizeof(double) };

/* Until the variables are all known, a bias's place counts from the first bias. Only such a column
 * has this stride. */
static table_column bias_column(int32_t bias, int32_t count, size_t field, double scale)
{
    return (table_column){(size_t)bias * BIAS_DOUBLES + field / sizeof(double), (size_t)count,
                          BIAS_DOUBLES, scale, 0.0};
}

static void place_column(const tern_colvar_set *set, table_column *column)
{
    column->first += column->stride == BIAS_DOUBLES ? BIAS_REPORT(set, 0, energy) : 0;
}

void tern_place_columns(reader *r)
{
    plumed_script *s = r->script;
    for (size_t f = 0; f < s->file_count; f++) {
        number_table *table = &s->files[f].table;
        place_column(&s->set, &table->gate);
        for (size_t k = 0; k < table->column_count; k++)
            place_column(&s->set, (table_column *)&table->columns[k]);
    }
}

static const char *keep(reader *r, const char *before, const char *text)
{
    text_builder copy = {.pool = &r->script->pool};
    tern_text_add(&copy, "%s%s", before, text);
    return copy.text;
}

/* One conversion of a double, and nothing else. METAD's gets a blank only if it has no width. */
static const char *take_format(reader *r, const char *otherwise, bool always_blank)
{
    const char *format = tern_take_text(r, "FMT"), *digits = "0123456789";
    if (!format)
        return otherwise;
    const char *at = format + (*format == '%');
    at += *at == '-' || *at == '+';
    const size_t width = strspn(at, digits);
    const bool dot = at[width] == '.';
    const size_t precision = dot ? strspn(at + width + 1, digits) : 0;
    at += width + dot + precision;
    at += *at == 'l';
    if (*format != '%' || width > 2 || precision > 2 || !*at || !strchr("eEfgG", *at) || at[1])
        tern_decline(r, "FMT is not one plain format of a number, such as %%10.4f");
    return keep(r, always_blank || width == 0 ? " " : "", format);
}

static bool take_restart(reader *r)
{
    const char *choice = tern_take_text(r, "RESTART");
    if (!choice || strcmp(choice, "AUTO") == 0)
        return r->restarts;
    if (strcmp(choice, "YES") != 0 && strcmp(choice, "NO") != 0)
        tern_decline(r, "RESTART is not YES, NO or AUTO");
    return *choice == 'Y';
}

static void add_file(reader *r, const char *usual_path, number_table table, int32_t bias)
{
    plumed_script *s = r->script;
    const char *path = tern_take_text(r, "FILE");
    path = path ? path : usual_path;
    const char *dot = path ? strrchr(path, '.') : NULL;
    if (!path || (dot && strcmp(dot, ".gz") == 0) || strlen(path) > 1000) {
        tern_decline(r, "Tern's %.60s needs a FILE, of up to 1000 letters and not .gz",
                     r->now.name);
        return;
    }
    path = tern_path_in(r->scratch, r->request->folder, path);
    if (s->file_count == MAX_FILES)
        tern_decline(r, "there are over %d files", MAX_FILES);
    for (size_t k = 0; k < s->file_count; k++)
        if (strcmp(s->files[k].table.path, path) == 0)
            tern_decline(r, "%.200s is written twice", path);
    table.path = keep(r, "", path);
    const script_file file = {table, take_restart(r), bias};
    READER_APPEND(r, s->files, s->file_count, script_file, file);
}

static void note_period(reader *r, text_builder *header, int32_t variable)
{
    const plumed_script *s = r->script;
    if (variable >= 0 && s->set.variables[variable].kind == TERN_VARIABLE_DIHEDRAL)
        tern_text_add(header, "#! SET min_%s -pi\n#! SET max_%s pi\n", s->names[variable],
                      s->names[variable]);
}

void tern_read_print(reader *r)
{
    named_value *values = NULL;
    const size_t count = tern_take_arguments(r, false, &values);
    table_column *columns = tern_pool_host(&r->script->pool, count, sizeof *columns);
    text_builder header = {.pool = &r->script->pool};
    if (!reader_ok(r))
        return;
    tern_text_add(&header, "#! FIELDS time");
    for (size_t k = 0; k < count; k++) {
        const named_value *v = &values[k];
        tern_text_add(&header, " %s", v->name);
        columns[k] = v->variable >= 0 ? column_at(VARIABLE_REPORT(v->variable, value), 1.0)
                                      : bias_column(v->bias, v->count, v->field, 1.0);
    }
    tern_text_add(&header, "\n");
    for (size_t k = 0; k < count; k++)
        note_period(r, &header, values[k].variable);
    number_table table = {
        .header = header.text, .time_format = " %f", .column_count = count, .columns = columns};
    table.format = take_format(r, " %f", true);
    table.interval = (int32_t)tern_take_integer(r, "STRIDE", 1, 1, INT32_MAX);
    add_file(r, NULL, table, -1);
}

void tern_add_hills_file(reader *r, double bias_factor, double gain)
{
    plumed_script *s = r->script;
    table_column *columns = tern_pool_host(&s->pool, 2 * MAX_AXES + 2, sizeof *columns);
    text_builder header = {.pool = &s->pool};
    if (!reader_ok(r))
        return;
    const int32_t bias = s->set.bias_count - 1;
    const tern_metadynamics *m = &s->set.biases[bias].hills;
    const size_t n = (size_t)m->axis_count;
    tern_text_add(&header, "#! FIELDS time");
    for (size_t k = 0; k < 2 * n; k++) {
        const tern_grid_axis *axis = &m->axes[k < n ? k : k - n];
        tern_text_add(&header, k < n ? " %s" : " sigma_%s", s->names[axis->variable]);
        columns[k] = k < n ? column_at(VARIABLE_REPORT(axis->variable, value), 1.0)
                           : (table_column){.constant = axis->width};
    }
    columns[2 * n] = bias_column(bias, 1, offsetof(tern_bias_report, height), gain);
    columns[2 * n + 1] = (table_column){.constant = bias_factor};
    tern_text_add(&header, " height biasf\n#! SET multivariate false\n"
                           "#! SET kerneltype stretched-gaussian\n");
    for (size_t k = 0; k < n; k++)
        note_period(r, &header, m->axes[k].variable);
    const char *format = take_format(r, " %22.16g", false);
    add_file(r, "HILLS",
             (number_table){NULL, header.text, format, format, m->interval, 2 * n + 2, columns,
                            bias_column(bias, 1, offsetof(tern_bias_report, hills), 1.0)},
             bias);
}
