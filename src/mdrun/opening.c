/* Which files a run writes, and whether it appends to them. */
#include <ctype.h>
#include <stdio.h>

#include "fileio/output.h"
#include "mdrun/files.h"

static const char *const extensions[FILE_STRUCTURE] = {".log", ".edr", ".trr", ".xtc"};

/* Whether the name ends as in "md.part0002.log". */
static bool is_numbered(const char *path)
{
    const char *dot = strrchr(path, '.'), *digits = dot;
    while (digits && digits > path && isdigit((unsigned char)digits[-1]))
        digits--;
    return dot && dot - digits >= 4 && digits - path >= 5 && strncmp(digits - 5, ".part", 5) == 0;
}

const char *tern_files_numbered(run_files *self, const char *path)
{
    const char *slash = strrchr(path, '/'), *dot = strrchr(slash ? slash : path, '.');
    const size_t stem = dot ? (size_t)(dot - path) : strlen(path), size = strlen(path) + 32;
    char *name = tern_pool_host(&self->pool, size, 1);
    if (name)
        (void)snprintf(name, size, "%.*s.part%04d%s", (int)stem, path, self->part, path + stem);
    return name;
}

static void choose_paths(run_files *self)
{
    const tern_mdrun_options *options = self->run.options;
    const tern_intervals *every = &self->run.engine->schedule.every;
    self->paths[FILE_LOG] = options->log;
    self->paths[FILE_ENERGIES] = options->energies;
    if (self->run.kind != RUN_RERUN)
        self->paths[FILE_STRUCTURE] = options->structure;
    if (every->positions > 0 || every->velocities > 0 || every->forces > 0 ||
        self->run.kind == RUN_MINIMISATION)
        self->paths[FILE_TRAJECTORY] = options->trajectory;
    if (every->compressed > 0)
        self->paths[FILE_COMPRESSED] = options->compressed;
}

/* A mark goes with the file of its kind, wherever that is now; the checksum tells if it is the
 * same one. */
static void take_marks(run_files *self)
{
    const tern_checkpoint *earlier = self->run.earlier;
    for (size_t i = 0; i < earlier->file_count; i++) {
        for (int file = 0; file < FILE_STRUCTURE; file++) {
            if (self->paths[file] && !self->marks[file].path &&
                has_extension(earlier->files[i].path, extensions[file])) {
                self->marks[file] = earlier->files[i];
                self->marks[file].path = self->paths[file];
            }
        }
    }
}

static tern_status check_checkpoint(run_files *self)
{
    tern_context *ctx = self->pool.ctx;
    const char *path = self->run.options->checkpoint;
    output_target found;
    TERN_TRY(tern_output_check(ctx, path));
    TERN_TRY(tern_output_classify(ctx, path, &found));
    if (found == TARGET_STREAM)
        return TERN_OK;
    const size_t size = strlen(path) + sizeof ".lock";
    char *lock = tern_pool_host(&self->pool, size, 1);
    TERN_TRY(self->pool.status);
    (void)snprintf(lock, size, "%s.lock", path);
    self->lock_path = lock;
    return tern_check_unlocked(ctx, lock);
}

tern_status tern_files_choose(run_files *self)
{
    tern_context *ctx = self->pool.ctx;
    const tern_checkpoint *earlier = self->run.earlier;
    const tern_mdrun_options *options = self->run.options;
    const bool was_numbered =
        earlier && earlier->file_count > 0 && is_numbered(earlier->files[0].path);
    TERN_REQUIRE(
        ctx, options->append != TERN_APPEND_YES || !was_numbered,
        "cannot append, because the part before was run with -noappend; leave out -append");
    self->part = earlier ? earlier->part + 1 : max_int(self->input->parameters.part, 1);
    choose_paths(self);
    self->numbered = was_numbered || options->append == TERN_APPEND_NO;
    if (self->numbered) {
        for (int file = 0; file < FILE_COUNT; file++)
            self->paths[file] =
                self->paths[file] ? tern_files_numbered(self, self->paths[file]) : NULL;
        TERN_TRY(self->pool.status);
    } else if (earlier) {
        take_marks(self);
    }
    for (int file = 0; file < FILE_COUNT; file++) {
        if (self->marks[file].path)
            TERN_TRY(tern_output_verify(ctx, &self->marks[file]));
        else if (self->paths[file])
            TERN_TRY(tern_output_check(ctx, self->paths[file]));
    }
    if (self->marks[FILE_ENERGIES].size > 0)
        TERN_TRY(tern_edr_verify(ctx, self->paths[FILE_ENERGIES], self->columns.count,
                                 self->columns.labels));
    return self->run.engine->schedule.checkpoints ? check_checkpoint(self) : TERN_OK;
}

tern_status tern_files_open_path(run_files *self, const char *path, const tern_file_mark *mark,
                                 tern_output **out)
{
    tern_context *ctx = self->pool.ctx;
    if (mark->path)
        return tern_output_append(ctx, mark, out);
    return (self->run.options->overwrite ? tern_output_overwrite : tern_output_open)(ctx, path,
                                                                                     out);
}

tern_status tern_files_open_one(run_files *self, int file)
{
    return tern_files_open_path(self, self->paths[file], &self->marks[file], &self->files[file]);
}

tern_status tern_files_report_backup(run_files *self, int file)
{
    const char *backup = self->files[file] ? tern_output_backup(self->files[file]) : NULL;
    return backup ? tern_files_notice(self, "Backed up %s to %s", self->paths[file], backup)
                  : TERN_OK;
}

/* The structure is opened at the end, so that a run that fails leaves the old one in place. */
tern_status tern_files_open(run_files *self)
{
    if (self->lock_path)
        TERN_TRY(tern_output_overwrite(self->pool.ctx, self->lock_path, &self->lock));
    for (int file = 0; file < FILE_STRUCTURE; file++)
        if (self->paths[file])
            TERN_TRY(tern_files_open_one(self, file));
    self->log.file = self->files[FILE_LOG];
    if (self->marks[FILE_LOG].path)
        TERN_TRY(tern_log_line(&self->log,
                               "\n-----------------------------------------------------------"));
    TERN_TRY(tern_log_settings(&self->log, self->run.engine, self->run.kind == RUN_DYNAMICS,
                               self->run.options->remark));
    for (int file = 0; file < FILE_STRUCTURE; file++)
        TERN_TRY(tern_files_report_backup(self, file));
    TERN_TRY(tern_tables_open(self));
    if (!self->files[FILE_ENERGIES] || self->marks[FILE_ENERGIES].size > 0)
        return TERN_OK;
    return tern_write_edr_header(self->files[FILE_ENERGIES], self->columns.count,
                                 self->columns.labels);
}
