#include <sys/stat.h>

#include "mdrun/files.h"

static const char *base_name(const char *path)
{
    return path + folder_length(path);
}

/* The mark of the same path, or else of the same name in another folder. */
static void take_mark(const run_files *files, run_table *t)
{
    const tern_checkpoint *earlier = files->run.earlier;
    for (size_t i = 0; earlier && i < earlier->file_count; i++) {
        const char *path = earlier->files[i].path;
        if (strcmp(path, t->table.path) == 0 ||
            (!t->continues && !t->source && strcmp(base_name(path), base_name(t->table.path)) == 0))
            t->mark = earlier->files[i], t->mark.path = t->table.path, t->continues = true;
    }
}

/* PLUMED's files keep their names with -noappend. One that restarts, and that the checkpoint cannot
 * vouch for, goes on at its end. */
static tern_status choose_start(run_files *files, run_table *t)
{
    tern_context *ctx = files->pool.ctx;
    if (t->source ? t->source->restarts : !files->numbered)
        take_mark(files, t);
    const tern_status status = t->continues ? tern_output_verify(ctx, &t->mark) : TERN_OK;
    if (t->continues && (status == TERN_OK || !files->numbered))
        return status;
    struct stat info;
    t->mark = (tern_file_mark){0}, t->continues = false;
    if (!t->source || !t->source->restarts || stat(t->table.path, &info) != 0)
        return tern_output_check(ctx, t->table.path);
    t->mark = (tern_file_mark){t->table.path, info.st_size, .checked_size = -1};
    return tern_output_verify(ctx, &t->mark);
}

tern_status tern_tables_choose(run_files *files)
{
    const run_steering *steering = files->run.engine->steering;
    if (!steering)
        return TERN_OK;
    const size_t scripted = steering->script ? steering->script->file_count : 0;
    files->tables = tern_pool_host(&files->pool, PULL_TABLES + scripted, sizeof *files->tables);
    TERN_TRY(files->pool.status);
    const char *paths[PULL_TABLES] = {files->run.options->pull_positions,
                                      files->run.options->pull_forces};
    for (int k = 0; k < PULL_TABLES && steering->pull && files->run.kind != RUN_MINIMISATION; k++) {
        number_table table = tern_pull_table(&files->pool, steering, k);
        table.path = paths[k] && files->numbered ? tern_files_numbered(files, paths[k]) : paths[k];
        if (table.path && table.interval > 0)
            files->tables[files->table_count++] = (run_table){.table = table};
    }
    TERN_TRY(files->pool.status);
    for (size_t k = 0; k < scripted; k++)
        files->tables[files->table_count++] = (run_table){.table = steering->script->files[k].table,
                                                          .source = &steering->script->files[k]};
    for (size_t k = 0; k < files->table_count; k++) {
        const char *path = files->tables[k].table.path;
        bool shared = false;
        for (size_t other = 0; other < k; other++)
            shared |= strcmp(files->tables[other].table.path, path) == 0;
        for (int file = 0; file < FILE_COUNT; file++)
            shared |= files->paths[file] && strcmp(files->paths[file], path) == 0;
        TERN_REQUIRE(files->pool.ctx, !shared || strcmp(path, "/dev/null") == 0,
                     "two outputs are both called %.800s", path);
        TERN_TRY(choose_start(files, &files->tables[k]));
    }
    return TERN_OK;
}

tern_status tern_tables_read_hills(const run_files *files)
{
    const run_steering *s = files->run.engine->steering;
    for (size_t k = 0; k < files->table_count; k++) {
        const run_table *t = &files->tables[k];
        if (!t->source || t->source->bias < 0)
            continue;
        if (t->source->restarts && (t->continues || !t->mark.path) &&
            tern_steering_is_saved(s, files->run.cpt, t->source->bias))
            continue;
        const tern_named_array bias = tern_steering_bias(s, s->state, t->source->bias);
        TERN_TRY(tern_zero(s->pool.ctx, (void *)bias.values, bias.count * sizeof(double)));
        if (t->source->restarts)
            TERN_TRY(tern_script_read_hills(s->script, t->source, (uint64_t)t->mark.size,
                                            s->scripted.colvars, s->state + s->scripted.state));
    }
    return s ? tern_context_wait(s->pool.ctx) : TERN_OK;
}

tern_status tern_tables_open(run_files *files)
{
    for (size_t k = 0; k < files->table_count; k++) {
        run_table *t = &files->tables[k];
        TERN_TRY(tern_files_open_path(files, t->table.path, &t->mark, &t->file));
        if (tern_output_backup(t->file))
            TERN_TRY(tern_files_notice(files, "Backed up %s to %s", t->table.path,
                                       tern_output_backup(t->file)));
        const bool headed = t->continues && t->mark.size > 0 &&
                            (!t->source || tern_steering_has_same_headers(
                                               files->run.engine->steering, files->run.cpt));
        if (!headed)
            TERN_TRY(tern_output_write(t->file, t->table.header, strlen(t->table.header)));
    }
    return TERN_OK;
}

/* PLUMED's time is that since step 0. */
tern_status tern_tables_write(const run_files *files, const output_frame *frame)
{
    for (size_t k = 0; k < files->table_count; k++) {
        const run_table *t = &files->tables[k];
        const double time =
            t->source ? files->input->parameters.time_step * (double)frame->step : frame->time;
        const size_t base = t->source ? files->run.engine->steering->scripted.report : 0;
        if (frame->step % t->table.interval == 0)
            TERN_TRY(tern_table_write_row(t->file, &t->table, time, frame->report + base));
    }
    return TERN_OK;
}
