/* Text files with a row of numbers now and then, and text in the notation of C whatever the
 * caller's locale. */
#ifndef TERN_FILEIO_TABLE_H
#define TERN_FILEIO_TABLE_H

#include "fileio/output.h"

/* `constant`, plus `scale` times the sum of `count` values that are `stride` apart. */
typedef struct table_column {
    size_t first, count, stride;
    double scale, constant;
} table_column;

/* A format takes one double, and has at most two digits of width and of precision. */
typedef struct number_table {
    const char *path, *header;
    const char *time_format, *format;
    int32_t interval; /* steps */
    size_t column_count;
    const table_column *columns;
    table_column gate; /* if it has values, a row is written only when it is not zero */
} number_table;

static inline table_column column_at(size_t place, double scale)
{
    return (table_column){place, 1, 1, scale, 0.0};
}

tern_status tern_table_write_row(tern_output *file, const number_table *table, double time,
                                 const double *values);

/* A text that grows in a pool, which keeps any failure. */
typedef struct text_builder {
    tern_pool *pool;
    char *text;
    size_t length, capacity;
} text_builder;

void tern_text_add(text_builder *b, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A path as seen from outside the folder that it counts from, and back. Either may be NULL. */
const char *tern_path_in(tern_pool *pool, const char *folder, const char *path);
const char *tern_path_from(const char *folder, const char *path);

/* Adds 32 hexadecimal digits that stand for a text. */
void tern_text_add_digest(text_builder *b, const char *text);

/* Returns an array of `count` with room for one more, which may be a copy. Its capacity follows
 * from the count, so it must only ever grow by this. NULL if the pool fails. */
void *tern_array_extend(tern_pool *pool, const void *array, size_t count, size_t size);

/* strtod() */
double tern_text_number(const char *text, const char **end);

/* Reads up to `most` bytes of a file, without a byte-order mark and with a terminator.
 * @return TERN_ERR_FORMAT if it holds a null byte, or is longer than `limit`. */
tern_status tern_text_read(tern_pool *pool, const char *path, const char *kind, uint64_t most,
                           uint64_t limit, char **out);

/* The bytes of white space that a text begins with. */
size_t tern_text_blanks(const char *text);

/* Cuts the next word off `*rest`; NULL at the end. */
char *tern_text_word(char **rest);

/* Cuts the white space off both ends. */
char *tern_text_trim(char *text);

/* Cuts the next line off `*rest`; NULL at the end. */
char *tern_text_line(char **rest);

#endif
