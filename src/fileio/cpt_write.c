/* Writes checkpoints in mixed precision and the format of GROMACS 2021. Later releases read that
 * too, and their format only adds to AWH. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "fileio/cpt.h"
#include "fileio/output.h"
#include "fileio/xdr.h"
#include "topology/lambdas.h"

enum { MAX_FILES = 1000 };
/* Upper bounds on the bytes of the header and the small entries, and per item. */
enum { FIXED_SIZE = 2048, GROUP_SIZE = 128 + 16 * TERN_MAX_CHAIN, FILE_SIZE = 96 + CPT_MAX_PATH };

typedef struct flag_sets {
    uint32_t state;
    uint32_t kinetic;
    uint32_t history;
    bool modular;
} flag_sets;

static flag_sets choose_flags(const tern_checkpoint *s)
{
    const bool verlet = s->parameters->integrator == TERN_INTEGRATOR_VELOCITY_VERLET;
    flag_sets f = {.state = tern_cpt_state_flags(s->parameters),
                   .modular = verlet && !s->half_done};
    if (f.modular)
        f.state &= ~(uint32_t)STATE_PRESSURE;
    if (s->half_step_kinetic && !verlet)
        f.kinetic = KINETIC_COUNT | KINETIC_HALF_STEP | KINETIC_LAMBDA | KINETIC_COSINE |
                    KINETIC_FULL_STEP | KINETIC_SCALES;
    if (s->energies.column_count > 0) {
        f.history = HISTORY_COUNT | HISTORY_STEPS | HISTORY_RUN_STEPS;
        if (s->energies.sample_count > 0)
            f.history |= HISTORY_SQUARES | HISTORY_SUMS | HISTORY_SAMPLES;
        if (s->energies.run_sample_count > 0)
            f.history |= HISTORY_RUN_SUMS | HISTORY_RUN_SAMPLES;
    }
    return f;
}

static uint8_t *put_entry(uint8_t *to, size_t count, int type)
{
    return xdr_put_int(xdr_put_int(to, (int64_t)count), type);
}

/* NULL stands for copies of `otherwise`. */
static uint8_t *put_doubles(uint8_t *to, const double *values, size_t count, double otherwise)
{
    to = put_entry(to, count, CPT_DOUBLE);
    for (size_t i = 0; i < count; i++)
        to = xdr_put_double(to, values ? values[i] : otherwise);
    return to;
}

static uint8_t *put_triangular(uint8_t *to, const tern_triangular *matrix)
{
    const tern_triangular zero = {0};
    return xdr_put_box(put_entry(to, 9, CPT_FLOAT), matrix ? matrix : &zero);
}

static uint8_t *put_tensors(uint8_t *to, const double *tensors, size_t count)
{
    static const int order[9] = {TERN_XX, TERN_XY, TERN_XZ, TERN_XY, TERN_YY,
                                 TERN_YZ, TERN_XZ, TERN_YZ, TERN_ZZ};
    to = put_entry(to, 9 * count, CPT_FLOAT);
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < 9; k++)
            to = xdr_put_float(to, tensors ? (float)tensors[TERN_COMPONENTS * i + order[k]] : 0.0f);
    return to;
}

static uint8_t *put_header(uint8_t *to, const tern_checkpoint *s, const flag_sets *f)
{
    char version[64];
    snprintf(version, sizeof version, CPT_WRITER "%s", tern_version());
    /* The time and the host are left out, so that equal states give equal files. */
    const char *const texts[] = {version, "", "", "", "Tern", ""};
    to = xdr_put_int(to, CPT_MAGIC);
    for (size_t i = 0; i < TERN_COUNT_OF(texts); i++)
        to = xdr_put_string(to, texts[i]);
    to = xdr_put_int(to, CPT_SIMULATOR_TREE);
    to = xdr_put_string(xdr_put_int(to, 0), ""); /* mixed precision, and the host */
    to = xdr_put_int(to, (int64_t)s->atom_count);
    to = xdr_put_int(to, s->group_count);
    to = xdr_put_int(to, s->chain_length);
    to = xdr_put_long(to, 0); /* barostat chains and lambda states */
    to = xdr_put_int(to, tern_cpt_integrator_number(s->parameters->integrator));
    to = xdr_put_int(to, s->part);
    to = xdr_put_long(to, s->step);
    to = xdr_put_double(to, s->time);
    /* One rank, no domains and no mesh ranks; the flags; five kinds of history that we lack. */
    const uint32_t words[] = {1,          0, 0, 0, 0, f->state, f->kinetic,
                              f->history, 0, 0, 0, 0, 0,        f->modular};
    for (size_t i = 0; i < TERN_COUNT_OF(words); i++)
        to = xdr_put_int(to, words[i]);
    return to;
}

static uint8_t *put_state(uint8_t *to, const tern_checkpoint *s, uint32_t flags)
{
    const size_t groups = (size_t)s->group_count, links = groups * (size_t)s->chain_length;
    const tern_triangular shape = tern_cpt_box_shape(s);
    const tern_alchemy *alchemy = s->parameters->alchemy;
    to = alchemy ? put_entry(to, TERN_LAMBDA_KINDS + 1, CPT_FLOAT) : to;
    for (int kind = 0; alchemy && kind <= TERN_LAMBDA_KINDS; kind++) /* the last is for tempering */
        to = xdr_put_float(to, (float)lambda_at(alchemy, s->step, kind % TERN_LAMBDA_KINDS));
    to = put_triangular(to, &s->box);
    if (flags & STATE_BOX_SHAPE)
        to = put_triangular(to, &shape);
    if (flags & STATE_BOX_VELOCITY)
        to = put_triangular(to, s->box_velocity);
    if (flags & STATE_PRESSURE)
        to = put_tensors(to, s->previous_pressure, 1);
    if (flags & STATE_CHAIN_POSITIONS)
        to = put_doubles(to, s->chain_positions, links, 0.0);
    if (flags & STATE_THERMOSTAT_INTEGRALS)
        to = put_doubles(to, s->thermostat_integrals, groups, 0.0);
    to = xdr_put_vectors(put_entry(to, 3 * s->atom_count, CPT_FLOAT), s->x, s->atom_count);
    if (flags & STATE_V)
        to = xdr_put_vectors(put_entry(to, 3 * s->atom_count, CPT_FLOAT), s->v, s->atom_count);
    if (flags & STATE_CHAIN_VELOCITIES)
        to = put_doubles(to, s->chain_velocities, links, 0.0);
    if (alchemy)
        to = xdr_put_int(put_entry(to, 1, CPT_INT), alchemy->state);
    if (flags & STATE_BAROSTAT_INTEGRAL)
        to = put_doubles(to, s->barostat_integral, 1, 0.0);
    if (flags & STATE_PULL_CENTRES)
        to = put_doubles(to, s->pull_centres, 3 * s->pull_group_count, 0.0);
    return to;
}

/* GROMACS takes all of these entries or none. Leap-frog works out its full step anew. */
static uint8_t *put_kinetic(uint8_t *to, const tern_checkpoint *s)
{
    const size_t groups = (size_t)s->group_count;
    to = xdr_put_int(put_entry(to, 1, CPT_INT), s->group_count);
    to = put_tensors(xdr_put_int(to, s->group_count), s->half_step_kinetic, groups);
    for (int unused = 0; unused < 2; unused++)
        to = xdr_put_float(put_entry(to, 1, CPT_FLOAT), 0.0f);
    to = put_tensors(xdr_put_int(to, s->group_count), s->half_step_kinetic, groups);
    for (int scale = 0; scale < 3; scale++)
        to = put_doubles(to, NULL, groups, 1.0);
    return to;
}

static uint8_t *put_history(uint8_t *to, const tern_energy_history *h, uint32_t flags)
{
    to = xdr_put_int(put_entry(to, 1, CPT_INT), (int64_t)h->column_count);
    if (flags & HISTORY_SAMPLES) {
        to = put_doubles(to, h->squares, h->column_count, 0.0);
        to = xdr_put_long(put_doubles(to, h->sums, h->column_count, 0.0), h->sample_count);
    }
    if (flags & HISTORY_RUN_SAMPLES)
        to = xdr_put_long(put_doubles(to, h->run_sums, h->column_count, 0.0), h->run_sample_count);
    return xdr_put_long(xdr_put_long(to, h->step_count), h->run_step_count);
}

static uint8_t *put_files(uint8_t *to, const tern_checkpoint *s)
{
    to = xdr_put_int(to, (int64_t)s->file_count);
    for (size_t i = 0; i < s->file_count; i++) {
        const tern_file_mark *mark = &s->files[i];
        to = xdr_put_long(xdr_put_string(to, mark->path), mark->size);
        to = xdr_put_int(to, mark->checked_size);
        for (size_t k = 0; k < sizeof mark->checksum; k++)
            to = xdr_put_int(to, mark->checksum[k]);
    }
    return to;
}

static bool all_finite(const double *values, size_t count)
{
    for (size_t i = 0; values && i < count; i++)
        if (!(fabs(values[i]) <= FLT_MAX))
            return false;
    return true;
}

static bool vectors_finite(const tern_vec3 *v, size_t count)
{
    bool finite = true;
    for (size_t i = 0; v && i < count; i++)
        finite &= isfinite(v[i].x) && isfinite(v[i].y) && isfinite(v[i].z);
    return finite;
}

static bool triangular_finite(const tern_triangular *m)
{
    return !m || all_finite((const double[]){m->xx, m->yx, m->zx, m->yy, m->zy, m->zz}, 6);
}

/* A checkpoint that cannot be read must not take the place of one that can. */
static bool state_finite(const tern_checkpoint *s, const flag_sets *f)
{
    const size_t groups = (size_t)s->group_count, links = groups * (size_t)s->chain_length;
    const size_t recent = f->history & HISTORY_SAMPLES ? s->energies.column_count : 0;
    const size_t whole = f->history & HISTORY_RUN_SAMPLES ? s->energies.column_count : 0;
    const tern_triangular shape = tern_cpt_box_shape(s);
    return all_finite(&s->time, 1) && triangular_finite(&s->box) && triangular_finite(&shape) &&
           vectors_finite(s->x, s->atom_count) && vectors_finite(s->v, s->atom_count) &&
           triangular_finite(s->box_velocity) &&
           all_finite(s->previous_pressure, TERN_COMPONENTS) &&
           all_finite(s->barostat_integral, 1) && all_finite(s->chain_positions, links) &&
           all_finite(s->chain_velocities, links) && all_finite(s->thermostat_integrals, groups) &&
           all_finite(s->half_step_kinetic, TERN_COMPONENTS * groups) &&
           all_finite(s->energies.sums, recent) && all_finite(s->energies.squares, recent) &&
           all_finite(s->energies.run_sums, whole);
}

static tern_status check(tern_context *ctx, const tern_checkpoint *s, uint32_t flags)
{
    const tern_energy_history *h = &s->energies;
    TERN_TRY(tern_check_atom_count(ctx, s->atom_count));
    TERN_REQUIRE(ctx, s->x && (s->v || !(flags & STATE_V)),
                 "a checkpoint needs positions and velocities");
    TERN_REQUIRE(ctx, s->part >= 0 && s->part < INT32_MAX, "a checkpoint cannot be of part %d",
                 s->part);
    TERN_REQUIRE(ctx, s->group_count >= 0 && s->group_count <= TERN_MAX_GROUPS,
                 "%d temperature groups is not in 0 to %d", s->group_count, TERN_MAX_GROUPS);
    TERN_REQUIRE(ctx, s->chain_length <= TERN_MAX_CHAIN,
                 "a chain of %d links is over the limit of %d", s->chain_length, TERN_MAX_CHAIN);
    TERN_REQUIRE(ctx,
                 h->column_count <= CPT_MAX_COLUMNS && h->step_count >= 0 && h->sample_count >= 0 &&
                     h->run_step_count >= 0 && h->run_sample_count >= 0,
                 "a checkpoint's energy history has a count that is out of range");
    TERN_REQUIRE(ctx, s->file_count <= MAX_FILES && (s->files || s->file_count == 0),
                 "a checkpoint needs a list of up to %d output files", MAX_FILES);
    for (size_t i = 0; i < s->file_count; i++)
        TERN_REQUIRE(
            ctx, s->files[i].path && *s->files[i].path && strlen(s->files[i].path) <= CPT_MAX_PATH,
            "a checkpoint holds paths of 1 to %d bytes, which that of output file %zu is not",
            CPT_MAX_PATH, i + 1);
    return TERN_OK;
}

static tern_status write_with(tern_pool *scratch, const char *path, tern_checkpoint *s)
{
    tern_context *ctx = scratch->ctx;
    const flag_sets f = choose_flags(s);
    if (!(f.state & STATE_CHAIN_POSITIONS))
        s->chain_length = 0;
    else if (s->chain_length <= 0)
        s->chain_length = max_int(s->parameters->chain_length, 1);
    size_t size = 0;
    TERN_TRY(check(ctx, s, f.state));
    TERN_TRY(tern_cpt_check_arrays(ctx, s, &size));
    if (!state_finite(s, &f))
        return tern_fail(ctx, TERN_ERR_UNSTABLE,
                         "%.800s was not written, because the state is not finite", path);
    size += FIXED_SIZE + 24 * (s->atom_count + s->energies.column_count + s->pull_group_count) +
            GROUP_SIZE * (size_t)s->group_count + FILE_SIZE * s->file_count +
            (f.modular ? tern_cpt_tree_size(s) : 0);
    uint8_t *start = tern_pool_host(scratch, size, 1);
    TERN_TRY(scratch->status);

    uint8_t *to = put_state(put_header(start, s, &f), s, f.state);
    if (f.kinetic)
        to = put_kinetic(to, s);
    if (f.history)
        to = put_history(to, &s->energies, f.history);
    to = tern_cpt_put_modules(put_files(to, s), s);
    to = f.modular ? tern_cpt_put_tree(to, s, f.state) : xdr_put_int(to, 0);
    to = tern_cpt_put_trailer(start, xdr_put_int(to, CPT_END_MAGIC), s);
    return tern_output_replace(scratch, path, start, (size_t)(to - start));
}

tern_status tern_checkpoint_write(tern_context *ctx, const char *path,
                                  const tern_checkpoint *checkpoint)
{
    if (!ctx)
        return TERN_ERR_ARGUMENT;
    TERN_REQUIRE(ctx,
                 path && checkpoint && checkpoint->parameters &&
                     tern_cpt_integrator_number(checkpoint->parameters->integrator) >= 0,
                 "writing a checkpoint needs a path, a state and the run's settings");
    tern_checkpoint state = *checkpoint;
    tern_pool scratch = tern_pool_of(ctx);
    const tern_status status = write_with(&scratch, path, &state);
    tern_pool_clear(&scratch);
    return status;
}
