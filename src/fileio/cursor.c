#include "fileio/cursor.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

tern_status tern_cursor_fail(tern_cursor *c, tern_status status, const char *format, ...)
{
    if (c->status != TERN_OK)
        return c->status;
    char detail[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    c->status = tern_fail(c->ctx, status, "%.600s %s", c->path, detail);
    for (char *letter = c->ctx->message; *letter; letter++)
        if ((unsigned char)*letter < ' ' || *letter == 0x7f)
            *letter = '?';
    return status;
}

void tern_cursor_defer(tern_cursor *c, const char *format, ...)
{
    static const char more[] = "; and more";
    char reason[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    if (strstr(c->reasons, reason) || strstr(c->reasons, more))
        return;
    const size_t used = strlen(c->reasons), room = sizeof c->reasons - used;
    if (2 + strlen(reason) + sizeof more > room)
        memcpy(c->reasons + used, more, sizeof more);
    else
        snprintf(c->reasons + used, room, "%s%s", used > 0 ? "; " : "", reason);
}

tern_status tern_cursor_refuse_deferred(tern_cursor *c)
{
    return c->reasons[0] ? tern_cursor_refuse(c, "%s", c->reasons) : c->status;
}

const uint8_t *tern_cursor_take(tern_cursor *c, uint64_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > (size_t)(c->end - c->at))
        tern_cursor_fail(c, TERN_ERR_FORMAT, "is truncated or damaged: its data end too soon");
    if (c->status != TERN_OK)
        return NULL;
    c->at += bytes;
    return c->at - bytes;
}

void tern_cursor_skip(tern_cursor *c, uint64_t integers, uint64_t reals)
{
    tern_cursor_take(c, integers, 4);
    tern_cursor_take(c, reals, c->real_size);
}

uint64_t tern_cursor_unsigned(tern_cursor *c, size_t size)
{
    const uint8_t *bytes = tern_cursor_take(c, 1, size);
    uint64_t value = 0;
    for (size_t i = 0; bytes && i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

int32_t tern_cursor_int(tern_cursor *c)
{
    const uint8_t *bytes = tern_cursor_take(c, 1, 4);
    return bytes ? int_at(bytes, 0) : 0;
}

int64_t tern_cursor_long(tern_cursor *c)
{
    return (int64_t)tern_cursor_unsigned(c, 8);
}

bool tern_cursor_bool(tern_cursor *c)
{
    const uint64_t value = tern_cursor_unsigned(c, cursor_width(c, 1));
    if (value > 1)
        tern_cursor_damaged(c, "a flag that is neither true nor false");
    return value == 1;
}

tern_text tern_cursor_text(tern_cursor *c)
{
    uint64_t length = tern_cursor_unsigned(c, 8);
    if (c->xdr) /* the first word is the length with a terminator */
        length &= UINT32_MAX;
    const uint8_t *bytes = tern_cursor_take(c, c->xdr ? (length + 3) / 4 * 4 : length, 1);
    return bytes ? (tern_text){(const char *)bytes, (size_t)length} : (tern_text){"", 0};
}

int32_t tern_cursor_index(tern_cursor *c, size_t limit, const char *what)
{
    const int32_t value = tern_cursor_int(c);
    if (value >= 0 && (size_t)value < limit)
        return value;
    tern_cursor_damaged(c, "%d for %s, which is out of range", value, what);
    return 0;
}

size_t tern_cursor_count(tern_cursor *c, size_t least_size, const char *what)
{
    const int32_t count = tern_cursor_int(c);
    if (count >= 0 && (size_t)count <= (size_t)(c->end - c->at) / least_size)
        return (size_t)count;
    tern_cursor_damaged(c, "a count of %d %s, which it cannot hold", count, what);
    return 0;
}

double tern_cursor_floating(tern_cursor *c, size_t size, const char *what)
{
    double value;
    if (size == sizeof(float)) {
        const int32_t bits = tern_cursor_int(c);
        float single;
        memcpy(&single, &bits, sizeof single);
        value = single;
    } else {
        const int64_t bits = tern_cursor_long(c);
        memcpy(&value, &bits, sizeof value);
    }
    if (fabs(value) <= FLT_MAX)
        return value;
    tern_cursor_damaged(c, "a value for %s that is not finite", what);
    return 0.0;
}

double tern_cursor_real(tern_cursor *c, const char *what)
{
    return tern_cursor_floating(c, c->real_size, what);
}

tern_vec3 tern_cursor_vec3(tern_cursor *c, const char *what)
{
    tern_vec3 v;
    v.x = (float)tern_cursor_real(c, what);
    v.y = (float)tern_cursor_real(c, what);
    v.z = (float)tern_cursor_real(c, what);
    return v;
}
