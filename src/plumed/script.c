/* The actions of a PLUMED input in turn, and the names of their values. */
#include <stdio.h>
#include <strings.h>

#include "plumed/reader.h"

enum { MAX_LABEL = 200 };

void tern_name_value(reader *r, const char *component, const char *suffix, named_value value)
{
    text_builder name = {.pool = &r->script->pool};
    if (r->value_count == MAX_VALUES)
        tern_decline(r, "there are over %d values", MAX_VALUES);
    tern_text_add(&name, "%s%s%s%s", r->now.label, component ? "." : "", component ? component : "",
                  suffix);
    value.name = name.text;
    READER_APPEND(r, r->values, r->value_count, named_value, value);
}

/* A star stands for all values, or for any label or any component. */
static bool matches(const char *pattern, const char *name)
{
    const char *dot = strchr(pattern, '.'), *component = strchr(name, '.');
    if (strcmp(pattern, "*") == 0 || strcmp(pattern, "*.*") == 0 || strcmp(pattern, name) == 0)
        return true;
    if (dot && strcmp(dot, ".*") == 0) {
        const size_t length = (size_t)(dot - pattern);
        return strncmp(pattern, name, length) == 0 && (!name[length] || name[length] == '.');
    }
    return component && *pattern == '*' && strcmp(pattern + 1, component) == 0;
}

size_t tern_take_arguments(reader *r, bool variables_only, named_value **out)
{
    char *rest = tern_take_text(r, "ARG");
    size_t count = 0;
    for (const char *item; reader_ok(r) && (item = tern_next_item(&rest));) {
        const size_t before = count;
        for (size_t k = 0; k < r->value_count && reader_ok(r); k++) {
            if (!matches(item, r->values[k].name))
                continue;
            if (variables_only && r->values[k].variable < 0)
                tern_decline(r, "Tern biases only variables, and not %.60s", r->values[k].name);
            if (count == MAX_VALUES || r->atom_budget < 100)
                tern_decline(r, "there are too many arguments");
            r->atom_budget -= reader_ok(r) ? 100 : 0;
            if ((*out = tern_array_extend(r->scratch, *out, count, sizeof **out)))
                (*out)[count++] = r->values[k];
        }
        if (count == before)
            tern_decline(r, "'%.60s' is not a value that Tern has", item);
    }
    if (count == 0)
        tern_decline(r, "%.60s needs ARG", r->now.name);
    return reader_ok(r) ? count : 0;
}

static void read_restart(reader *r)
{
    r->restarts = !tern_take_flag(r, "NO");
}

/* Rows reach the file as they are written. */
static void read_flush(reader *r)
{
    (void)tern_take_integer(r, "STRIDE", 1, 1, INT32_MAX);
}

/* It moves atoms by box vectors, which no variable here notices unless it has NOPBC. */
static void read_whole_molecules(reader *r)
{
    char key[32] = "ENTITY0";
    for (int k = 1; tern_take_atoms(r, key, k == 1).count > 0; k++)
        (void)snprintf(key, sizeof key, "ENTITY%d", k);
    read_flush(r);
    r->makes_whole = true;
}

static void read_units(reader *r)
{
    static const char *const ours[][2] = {{"LENGTH", "nm"}, {"ENERGY", "kj/mol"}, {"TIME", "ps"}};
    for (size_t k = 0; k < TERN_COUNT_OF(ours); k++) {
        const char *unit = tern_take_text(r, ours[k][0]);
        if (unit && strcmp(unit, ours[k][1]) != 0)
            tern_decline(r, "Tern takes only %s=%s", ours[k][0], ours[k][1]);
    }
}

static const struct {
    const char *name;
    void (*read)(reader *r);
} actions[] = {{"GROUP", tern_read_group},
               {"COM", tern_read_centre},
               {"CENTER", tern_read_centre},
               {"DISTANCE", tern_read_distance},
               {"ANGLE", tern_read_angle},
               {"TORSION", tern_read_torsion},
               {"COORDINATION", tern_read_coordination},
               {"RESTRAINT", tern_read_restraint},
               {"MOVINGRESTRAINT", tern_read_moving_restraint},
               {"UPPER_WALLS", tern_read_walls},
               {"LOWER_WALLS", tern_read_walls},
               {"METAD", tern_read_metadynamics},
               {"PRINT", tern_read_print},
               {"FLUSH", read_flush},
               {"RESTART", read_restart},
               {"WHOLEMOLECULES", read_whole_molecules},
               {"UNITS", read_units}};

static void settle_label(reader *r)
{
    const char *label = r->now.label ? r->now.label : tern_take_text(r, "LABEL");
    if (label && (strpbrk(label, ".*,@ \t\v\f") || strlen(label) > MAX_LABEL))
        tern_decline(r, "the label '%.60s' is too long, or has a dot or another sign", label);
    for (size_t k = 0; label && k < r->label_count; k++)
        if (strcmp(r->labels[k], label) == 0)
            tern_decline(r, "the label %.60s is used twice", label);
    text_builder number = {.pool = r->scratch};
    tern_text_add(&number, "@%zu", r->label_count);
    r->now.label = label ? label : number.text;
    if (r->label_count == MAX_ACTIONS)
        tern_decline(r, "there are over %d actions", MAX_ACTIONS);
    READER_APPEND(r, r->labels, r->label_count, const char *, r->now.label);
}

static void read_action(reader *r)
{
    size_t k = 0;
    while (k < TERN_COUNT_OF(actions) && strcasecmp(actions[k].name, r->now.name) != 0)
        k++;
    if (k == TERN_COUNT_OF(actions)) {
        tern_decline(r, "Tern has no action %.60s", r->now.name);
        return;
    }
    const bool sets_up = actions[k].read == read_restart || actions[k].read == read_units;
    if (sets_up && r->has_begun)
        tern_decline(r, "%s must come before the other actions", actions[k].name);
    r->has_begun |= !sets_up;
    settle_label(r);
    if (reader_ok(r))
        actions[k].read(r);
    tern_end_action(r);
    if (r->makes_whole && r->script->is_open)
        tern_decline(r, "Tern does not take NOPBC together with WHOLEMOLECULES");
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    const script_request *request = arguments;
    tern_context *ctx = scratch->ctx;
    const size_t atom_count = request->system->atom_count;
    reader r = {.script = object, .scratch = scratch, .request = request};
    r.restarts = request->restarts, r.atom_budget = 4000000 + 20 * atom_count;
    char *rest = NULL;
    size_t line = 0;
    TERN_TRY(tern_text_read(scratch, request->path, "PLUMED", UINT64_MAX, MAX_SCRIPT_BYTES, &rest));
    while (tern_next_action(&r, &rest, &line) && strcasecmp(r.now.name, "ENDPLUMED") != 0)
        read_action(&r);
    if (!reader_ok(&r))
        return r.status;
    tern_place_columns(&r);
    if (r.script->set.variable_count == 0 ||
        tern_colvars_check(ctx, atom_count, &r.script->set) == TERN_OK)
        return TERN_OK;
    char cause[sizeof ctx->message];
    memcpy(cause, ctx->message, sizeof cause);
    return tern_fail(ctx, TERN_ERR_UNSUPPORTED, "%.300s: %.600s", request->path, cause);
}

static const tern_class script_class = {sizeof(plumed_script), build, NULL};

tern_status tern_script_read(tern_context *ctx, const script_request *request, plumed_script **out)
{
    return tern_object_create(ctx, &script_class, request, out);
}

void tern_script_destroy(plumed_script *self)
{
    tern_object_destroy(&script_class, self);
}
