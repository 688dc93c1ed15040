/* Opens files that exist already, and marks how far they are written. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fileio/digest.h"
#include "fileio/input.h"
#include "fileio/output.h"

enum { MAX_CHECKED_SIZE = 1 << 20, UNCHECKED = -1 };

static tern_status cut(tern_output *self, int64_t size)
{
    self->size = size;
    return ftruncate(self->descriptor, (off_t)size) == 0
               ? TERN_OK
               : tern_output_fail(self->pool.ctx, "shorten", self->path, errno);
}

static tern_status open_emptied(tern_output *self, output_target found, const void *unused)
{
    (void)unused;
    self->descriptor = open(self->path, OUTPUT_FLAGS | O_CREAT, 0666);
    if (self->descriptor < 0)
        return tern_output_fail(self->pool.ctx, found == TARGET_FILE ? "overwrite" : "create",
                                self->path, errno);
    TERN_TRY(tern_take_lock(self->pool.ctx, self->descriptor, self->path));
    return cut(self, 0);
}

tern_status tern_output_overwrite(tern_context *ctx, const char *path, tern_output **out)
{
    return tern_output_create(ctx, path, open_emptied, NULL, out);
}

/* Describes the first `size` bytes of the file. */
static tern_status measure(tern_output *self, int64_t size, tern_file_mark *mark)
{
    const size_t checked = size < MAX_CHECKED_SIZE ? (size_t)size : MAX_CHECKED_SIZE;
    TERN_TRY(tern_output_reserve(self, MAX_CHECKED_SIZE));
    tern_input input = {.cursor = {.ctx = self->pool.ctx, .path = self->path},
                        .descriptor = self->descriptor};
    TERN_TRY(tern_input_load(&input, (uint64_t)size - checked, checked, self->record));
    *mark = (tern_file_mark){.path = self->path, .size = size, .checked_size = (int32_t)checked};
    digest(self->record, checked, mark->checksum);
    return TERN_OK;
}

tern_status tern_output_mark(tern_output *self, tern_file_mark *mark)
{
    if (!self)
        return TERN_ERR_ARGUMENT;
    TERN_REQUIRE(self->pool.ctx, mark, "the place for the mark of %s is NULL", self->path);
    *mark = (tern_file_mark){.path = self->path, .checked_size = UNCHECKED};
    TERN_TRY(tern_output_sync(self));
    return self->regular ? measure(self, self->size, mark) : TERN_OK;
}

static tern_status open_existing(tern_output *self)
{
    self->descriptor = open(self->path, OUTPUT_FLAGS);
    if (self->descriptor >= 0)
        return TERN_OK;
    tern_context *ctx = self->pool.ctx;
    const tern_status status = tern_output_fail(ctx, "append to", self->path, errno);
    tern_extend_message(ctx, NO_APPEND);
    return status;
}

static tern_status compare(tern_output *self, const tern_file_mark *mark)
{
    tern_context *ctx = self->pool.ctx;
    struct stat info;
    if (fstat(self->descriptor, &info) != 0)
        return tern_output_fail(ctx, "append to", self->path, errno);
    if (mark->size < 0 || info.st_size < mark->size)
        return tern_fail(ctx, TERN_ERR_FORMAT,
                         "cannot append to %.800s: it has %" PRId64 " bytes, but had %" PRId64
                         " at the checkpoint" NO_APPEND,
                         self->path, (int64_t)info.st_size, mark->size);
    if (mark->checked_size == UNCHECKED)
        return TERN_OK;
    tern_file_mark found;
    TERN_TRY(measure(self, mark->size, &found));
    if (found.checked_size != mark->checked_size ||
        memcmp(found.checksum, mark->checksum, DIGEST_SIZE) != 0)
        return tern_fail(ctx, TERN_ERR_FORMAT,
                         "cannot append to %.800s: it has been changed or replaced since the "
                         "checkpoint" NO_APPEND,
                         self->path);
    return TERN_OK;
}

static tern_status open_to_verify(tern_output *self, output_target found, const void *mark)
{
    (void)found;
    TERN_TRY(open_existing(self));
    TERN_TRY(tern_check_unlocked(self->pool.ctx, self->path));
    return compare(self, mark);
}

static tern_status open_to_append(tern_output *self, output_target found, const void *mark)
{
    (void)found;
    TERN_TRY(open_existing(self));
    TERN_TRY(tern_take_lock(self->pool.ctx, self->descriptor, self->path));
    TERN_TRY(compare(self, mark));
    return cut(self, ((const tern_file_mark *)mark)->size);
}

tern_status tern_output_verify(tern_context *ctx, const tern_file_mark *mark)
{
    if (!ctx)
        return TERN_ERR_ARGUMENT;
    TERN_REQUIRE(ctx, mark, "the mark to verify is NULL");
    output_target found;
    TERN_TRY(tern_output_classify(ctx, mark->path, &found));
    if (found == TARGET_STREAM)
        return tern_output_check(ctx, mark->path);
    tern_output *file;
    TERN_TRY(tern_output_create(ctx, mark->path, open_to_verify, mark, &file));
    return tern_output_close(file);
}

tern_status tern_output_append(tern_context *ctx, const tern_file_mark *mark, tern_output **out)
{
    return tern_output_create(ctx, mark ? mark->path : NULL, open_to_append, mark, out);
}
