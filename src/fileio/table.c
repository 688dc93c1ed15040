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
    const locale_t earlier = enter_c_locale();
    const size_t length = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    if (b->length + length >= b->capacity) {
        const size_t capacity = 2 * b->length + length + 1;
        char *larger = tern_pool_host(b->pool, capacity, 1);
        if (larger && b->text)
            memcpy(larger, b->text, b->length);
        if (larger)
            b->text = larger, b->capacity = capacity;
    }
    if (b->length + length < b->capacity) {
        va_start(values, format);
        (void)vsnprintf(b->text + b->length, length + 1, format, values);
        va_end(values);
        b->length += length;
    }
    leave_c_locale(earlier);
}

const char *tern_path_in(tern_pool *pool, const char *folder, const char *path)
{
    text_builder whole = {.pool = pool};
    if (folder && *folder && path && *path != '/')
        tern_text_add(&whole, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", path);
    return whole.text ? whole.text : path;
}

const char *tern_path_from(const char *folder, const char *path)
{
    const size_t length = folder ? strlen(folder) : 0;
    if (length == 0 || strncmp(path, folder, length) != 0)
        return path;
    return folder[length - 1] == '/' ? path + length
           : path[length] == '/'     ? path + length + 1
                                     : path;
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

/* Up to 15 digits without an exponent are the quotient of two exact numbers, so one division
 * rounds as strtod() does. Returns the end of such a number, or NULL. */
static const char *read_short_decimal(const char *text, double *value)
{
    while (*text == ' ')
        text++;
    const bool negative = *text == '-';
    double whole = 0.0, divisor = 1.0;
    int digits = 0;
    bool after_point = false;
    for (text += negative; digits <= 15; text++) {
        if (*text >= '0' && *text <= '9')
            whole = 10.0 * whole + (*text - '0'), divisor *= after_point ? 10.0 : 1.0, digits++;
        else if (*text == '.' && !after_point)
            after_point = true;
        else
            break;
    }
    *value = (negative ? -whole : whole) / divisor;
    return digits > 0 && digits <= 15 && (*text | 32) != 'e' && (*text | 32) != 'x' ? text : NULL;
}

double tern_text_number(const char *text, const char **end)
{
    double plain;
    const char *after = read_short_decimal(text, &plain);
    if (after && end)
        *end = after;
    if (after)
        return plain;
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

/* The bytes of the blank that a text begins with. A no-break space is one, and so is the byte-order
 * mark that joining two files leaves. */
static size_t text_blank_size(const char *text)
{
    if (*text == ' ' || (*text >= '\t' && *text <= '\r'))
        return 1;
    if (text[0] == '\xc2' && text[1] == '\xa0')
        return 2;
    return text[0] == '\xef' && text[1] == '\xbb' && text[2] == '\xbf' ? 3 : 0;
}

size_t tern_text_blanks(const char *text)
{
    size_t length = 0;
    for (size_t size; (size = text_blank_size(text + length)) > 0;)
        length += size;
    return length;
}

char *tern_text_word(char **rest)
{
    char *word = *rest + tern_text_blanks(*rest), *end = word;
    while (*end && text_blank_size(end) == 0)
        end++;
    *rest = end + text_blank_size(end);
    *end = '\0';
    return *word ? word : NULL;
}

char *tern_text_trim(char *text)
{
    char *start = text + tern_text_blanks(text), *end = start;
    for (char *at = start; *at; at += tern_text_blanks(at))
        end = ++at;
    *end = '\0';
    return start;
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
