/* The checkpoint object, and how a checkpoint relates to a run's settings. */
#include "fileio/cpt.h"

#include "core/inline.h"

/* By GROMACS's numbers. */
static const char *const integrator_names[] = {"md",    "steep",      "cg",   "bd",   "sd2",
                                               "nm",    "l-bfgs",     "tpi",  "tpic", "sd",
                                               "md-vv", "md-vv-avek", "mimic"};
static const int32_t integrator_numbers[] = {[TERN_INTEGRATOR_LEAPFROG] = 0,
                                             [TERN_INTEGRATOR_LANGEVIN] = 9,
                                             [TERN_INTEGRATOR_VELOCITY_VERLET] = 10,
                                             [TERN_INTEGRATOR_STEEPEST_DESCENT] = 1,
                                             [TERN_INTEGRATOR_CONJUGATE_GRADIENT] = 2};

int32_t tern_cpt_integrator_number(tern_integrator integrator)
{
    return (size_t)integrator < TERN_COUNT_OF(integrator_numbers) ? integrator_numbers[integrator]
                                                                  : -1;
}

tern_integrator tern_cpt_read_integrator(tern_cursor *c)
{
    const int32_t number = tern_cursor_index(c, TERN_COUNT_OF(integrator_names), "the integrator");
    for (size_t i = 0; i < TERN_COUNT_OF(integrator_numbers); i++)
        if (integrator_numbers[i] == number)
            return (tern_integrator)i;
    tern_cursor_refuse(c, "integrator = %s", integrator_names[number]);
    return TERN_INTEGRATOR_LEAPFROG;
}

uint32_t tern_cpt_state_flags(const tern_parameters *p)
{
    uint32_t flags = STATE_BOX | STATE_X | (p->alchemy ? STATE_LAMBDA : 0);
    if (p->integrator == TERN_INTEGRATOR_STEEPEST_DESCENT ||
        p->integrator == TERN_INTEGRATOR_CONJUGATE_GRADIENT)
        return flags;
    flags |= STATE_V | (p->pull && p->pull->follows_centres ? STATE_PULL_CENTRES : 0);
    if (p->integrator != TERN_INTEGRATOR_LANGEVIN && p->thermostat != TERN_THERMOSTAT_NONE)
        flags |= p->thermostat == TERN_THERMOSTAT_NOSE_HOOVER
                     ? STATE_CHAIN_POSITIONS | STATE_CHAIN_VELOCITIES
                     : STATE_THERMOSTAT_INTEGRALS;
    if (p->piston.kind == TERN_BAROSTAT_NONE)
        return flags;
    if (p->piston.coupling == TERN_COUPLING_ISOTROPIC ||
        p->piston.coupling == TERN_COUPLING_SEMI_ISOTROPIC)
        flags |= STATE_BOX_SHAPE;
    return flags |
           (p->piston.kind == TERN_BAROSTAT_PARRINELLO_RAHMAN ? STATE_BOX_VELOCITY | STATE_PRESSURE
                                                              : STATE_BAROSTAT_INTEGRAL);
}

tern_triangular tern_cpt_box_shape(const tern_checkpoint *state)
{
    const tern_triangular *b = &state->box;
    if (!(tern_cpt_state_flags(state->parameters) & STATE_BOX_SHAPE))
        return (tern_triangular){0};
    const bool fixed_height = state->parameters->piston.coupling == TERN_COUPLING_ISOTROPIC;
    return (tern_triangular){0.0f,          b->yx / b->xx, b->zx / b->xx,
                             b->yy / b->xx, b->zy / b->xx, fixed_height ? b->zz / b->xx : 0.0f};
}

void *tern_cpt_allocate(tern_cpt *self, tern_cursor *c, size_t count, size_t least_size,
                        size_t size)
{
    const uint8_t *at = tern_cursor_take(c, count, least_size);
    if (!at)
        return NULL;
    c->at = at;
    void *memory = tern_pool_host(&self->pool, count, size);
    c->status = self->pool.status;
    return memory;
}

const char *tern_cpt_keep_text(tern_cpt *self, tern_cursor *c, tern_text text)
{
    if (text.length == 0 || memchr(text.bytes, 0, text.length))
        tern_cursor_damaged(c, "a name that is empty or holds a null byte");
    char *copy = tern_cpt_allocate(self, c, text.length + 1, 0, 1);
    return copy ? memcpy(copy, text.bytes, text.length) : "";
}

static tern_status read_whole(tern_cpt *self, tern_pool *scratch, tern_input *input)
{
    uint8_t start[4];
    TERN_TRY(tern_input_load(input, 0, input->size < 4 ? (size_t)input->size : 4, start));
    if (tern_cursor_int(&input->cursor) != CPT_MAGIC)
        return tern_cursor_fail(&input->cursor, TERN_ERR_FORMAT,
                                "is not a checkpoint, or is damaged");
    uint8_t *bytes = tern_pool_host(scratch, (size_t)input->size, 1);
    TERN_TRY(scratch->status);
    TERN_TRY(tern_input_load(input, 0, (size_t)input->size, bytes));
    bool has_trailer = false;
    TERN_TRY(tern_cpt_read_trailer(self, &input->cursor, &has_trailer));
    TERN_TRY(tern_cpt_parse(self, &input->cursor, has_trailer));
    const char *path = input->cursor.path;
    self->path = tern_cpt_keep_text(self, &input->cursor, (tern_text){path, strlen(path)});
    return input->cursor.status;
}

static tern_status build(void *object, tern_pool *scratch, const void *path)
{
    tern_input input;
    tern_status status = tern_input_open(&input, scratch->ctx, path, "regular");
    if (status == TERN_OK)
        status = read_whole(object, scratch, &input);
    tern_input_close(&input);
    return status;
}

static const tern_class cpt_class = {sizeof(tern_cpt), build, NULL};

tern_status tern_cpt_read(tern_context *ctx, const char *path, tern_cpt **out)
{
    return tern_object_create(ctx, &cpt_class, path, (void *)out);
}

const tern_checkpoint *tern_cpt_contents(const tern_cpt *self)
{
    return &self->contents;
}

#define NEW_INPUT "; to start from its state with other settings, give it to gmx grompp -t"

tern_status tern_cpt_match(const tern_cpt *self, const tern_parameters *parameters,
                           size_t atom_count, int32_t group_count)
{
    if (!self)
        return TERN_ERR_ARGUMENT;
    tern_context *ctx = self->pool.ctx;
    const tern_checkpoint *s = &self->contents;
    TERN_REQUIRE(ctx, parameters && tern_cpt_integrator_number(parameters->integrator) >= 0,
                 "the settings to compare with %.600s are NULL or have no valid integrator",
                 self->path);
    TERN_REQUIRE(ctx, s->atom_count == atom_count,
                 "%.600s is of another system: it has %zu atoms, and the run input %zu", self->path,
                 s->atom_count, atom_count);
    TERN_REQUIRE(ctx, s->integrator == parameters->integrator,
                 "%.600s has integrator = %s, and the run input %s" NEW_INPUT, self->path,
                 integrator_names[integrator_numbers[s->integrator]],
                 integrator_names[integrator_numbers[parameters->integrator]]);
    TERN_REQUIRE(ctx, s->group_count == group_count,
                 "%.600s has %d tc-grps, and the run input %d" NEW_INPUT, self->path,
                 s->group_count, group_count);
    const uint32_t differences = self->state ^ tern_cpt_state_flags(parameters);
    const uint32_t thermostat =
        STATE_CHAIN_POSITIONS | STATE_CHAIN_VELOCITIES | STATE_THERMOSTAT_INTEGRALS;
    const uint32_t barostat = STATE_BOX_SHAPE | STATE_BOX_VELOCITY | STATE_BAROSTAT_INTEGRAL;
    TERN_REQUIRE(ctx, !(differences & STATE_V), "%.600s has no velocities for this run",
                 self->path);
    TERN_REQUIRE(ctx,
                 !(differences & STATE_LAMBDA) &&
                     (!parameters->alchemy || parameters->alchemy->state == self->lambda_state),
                 "%.600s has another free-energy or init-lambda-state than the run input" NEW_INPUT,
                 self->path);
    TERN_REQUIRE(ctx, !(differences & thermostat),
                 "%.600s was written with another tcoupl than the run input's" NEW_INPUT,
                 self->path);
    TERN_REQUIRE(
        ctx, !(differences & barostat),
        "%.600s was written with another pcoupl or pcoupltype than the run input's" NEW_INPUT,
        self->path);
    TERN_REQUIRE(ctx,
                 !s->chain_positions || s->chain_length == max_int(parameters->chain_length, 1),
                 "%.600s has nh-chain-length = %d, and the run input %d" NEW_INPUT, self->path,
                 s->chain_length, parameters->chain_length);
    return TERN_OK;
}

const tern_named_array *tern_cpt_find(const tern_cpt *self, const char *name)
{
    for (size_t i = 0; name && i < self->contents.array_count; i++)
        if (strcmp(self->contents.arrays[i].name, name) == 0)
            return &self->contents.arrays[i];
    return NULL;
}

void tern_cpt_destroy(tern_cpt *self)
{
    tern_object_destroy(&cpt_class, self);
}
