/* Reads GROMACS's part of a checkpoint. */
#include "core/inline.h"
#include "fileio/cpt.h"

enum { LEAST_FILE_SIZE = 80 };

typedef struct header {
    int32_t version;
    uint32_t kinetic;
    uint32_t history;
    bool modular;
} header;

static void expect_zero(tern_cursor *c, const char *otherwise)
{
    if (tern_cursor_int(c) != 0)
        cpt_refuse(c, "%s", otherwise);
}

static void check_state_flags(tern_cursor *c, uint32_t flags)
{
    static const struct {
        uint32_t flags;
        const char *name;
    } foreign[] = {{STATE_DISTANCE_AVERAGES, "time-averaged distance restraints (disre-tau)"},
                   {STATE_ORIENTATION_AVERAGES, "time-averaged orientation restraints (orire-tau)"},
                   {STATE_MTTK, "pcoupl = MTTK"}};
    for (size_t i = 0; i < TERN_COUNT_OF(foreign); i++)
        if (flags & foreign[i].flags)
            cpt_refuse(c, "%s", foreign[i].name);
    const uint32_t known = STATE_LAMBDA | STATE_BOX | STATE_BOX_SHAPE | STATE_BOX_VELOCITY |
                           STATE_PRESSURE | STATE_CHAIN_POSITIONS | STATE_THERMOSTAT_INTEGRALS |
                           STATE_X | STATE_V | STATE_CHAIN_VELOCITIES | STATE_BAROSTAT_INTEGRAL |
                           STATE_PULL_CENTRES;
    if (flags & ~known)
        cpt_refuse(c, "entries with the unknown flags %#x", flags & ~known);
    if (!(flags & STATE_BOX))
        cpt_refuse(c, "pbc = no");
    if (!(flags & STATE_X))
        tern_cursor_damaged(c, "no positions");
}

static int32_t read_version(tern_cursor *c, bool has_trailer)
{
    tern_cursor_int(c);
    const tern_text writer = tern_input_string(c);
    if (!has_trailer && writer.length >= strlen(CPT_WRITER) &&
        memcmp(writer.bytes, CPT_WRITER, strlen(CPT_WRITER)) == 0)
        tern_cursor_fail(c, TERN_ERR_FORMAT, "is truncated or damaged: its end is missing");
    for (int i = 0; i < 5; i++)
        tern_input_string(c);
    const int32_t version = tern_cursor_int(c);
    if (version < CPT_OLDEST || version > CPT_NEWEST)
        tern_cursor_fail(
            c, TERN_ERR_UNSUPPORTED,
            "has checkpoint version %d, and Tern reads %d to %d (GROMACS 2018 to 2026)", version,
            CPT_OLDEST, CPT_NEWEST);
    return version;
}

static header read_header(tern_cpt *self, tern_cursor *c, bool has_trailer)
{
    tern_checkpoint *s = &self->contents;
    header h = {.version = read_version(c, has_trailer)};
    tern_cursor_int(c);   /* the precision, which each entry repeats */
    tern_input_string(c); /* the host */
    s->atom_count = (size_t)tern_cursor_index(c, TERN_MAX_ATOMS + 1, "the number of atoms");
    s->group_count = tern_cursor_index(c, TERN_MAX_GROUPS + 1, "the number of tc-grps");
    s->chain_length = tern_cursor_index(c, TERN_MAX_CHAIN + 1, "nh-chain-length");
    expect_zero(c, "pcoupl = MTTK");
    expect_zero(c, "the free-energy history of an expanded ensemble");
    s->integrator = tern_cpt_read_integrator(c);
    s->part = tern_cursor_index(c, INT32_MAX, "the simulation part");
    s->step = tern_cursor_long(c);
    s->time = tern_cursor_floating(c, sizeof(double), "the time");
    tern_cursor_skip(c, 5, 0); /* ranks and domains */
    self->state = (uint32_t)tern_cursor_int(c);
    h.kinetic = (uint32_t)tern_cursor_int(c);
    h.history = (uint32_t)tern_cursor_int(c);
    expect_zero(c, "the free-energy history of an expanded ensemble");
    expect_zero(c, "essential dynamics (-ei)");
    expect_zero(c, "ion swapping (swapcoords)");
    expect_zero(c, "the bias history of AWH");
    if (h.version >= CPT_PULL_FLAGS)
        expect_zero(c, "pull history");
    h.modular = h.version >= CPT_SIMULATOR_TREE && tern_cursor_int(c) != 0;
    check_state_flags(c, self->state);
    if (h.history & ~(uint32_t)HISTORY_ALL)
        cpt_refuse(c, "the history of free-energy differences");
    if (h.kinetic & ~(uint32_t)KINETIC_ALL)
        cpt_refuse(c, "kinetic energies with the unknown flags %#x", h.kinetic);
    if (s->atom_count == 0)
        tern_cursor_damaged(c, "no atoms");
    s->half_done = s->integrator == TERN_INTEGRATOR_VELOCITY_VERLET && !h.modular;
    /* Both simulators of that release wrote the same entries, at different points of the step. */
    if (s->half_done && h.version == CPT_MODULE_TREE)
        cpt_refuse(c, "md-vv of GROMACS 2020, whose velocities may be of either half step; give it "
                      "to gmx grompp -t instead");
    return h;
}

/* Reads the start of an entry of reals, and sets the cursor to their precision. */
static void begin_reals(tern_cursor *c, size_t count, const char *what)
{
    const uint64_t found = tern_cursor_unsigned(c, 4);
    const int32_t type = tern_cursor_int(c);
    if (found != count || (type != CPT_FLOAT && type != CPT_DOUBLE))
        tern_cursor_damaged(c, "the wrong number or type of values for %s", what);
    c->real_size = type == CPT_DOUBLE ? sizeof(double) : sizeof(float);
}

static void skip_entry(tern_cursor *c)
{
    const uint64_t count = tern_cursor_unsigned(c, 4);
    const int32_t type = tern_cursor_index(c, CPT_DOUBLE + 1, "the type of an entry");
    tern_cursor_take(c, count, type == CPT_DOUBLE ? 8 : 4);
}

static double *read_doubles(tern_cpt *self, tern_cursor *c, size_t count, const char *what)
{
    begin_reals(c, count, what);
    double *values = tern_cpt_allocate(self, c, count, c->real_size, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        values[i] = tern_cursor_real(c, what);
    return values;
}

static tern_vec3 *read_vectors(tern_cpt *self, tern_cursor *c, const char *what)
{
    const size_t count = self->contents.atom_count;
    begin_reals(c, 3 * count, what);
    tern_vec3 *vectors = tern_cpt_allocate(self, c, count, 3 * c->real_size, sizeof *vectors);
    for (size_t i = 0; vectors && i < count; i++)
        vectors[i] = tern_cursor_vec3(c, what);
    return vectors;
}

/* Keeps the symmetric parts. */
static double *read_tensors(tern_cpt *self, tern_cursor *c, size_t count, const char *what)
{
    double *values = read_doubles(self, c, 9 * count, what);
    for (size_t i = 0; values && i < count; i++) {
        const double *m = values + 9 * i;
        const double tensor[TERN_COMPONENTS] = {
            m[0], m[4], m[8], (m[1] + m[3]) / 2, (m[2] + m[6]) / 2, (m[5] + m[7]) / 2};
        memcpy(values + TERN_COMPONENTS * i, tensor, sizeof tensor);
    }
    return values;
}

static tern_triangular *read_box_velocity(tern_cpt *self, tern_cursor *c)
{
    const double *m = read_doubles(self, c, 9, "the box velocity");
    tern_triangular *velocity = tern_cpt_allocate(self, c, 1, 0, sizeof *velocity);
    if (m && velocity)
        *velocity = (tern_triangular){(float)m[0], (float)m[3], (float)m[6],
                                      (float)m[4], (float)m[7], (float)m[8]};
    return velocity;
}

/* GROMACS leaves NaN for the groups whose centre it does not need. */
static void read_pull_centres(tern_cpt *self, tern_cursor *c)
{
    const size_t count = tern_cursor_count(c, sizeof(double), "pull centres");
    if (tern_cursor_int(c) != CPT_DOUBLE || count % 3 != 0)
        tern_cursor_damaged(c, "the wrong number or type of values for the pull centres");
    double *values = tern_cpt_allocate(self, c, count, sizeof *values, sizeof *values);
    for (size_t i = 0; values && i < count; i++) {
        const uint64_t bits = tern_cursor_unsigned(c, sizeof bits);
        memcpy(&values[i], &bits, sizeof bits);
    }
    self->contents.pull_group_count = count / 3;
    self->contents.pull_centres = values;
}

static void read_state(tern_cpt *self, tern_cursor *c)
{
    tern_checkpoint *s = &self->contents;
    cpt_arrays *a = &self->arrays;
    const size_t groups = (size_t)s->group_count, links = groups * (size_t)s->chain_length;
    if (self->state & STATE_LAMBDA)
        skip_entry(c);
    begin_reals(c, 9, "the box");
    s->box = tern_input_box(c);
    if (self->state & STATE_BOX_SHAPE)
        skip_entry(c);
    if (self->state & STATE_BOX_VELOCITY)
        s->box_velocity = a->box_velocity = read_box_velocity(self, c);
    if (self->state & STATE_PRESSURE)
        s->previous_pressure = read_tensors(self, c, 1, "the pressure");
    if (self->state & STATE_CHAIN_POSITIONS)
        s->chain_positions = a->chain_positions = read_doubles(self, c, links, "the chains");
    if (self->state & STATE_THERMOSTAT_INTEGRALS)
        s->thermostat_integrals = a->thermostat_integrals =
            read_doubles(self, c, groups, "the thermostat");
    s->x = a->x = read_vectors(self, c, "the positions");
    if (self->state & STATE_V)
        s->v = a->v = read_vectors(self, c, "the velocities");
    if (self->state & STATE_CHAIN_VELOCITIES)
        s->chain_velocities = a->chain_velocities = read_doubles(self, c, links, "the chains");
    if (self->state & STATE_LAMBDA) {
        const int32_t count = tern_cursor_int(c);
        if (tern_cursor_int(c) != CPT_INT || count != 1)
            tern_cursor_damaged(c, "the wrong number or type of values for the lambda state");
        self->lambda_state = tern_cursor_int(c);
    }
    if (self->state & STATE_BAROSTAT_INTEGRAL)
        s->barostat_integral = a->barostat_integral = read_doubles(self, c, 1, "the barostat");
    if (self->state & STATE_PULL_CENTRES)
        read_pull_centres(self, c);
}

static void read_kinetic(tern_cpt *self, tern_cursor *c, uint32_t flags)
{
    tern_checkpoint *s = &self->contents;
    for (uint32_t flag = 1; flag <= flags; flag <<= 1) {
        if (flags & flag & (KINETIC_HALF_STEP | KINETIC_FULL_STEP | KINETIC_OLD_HALF_STEP))
            tern_cursor_int(c); /* the number of tensors */
        if (flags & flag & KINETIC_HALF_STEP && s->integrator != TERN_INTEGRATOR_VELOCITY_VERLET)
            s->half_step_kinetic =
                read_tensors(self, c, (size_t)s->group_count, "the kinetic energy");
        else if (flags & flag)
            skip_entry(c);
    }
}

static int64_t read_tally(tern_cursor *c, bool present)
{
    const int64_t count = present ? tern_cursor_long(c) : 0;
    if (count < 0)
        tern_cursor_damaged(c, "a negative count in its energy history");
    return count;
}

/* Sums without samples are not stored; they are zero. */
static const double *read_sums(tern_cpt *self, tern_cursor *c, bool present)
{
    const size_t count = self->contents.energies.column_count;
    return present ? read_doubles(self, c, count, "the energy history")
                   : tern_cpt_allocate(self, c, count, 0, sizeof(double));
}

static void read_history(tern_cpt *self, tern_cursor *c, uint32_t flags)
{
    tern_energy_history *h = &self->contents.energies;
    const int32_t count = tern_cursor_int(c), type = tern_cursor_int(c);
    if (!(flags & HISTORY_COUNT) || count != 1 || type != CPT_INT)
        tern_cursor_damaged(c, "an energy history without a size");
    h->column_count = (size_t)tern_cursor_index(c, CPT_MAX_COLUMNS + 1, "the number of energies");
    h->squares = read_sums(self, c, flags & HISTORY_SQUARES);
    h->sums = read_sums(self, c, flags & HISTORY_SUMS);
    h->sample_count = read_tally(c, flags & HISTORY_SAMPLES);
    h->run_sums = read_sums(self, c, flags & HISTORY_RUN_SUMS);
    h->run_sample_count = read_tally(c, flags & HISTORY_RUN_SAMPLES);
    h->step_count = read_tally(c, flags & HISTORY_STEPS);
    h->run_step_count = read_tally(c, flags & HISTORY_RUN_STEPS);
}

static void read_files(tern_cpt *self, tern_cursor *c)
{
    const size_t count = tern_cursor_count(c, LEAST_FILE_SIZE, "output files");
    tern_file_mark *marks = tern_cpt_allocate(self, c, count, 0, sizeof *marks);
    for (size_t i = 0; i < count && c->status == TERN_OK; i++) {
        marks[i].path = tern_cpt_keep_text(self, c, tern_input_string(c));
        marks[i].size = tern_cursor_long(c);
        marks[i].checked_size = tern_cursor_int(c);
        for (size_t k = 0; k < sizeof marks[i].checksum; k++)
            marks[i].checksum[k] = (uint8_t)tern_cursor_int(c);
    }
    self->contents.file_count = count;
    self->contents.files = marks;
}

tern_status tern_cpt_parse(tern_cpt *self, tern_cursor *c, bool has_trailer)
{
    const header h = read_header(self, c, has_trailer);
    TERN_TRY(c->status);
    read_state(self, c);
    read_kinetic(self, c, h.kinetic);
    if (h.history)
        read_history(self, c, h.history);
    read_files(self, c);
    if (h.version >= CPT_MODULE_TREE)
        tern_cpt_read_modules(self, c);
    TERN_TRY(c->status);
    /* Our entries are up to date, and in some places more precise than the tree. */
    if (h.modular && has_trailer)
        return TERN_OK;
    if (h.modular)
        tern_cpt_read_tree(self, c);
    else if (h.version >= CPT_SIMULATOR_TREE)
        tern_cpt_read_modules(self, c);
    if (tern_cursor_int(c) != CPT_END_MAGIC)
        tern_cursor_damaged(c, "no end mark");
    return c->status;
}
