/* Reads big-endian values from bytes that cannot be trusted.
 *
 * A cursor keeps its first failure and yields zeros from then on, so a run of reads needs one
 * check, before a value is used as an index. */
#ifndef TERN_FILEIO_CURSOR_H
#define TERN_FILEIO_CURSOR_H

#include <stdbool.h>
#include <string.h>

#include "gpu_utils/context.h"

typedef struct tern_cursor {
    tern_context *ctx;
    const char *path;
    const uint8_t *at;
    const uint8_t *end;
    size_t real_size; /* 4 or 8 */
    tern_status status;
    bool xdr;          /* flags and short integers fill a word, and texts are padded to words */
    char reasons[320]; /* of tern_cursor_defer() */
} tern_cursor;

/* Bytes without a terminator. */
typedef struct tern_text {
    const char *bytes;
    size_t length;
} tern_text;

static inline bool text_is(tern_text text, const char *word)
{
    return text.length == strlen(word) && memcmp(text.bytes, word, text.length) == 0;
}

/* The precision for "%.*s" in a message. */
static inline int text_shown(tern_text text)
{
    return text.length < 64 ? (int)text.length : 64;
}

/* Each records a failure in one line that names the file, unless there is one already, and
 * returns the cursor's status. The last two take what is wrong as a noun phrase. */
tern_status tern_cursor_fail(tern_cursor *c, tern_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define tern_cursor_damaged(c, ...)                                                                \
    tern_cursor_fail(c, TERN_ERR_FORMAT, "is damaged: it has " __VA_ARGS__)
#define tern_cursor_refuse(c, ...)                                                                 \
    tern_cursor_fail(c, TERN_ERR_UNSUPPORTED, "asks for what Tern does not support: " __VA_ARGS__)

/* Notes a reason to refuse the file, as a noun phrase, and lets the reading go on. */
void tern_cursor_defer(tern_cursor *c, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Refuses the file if there is such a reason, and returns the cursor's status. */
tern_status tern_cursor_refuse_deferred(tern_cursor *c);

/* The bytes that hold an integer of one or two. */
static inline size_t cursor_width(const tern_cursor *c, size_t size)
{
    return c->xdr ? 4 : size;
}

/* Steps over `count` items of `size` bytes and returns the first, or NULL after a failure. */
const uint8_t *tern_cursor_take(tern_cursor *c, uint64_t count, size_t size);
/* Steps over a number of 32-bit integers and a number of reals. */
void tern_cursor_skip(tern_cursor *c, uint64_t integers, uint64_t reals);

uint64_t tern_cursor_unsigned(tern_cursor *c, size_t size);
int32_t tern_cursor_int(tern_cursor *c);
int64_t tern_cursor_long(tern_cursor *c);
bool tern_cursor_bool(tern_cursor *c);
/* Eight bytes that give a length, and then that many. */
tern_text tern_cursor_text(tern_cursor *c);

/* An integer in 0 to `limit` - 1. `what` names it in the message. */
int32_t tern_cursor_index(tern_cursor *c, size_t limit, const char *what);
/* A number of items, which must fit in the rest of the bytes at `least_size` each. */
size_t tern_cursor_count(tern_cursor *c, size_t least_size, const char *what);

/* A floating-point number of `size` bytes, which must be finite in single precision. */
double tern_cursor_floating(tern_cursor *c, size_t size, const char *what);
/* The same, in the precision of the file. */
double tern_cursor_real(tern_cursor *c, const char *what);
tern_vec3 tern_cursor_vec3(tern_cursor *c, const char *what);

/* Goes back to bytes that were stepped over earlier. */
static inline void cursor_seek(tern_cursor *c, const uint8_t *at)
{
    if (c->status == TERN_OK)
        c->at = at;
}

/* An element of an array of 32-bit integers that tern_cursor_take() returned. */
static inline int32_t int_at(const uint8_t *array, size_t index)
{
    const uint8_t *b = array + 4 * index;
    return (int32_t)((uint32_t)b[0] << 24 | (uint32_t)b[1] << 16 | (uint32_t)b[2] << 8 | b[3]);
}

#endif
