/* Creates files without overwriting any, and appends whole records to them. */
#include "fileio/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What a path names before it is opened. */
typedef enum target { TARGET_NOTHING, TARGET_FILE, TARGET_STREAM } target;

/* What a backup's name adds to the path, with the terminator. */
enum { BACKUP_EXTRA = sizeof "#.4294967295#" };

static tern_status fail(tern_context *ctx, const char *action, const char *path, int error)
{
    char reason[128] = "unknown error";
    (void)strerror_r(error, reason, sizeof reason);
    return tern_fail(ctx, TERN_ERR_IO, "cannot %s %.800s: %s", action, path, reason);
}

/* The length of the path up to its last slash, with the slash. */
static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* These are links that must stay where they are, even if they lead to a regular file. */
static bool names_descriptor(const char *path)
{
    static const char *const prefixes[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/",
                                           "/proc/self/fd/"};
    for (size_t i = 0; i < TERN_COUNT_OF(prefixes); i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static tern_status classify(tern_context *ctx, const char *path, target *out)
{
    TERN_REQUIRE(ctx, path && *path, "the path of an output file is empty");
    struct stat info;
    *out = TARGET_NOTHING;
    if (lstat(path, &info) != 0)
        return errno == ENOENT ? TERN_OK : fail(ctx, "create", path, errno);
    *out = TARGET_FILE;
    if (stat(path, &info) != 0)
        return TERN_OK; /* a dangling link is set aside like a file */
    if (S_ISDIR(info.st_mode))
        return fail(ctx, "create", path, EISDIR);
    if (!S_ISREG(info.st_mode) || names_descriptor(path))
        *out = TARGET_STREAM;
    return TERN_OK;
}

/* Finds the first name after number `*number` that nothing has. */
static tern_status find_backup(tern_context *ctx, const char *path, unsigned *number, char *name)
{
    const size_t folder = folder_length(path);
    struct stat info;
    do
        snprintf(name, strlen(path) + BACKUP_EXTRA, "%.*s#%s.%u#", (int)folder, path, path + folder,
                 ++*number);
    while (lstat(name, &info) == 0);
    return errno == ENOENT ? TERN_OK : fail(ctx, "back up", path, errno);
}

/* Claims the name with an empty file first, so that a rival cannot take it before the rename. */
static tern_status back_up(tern_context *ctx, const char *path, char *name)
{
    int claim = -1;
    for (unsigned number = 0; claim < 0;) {
        TERN_TRY(find_backup(ctx, path, &number, name));
        claim = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (claim < 0 && errno != EEXIST)
            return fail(ctx, "back up", path, errno);
    }
    close(claim);
    if (rename(path, name) == 0)
        return TERN_OK;
    const int error = errno;
    unlink(name);
    return fail(ctx, "back up", path, error);
}

static tern_status check_creation(tern_pool *scratch, const char *path, target found)
{
    char *name = tern_pool_host(scratch, strlen(path) + BACKUP_EXTRA, 1);
    TERN_TRY(scratch->status);
    const size_t folder = folder_length(path);
    memcpy(name, path, folder);
    name[folder] = '.';
    if (faccessat(AT_FDCWD, name, W_OK | X_OK, AT_EACCESS) != 0)
        return fail(scratch->ctx, "create", path, errno);
    unsigned number = 0;
    return found == TARGET_FILE ? find_backup(scratch->ctx, path, &number, name) : TERN_OK;
}

tern_status tern_output_check(tern_context *ctx, const char *path)
{
    if (!ctx)
        return TERN_ERR_ARGUMENT;
    target found;
    TERN_TRY(classify(ctx, path, &found));
    if (found == TARGET_STREAM)
        return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 ? TERN_OK
                                                                : fail(ctx, "open", path, errno);
    tern_pool scratch = tern_pool_of(ctx);
    const tern_status status = check_creation(&scratch, path, found);
    tern_pool_clear(&scratch);
    return status;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_output *self = object;
    tern_context *ctx = scratch->ctx;
    const char *path = arguments;
    target found;
    TERN_TRY(classify(ctx, path, &found));
    char *own_path = tern_pool_host(&self->pool, strlen(path) + 1, 1);
    char *backup = tern_pool_host(&self->pool, strlen(path) + BACKUP_EXTRA, 1);
    TERN_TRY(self->pool.status);
    self->path = strcpy(own_path, path);
    if (found == TARGET_FILE) {
        TERN_TRY(back_up(ctx, path, backup));
        self->backup = backup;
    }
    self->created = found != TARGET_STREAM;
    self->descriptor =
        open(path, O_WRONLY | O_APPEND | O_CLOEXEC | (self->created ? O_CREAT | O_EXCL : 0), 0666);
    return self->descriptor >= 0 ? TERN_OK
                                 : fail(ctx, self->created ? "create" : "open", path, errno);
}

static void destroy(void *object)
{
    free(((tern_output *)object)->record);
}

static const tern_class output_class = {sizeof(tern_output), build, destroy};

tern_status tern_output_open(tern_context *ctx, const char *path, tern_output **out)
{
    return tern_object_create(ctx, &output_class, path, out);
}

const char *tern_output_backup(const tern_output *self)
{
    return self->backup;
}

tern_status tern_output_close(tern_output *self)
{
    if (!self)
        return TERN_OK;
    const tern_status status = close(self->descriptor) == 0 || errno == EINTR
                                   ? TERN_OK
                                   : fail(self->pool.ctx, "write", self->path, errno);
    tern_object_destroy(&output_class, self);
    return status;
}

tern_status tern_output_write(tern_output *self, const void *bytes, size_t size)
{
    if (!self)
        return TERN_ERR_ARGUMENT;
    TERN_REQUIRE(self->pool.ctx, bytes || size == 0, "the bytes for %s are NULL", self->path);
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(self->descriptor, (const char *)bytes + done, size - done);
        if (written > 0) {
            done += (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            const int error = written == 0 ? ENOSPC : errno;
            /* Taking back the part that was written keeps the earlier records readable. */
            const bool whole =
                done == 0 || !self->created || ftruncate(self->descriptor, (off_t)self->size) == 0;
            return fail(self->pool.ctx, whole ? "write" : "finish the last record of", self->path,
                        error);
        }
    }
    self->size += (int64_t)size;
    return TERN_OK;
}

tern_status tern_output_reserve(tern_output *self, size_t size)
{
    if (size <= self->capacity)
        return TERN_OK;
    free(self->record);
    self->record = malloc(size);
    self->capacity = self->record ? size : 0;
    if (!self->record)
        return tern_fail(self->pool.ctx, TERN_ERR_MEMORY,
                         "out of host memory for a record of %zu bytes in %s", size, self->path);
    return TERN_OK;
}

tern_status tern_output_check_frame(tern_output *self, const tern_frame *frame,
                                    bool needs_positions)
{
    if (!self)
        return TERN_ERR_ARGUMENT;
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx, frame, "the frame for %s is NULL", self->path);
    TERN_REQUIRE(ctx, frame->atom_count > 0 && frame->atom_count <= TERN_MAX_ATOMS,
                 "the frame for %s has %zu atoms, which is not in 1 to %d", self->path,
                 frame->atom_count, TERN_MAX_ATOMS);
    TERN_REQUIRE(ctx, frame->x || !needs_positions, "the frame for %s has no positions",
                 self->path);
    return TERN_OK;
}
