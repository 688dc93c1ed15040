/* The inside of an output file. A writer lays out a whole record in memory and then commits it,
 * so a frame that it rejects leaves nothing in the file. */
#ifndef TERN_FILEIO_OUTPUT_H
#define TERN_FILEIO_OUTPUT_H

#include <tern/fileio.h>

#include "core/inline.h"
#include "gpu_utils/pool.h"

struct tern_output {
    tern_pool pool;
    const char *path;
    const char *backup;
    int descriptor;
    bool created; /* a regular file of our own */
    int64_t size; /* of the whole records */
    uint8_t *record;
    size_t capacity;
};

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
