/* The key-value trees of a checkpoint.
 *
 * GROMACS runs md-vv in its modular simulator where it can. That keeps its state in a tree, and
 * leaves the entries as they were at the start of the run. A value is a letter for its type and
 * then its contents; an object is a count of keyed values, and an array a count of bare ones. */
#include <stdio.h>

#include "core/inline.h"
#include "fileio/cpt.h"
#include "fileio/xdr.h"

enum { MAX_DEPTH = 16, LEAST_VALUE_SIZE = 8, VECTOR_SIZE = 52 };
/* Upper bounds on the bytes apart from the atoms. */
enum { FIXED_SIZE = 4096, GROUP_SIZE = 256 + 16 * TERN_MAX_CHAIN };

/* Keys. */
#define ATOMS "StatePropagatorData"
#define ENERGIES "EnergyElement"
#define SCALING "VelocityScalingTemperatureCoupling"
#define CHAINS "NoseHooverChainsData"
#define FIRST_ORDER "FirstOrderPressureCoupling"
#define SECOND_ORDER "ParrinelloRahmanBarostat"
#define GUIDE_AGE "density-guided-simulation-stepsSinceLastCalculation"
#define GUIDE_FACTOR "density-guided-simulation-adaptiveForceConstantScale"
#define GUIDE_AVERAGE "density-guided-simulation-exponentialMovingAverageState"
static const char *const average_keys[2] = {"weighted-sum", "weighted-count"};

static tern_text read_key(tern_cursor *c)
{
    tern_cursor_int(c);
    return tern_input_string(c);
}

static void skip_value(tern_cursor *c, int depth) /* NOLINT(misc-no-recursion): bounded */
{
    const int32_t type = tern_cursor_int(c);
    if (depth == MAX_DEPTH) {
        tern_cursor_damaged(c, "state nested over %d deep", MAX_DEPTH);
    } else if (type == 'O' || type == 'A') {
        const size_t count = tern_cursor_count(c, LEAST_VALUE_SIZE, "values");
        for (size_t i = 0; i < count && c->status == TERN_OK; i++) {
            if (type == 'O')
                read_key(c);
            skip_value(c, depth + 1);
        }
    } else if (type == 's') {
        read_key(c);
    } else if (type == 'd' || type == 'l') {
        tern_cursor_long(c);
    } else if (type == 'f' || type == 'i' || type == 'b' || type == 'c' || type == 'u') {
        tern_cursor_int(c);
    } else {
        tern_cursor_damaged(c, "a value of the unknown type %d", type);
    }
}

/* Returns the number of values in an object or an array. */
static size_t enter(tern_cursor *c, int32_t type)
{
    if (tern_cursor_int(c) != type)
        tern_cursor_damaged(c, "a value of the wrong type");
    return tern_cursor_count(c, LEAST_VALUE_SIZE, "values");
}

/* Moves to a value of the object that begins at `object`. */
static void find(tern_cursor *c, const uint8_t *object, const char *key)
{
    cursor_seek(c, object);
    const size_t count = enter(c, 'O');
    for (size_t i = 0; i < count && c->status == TERN_OK; i++) {
        if (text_is(read_key(c), key))
            return;
        skip_value(c, 0);
    }
    tern_cursor_damaged(c, "no \"%s\"", key);
}

static double read_real(tern_cursor *c)
{
    const int32_t type = tern_cursor_int(c);
    if (type != 'f' && type != 'd')
        tern_cursor_damaged(c, "a value of the wrong type");
    return tern_cursor_floating(c, type == 'd' ? sizeof(double) : sizeof(float), "the state");
}

static void read_reals(tern_cursor *c, const uint8_t *object, const char *key, size_t count,
                       double *to)
{
    find(c, object, key);
    if (enter(c, 'A') != count)
        tern_cursor_damaged(c, "the wrong number of values for \"%s\"", key);
    for (size_t i = 0; i < count; i++)
        to[i] = read_real(c);
}

static tern_triangular read_triangular(tern_cursor *c, const uint8_t *object, const char *key)
{
    double m[9];
    read_reals(c, object, key, 9, m);
    return (tern_triangular){(float)m[0], (float)m[3], (float)m[6],
                             (float)m[4], (float)m[7], (float)m[8]};
}

static void read_vectors(tern_cursor *c, const uint8_t *object, const char *key, size_t count,
                         tern_vec3 *to)
{
    find(c, object, key);
    if (enter(c, 'A') != count)
        tern_cursor_damaged(c, "the wrong number of %s", key);
    for (size_t i = 0; i < count && c->status == TERN_OK; i++) {
        double v[3];
        read_reals(c, c->at, "RVec", 3, v);
        to[i] = (tern_vec3){(float)v[0], (float)v[1], (float)v[2]};
    }
}

static void read_chains(tern_cpt *self, tern_cursor *c, const uint8_t *element)
{
    const size_t links = (size_t)self->contents.chain_length;
    for (int32_t group = 0; group < self->contents.group_count; group++) {
        char key[32];
        snprintf(key, sizeof key, "T-group #%d", group);
        find(c, element, key);
        const uint8_t *chain = c->at;
        read_reals(c, chain, "xi", links, self->arrays.chain_positions + group * links);
        read_reals(c, chain, "xi velocities", links, self->arrays.chain_velocities + group * links);
    }
}

/* Returns the flags of the entries that the element replaces. */
static uint32_t read_element(tern_cpt *self, tern_cursor *c, tern_text key)
{
    tern_checkpoint *s = &self->contents;
    const cpt_arrays *a = &self->arrays;
    const uint8_t *element = c->at;
    if (text_is(key, ATOMS) && a->v) {
        read_vectors(c, element, "positions", s->atom_count, a->x);
        read_vectors(c, element, "velocities", s->atom_count, a->v);
        s->box = read_triangular(c, element, "box");
        return STATE_X | STATE_V | STATE_BOX;
    }
    if (text_is(key, SCALING) && a->thermostat_integrals) {
        read_reals(c, element, "thermostat integral", (size_t)s->group_count,
                   a->thermostat_integrals);
        return STATE_THERMOSTAT_INTEGRALS;
    }
    if (text_is(key, CHAINS "-System") && a->chain_positions && a->chain_velocities) {
        read_chains(self, c, element);
        return STATE_CHAIN_POSITIONS | STATE_CHAIN_VELOCITIES;
    }
    if (text_is(key, SECOND_ORDER) && a->box_velocity) {
        *a->box_velocity = read_triangular(c, element, "box velocity");
        return STATE_BOX_VELOCITY;
    }
    if ((text_is(key, FIRST_ORDER "-C-rescale") || text_is(key, FIRST_ORDER "-Berendsen")) &&
        a->barostat_integral) {
        find(c, element, "conserved energy contribution");
        *a->barostat_integral = read_real(c);
        return STATE_BAROSTAT_INTEGRAL;
    }
    if (!text_is(key, ENERGIES))
        cpt_refuse(c, "%.*s of the modular simulator", text_shown(key), key.bytes);
    return 0;
}

void tern_cpt_read_tree(tern_cpt *self, tern_cursor *c)
{
    uint32_t stale = self->state & ~(uint32_t)STATE_BOX_SHAPE;
    const size_t count = tern_cursor_count(c, LEAST_VALUE_SIZE, "elements");
    for (size_t i = 0; i < count && c->status == TERN_OK; i++) {
        const tern_text key = read_key(c);
        const uint8_t *element = c->at;
        stale &= ~read_element(self, c, key);
        cursor_seek(c, element);
        skip_value(c, 0);
    }
    if (stale)
        tern_cursor_damaged(c, "only part of the modular simulator's state");
}

void tern_cpt_read_modules(tern_cpt *self, tern_cursor *c)
{
    const size_t count = tern_cursor_count(c, LEAST_VALUE_SIZE, "module values");
    for (size_t i = 0; i < count && c->status == TERN_OK; i++) {
        const tern_text key = read_key(c);
        const uint8_t *value = c->at;
        if (text_is(key, GUIDE_FACTOR)) {
            self->guide_scaling[0] = read_real(c);
            self->contents.guide_scaling = self->guide_scaling;
        } else if (text_is(key, GUIDE_AVERAGE)) {
            for (int k = 0; k < 2; k++) {
                find(c, value, average_keys[k]);
                self->guide_scaling[1 + k] = read_real(c);
            }
        } else if (!text_is(key, GUIDE_AGE)) { /* which follows from the step */
            cpt_refuse(c, "%.*s", text_shown(key), key.bytes);
        }
        cursor_seek(c, value);
        skip_value(c, 0);
    }
}

static uint8_t *put_key(uint8_t *to, const char *key, int type)
{
    return xdr_put_int(xdr_put_sized_string(to, key), type);
}

/* A value whose contents, or count of contents, are one word. */
static uint8_t *put_word(uint8_t *to, const char *key, int type, int64_t word)
{
    return xdr_put_int(put_key(to, key, type), word);
}

/* Begins an object with its version, which `count` leaves out. */
static uint8_t *put_object(uint8_t *to, const char *key, const char *version_key, int64_t count)
{
    return put_word(put_word(to, key, 'O', count + 1), version_key, 'i', 0);
}

/* NULL stands for zeros. */
static uint8_t *put_reals(uint8_t *to, const char *key, int type, const double *values,
                          size_t count)
{
    to = put_word(to, key, 'A', (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        const double value = values ? values[i] : 0.0;
        to = xdr_put_int(to, type);
        to = type == 'd' ? xdr_put_double(to, value) : xdr_put_float(to, (float)value);
    }
    return to;
}

static uint8_t *put_triangular(uint8_t *to, const char *key, const tern_triangular *b)
{
    if (!b)
        return put_reals(to, key, 'f', NULL, 9);
    const double m[9] = {b->xx, 0.0, 0.0, b->yx, b->yy, 0.0, b->zx, b->zy, b->zz};
    return put_reals(to, key, 'f', m, 9);
}

static uint8_t *put_vectors(uint8_t *to, const char *key, const tern_vec3 *v, size_t count)
{
    to = put_word(to, key, 'A', (int64_t)count);
    /* Each is an object with one array, so all begin alike. */
    uint8_t start[VECTOR_SIZE - 24];
    put_word(xdr_put_int(xdr_put_int(start, 'O'), 1), "RVec", 'A', 3);
    for (size_t i = 0; i < count; i++) {
        const float values[3] = {v[i].x, v[i].y, v[i].z};
        to = (uint8_t *)memcpy(to, start, sizeof start) + sizeof start;
        for (int k = 0; k < 3; k++)
            to = xdr_put_float(xdr_put_int(to, 'f'), values[k]);
    }
    return to;
}

/* The history is in the entries, and the kinetic energy follows from the velocities. */
static uint8_t *put_energies(uint8_t *to)
{
    to = put_object(to, ENERGIES, "EnergyData version", 2);
    to = put_object(to, "energy history", "energyhistory_t version", 1);
    to = put_word(to, "useCheckpoint", 'b', false);
    to = put_object(to, "ekinstate", "ekinstate_t version", 1);
    return put_word(to, "bUpToDate", 'b', false);
}

static uint8_t *put_chains(uint8_t *to, const tern_checkpoint *s)
{
    const size_t links = (size_t)s->chain_length;
    /* The chains move by half their period in a step that is a multiple of it, and again in the
     * next. GROMACS only asks of their time whether it lies between the two. */
    const int32_t period = max_int(s->parameters->every.thermostat, 1);
    const bool between = s->step != s->parameters->first_step && (s->step - 1) % period == 0;
    const double time = between ? 0.5 * period * s->parameters->time_step : 0.0;
    to = put_object(to, CHAINS "-System", CHAINS " version", s->group_count);
    for (int32_t group = 0; group < s->group_count; group++) {
        char key[32];
        snprintf(key, sizeof key, "T-group #%d", group);
        const double *x = s->chain_positions, *v = s->chain_velocities;
        to = put_word(to, key, 'O', 3);
        to = put_reals(to, "xi", 'f', x ? x + group * links : NULL, links);
        to = put_reals(to, "xi velocities", 'f', v ? v + group * links : NULL, links);
        to = xdr_put_float(put_key(to, "Coordinate time", 'f'), (float)time);
    }
    return to;
}

static uint8_t *put_barostat(uint8_t *to, const tern_checkpoint *s)
{
    const tern_barostat_kind kind = s->parameters->piston.kind;
    if (kind == TERN_BAROSTAT_PARRINELLO_RAHMAN) {
        to = put_object(to, SECOND_ORDER, SECOND_ORDER " version", 2);
        to = put_triangular(to, "box velocity", s->box_velocity);
    } else {
        const char *key =
            kind == TERN_BAROSTAT_C_RESCALE ? FIRST_ORDER "-C-rescale" : FIRST_ORDER "-Berendsen";
        to = put_object(to, key, FIRST_ORDER " version", 3);
        to = xdr_put_double(put_key(to, "conserved energy contribution", 'd'),
                            s->barostat_integral ? *s->barostat_integral : 0.0);
        to = xdr_put_long(put_key(to, "conserved energy step", 'l'), -1);
    }
    const tern_triangular shape = tern_cpt_box_shape(s);
    return put_triangular(to, "relative box vector", &shape);
}

uint8_t *tern_cpt_put_modules(uint8_t *to, const tern_checkpoint *state)
{
    const tern_parameters *p = state->parameters;
    const double *values = state->guide_scaling;
    if (!p->guide || !values)
        return xdr_put_int(to, 0);
    to = xdr_put_long(put_key(xdr_put_int(to, 3), GUIDE_AGE, 'l'),
                      (state->step - p->first_step) % max_int(p->guide->interval, 1));
    to = xdr_put_float(put_key(to, GUIDE_FACTOR, 'f'), values[0] != 0 ? (float)values[0] : 1.0f);
    to = put_word(to, GUIDE_AVERAGE, 'O', 3);
    for (int k = 0; k < 2; k++)
        to = xdr_put_float(put_key(to, average_keys[k], 'f'), (float)values[1 + k]);
    return put_word(to, "increasing", 'b', false); /* it is set before it is used */
}

size_t tern_cpt_tree_size(const tern_checkpoint *state)
{
    return FIXED_SIZE + GROUP_SIZE * (size_t)state->group_count +
           2 * state->atom_count * VECTOR_SIZE;
}

uint8_t *tern_cpt_put_tree(uint8_t *to, const tern_checkpoint *state, uint32_t flags)
{
    const bool chains = flags & STATE_CHAIN_POSITIONS, scaling = flags & STATE_THERMOSTAT_INTEGRALS;
    const bool barostat = flags & (STATE_BOX_VELOCITY | STATE_BAROSTAT_INTEGRAL);
    to = put_energies(xdr_put_int(to, 2 + chains + scaling + barostat));
    to = put_object(to, ATOMS, ATOMS " version", 4);
    to = put_word(to, "numAtoms", 'i', (int64_t)state->atom_count);
    to = put_vectors(to, "positions", state->x, state->atom_count);
    to = put_vectors(to, "velocities", state->v, state->atom_count);
    to = put_triangular(to, "box", &state->box);
    if (chains)
        to = put_chains(to, state);
    if (scaling) {
        to = put_object(to, SCALING, "VRescaleThermostat version", 2);
        to = put_reals(to, "thermostat integral", 'd', state->thermostat_integrals,
                       (size_t)state->group_count);
        to = put_word(to, "thermostat impl", 'O', 0);
    }
    return barostat ? put_barostat(to, state) : to;
}
