#include <sys/stat.h>

#include "colvar/layout.h"
#include "fileio/digest.h"
#include "fileio/input.h"
#include "mdrun/dhdl.h"
#include "mdrun/files.h"

static const char *base_name(const char *path)
{
    return path + folder_length(path);
}

/* gmx mdrun would not append after a checkpoint that lists files it does not know, so the marks of
 * a script's files are arrays. Checkpoints store their names and form, so those never change. */
typedef struct mark_array {
    int64_t size, checked_size;
    uint8_t checksum[DIGEST_SIZE];
} mark_array;

static tern_named_array array_for(const run_files *files, tern_pool *pool, const char *path,
                                  const mark_array *mark)
{
    text_builder name = {.pool = pool};
    tern_text_add(&name, "plumed.file.");
    tern_text_add_digest(&name, tern_path_from(files->run.options->folder, path));
    return (tern_named_array){name.text, TERN_ELEMENT_INT64, sizeof *mark / sizeof(int64_t), mark};
}

/* An .xvg file may have moved to another folder. */
static tern_status take_mark(run_files *files, run_table *t)
{
    const tern_checkpoint *earlier = files->run.earlier;
    const char *path = t->table.path;
    for (size_t i = 0; earlier && !t->source && i < earlier->file_count; i++) {
        const char *marked = earlier->files[i].path;
        if (strcmp(marked, tern_path_from(files->run.options->folder, path)) == 0 ||
            (!t->continues && strcmp(base_name(marked), base_name(path)) == 0))
            t->mark = earlier->files[i], t->mark.path = path, t->continues = true;
    }
    if (!earlier || !t->source)
        return TERN_OK;
    const tern_named_array like = array_for(files, &files->pool, path, NULL);
    TERN_TRY(files->pool.status);
    const mark_array *saved = saved_like(files->run.cpt, like);
    if (saved) {
        t->mark = (tern_file_mark){path, saved->size, .checked_size = (int32_t)saved->checked_size};
        memcpy(t->mark.checksum, saved->checksum, DIGEST_SIZE);
        t->continues = true;
    }
    return TERN_OK;
}

tern_status tern_tables_mark(const run_files *files, tern_pool *scratch, tern_checkpoint *c)
{
    mark_array *arrays = tern_pool_host(scratch, files->table_count, sizeof *arrays);
    TERN_TRY(scratch->status);
    for (size_t k = 0; k < files->table_count; k++) {
        tern_file_mark mark;
        TERN_TRY(tern_output_mark(files->tables[k].file, &mark));
        arrays[k] = (mark_array){.size = mark.size, .checked_size = mark.checked_size};
        memcpy(arrays[k].checksum, mark.checksum, DIGEST_SIZE);
        if (files->tables[k].source)
            ((tern_named_array *)c->arrays)[c->array_count++] =
                array_for(files, scratch, mark.path, &arrays[k]);
        else
            ((tern_file_mark *)c->files)[c->file_count++] = mark;
    }
    return scratch->status;
}

/* PLUMED's files keep their names with -noappend. One that restarts, and that the checkpoint cannot
 * vouch for, goes on at its end. */
static tern_status choose_start(run_files *files, run_table *t)
{
    tern_context *ctx = files->pool.ctx;
    if (t->source ? t->source->restarts : !files->numbered)
        TERN_TRY(take_mark(files, t));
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

static void add_xvg(run_files *files, number_table table, const char *path, bool is_dhdl)
{
    table.path = path && files->numbered ? tern_files_numbered(files, path) : path;
    if (table.path && table.interval > 0 && files->run.kind != RUN_MINIMISATION)
        files->tables[files->table_count++] = (run_table){.table = table, .is_dhdl = is_dhdl};
}

tern_status tern_tables_choose(run_files *files)
{
    const run_steering *steering = files->run.engine->steering;
    const tern_mdrun_options *o = files->run.options;
    const tern_parameters *p = &files->input->parameters;
    const size_t scripted = steering && steering->script ? steering->script->file_count : 0;
    files->tables = tern_pool_host(&files->pool, 1 + PULL_TABLES + scripted, sizeof *files->tables);
    TERN_TRY(files->pool.status);
    const char *paths[PULL_TABLES] = {o->pull_positions, o->pull_forces};
    for (int k = 0; k < PULL_TABLES && p->pull; k++)
        add_xvg(files, tern_pull_table(&files->pool, steering, k), paths[k], false);
    const bool has_pv = files->run.barostat != TERN_BAROSTAT_NONE &&
                        !has_off_diagonal(piston_in_full(p->piston).pressure);
    if (p->alchemy)
        add_xvg(files, tern_dhdl_table(&files->pool, p, has_pv), o->dhdl, true);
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
        if (t->continues && tern_steering_is_saved(s, files->run.cpt, t->source->bias))
            continue;
        const tern_named_array bias = tern_steering_bias(s, s->state, t->source->bias);
        TERN_TRY(tern_zero(s->pool.ctx, (void *)bias.values, bias.count * sizeof(double)));
        if (t->source->restarts)
            TERN_TRY(tern_script_read_hills(s->script, t->source, (uint64_t)t->mark.size,
                                            s->scripted.colvars, s->state + s->scripted.state));
        /* The file is cut back to before the checkpoint's step, whose hill is then still due. */
        static const double begun = 1.0;
        if (t->continues && files->run.engine->schedule.resumed)
            TERN_TRY(
                tern_copy(s->pool.ctx, (double *)bias.values + STATE_BEGUN, &begun, sizeof begun));
    }
    return s ? tern_context_wait(s->pool.ctx) : TERN_OK;
}

/* What a file holds from a byte on. */
static tern_status read_end(tern_pool *pool, const char *path, int64_t from, tern_text *end)
{
    struct stat info;
    *end = (tern_text){"", 0};
    if (from < 0 || stat(path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size <= from)
        return TERN_OK;
    const size_t length = (size_t)(info.st_size - from);
    uint8_t *bytes = tern_pool_host(pool, length, 1);
    TERN_TRY(pool->status);
    *end = (tern_text){(const char *)bytes, length};
    tern_input file;
    tern_status status = tern_input_open(&file, pool->ctx, path, "text");
    status = status == TERN_OK ? tern_input_load(&file, (uint64_t)from, length, bytes) : status;
    tern_input_close(&file);
    return status;
}

/* With -noappend nothing earlier is lost. */
static tern_status keep_later_rows(run_files *files, tern_pool *scratch, const run_table *t)
{
    tern_text rows;
    text_builder path = {.pool = scratch};
    tern_text_add(&path, "%s.cut%04d", t->table.path, files->part);
    TERN_TRY(read_end(scratch, t->table.path, t->mark.size, &rows));
    if (rows.length == 0)
        return TERN_OK;
    tern_output *file = NULL;
    TERN_TRY(tern_output_open(scratch->ctx, path.text, &file));
    const tern_status status = tern_output_write(file, rows.bytes, rows.length);
    TERN_TRY(tern_output_close(file));
    TERN_TRY(status);
    return tern_files_notice(files, "The rows of %s from after the checkpoint are in %s",
                             t->table.path, path.text);
}

static tern_status open_table(run_files *files, tern_pool *scratch, run_table *t)
{
    tern_text last = {"", 0};
    if (t->continues && files->numbered)
        TERN_TRY(keep_later_rows(files, scratch, t));
    if (t->mark.path && !t->continues)
        TERN_TRY(read_end(scratch, t->table.path, t->mark.size - 1, &last));
    TERN_TRY(tern_files_open_path(files, t->table.path, &t->mark, &t->file));
    return last.length > 0 && *last.bytes != '\n' ? tern_output_write(t->file, "\n", 1) : TERN_OK;
}

tern_status tern_tables_open(run_files *files)
{
    for (size_t k = 0; k < files->table_count; k++) {
        run_table *t = &files->tables[k];
        tern_pool scratch = tern_pool_of(files->pool.ctx);
        const tern_status status = open_table(files, &scratch, t);
        tern_pool_clear(&scratch);
        TERN_TRY(status);
        if (tern_output_backup(t->file))
            TERN_TRY(tern_files_notice(files, "Backed up %s to %s", t->table.path,
                                       tern_output_backup(t->file)));
        if (t->is_dhdl && files->input->parameters.alchemy->meant_for_edr)
            TERN_TRY(tern_files_notice(
                files, "In spite of separate-dhdl-file = no, the free-energy differences go to %s",
                t->table.path));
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
        if (frame->step % t->table.interval != 0)
            continue;
        TERN_TRY(t->is_dhdl
                     ? tern_dhdl_write(t->file, &t->table, files->input->parameters.alchemy, frame)
                     : tern_table_write_row(t->file, &t->table, time, frame->report + base));
    }
    return TERN_OK;
}
