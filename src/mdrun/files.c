#include "mdrun/files.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct request {
    const tern_engine *engine;
    const tern_mdrun_options *options;
} request;

typedef struct bond_list {
    int32_t *atoms; /* NULL to count only */
    size_t count;
} bond_list;

static void join(bond_list *bonds, int32_t a, int32_t b)
{
    if (bonds->atoms) {
        bonds->atoms[2 * bonds->count] = a;
        bonds->atoms[2 * bonds->count + 1] = b;
    }
    bonds->count++;
}

/* Springs are left out: they may tie separate molecules. */
static void list_bonds(const tern_system *s, bond_list *bonds)
{
    for (const tern_bonded_list *list = s->bonded; list && list < s->bonded + s->bonded_count;
         list++) {
        const size_t arity = (size_t)tern_term_describe(list->term)->atom_count;
        if (list->term > TERN_TERM_UREY_BRADLEY || list->term == TERN_TERM_SPRING)
            continue;
        for (size_t i = 0; i < list->count * arity; i++)
            if (i % arity > 0)
                join(bonds, list->atoms[i - 1], list->atoms[i]);
    }
    for (size_t i = 0; i < s->constraint_count; i++)
        join(bonds, s->constraints[i].atoms[0], s->constraints[i].atoms[1]);
    for (size_t i = 0; i < 2 * s->water_count; i++)
        join(bonds, s->waters[i / 2].atoms[0], s->waters[i / 2].atoms[1 + i % 2]);
    for (size_t i = 0; i < s->vsite_count; i++)
        join(bonds, s->vsites[i].atoms[1], s->vsites[i].atoms[0]);
}

static tern_status find_molecules(run_files *self, tern_pool *scratch)
{
    const tern_system *system = &self->input->system;
    bond_list bonds = {NULL, 0};
    list_bonds(system, &bonds);
    bonds = (bond_list){tern_pool_host(scratch, bonds.count, 2 * sizeof(int32_t)), 0};
    TERN_TRY(scratch->status);
    list_bonds(system, &bonds);
    return tern_molecules_create(scratch->ctx, system->atom_count, bonds.count, bonds.atoms,
                                 &self->molecules);
}

tern_status tern_files_notice(run_files *self, const char *format, ...)
{
    char line[8400]; /* two paths */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (self->options->notice)
        self->options->notice(self->options->data, line);
    return tern_log_line(&self->log, line);
}

static tern_status report_backup(run_files *self, int file)
{
    const char *backup = self->files[file] ? tern_output_backup(self->files[file]) : NULL;
    return backup ? tern_files_notice(self, "Backed up %s to %s", self->paths[file], backup)
                  : TERN_OK;
}

/* The structure is opened at the end, so that a run that fails leaves the old one in place. */
static tern_status open_files(run_files *self, const tern_engine *engine)
{
    tern_context *ctx = self->pool.ctx;
    for (int file = 0; file < FILE_COUNT; file++)
        if (self->paths[file])
            TERN_TRY(tern_output_check(ctx, self->paths[file]));
    for (int file = 0; file < FILE_STRUCTURE; file++)
        if (self->paths[file])
            TERN_TRY(tern_output_open(ctx, self->paths[file], &self->files[file]));
    self->log.file = self->files[FILE_LOG];
    TERN_TRY(tern_log_settings(&self->log, engine, self->options->remark));
    for (int file = 0; file < FILE_STRUCTURE; file++)
        TERN_TRY(report_backup(self, file));
    tern_output *energies = self->files[FILE_ENERGIES];
    return energies ? tern_write_edr_header(energies, self->columns.count, self->columns.labels)
                    : TERN_OK;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    run_files *self = object;
    const request *r = arguments;
    const tern_intervals *every = &r->engine->schedule.every;
    const tern_system *system = &r->engine->input->system;
    self->input = r->engine->input;
    self->options = r->options;
    self->last_energy_step = r->engine->schedule.first_step - 1;
    self->paths[FILE_LOG] = r->options->log;
    self->paths[FILE_ENERGIES] = r->options->energies;
    self->paths[FILE_STRUCTURE] = r->options->structure;
    if (every->positions > 0 || every->velocities > 0 || every->forces > 0)
        self->paths[FILE_TRAJECTORY] = r->options->trajectory;
    if (every->compressed > 0)
        self->paths[FILE_COMPRESSED] = r->options->compressed;
    if (every->compressed > 0 && system->compressed_groups.of_atom)
        self->selection = tern_pool_host(&self->pool, system->atom_count, sizeof *self->selection);
    TERN_REQUIRE(scratch->ctx, system->labels || !r->options->structure,
                 "a structure file needs the atoms' labels");
    if (r->options->structure && !system->unbounded_molecules)
        TERN_TRY(find_molecules(self, scratch));
    TERN_TRY(tern_choose_columns(&self->pool, self->input, &self->columns));
    return open_files(self, r->engine);
}

static tern_status close_files(run_files *self)
{
    tern_status status = TERN_OK;
    self->log.file = NULL;
    for (int file = 0; file < FILE_COUNT; file++) {
        const tern_status closed = tern_output_close(self->files[file]);
        self->files[file] = NULL;
        status = closed != TERN_OK ? closed : status;
    }
    return status;
}

static void release(void *object)
{
    run_files *self = object;
    (void)close_files(self);
    tern_molecules_destroy(self->molecules);
}

static const tern_class files_class = {sizeof(run_files), build, release};

tern_status tern_files_create(tern_context *host, const tern_engine *engine,
                              const tern_mdrun_options *options, run_files **out)
{
    const request r = {engine, options};
    return tern_object_create(host, &files_class, &r, out);
}

void tern_files_destroy(run_files *self)
{
    tern_object_destroy(&files_class, self);
}

static tern_status write_compressed(run_files *self, tern_frame frame)
{
    const uint8_t *groups = self->input->system.compressed_groups.of_atom;
    if (self->selection) {
        size_t count = 0;
        for (size_t i = 0; i < frame.atom_count; i++)
            if (groups[i] == 0)
                self->selection[count++] = frame.x[i];
        frame.x = self->selection;
        frame.atom_count = count;
    }
    return tern_write_xtc(self->files[FILE_COMPRESSED], &frame,
                          self->input->parameters.compressed_precision);
}

static tern_status write_energies(run_files *self, const output_frame *frame, double time)
{
    const energy_columns *columns = &self->columns;
    tern_energy_value values[MAX_COLUMNS];
    for (size_t k = 0; k < columns->count; k++)
        values[k] = frame->ledger.quantities[columns->quantities[k]];
    if (frame->plan & PLAN_WRITE_LOG)
        TERN_TRY(tern_log_energies(&self->log, columns, frame->step, time, values));
    if (!(frame->plan & PLAN_WRITE_ENERGIES))
        return TERN_OK;
    const tern_energy_frame energies = {frame->step,
                                        time,
                                        self->input->parameters.time_step,
                                        frame->step - self->last_energy_step,
                                        frame->ledger.sample_count,
                                        columns->count,
                                        values};
    self->last_energy_step = frame->step;
    self->sample_count += frame->ledger.sample_count;
    for (size_t k = 0; k < columns->count; k++)
        self->sums[k] += frame->ledger.quantities[columns->quantities[k]].sum;
    return self->files[FILE_ENERGIES] ? tern_write_edr_frame(self->files[FILE_ENERGIES], &energies)
                                      : TERN_OK;
}

static tern_status write_structure(run_files *self, const tern_frame *frame, tern_vec3 *x)
{
    tern_context *ctx = self->pool.ctx;
    if (self->molecules) {
        tern_pbc *pbc = NULL;
        TERN_TRY(tern_pbc_create(ctx, &frame->box, &pbc));
        const tern_status status = tern_molecules_make_whole(self->molecules, pbc, x);
        tern_pbc_destroy(pbc);
        TERN_TRY(status);
    }
    TERN_TRY(tern_output_open(ctx, self->paths[FILE_STRUCTURE], &self->files[FILE_STRUCTURE]));
    return tern_write_gro(self->files[FILE_STRUCTURE], &self->input->system, frame);
}

tern_status tern_files_write(run_files *self, output_frame *frame)
{
    const step_plan plan = frame->plan;
    const tern_frame whole = {frame->step, frame->time, frame->box, self->input->system.atom_count,
                              frame->x,    frame->v,    NULL};
    if (plan & PLAN_WRITE_TRAJECTORY) {
        tern_frame part = whole;
        part.x = plan & PLAN_WRITE_X ? frame->x : NULL;
        part.v = plan & PLAN_WRITE_V ? frame->v : NULL;
        part.f = plan & PLAN_WRITE_F ? frame->f : NULL;
        TERN_TRY(tern_write_trr(self->files[FILE_TRAJECTORY], &part));
    }
    if (plan & PLAN_WRITE_COMPRESSED)
        TERN_TRY(write_compressed(self, whole));
    if (plan & (PLAN_WRITE_ENERGIES | PLAN_WRITE_LOG))
        TERN_TRY(write_energies(self, frame, whole.time));
    if (plan & PLAN_WRITE_STRUCTURE && self->paths[FILE_STRUCTURE])
        TERN_TRY(write_structure(self, &whole, frame->x));
    return TERN_OK;
}

tern_status tern_files_finish(run_files *self, const tern_engine *engine, int64_t timed_steps)
{
    TERN_TRY(report_backup(self, FILE_STRUCTURE));
    TERN_TRY(tern_log_averages(&self->log, &self->columns, self->sample_count, self->sums));
    TERN_TRY(tern_log_times(&self->log, engine, timed_steps));
    return close_files(self);
}
