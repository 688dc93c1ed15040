#include "openmm/xml.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "fileio/table.h"

void tern_xml_fail(xml_reader *r, tern_status status, const char *format, ...)
{
    if (!xml_ok(r))
        return;
    char reason[400], place[32] = "";
    va_list values;
    va_start(values, format);
    (void)vsnprintf(reason, sizeof reason, format, values);
    va_end(values);
    for (char *letter = reason; *letter; letter++)
        if (*letter < ' ' || *letter > '~')
            *letter = '?';
    if (r->line > 0)
        (void)snprintf(place, sizeof place, ", line %zu", r->line);
    r->status = tern_fail(r->scratch->ctx, status, "%.500s%s: %s", r->path, place, reason);
}

static bool look_ahead(xml_reader *r)
{
    for (size_t i = 0; i < r->count; i++)
        if (!r->attributes[i].taken)
            xml_refuse(r, "the attribute %.60s of <%.60s> is not supported", r->attributes[i].name,
                       r->name);
    r->count = 0, r->name = "";
    if (!r->has_next && xml_ok(r))
        r->has_next = tern_xml_stream_next(r, &r->next);
    return r->has_next && xml_ok(r);
}

bool tern_xml_find(xml_reader *r, const char *name)
{
    if (!look_ahead(r) || !r->next.name || (name && strcmp(name, r->next.name) != 0))
        return false;
    r->has_next = false;
    r->line = r->next.line, r->name = r->next.name, r->count = r->next.count;
    const char *text = r->next.attributes;
    for (size_t i = 0; i < r->count; i++) {
        const char *value = text + strlen(text) + 1;
        r->attributes[i] = (xml_attribute){text, value, false};
        text = value + strlen(value) + 1;
    }
    return true;
}

void tern_xml_enter(xml_reader *r, const char *name)
{
    if (tern_xml_find(r, name) || !xml_ok(r))
        return;
    r->line = r->next.line;
    if (r->next.name)
        xml_mistake(r, "<%.60s> stands where <%s> is expected", r->next.name, name);
    else
        xml_mistake(r, "<%s> is missing", name);
}

void tern_xml_leave(xml_reader *r)
{
    if (tern_xml_find(r, NULL))
        xml_refuse(r, "<%.60s> is not supported here", r->name);
    r->has_next = false;
}

void tern_xml_skip(xml_reader *r)
{
    for (int depth = 1; depth > 0 && xml_ok(r);) {
        r->count = 0;
        depth += tern_xml_find(r, NULL) ? 1 : -1;
        r->has_next = false;
    }
}

void tern_xml_open(xml_reader *r, tern_pool *scratch, const char *path)
{
    *r = (xml_reader){.scratch = scratch, .path = path, .name = ""};
    tern_xml_stream_open(r);
    if (!tern_xml_find(r, NULL))
        xml_mistake(r, "there are no elements");
}

void tern_xml_close(xml_reader *r)
{
    tern_xml_leave(r);
    (void)look_ahead(r);
    tern_xml_stream_close(r);
    r->line = 0;
}

static size_t place_of(const xml_reader *r, const char *name)
{
    size_t i = 0;
    while (i < r->count && strcmp(r->attributes[i].name, name) != 0)
        i++;
    return i;
}

bool tern_xml_has(const xml_reader *r, const char *name)
{
    return place_of(r, name) < r->count;
}

const char *tern_xml_text(xml_reader *r, const char *name, const char *fallback)
{
    const size_t i = place_of(r, name);
    if (i < r->count) {
        r->attributes[i].taken = true;
        return r->attributes[i].value;
    }
    if (!fallback)
        xml_mistake(r, "<%.60s> lacks the attribute %s", r->name, name);
    return fallback ? fallback : "";
}

double tern_xml_within(xml_reader *r, const char *name, double low, double high)
{
    const char *text = tern_xml_text(r, name, NULL), *end = text;
    const double value = tern_text_number(text, &end);
    if (end == text || end[strspn(end, " ")] || strpbrk(text, "xX") || !isfinite(value))
        xml_mistake(r, "%.60s=\"%.40s\" of <%.60s> is not a finite number", name, text, r->name);
    else if (value < low || value > high)
        xml_mistake(r, "%.60s=\"%.40s\" of <%.60s> is not in %.10g to %.10g", name, text, r->name,
                    low, high);
    return xml_ok(r) ? value : low;
}

int32_t tern_xml_integer(xml_reader *r, const char *name, int32_t low, int32_t high)
{
    const double value = tern_xml_within(r, name, low, high);
    if (value != floor(value))
        xml_mistake(r, "%s=\"%g\" of <%.60s> is not a whole number", name, value, r->name);
    return xml_ok(r) ? (int32_t)value : low;
}

bool tern_xml_flag(xml_reader *r, const char *name, bool fallback)
{
    return tern_xml_has(r, name) ? tern_xml_integer(r, name, 0, 1) : fallback;
}
