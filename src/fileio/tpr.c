/* Opens a .tpr file, checks its header and reads its body part by part. */
#include "fileio/tpr.h"

#include <inttypes.h>

#include "fileio/input.h"

enum { MAX_HEADER_SIZE = 1024, MAX_BODY_GIB = 8, PACKED_GENERATION = 27 };

struct tern_tpr {
    tern_pool pool;
    tern_run_input input;
};

typedef struct header {
    size_t bath_count;
    bool has_velocities;
    bool has_forces;
    bool packed;
    uint64_t body_size;
} header;

/* Points the cursor at a copy of part of the file. */
static tern_status load(tern_cursor *c, tern_input *file, size_t offset, size_t size, uint8_t *to)
{
    TERN_TRY(tern_input_load(file, offset, size, to));
    c->at = to;
    c->end = to + size;
    return TERN_OK;
}

static tern_status read_version(tpr_reader *r, header *h)
{
    tern_cursor *c = &r->cursor;
    static const char mark[] = "VERSION ";
    const size_t mark_length = sizeof mark - 1;
    if ((size_t)(c->end - c->at) < 8 + mark_length || memcmp(c->at + 8, mark, mark_length) != 0)
        return tern_cursor_fail(c, TERN_ERR_FORMAT, "is not a .tpr file; gmx grompp makes one");
    tern_text maker = tern_cursor_text(c);
    const int32_t real_size = tern_cursor_int(c);
    r->version = tern_cursor_int(c);
    const int32_t generation = tern_cursor_int(c);
    TERN_TRY(c->status);
    if ((real_size != 4 && real_size != 8) || maker.length < mark_length)
        return tern_cursor_damaged(c, "a header that makes no sense");
    c->real_size = (size_t)real_size;
    maker = (tern_text){maker.bytes + mark_length, maker.length - mark_length};
    if (r->version < TPX_OLDEST || r->version > TPX_NEWEST)
        return tern_cursor_fail(c, TERN_ERR_UNSUPPORTED,
                                "is from GROMACS %.*s (format %d), and Tern reads formats %d to "
                                "%d; make it with gmx grompp of GROMACS 2018 to 2026",
                                text_shown(maker), maker.bytes, r->version, TPX_OLDEST, TPX_NEWEST);
    h->packed = r->version >= TPX_PACKED && generation >= PACKED_GENERATION;
    const tern_text tag = tern_cursor_text(c);
    if (!text_is(tag, "release"))
        tern_cursor_fail(c, TERN_ERR_UNSUPPORTED,
                         "is from a GROMACS with a format of its own (\"%.*s\"); make it with a "
                         "released gmx grompp",
                         text_shown(tag), tag.bytes);
    return c->status;
}

static tern_status read_header(tpr_reader *r, header *h)
{
    tern_cursor *c = &r->cursor;
    TERN_TRY(read_version(r, h));
    const int32_t atom_count = tern_cursor_index(c, INT32_MAX, "the number of atoms");
    h->bath_count = (size_t)tern_cursor_index(c, INT32_MAX, "the number of tc-grps");
    tern_cursor_skip(c, 1, 1); /* the lambda state */
    const bool has_settings = tern_cursor_int(c);
    const bool has_topology = tern_cursor_int(c);
    const bool has_positions = tern_cursor_int(c);
    h->has_velocities = tern_cursor_int(c);
    h->has_forces = tern_cursor_int(c);
    const bool has_box = tern_cursor_int(c);
    if (h->packed)
        h->body_size = tern_cursor_unsigned(c, 8);
    if (!has_settings || !has_topology || !has_positions || !has_box)
        tern_cursor_fail(c, TERN_ERR_FORMAT,
                         "cannot be run: it lacks settings, a topology, positions or a box");
    if (atom_count < 1 || atom_count > TERN_MAX_ATOMS)
        tern_cursor_refuse(c, "%d atoms, which is not in 1 to %d", atom_count, TERN_MAX_ATOMS);
    r->input->system.atom_count = (size_t)atom_count;
    return c->status;
}

/* A packed body is padded to whole words. */
static tern_status check_size(tern_cursor *c, uint64_t announced, uint64_t present)
{
    if (announced > present / 4 * 4)
        return tern_cursor_fail(c, TERN_ERR_FORMAT,
                                "is truncated: its header announces %" PRIu64
                                " bytes and padding, and %" PRIu64 " follow",
                                announced, present);
    const uint64_t extra = present - (announced + 3) / 4 * 4;
    return extra > 0 ? tern_cursor_damaged(c, "%" PRIu64 " bytes after its end", extra) : TERN_OK;
}

/* Leaves the cursor on the body, which is loaded only once the header is known to be good. */
static tern_status load_body(tpr_reader *r, tern_input *file, header *h)
{
    tern_cursor *c = &r->cursor;
    const uint64_t size = file->size;
    uint8_t *start = tpr_allocate(r, r->scratch, MAX_HEADER_SIZE, 1);
    TERN_TRY(c->status);
    TERN_TRY(load(c, file, 0, size < MAX_HEADER_SIZE ? (size_t)size : MAX_HEADER_SIZE, start));
    TERN_TRY(read_header(r, h));
    const size_t offset = (size_t)(c->at - start);
    if (h->packed)
        TERN_TRY(check_size(c, h->body_size, size - offset));
    else
        h->body_size = size - offset;
    c->xdr = !h->packed;
    if (h->body_size > (uint64_t)MAX_BODY_GIB << 30)
        return tern_cursor_refuse(c, "a size over %d GiB", MAX_BODY_GIB);
    uint8_t *body = tpr_allocate(r, r->scratch, (size_t)h->body_size, 1);
    TERN_TRY(c->status);
    return load(c, file, offset, (size_t)h->body_size, body);
}

static tern_triangular read_triangular(tern_cursor *c, const char *what)
{
    const tern_vec3 a = tern_cursor_vec3(c, what);
    const tern_vec3 b = tern_cursor_vec3(c, what);
    const tern_vec3 d = tern_cursor_vec3(c, what);
    if (a.y != 0.0f || a.z != 0.0f || b.z != 0.0f)
        tern_cursor_defer(c, "a matrix for %s that is not lower-triangular", what);
    return (tern_triangular){a.x, b.x, d.x, b.y, d.y, d.z};
}

static const tern_vec3 *read_vectors(tpr_reader *r, const char *what)
{
    tern_cursor *c = &r->cursor;
    const size_t count = r->input->system.atom_count;
    cursor_seek(c, tern_cursor_take(c, count, 3 * c->real_size));
    tern_vec3 *vectors = tpr_allocate(r, r->pool, count, sizeof *vectors);
    for (size_t i = 0; vectors && i < count; i++)
        vectors[i] = tern_cursor_vec3(c, what);
    return vectors;
}

static tern_status expand_state_b(tpr_reader *r)
{
    const tern_system a = r->input->system;
    tern_system *b = tpr_allocate(r, r->pool, 1, sizeof *b);
    TERN_TRY(r->cursor.status);
    r->in_state_b = true;
    TERN_TRY(tern_tpr_expand_atoms(r));
    TERN_TRY(tern_tpr_expand_interactions(r));
    *b = r->input->system, r->input->system = a;
    r->alchemy->b = b, r->input->parameters.alchemy = r->alchemy;
    return TERN_OK;
}

static tern_status read_body(tpr_reader *r, const header *h)
{
    tern_cursor *c = &r->cursor;
    r->input->box = read_triangular(c, "the box");
    tern_cursor_skip(c, 0, 9); /* the ratios of its elements */
    r->input->box_velocity = read_triangular(c, "the velocity of the box");
    tern_cursor_skip(c, 0, h->bath_count); /* a relic that GROMACS discards too */
    TERN_TRY(tern_tpr_read_topology(r));
    r->input->x = read_vectors(r, "a position");
    if (h->has_velocities)
        r->input->v = read_vectors(r, "a velocity");
    if (h->has_forces)
        tern_cursor_skip(c, 0, 3 * r->input->system.atom_count);
    TERN_TRY(tern_tpr_read_settings(r));
    if (c->at != c->end)
        return tern_cursor_damaged(c, "%td bytes left over after the settings", c->end - c->at);
    TERN_TRY(tern_tpr_expand_atoms(r));
    tern_tpr_weigh_pull_groups(r);
    tern_tpr_check_functions(r);
    TERN_TRY(tern_cursor_refuse_deferred(c));
    TERN_TRY(tern_tpr_expand_interactions(r));
    return r->alchemy ? expand_state_b(r) : TERN_OK;
}

static tern_status build(void *object, tern_pool *scratch, const void *path)
{
    tern_tpr *self = object;
    TERN_REQUIRE(scratch->ctx, path, "the path of the .tpr file is NULL");
    tpr_reader r = {.cursor = {.ctx = scratch->ctx, .path = path, .xdr = true},
                    .pool = &self->pool,
                    .scratch = scratch,
                    .input = &self->input};
    tern_input file;
    header h = {0};
    tern_status status = tern_input_open(&file, scratch->ctx, path, ".tpr");
    if (status == TERN_OK)
        status = load_body(&r, &file, &h);
    tern_input_close(&file);
    return status == TERN_OK ? read_body(&r, &h) : status;
}

static const tern_class tpr_class = {sizeof(tern_tpr), build, NULL};

tern_status tern_tpr_read(tern_context *ctx, const char *path, tern_tpr **out)
{
    return tern_object_create(ctx, &tpr_class, path, out);
}

const tern_run_input *tern_tpr_input(const tern_tpr *self)
{
    return &self->input;
}

void tern_tpr_destroy(tern_tpr *self)
{
    tern_object_destroy(&tpr_class, self);
}
