/* The inside of an output file. A writer lays out a whole record in memory and then commits it,
 * so a frame that it rejects leaves nothing in the file. */
#ifndef TERN_FILEIO_OUTPUT_H
#define TERN_FILEIO_OUTPUT_H

#include <string.h>

#include <tern/fileio.h>

#include "core/inline.h"
#include "gpu_utils/pool.h"

struct tern_output {
    tern_pool pool;
    const char *path;
    const char *backup;
    int descriptor;
    bool regular; /* not a device or a pipe */
    int64_t size; /* of the whole records */
    uint8_t *record;
    size_t capacity;
};

/* A regular file is also read, for its checksum. */
#define OUTPUT_FLAGS (O_RDWR | O_APPEND | O_CLOEXEC)

/* Ends a message about a file that cannot be appended to. */
#define NO_APPEND "; use -noappend to continue in new files"

/* The length of the path up to its last slash, with the slash. */
static inline size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* What a path names before it is opened. */
typedef enum output_target { TARGET_NOTHING, TARGET_FILE, TARGET_STREAM } output_target;

tern_status tern_output_classify(tern_context *ctx, const char *path, output_target *out);

/* Returns TERN_ERR_IO, with "cannot ACTION PATH" and the reason that goes with an errno. */
tern_status tern_output_fail(tern_context *ctx, const char *action, const char *path, int error);

/* Renames a file to the next free name of a backup, which the pool keeps. */
tern_status tern_output_back_up(tern_pool *pool, const char *path, const char **backup);

/* Sets the descriptor and the size of an output whose path is not a stream. */
typedef tern_status output_opener(tern_output *self, output_target found, const void *argument);

tern_status tern_output_create(tern_context *ctx, const char *path, output_opener *open_regular,
                               const void *argument, tern_output **out);

/* Closes the file after a failure, and leaves that one's message. */
void tern_output_abandon(tern_output *self);

/* Both fail only if another run has the regular file at `path`. */
tern_status tern_check_unlocked(tern_context *ctx, const char *path);
tern_status tern_take_lock(tern_context *ctx, int descriptor, const char *path);

/* Waits until the file is on the disk. */
tern_status tern_output_sync(tern_output *self);

/* Puts a whole file in the place of `NAME.EXT` at once, and keeps that as `NAME_prev.EXT`. */
tern_status tern_output_replace(tern_pool *scratch, const char *path, const void *bytes,
                                size_t size);

/* That `NAME_prev.EXT`, or NULL if the pool fails. */
char *tern_previous_path(tern_pool *pool, const char *path);

/* Makes `record` at least `size` bytes long, aligned for any type. Its contents are undefined. */
tern_status tern_output_reserve(tern_output *self, size_t size);

/* Writes `record` up to `end`. */
static inline tern_status output_commit(tern_output *self, const void *end)
{
    return tern_output_write(self, self->record, (size_t)((const uint8_t *)end - self->record));
}

/* Checks what all trajectory formats ask of their arguments. */
tern_status tern_output_check_frame(tern_output *self, const tern_frame *frame,
                                    bool needs_positions);

#endif
