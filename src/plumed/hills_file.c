/* Building a metadynamics bias anew from the list of its hills. */
#include "plumed/reader.h"

/* What a row is read for: a centre and a width for each axis, and then these. */
enum { WANTED_HEIGHT = 2 * MAX_AXES, WANTED_COUNT, MAX_FIELDS = 64 };

typedef struct hills_reader {
    const plumed_script *script;
    const script_file *file;
    const tern_metadynamics *hills;
    size_t line, field_count;
    int places[WANTED_COUNT]; /* in a row, or -1 */
} hills_reader;

static tern_status refuse(const hills_reader *h, const char *what, const char *name)
{
    return tern_fail(h->script->pool.ctx, TERN_ERR_FORMAT,
                     "cannot restart from %.400s: line %zu %s%.100s", h->file->table.path, h->line,
                     what, name);
}

static tern_status read_fields(hills_reader *h, char *rest)
{
    memset(h->places, -1, sizeof h->places);
    h->field_count = 0;
    for (const char *field; (field = tern_next_item(&rest)); h->field_count++) {
        if (h->field_count == MAX_FIELDS)
            return refuse(h, "has too many fields", "");
        if (strcmp(field, "height") == 0)
            h->places[WANTED_HEIGHT] = (int)h->field_count;
        const bool width = strncmp(field, "sigma_", 6) == 0;
        for (int32_t k = 0; k < h->hills->axis_count; k++) {
            const char *name = h->script->names[h->hills->axes[k].variable];
            if (strcmp(field, name) == 0)
                h->places[k] = (int)h->field_count;
            else if (width && strcmp(field + 6, name) == 0)
                h->places[MAX_AXES + k] = (int)h->field_count;
        }
    }
    for (int32_t k = 0; k < h->hills->axis_count; k++)
        if (h->places[k] < 0 || h->places[MAX_AXES + k] < 0)
            return refuse(h, "lacks the centre or the sigma of ",
                          h->script->names[h->hills->axes[k].variable]);
    return h->places[WANTED_HEIGHT] < 0 ? refuse(h, "lacks the height", "") : TERN_OK;
}

static tern_status read_heading(hills_reader *h, char *rest)
{
    const char *kind = tern_next_item(&rest);
    if (!kind)
        return TERN_OK;
    if (strcmp(kind, "FIELDS") == 0)
        return read_fields(h, rest);
    const char *key = tern_next_item(&rest), *value = tern_next_item(&rest);
    if (!key || !value || strcmp(kind, "SET") != 0)
        return TERN_OK;
    if ((strcmp(key, "multivariate") == 0 && strcmp(value, "false") != 0) ||
        (strcmp(key, "kerneltype") == 0 && strcmp(value, "stretched-gaussian") != 0 &&
         strcmp(value, "gaussian") != 0))
        return refuse(h, "has hills that only PLUMED reads, by its ", key);
    return TERN_OK;
}

/* As PLUMED does, it takes the heights to be scaled for the bias factor of this run. */
static tern_status read_hill(const hills_reader *h, char *rest, tern_colvars *colvars,
                             double *state)
{
    double row[MAX_FIELDS], wanted[WANTED_COUNT];
    size_t count = 0;
    for (const char *item; (item = tern_next_item(&rest)); count++)
        if (count < h->field_count && !tern_parse_number(item, &row[count]))
            return refuse(h, "has what is not a number: ", item);
    if (count == 0)
        return TERN_OK;
    if (count != h->field_count)
        return refuse(h, "does not have a number for each of the FIELDS above it", "");
    for (int k = 0; k < WANTED_COUNT; k++)
        wanted[k] = h->places[k] >= 0 ? row[h->places[k]] : 1.0;
    if (!(wanted[MAX_AXES] > 0 && wanted[MAX_AXES + 1] > 0))
        return refuse(h, "has a sigma that is not positive", "");
    const number_table *table = &h->file->table;
    const double height = wanted[WANTED_HEIGHT] / table->columns[table->column_count - 2].scale;
    return tern_colvars_put_hill(colvars, h->file->bias, wanted, wanted + MAX_AXES, height, state);
}

tern_status tern_script_read_hills(const plumed_script *self, const script_file *file,
                                   uint64_t size, tern_colvars *colvars, double *state)
{
    hills_reader h = {self, file, .hills = &self->set.biases[file->bias].hills};
    tern_pool memory = tern_pool_of(self->pool.ctx);
    char *rest = NULL;
    tern_status status =
        tern_text_read(&memory, file->table.path, "hills", size, (uint64_t)4 << 30, &rest);
    if (status == TERN_ERR_IO)
        tern_extend_message(memory.ctx, "; METAD restarts from it, unless it has RESTART=NO");
    for (char *line; status == TERN_OK && (line = tern_text_line(&rest));) {
        h.line++;
        line += strspn(line, " \t");
        const bool heading = strncmp(line, "#!", 2) == 0;
        if (!heading)
            line[strcspn(line, "#")] = '\0';
        status = heading ? read_heading(&h, line + 2) : read_hill(&h, line, colvars, state);
    }
    tern_pool_clear(&memory);
    return status;
}
