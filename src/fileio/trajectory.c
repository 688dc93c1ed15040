/* What the readers of all trajectory formats share. */
#include "fileio/trajectory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "core/inline.h"

enum { PLACE_SIZE = 600 };

static void *reserve(tern_trajectory *self, frame_space *space, size_t size)
{
    tern_cursor *c = &self->input.cursor;
    if (c->status == TERN_OK && size >= space->size) {
        free(space->memory);
        space->memory = malloc(size + 1);
        space->size = space->memory ? size + 1 : 0;
        if (!space->memory)
            tern_cursor_fail(c, TERN_ERR_MEMORY, "needs %zu more bytes of memory than the host has",
                             size);
    }
    return c->status == TERN_OK ? space->memory : NULL;
}

bool tern_trajectory_expect(tern_trajectory *self, uint64_t size)
{
    if (self->offset > self->input.size || size > self->input.size - self->offset)
        tern_cursor_fail(&self->input.cursor, TERN_ERR_FORMAT,
                         "is cut short by the end of the file");
    return self->input.cursor.status == TERN_OK;
}

bool tern_trajectory_load(tern_trajectory *self, uint64_t size)
{
    uint8_t *bytes = tern_trajectory_expect(self, size) ? reserve(self, &self->bytes, size) : NULL;
    if (!bytes || tern_input_load(&self->input, self->offset, size, bytes) != TERN_OK)
        return false;
    self->offset += size;
    return true;
}

tern_vec3 *tern_trajectory_vectors(tern_trajectory *self, frame_space *space)
{
    return reserve(self, space, self->frame.atom_count * sizeof(tern_vec3));
}

char *tern_trajectory_labels(tern_trajectory *self)
{
    return reserve(self, &self->bytes, self->frame.atom_count * GRO_LABEL_SIZE);
}

const tern_vec3 *tern_trajectory_load_vectors(tern_trajectory *self, frame_space *space,
                                              const char *what)
{
    tern_cursor *c = &self->input.cursor;
    tern_trajectory_load(self, 3 * c->real_size * self->frame.atom_count);
    tern_vec3 *vectors = tern_trajectory_vectors(self, space);
    for (size_t i = 0; vectors && i < self->frame.atom_count; i++)
        vectors[i] = tern_cursor_vec3(c, what);
    return vectors;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    static const struct {
        const char *extension;
        frame_reader *read;
    } formats[] = {{".xtc", tern_read_xtc_frame},
                   {".trr", tern_read_trr_frame},
                   {".gro", tern_read_gro_frame}};
    tern_trajectory *self = object;
    const char *path = arguments;
    TERN_TRY(tern_input_open(&self->input, scratch->ctx, path, "regular"));
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < TERN_COUNT_OF(formats); i++)
        if (strcasecmp(dot, formats[i].extension) == 0)
            self->read = formats[i].read;
    if (!self->read)
        return tern_cursor_fail(
            &self->input.cursor, TERN_ERR_UNSUPPORTED,
            "is not called .xtc, .trr or .gro; gmx trjconv converts other formats");
    char *own_path = tern_pool_host(&self->pool, strlen(path) + 1, 1);
    self->place = tern_pool_host(&self->pool, PLACE_SIZE, 1);
    TERN_TRY(self->pool.status);
    self->path = memcpy(own_path, path, strlen(path) + 1);
    self->input.cursor.path = self->place;
    return TERN_OK;
}

static void destroy(void *object)
{
    tern_trajectory *self = object;
    if (self->stream)
        (void)fclose(self->stream); /* and with it the descriptor */
    else
        tern_input_close(&self->input);
    if (self->c_locale)
        freelocale(self->c_locale);
    free(self->line);
    free(self->bytes.memory);
    free(self->x.memory);
    free(self->v.memory);
}

static const tern_class trajectory_class = {sizeof(tern_trajectory), build, destroy};

tern_status tern_trajectory_open(tern_context *ctx, const char *path, tern_trajectory **out)
{
    return tern_object_create(ctx, &trajectory_class, path, (void *)out);
}

tern_status tern_trajectory_next(tern_trajectory *self, const tern_frame **frame)
{
    if (!self)
        return TERN_ERR_ARGUMENT;
    TERN_REQUIRE(self->pool.ctx, frame, "the place for a frame of %.600s is NULL", self->path);
    const tern_cursor *c = &self->input.cursor;
    *frame = NULL;
    while (!*frame && !self->ended && self->offset < self->input.size && c->status == TERN_OK) {
        snprintf(self->place, PLACE_SIZE, "frame %" PRId64 " of %.500s", self->index, self->path);
        self->frame = (tern_frame){0};
        self->read(self);
        self->index++;
        if (self->frame.x && c->status == TERN_OK)
            *frame = &self->frame;
    }
    return c->status;
}

void tern_trajectory_close(tern_trajectory *self)
{
    tern_object_destroy(&trajectory_class, self);
}
