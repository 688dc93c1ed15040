#include "fileio/table.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "fileio/digest.h"
#include "fileio/input.h"

/* Each returns what the other needs. Where no locale can be made, the thread keeps its own. */
static locale_t enter_c_locale(void)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

static void leave_c_locale(locale_t earlier)
{
    if (earlier)
        freelocale(uselocale(earlier));
}

static double column_value(const table_column *column, const double *values)
{
    double sum = 0.0;
    for (size_t k = 0; k < column->count; k++)
        sum += values[column->first + k * column->stride];
    return column->constant + column->scale * sum;
}

tern_status tern_table_write_row(tern_output *file, const number_table *table, double time,
                                 const double *values)
{
    enum { NUMBER_SIZE = 512 };
    if (table->gate.count > 0 && column_value(&table->gate, values) == 0)
        return TERN_OK;
    TERN_TRY(tern_output_reserve(file, (table->column_count + 2) * NUMBER_SIZE));
    char *to = (char *)file->record;
    const locale_t earlier = enter_c_locale();
    to += snprintf(to, NUMBER_SIZE, table->time_format, time);
    for (size_t k = 0; k < table->column_count; k++)
        to += snprintf(to, NUMBER_SIZE, table->format, column_value(&table->columns[k], values));
    leave_c_locale(earlier);
    *to++ = '\n';
    return output_commit(file, to);
}

void tern_text_add(text_builder *b, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    if (b->length + length >= b->capacity) {
        const size_t capacity = 2 * b->length + length + 1;
        char *larger = tern_pool_host(b->pool, capacity, 1);
        if (!larger)
            return;
        if (b->text)
            memcpy(larger, b->text, b->length);
        b->text = larger, b->capacity = capacity;
    }
    va_start(values, format);
    (void)vsnprintf(b->text + b->length, length + 1, format, values);
    va_end(values);
    b->length += length;
}

void tern_text_add_digest(text_builder *b, const char *text)
{
    uint8_t bytes[DIGEST_SIZE];
    digest((const uint8_t *)text, strlen(text), bytes);
    for (size_t k = 0; k < sizeof bytes; k++)
        tern_text_add(b, "%02x", bytes[k]);
}

void *tern_array_extend(tern_pool *pool, const void *array, size_t count, size_t size)
{
    if (count & (count - 1))
        return (void *)array;
    void *larger = tern_pool_host(pool, count ? 2 * count : 1, size);
    return larger && count ? memcpy(larger, array, count * size) : larger;
}

double tern_text_number(const char *text, const char **end)
{
    const locale_t earlier = enter_c_locale();
    const double number = strtod(text, (char **)end);
    leave_c_locale(earlier);
    return number;
}

static tern_status load_text(tern_pool *pool, tern_input *file, size_t size, char **out)
{
    char *text = tern_pool_host(pool, size + 1, 1);
    TERN_TRY(pool->status);
    TERN_TRY(tern_input_load(file, 0, size, (uint8_t *)text));
    if (strlen(text) < size)
        return tern_cursor_fail(&file->cursor, TERN_ERR_FORMAT,
                                "is not text in UTF-8 or ASCII: it holds a null byte");
    *out = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    return TERN_OK;
}

tern_status tern_text_read(tern_pool *pool, const char *path, const char *kind, uint64_t most,
                           uint64_t limit, char **out)
{
    struct stat info;
    if (stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size == 0) {
        *out = tern_pool_host(pool, 1, 1);
        return pool->status;
    }
    tern_input file;
    tern_status status = tern_input_open(&file, pool->ctx, path, kind);
    const uint64_t size = file.size < most ? file.size : most;
    if (status == TERN_OK && size > limit)
        status = tern_cursor_fail(&file.cursor, TERN_ERR_FORMAT,
                                  "is over the limit of %llu MiB for a %s file",
                                  (unsigned long long)(limit >> 20), kind);
    if (status == TERN_OK)
        status = load_text(pool, &file, (size_t)size, out);
    tern_input_close(&file);
    return status;
}

char *tern_text_line(char **rest)
{
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    if (!*line)
        return NULL;
    *rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    *end = '\0';
    return line;
}
