#include "fileio/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static tern_status fail(tern_input *self, int error)
{
    char reason[128] = "unknown error";
    (void)strerror_r(error, reason, sizeof reason);
    return tern_cursor_fail(&self->cursor, TERN_ERR_IO, "cannot be read: %s", reason);
}

tern_status tern_input_open(tern_input *self, tern_context *ctx, const char *path, const char *kind)
{
    *self = (tern_input){.cursor = {.ctx = ctx, .path = path, .real_size = sizeof(float)}};
    TERN_REQUIRE(ctx, path && *path, "the path of an input file is empty");
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    self->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    self->is_open = self->descriptor >= 0;
    struct stat info;
    if (!self->is_open || fstat(self->descriptor, &info) != 0)
        return fail(self, errno);
    if (!S_ISREG(info.st_mode))
        return tern_cursor_fail(&self->cursor, TERN_ERR_IO, "is %s, not a %s file",
                                S_ISDIR(info.st_mode) ? "a directory" : "a pipe or a device", kind);
    self->size = (uint64_t)info.st_size;
    return self->size > 0 ? TERN_OK : tern_cursor_fail(&self->cursor, TERN_ERR_FORMAT, "is empty");
}

void tern_input_close(tern_input *self)
{
    if (self->is_open)
        close(self->descriptor);
    self->is_open = false;
}

tern_status tern_input_load(tern_input *self, uint64_t offset, size_t size, uint8_t *to)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(self->descriptor, to + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return tern_cursor_fail(&self->cursor, TERN_ERR_IO, "shrank while it was being read");
        else if (errno != EINTR)
            return fail(self, errno);
    }
    self->cursor.at = to;
    self->cursor.end = to + size;
    return self->cursor.status;
}

tern_text tern_input_string(tern_cursor *c)
{
    const uint64_t length = tern_cursor_unsigned(c, 4);
    const uint8_t *bytes = tern_cursor_take(c, (length + 3) / 4, 4);
    return bytes ? (tern_text){(const char *)bytes, (size_t)length} : (tern_text){"", 0};
}

tern_triangular tern_input_box(tern_cursor *c)
{
    tern_vec3 rows[3];
    for (int k = 0; k < 3; k++)
        rows[k] = tern_cursor_vec3(c, "the box");
    if (rows[0].y != 0.0f || rows[0].z != 0.0f || rows[1].z != 0.0f)
        tern_cursor_damaged(c, "a box that is not lower triangular");
    return (tern_triangular){rows[0].x, rows[1].x, rows[2].x, rows[1].y, rows[2].y, rows[2].z};
}
