/* Replaces a whole file at once. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "fileio/output.h"

/* Makes a rename durable. Not every file system can, and the data are safe either way. */
static void sync_folder(const char *path, char *name)
{
    const size_t length = folder_length(path);
    memcpy(name, path, length);
    memcpy(name + length, ".", 2);
    const int folder = open(name, O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        (void)fsync(folder);
        close(folder);
    }
}

/* With a second link to the old file, the path never stands empty. */
static tern_status swap_in(tern_context *ctx, const char *fresh, const char *path, const char *kept)
{
    bool moved = false;
    if (kept) {
        unlink(kept);
        moved = link(path, kept) != 0;
        if (moved && rename(path, kept) != 0)
            return tern_output_fail(ctx, "create", kept, errno);
    }
    if (rename(fresh, path) == 0)
        return TERN_OK;
    const int error = errno;
    if (moved)
        (void)rename(kept, path);
    return tern_output_fail(ctx, "replace", path, error);
}

char *tern_previous_path(tern_pool *pool, const char *path)
{
    const size_t room = strlen(path) + sizeof "_prev";
    char *kept = tern_pool_host(pool, room, 1);
    const char *dot = strrchr(path + folder_length(path), '.');
    const size_t stem = dot ? (size_t)(dot - path) : strlen(path);
    if (kept)
        snprintf(kept, room, "%.*s_prev%s", (int)stem, path, path + stem);
    return kept;
}

/* The new file has one name, so a run that is killed leaves at most one behind. It stays locked
 * until it is in place. */
tern_status tern_output_replace(tern_pool *scratch, const char *path, const void *bytes,
                                size_t size)
{
    tern_context *ctx = scratch->ctx;
    output_target found;
    TERN_TRY(tern_output_classify(ctx, path, &found));
    const bool direct = found == TARGET_STREAM;
    const size_t room = strlen(path) + sizeof ".tmp";
    char *fresh = tern_pool_host(scratch, room, 1), *kept = tern_previous_path(scratch, path);
    TERN_TRY(scratch->status);
    snprintf(fresh, room, "%s%s", path, direct ? "" : ".tmp");
    tern_output *file;
    TERN_TRY(tern_output_overwrite(ctx, fresh, &file));
    tern_status status = tern_output_write(file, bytes, size);
    if (status == TERN_OK)
        status = tern_output_sync(file);
    if (status == TERN_OK && !direct)
        status = swap_in(ctx, fresh, path, found == TARGET_FILE ? kept : NULL);
    if (status != TERN_OK) {
        if (!direct)
            unlink(fresh);
        tern_output_abandon(file);
        return status;
    }
    if (!direct)
        sync_folder(path, fresh);
    return tern_output_close(file);
}
