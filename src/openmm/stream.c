/* Feeds a file to libxml2 piece by piece, and queues the tags that it finds in each.
 *
 * The library is loaded only now: it may bring the system's C++ library along, after which the
 * process cannot load a PLUMED that needs a newer one. */
#include <dlfcn.h>
#include <stdio.h>

#include <libxml/parser.h>

#include "fileio/input.h"
#include "openmm/xml.h"

/* libxml2 takes quadratic time over one long tag, so their length has a limit. */
enum { PIECE = 8 << 10, LONGEST_TAG = 64 << 10, QUEUE = 1 << 20 };

typedef void (*handler)(void);

typedef struct library {
    void (*start)(void);
    xmlParserCtxt *(*create)(xmlSAXHandler *, void *, const char *, int, const char *);
    int (*use_options)(xmlParserCtxt *, int);
    int (*parse)(xmlParserCtxt *, const char *, int, int);
    int (*line)(void *);
    void (*stop)(xmlParserCtxt *);
    void (*destroy)(xmlParserCtxt *);
    /* The thread's own handlers, which get the errors of decoders and print by default. */
    handler *(*plain_errors)(void), *(*structured_errors)(void);
} library;

typedef struct tag_header {
    size_t line, count, size; /* the texts take `size` bytes; 0 for an end */
} tag_header;

typedef struct xml_stream {
    library xml;
    xmlParserCtxt *parser;
    tern_input file;
    uint64_t offset, last_progress;
    bool ended;
    int depth;
    /* What is wrong, to be reported once the tags before it have been read. */
    tern_status status;
    size_t line;
    char problem[240];
    size_t head, tail;
    char queue[QUEUE];
    uint8_t piece[PIECE];
} xml_stream;

static void complain(xml_stream *s, tern_status status, const char *problem, const char *detail)
{
    if (s->status != TERN_OK)
        return;
    s->status = status;
    s->line = s->parser ? (unsigned)s->xml.line(s->parser) : 0;
    (void)snprintf(s->problem, sizeof s->problem, "%s%.*s", problem, (int)strcspn(detail, "\n"),
                   detail);
}

static void halt(xml_stream *s, tern_status status, const char *problem)
{
    complain(s, status, problem, "");
    s->xml.stop(s->parser);
}

static void push(xml_stream *s, const void *bytes, size_t size)
{
    if (size >= QUEUE - s->tail)
        complain(s, TERN_ERR_FORMAT, "a tag is too long", "");
    if (s->status != TERN_OK)
        return;
    memcpy(s->queue + s->tail, bytes, size);
    s->tail += size;
}

static void on_start(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int space_count, const xmlChar **spaces, int count, int defaulted,
                     const xmlChar **attributes)
{
    xml_stream *s = data;
    (void)uri, (void)spaces, (void)defaulted;
    bool prefixed = prefix || space_count > 0;
    for (int i = 0; i < count; i++)
        prefixed |= attributes[5 * i + 1] != NULL;
    if (prefixed)
        halt(s, TERN_ERR_FORMAT, "OpenMM's files have no name spaces");
    else if (++s->depth > XML_MAX_DEPTH)
        halt(s, TERN_ERR_FORMAT, "elements are nested over 16 deep");
    else if (count > XML_MAX_ATTRIBUTES)
        halt(s, TERN_ERR_FORMAT, "an element has over 256 attributes");
    if (s->status != TERN_OK)
        return;
    const size_t start = s->tail;
    tag_header header = {(unsigned)s->xml.line(s->parser), (size_t)count, 0};
    push(s, &header, sizeof header);
    push(s, name, strlen((const char *)name) + 1);
    /* Each has a name, a prefix, a URI, and the beginning and the end of its value. */
    for (int i = 0; i < count; i++, attributes += 5) {
        push(s, attributes[0], strlen((const char *)attributes[0]) + 1);
        push(s, attributes[3], (size_t)(attributes[4] - attributes[3]));
        push(s, "", 1);
    }
    header.size = s->tail - start - sizeof header;
    if (s->status == TERN_OK)
        memcpy(s->queue + start, &header, sizeof header);
    else
        s->tail = start;
    s->last_progress = s->offset;
}

static void on_end(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    xml_stream *s = data;
    (void)name, (void)prefix, (void)uri;
    s->depth--;
    push(s, &(tag_header){(unsigned)s->xml.line(s->parser), 0, 0}, sizeof(tag_header));
    s->last_progress = s->offset;
}

static void on_text(void *data, const xmlChar *text, int length)
{
    xml_stream *s = data;
    for (int i = 0; i < length; i++)
        if (text[i] > ' ')
            complain(s, TERN_ERR_FORMAT, "there is text between the elements", "");
    s->last_progress = s->offset;
}

static void on_comment(void *data, const xmlChar *text)
{
    xml_stream *s = data;
    (void)text;
    s->last_progress = s->offset;
}

/* Entities can only be declared in a document type, and the parser stops before its body. */
static void on_document_type(void *data, const xmlChar *name, const xmlChar *a, const xmlChar *b)
{
    (void)name, (void)a, (void)b;
    halt(data, TERN_ERR_UNSUPPORTED, "a DOCTYPE is not supported: Tern expands no entities");
}

static void on_error(void *data, const xmlError *error)
{
    xml_stream *s = data;
    if (error->code == XML_ERR_NO_MEMORY)
        complain(s, TERN_ERR_MEMORY, "libxml2 is out of memory", "");
    else if (error->level >= XML_ERR_ERROR && s->ended && s->depth > 0)
        complain(s, TERN_ERR_FORMAT, "the file is cut short", "");
    else if (error->level >= XML_ERR_ERROR)
        complain(s, TERN_ERR_FORMAT,
                 "this is not well-formed XML: ", error->message ? error->message : "");
}

static void say_nothing(void *data, const char *format, ...)
{
    (void)data, (void)format;
}

static bool find(void *handle, const char *name, void *function)
{
    void *address = dlsym(handle, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

/* The library stays loaded for the life of the process. */
static bool load(library *xml)
{
    void *handle = dlopen("libxml2.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        handle = dlopen("libxml2.so.16", RTLD_NOW | RTLD_LOCAL);
    return handle && find(handle, "xmlInitParser", &xml->start) &&
           find(handle, "xmlCreatePushParserCtxt", &xml->create) &&
           find(handle, "xmlCtxtUseOptions", &xml->use_options) &&
           find(handle, "xmlParseChunk", &xml->parse) &&
           find(handle, "xmlSAX2GetLineNumber", &xml->line) &&
           find(handle, "xmlStopParser", &xml->stop) &&
           find(handle, "xmlFreeParserCtxt", &xml->destroy) &&
           find(handle, "__xmlGenericError", &xml->plain_errors) &&
           find(handle, "__xmlStructuredError", &xml->structured_errors);
}

static void parse_piece(xml_stream *s, size_t size)
{
    /* The handler's argument is const only in newer versions. */
    xmlSAXHandler handlers = {.initialized = XML_SAX2_MAGIC,
                              .startElementNs = on_start,
                              .endElementNs = on_end,
                              .characters = on_text,
                              .ignorableWhitespace = on_text,
                              .cdataBlock = on_text,
                              .comment = on_comment,
                              .internalSubset = on_document_type,
                              .serror = (xmlStructuredErrorFunc)(handler)on_error};
    /* The first four bytes tell the encoding. */
    const int opening = s->parser ? 0 : size < 4 ? (int)size : 4;
    const char *bytes = (const char *)s->piece;
    if (!s->parser) {
        s->parser = s->xml.create(&handlers, s, bytes, opening, NULL);
        if (!s->parser) {
            complain(s, TERN_ERR_MEMORY, "libxml2 is out of memory", "");
            return;
        }
        (void)s->xml.use_options(s->parser, XML_PARSE_NONET | XML_PARSE_IGNORE_ENC);
    }
    if (s->xml.parse(s->parser, bytes + opening, (int)size - opening, s->ended) != 0)
        complain(s, TERN_ERR_FORMAT, "this is not well-formed XML in UTF-8 or UTF-16", "");
}

static void feed(xml_reader *r)
{
    xml_stream *s = r->stream;
    const size_t size = s->file.size - s->offset < PIECE ? s->file.size - s->offset : PIECE;
    if ((r->status = tern_input_load(&s->file, s->offset, size, s->piece)) != TERN_OK)
        return;
    s->offset += size;
    s->ended = size == 0;
    handler *plain = s->xml.plain_errors(), *structured = s->xml.structured_errors();
    const handler earlier[2] = {*plain, *structured};
    *plain = (handler)say_nothing, *structured = NULL;
    parse_piece(s, size);
    *plain = earlier[0], *structured = earlier[1];
    if (s->offset - s->last_progress > LONGEST_TAG)
        complain(s, TERN_ERR_FORMAT, "a tag or a comment is over 64 KiB long", "");
}

void tern_xml_stream_open(xml_reader *r)
{
    xml_stream *s = r->stream = tern_pool_host(r->scratch, 1, sizeof *s);
    if (!s || (r->status = tern_input_open(&s->file, r->scratch->ctx, r->path, "text")) != TERN_OK)
        return;
    if (load(&s->xml))
        s->xml.start();
    else
        xml_refuse(r, "reading XML needs libxml2.so.2 or libxml2.so.16, and neither can be "
                      "loaded; install libxml2");
}

bool tern_xml_stream_next(xml_reader *r, xml_tag *tag)
{
    xml_stream *s = r->stream;
    while (xml_ok(r) && s->head == s->tail) {
        s->head = s->tail = 0;
        if (s->status != TERN_OK) {
            r->line = s->line;
            tern_xml_fail(r, s->status, "%s", s->problem);
        } else if (s->ended) {
            return false;
        } else {
            feed(r);
        }
    }
    if (!xml_ok(r))
        return false;
    tag_header header;
    memcpy(&header, s->queue + s->head, sizeof header);
    const char *name = s->queue + s->head + sizeof header;
    s->head += sizeof header + header.size;
    *tag = header.size ? (xml_tag){header.line, name, header.count, name + strlen(name) + 1}
                       : (xml_tag){header.line, NULL, 0, NULL};
    return true;
}

void tern_xml_stream_close(xml_reader *r)
{
    xml_stream *s = r->stream;
    if (s && s->parser)
        s->xml.destroy(s->parser);
    if (s)
        tern_input_close(&s->file);
    r->stream = NULL;
}
