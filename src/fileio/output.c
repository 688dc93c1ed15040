/* Creates files without overwriting any, and appends whole records to them. */
#include "fileio/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What a backup's name adds to the path, with the terminator. */
enum { BACKUP_EXTRA = sizeof "#.4294967295#" };

tern_status tern_output_fail(tern_context *ctx, const char *action, const char *path, int error)
{
    char reason[128] = "unknown error";
    (void)strerror_r(error, reason, sizeof reason);
    return tern_fail(ctx, TERN_ERR_IO, "cannot %s %.800s: %s", action, path, reason);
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

tern_status tern_output_classify(tern_context *ctx, const char *path, output_target *out)
{
    TERN_REQUIRE(ctx, path && *path, "the path of an output file is empty");
    struct stat info;
    *out = TARGET_NOTHING;
    if (lstat(path, &info) != 0)
        return errno == ENOENT ? TERN_OK : tern_output_fail(ctx, "create", path, errno);
    *out = TARGET_FILE;
    if (stat(path, &info) != 0)
        return TERN_OK; /* a dangling link is set aside like a file */
    if (S_ISDIR(info.st_mode))
        return tern_output_fail(ctx, "create", path, EISDIR);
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
    return errno == ENOENT ? TERN_OK : tern_output_fail(ctx, "back up", path, errno);
}

/* Claims the name with an empty file first, so that a rival cannot take it before the rename. */
static tern_status back_up(tern_context *ctx, const char *path, char *name)
{
    int claim = -1;
    for (unsigned number = 0; claim < 0;) {
        TERN_TRY(find_backup(ctx, path, &number, name));
        claim = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (claim < 0 && errno != EEXIST)
            return tern_output_fail(ctx, "back up", path, errno);
    }
    close(claim);
    if (rename(path, name) == 0)
        return TERN_OK;
    const int error = errno;
    unlink(name);
    return tern_output_fail(ctx, "back up", path, error);
}

/* Holds the file's lock meanwhile, so that it is never taken from under another run. */
static tern_status back_up_unused(tern_context *ctx, const char *path, char *name)
{
    const int old = open(path, O_WRONLY | O_CLOEXEC);
    tern_status status = old >= 0 ? tern_take_lock(ctx, old, path) : tern_check_unlocked(ctx, path);
    if (status == TERN_OK)
        status = back_up(ctx, path, name);
    if (old >= 0)
        close(old);
    return status;
}

tern_status tern_output_back_up(tern_pool *pool, const char *path, const char **backup)
{
    char *name = tern_pool_host(pool, strlen(path) + BACKUP_EXTRA, 1);
    TERN_TRY(pool->status);
    *backup = name;
    return back_up_unused(pool->ctx, path, name);
}

static tern_status check_creation(tern_pool *scratch, const char *path, output_target found)
{
    char *name = tern_pool_host(scratch, strlen(path) + BACKUP_EXTRA, 1);
    TERN_TRY(scratch->status);
    const size_t folder = folder_length(path);
    memcpy(name, path, folder);
    name[folder] = '.';
    if (faccessat(AT_FDCWD, name, W_OK | X_OK, AT_EACCESS) != 0)
        return tern_output_fail(scratch->ctx, "create", path, errno);
    if (found != TARGET_FILE)
        return TERN_OK;
    TERN_TRY(tern_check_unlocked(scratch->ctx, path));
    unsigned number = 0;
    return find_backup(scratch->ctx, path, &number, name);
}

tern_status tern_output_check(tern_context *ctx, const char *path)
{
    if (!ctx)
        return TERN_ERR_ARGUMENT;
    output_target found;
    TERN_TRY(tern_output_classify(ctx, path, &found));
    if (found == TARGET_STREAM)
        return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0
                   ? TERN_OK
                   : tern_output_fail(ctx, "open", path, errno);
    tern_pool scratch = tern_pool_of(ctx);
    const tern_status status = check_creation(&scratch, path, found);
    tern_pool_clear(&scratch);
    return status;
}

static tern_status open_fresh(tern_output *self, output_target found, const void *unused)
{
    (void)unused;
    if (found == TARGET_FILE) {
        char *backup = tern_pool_host(&self->pool, strlen(self->path) + BACKUP_EXTRA, 1);
        TERN_TRY(self->pool.status);
        TERN_TRY(back_up_unused(self->pool.ctx, self->path, backup));
        self->backup = backup;
    }
    self->descriptor = open(self->path, OUTPUT_FLAGS | O_CREAT | O_EXCL, 0666);
    return self->descriptor >= 0 ? tern_take_lock(self->pool.ctx, self->descriptor, self->path)
                                 : tern_output_fail(self->pool.ctx, "create", self->path, errno);
}

typedef struct request {
    const char *path;
    output_opener *open_regular;
    const void *argument;
} request;

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_output *self = object;
    const request *r = arguments;
    self->descriptor = -1;
    output_target found;
    TERN_TRY(tern_output_classify(scratch->ctx, r->path, &found));
    char *own_path = tern_pool_host(&self->pool, strlen(r->path) + 1, 1);
    TERN_TRY(self->pool.status);
    self->path = memcpy(own_path, r->path, strlen(r->path) + 1);
    self->regular = found != TARGET_STREAM;
    if (self->regular)
        return r->open_regular(self, found, r->argument);
    self->descriptor = open(r->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return self->descriptor >= 0 ? TERN_OK : tern_output_fail(scratch->ctx, "open", r->path, errno);
}

static void destroy(void *object)
{
    tern_output *self = object;
    if (self->descriptor >= 0)
        close(self->descriptor);
    free(self->record);
}

static const tern_class output_class = {sizeof(tern_output), build, destroy};

tern_status tern_output_create(tern_context *ctx, const char *path, output_opener *open_regular,
                               const void *argument, tern_output **out)
{
    const request r = {path, open_regular, argument};
    return tern_object_create(ctx, &output_class, &r, (void *)out);
}

tern_status tern_output_open(tern_context *ctx, const char *path, tern_output **out)
{
    return tern_output_create(ctx, path, open_fresh, NULL, out);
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
                                   : tern_output_fail(self->pool.ctx, "write", self->path, errno);
    self->descriptor = -1;
    tern_object_destroy(&output_class, self);
    return status;
}

void tern_output_abandon(tern_output *self)
{
    tern_object_destroy(&output_class, self);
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
                done == 0 || !self->regular || ftruncate(self->descriptor, (off_t)self->size) == 0;
            return tern_output_fail(self->pool.ctx, whole ? "write" : "finish the last record of",
                                    self->path, error);
        }
    }
    self->size += (int64_t)size;
    return TERN_OK;
}

tern_status tern_output_sync(tern_output *self)
{
    /* Some file systems cannot flush, and say so. */
    if (!self->regular || fsync(self->descriptor) == 0 || errno == EINVAL || errno == ENOSYS)
        return TERN_OK;
    return tern_output_fail(self->pool.ctx, "write", self->path, errno);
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
