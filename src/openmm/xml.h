/* Goes through an XML file of elements and attributes, in their order.
 *
 * A reader keeps its first failure, and from then on finds no elements and yields the lowest value
 * allowed. An attribute or an element that nobody asks for is a failure. */
#ifndef TERN_OPENMM_XML_H
#define TERN_OPENMM_XML_H

#include <stdbool.h>

#include "gpu_utils/pool.h"

enum { XML_MAX_ATTRIBUTES = 256, XML_MAX_DEPTH = 16 };

/* The start or the end of an element. Its texts last until the next tag is fetched. */
typedef struct xml_tag {
    size_t line;
    const char *name; /* NULL for an end */
    size_t count;
    const char *attributes; /* names and values by turns, each with a terminator */
} xml_tag;

typedef struct xml_attribute {
    const char *name, *value;
    bool taken;
} xml_attribute;

typedef struct xml_reader {
    tern_pool *scratch;
    const char *path;
    tern_status status;
    size_t line; /* for messages; 0 for the file as a whole */
    struct xml_stream *stream;
    bool has_next;
    xml_tag next;
    /* The element that was entered last, until another is looked for. */
    const char *name;
    size_t count;
    xml_attribute attributes[XML_MAX_ATTRIBUTES];
} xml_reader;

static inline bool xml_ok(const xml_reader *r)
{
    return r->status == TERN_OK && r->scratch->status == TERN_OK;
}

void tern_xml_fail(xml_reader *r, tern_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define xml_mistake(r, ...) tern_xml_fail(r, TERN_ERR_FORMAT, __VA_ARGS__)
#define xml_refuse(r, ...) tern_xml_fail(r, TERN_ERR_UNSUPPORTED, __VA_ARGS__)

/* Enters the root. The reader must be closed, whatever happens, and can report after that. */
void tern_xml_open(xml_reader *r, tern_pool *scratch, const char *path);
/* Leaves the root, and checks that nothing follows it. */
void tern_xml_close(xml_reader *r);

/* Enters the next element if it has this name; NULL stands for any. */
bool tern_xml_find(xml_reader *r, const char *name);
/* The same, for one that must be there. */
void tern_xml_enter(xml_reader *r, const char *name);
/* Leaves an element, which must hold nothing more. */
void tern_xml_leave(xml_reader *r);
/* Leaves an element, whatever it holds. */
void tern_xml_skip(xml_reader *r);

/* Attributes of the element that was just entered. */
bool tern_xml_has(const xml_reader *r, const char *name);
/* Without a fallback the attribute must be there. */
const char *tern_xml_text(xml_reader *r, const char *name, const char *fallback);
double tern_xml_within(xml_reader *r, const char *name, double low, double high);
int32_t tern_xml_integer(xml_reader *r, const char *name, int32_t low, int32_t high);
bool tern_xml_flag(xml_reader *r, const char *name, bool fallback);

#define XML_LARGEST 1e30

static inline double xml_number(xml_reader *r, const char *name)
{
    return tern_xml_within(r, name, -XML_LARGEST, XML_LARGEST);
}

/* The tags of the file; stream.c has libxml2 find them. */
void tern_xml_stream_open(xml_reader *r);
/* False after a failure and at the end of the file. */
bool tern_xml_stream_next(xml_reader *r, xml_tag *tag);
void tern_xml_stream_close(xml_reader *r);

#endif
