/* Reads parts of a regular file into memory, for a cursor to go through. */
#ifndef TERN_FILEIO_INPUT_H
#define TERN_FILEIO_INPUT_H

#include "fileio/cursor.h"
#include "gpu_utils/pool.h"

typedef struct tern_input {
    tern_cursor cursor; /* keeps the first failure */
    bool is_open;
    int descriptor;
    uint64_t size;
} tern_input;

/* Borrows the path; `kind` says what sort of file a directory is not.
 * The input must be closed, whatever the result. */
tern_status tern_input_open(tern_input *self, tern_context *ctx, const char *path,
                            const char *kind);
void tern_input_close(tern_input *self);

/* Copies bytes that lie within the file to `to`, and points the cursor at them. */
tern_status tern_input_load(tern_input *self, uint64_t offset, size_t size, uint8_t *to);

/* An XDR string: a 32-bit length, the bytes and padding. */
tern_text tern_input_string(tern_cursor *c);

/* Reads three rows of reals, of which those above the diagonal must be zero. */
tern_triangular tern_input_box(tern_cursor *c);

#endif
