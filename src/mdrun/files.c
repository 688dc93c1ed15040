#include "mdrun/files.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "mdrun/molecules.h"

tern_status tern_files_notice(run_files *self, const char *format, ...)
{
    char line[8400]; /* two paths */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (self->run.options->notice)
        self->run.options->notice(self->run.options->data, line);
    return tern_log_line(&self->log, line);
}

/* A rerun has only potential energies and the box, and a minimisation has nothing kinetic. */
static void trim_columns(energy_columns *c, run_kind kind)
{
    size_t count = 0, summary_count = 0;
    for (size_t k = 0; k < c->count; k++) {
        const int32_t q = c->quantities[k];
        const bool kinetic =
            q == QUANTITY_KINETIC || q == QUANTITY_TOTAL || q == QUANTITY_TEMPERATURE;
        const char *name = c->labels[k].name;
        const bool of_box = q == QUANTITY_VOLUME || q == QUANTITY_DENSITY ||
                            (strncmp(name, "Box-", 4) == 0 && strcmp(c->labels[k].unit, "nm") == 0);
        const bool by_pair = strchr(name, ':') && strcmp(c->labels[k].unit, "kJ/mol") == 0;
        const bool slope = q >= QUANTITY_SLOPES && q < QUANTITY_SLOPES + TERN_LAMBDA_KINDS;
        if (kind == RUN_RERUN ? q > QUANTITY_POTENTIAL && !by_pair && !of_box && !slope
                              : kind == RUN_MINIMISATION && (kinetic || slope))
            continue;
        summary_count += k < c->summary_count;
        c->labels[count] = c->labels[k];
        c->quantities[count++] = q;
    }
    c->count = count, c->summary_count = summary_count;
}

/* A checkpoint's totals include the samples that the ledger still holds. */
static void take_history(run_files *self, const tern_checkpoint *earlier)
{
    const tern_energy_history *history = &earlier->energies;
    self->last_energy_step = earlier->step - 1;
    if (history->column_count != self->columns.count)
        return;
    self->last_energy_step -= history->step_count;
    self->sample_count = history->run_sample_count - history->sample_count;
    for (size_t k = 0; history->run_sample_count > 0 && k < self->columns.count; k++)
        self->sums[k] = history->run_sums[k] - (history->sample_count > 0 ? history->sums[k] : 0.0);
}

static tern_status build(void *object, tern_pool *scratch, const void *request)
{
    run_files *self = object;
    self->run = *(const files_request *)request;
    self->input = self->run.engine->input;
    const tern_system *system = &self->input->system;
    tern_run_input reported = *self->input;
    if (self->run.kind == RUN_RERUN)
        reported.parameters.piston.kind = self->run.barostat;
    TERN_TRY(tern_choose_columns(&self->pool, &reported, &self->columns));
    trim_columns(&self->columns, self->run.kind);
    self->last_energy_step = self->run.engine->schedule.first_step - 1;
    if (self->run.earlier)
        take_history(self, self->run.earlier);
    TERN_TRY(tern_files_choose(self));
    TERN_TRY(tern_tables_choose(self));
    if (self->paths[FILE_COMPRESSED] && system->compressed_groups.of_atom)
        self->selection = tern_pool_host(&self->pool, system->atom_count, sizeof *self->selection);
    if (!self->paths[FILE_STRUCTURE])
        return TERN_OK;
    TERN_REQUIRE(scratch->ctx, system->labels, "a structure file needs the atoms' labels");
    return system->unbounded_molecules ? TERN_OK
                                       : tern_find_molecules(scratch, system, &self->molecules);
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
    for (; self->table_count > 0; self->table_count--) {
        const tern_status closed = tern_output_close(self->tables[self->table_count - 1].file);
        status = closed != TERN_OK ? closed : status;
    }
    return status;
}

static void release(void *object)
{
    run_files *self = object;
    (void)close_files(self);
    if (self->lock)
        unlink(self->lock_path);
    (void)tern_output_close(self->lock);
    tern_molecules_destroy(self->molecules);
}

static const tern_class files_class = {sizeof(run_files), build, release};

tern_status tern_files_create(tern_context *host, const files_request *request, run_files **out)
{
    return tern_object_create(host, &files_class, request, out);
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

static tern_status write_energies(run_files *self, const output_frame *frame)
{
    const energy_columns *columns = &self->columns;
    tern_energy_value *values = self->values;
    for (size_t k = 0; k < columns->count; k++)
        values[k] = frame->ledger.quantities[columns->quantities[k]];
    if (frame->plan & PLAN_WRITE_LOG)
        TERN_TRY(tern_log_energies(&self->log, columns, frame->step, frame->time, values));
    if (!(frame->plan & PLAN_WRITE_ENERGIES))
        return TERN_OK;
    const tern_energy_frame energies = {
        frame->step,
        frame->time,
        self->input->parameters.time_step,
        self->run.kind == RUN_DYNAMICS ? frame->step - self->last_energy_step : 1,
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
    const char *path = self->paths[FILE_STRUCTURE];
    TERN_TRY(tern_files_open_one(self, FILE_STRUCTURE));
    return (has_extension(path, ".pdb") ? tern_write_pdb
            : has_extension(path, ".g96")
                ? tern_write_g96
                : tern_write_gro)(self->files[FILE_STRUCTURE], &self->input->system, frame);
}

static tern_status save(run_files *self, tern_pool *scratch, const output_frame *frame)
{
    const energy_columns *columns = &self->columns;
    const energy_ledger *ledger = &frame->saved->state->ledger;
    const size_t n = columns->count;
    checkpoint_room *room = tern_checkpoint_room(scratch, self->run.engine);
    tern_file_mark *marks =
        tern_pool_host(scratch, FILE_STRUCTURE + self->table_count, sizeof *marks);
    double *sums = tern_pool_host(scratch, 3 * n, sizeof *sums);
    TERN_TRY(scratch->status);
    for (size_t k = 0; k < n; k++) {
        sums[k] = ledger->quantities[columns->quantities[k]].sum;
        sums[n + k] = ledger->quantities[columns->quantities[k]].squares;
        sums[2 * n + k] = self->sums[k] + sums[k];
    }
    tern_checkpoint c = tern_describe_run(self->run.engine, frame, room);
    c.part = self->part;
    c.energies = (tern_energy_history){n,
                                       frame->step - 1 - self->last_energy_step,
                                       ledger->sample_count,
                                       sums,
                                       sums + n,
                                       frame->step - self->input->parameters.first_step,
                                       self->sample_count + ledger->sample_count,
                                       sums + 2 * n};
    c.files = marks;
    for (int file = 0; file < FILE_STRUCTURE; file++)
        if (self->files[file])
            TERN_TRY(tern_output_mark(self->files[file], &marks[c.file_count++]));
    TERN_TRY(tern_tables_mark(self, scratch, &c));
    for (size_t k = 0; k < c.file_count; k++)
        marks[k].path = tern_path_from(self->run.options->folder, marks[k].path);
    return tern_checkpoint_write(self->pool.ctx, self->run.options->checkpoint, &c);
}

/* A continuation runs the checkpoint's step again, so that comes before the step's own output. */
tern_status tern_files_write(run_files *self, output_frame *frame)
{
    const step_plan plan = frame->plan;
    const tern_alchemy *alchemy = self->input->parameters.alchemy;
    const tern_frame whole = {.step = frame->step,
                              .time = frame->time,
                              .box = frame->box,
                              .atom_count = self->input->system.atom_count,
                              .x = frame->x,
                              .v = self->run.kind == RUN_DYNAMICS ? frame->v : NULL,
                              .lambda = alchemy ? lambda_at(alchemy, frame->step, TERN_LAMBDA_REST)
                                                : 0.0};
    if (plan & PLAN_WRITE_CHECKPOINT) {
        tern_pool scratch = tern_pool_of(self->pool.ctx);
        const tern_status status = save(self, &scratch, frame);
        tern_pool_clear(&scratch);
        TERN_TRY(status);
    }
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
        TERN_TRY(write_energies(self, frame));
    if (plan & (PLAN_WRITE_BIASES | PLAN_WRITE_LAMBDAS))
        TERN_TRY(tern_tables_write(self, frame));
    if (plan & PLAN_WRITE_STRUCTURE && self->paths[FILE_STRUCTURE])
        TERN_TRY(write_structure(self, &whole, frame->x));
    return TERN_OK;
}

tern_status tern_files_finish(run_files *self, int64_t timed_steps)
{
    TERN_TRY(tern_files_report_backup(self, FILE_STRUCTURE));
    TERN_TRY(tern_log_averages(&self->log, &self->columns, self->sample_count, self->sums));
    TERN_TRY(
        tern_log_times(&self->log, self->run.engine, self->run.kind == RUN_DYNAMICS, timed_steps));
    return close_files(self);
}
