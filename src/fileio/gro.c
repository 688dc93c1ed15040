/* Structures as text in fixed columns. Numbers are formatted here, whatever the locale. */
#include <math.h>
#include <string.h>

#include "fileio/output.h"

enum { MAX_TITLE_LENGTH = 4000, FIELD = 5, LINE_SIZE = 69, FRAME_EXTRA = 128 };

/* Right-aligns `digits` / 10^`decimals`. Returns the end, or NULL if it does not fit. */
static char *put_digits(char *to, int width, int decimals, bool negative, uint64_t digits)
{
    char reversed[24];
    int length = 0;
    for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place == decimals && decimals > 0)
            reversed[length++] = '.';
        reversed[length++] = (char)('0' + digits % 10);
    }
    if (negative)
        reversed[length++] = '-';
    if (length > width)
        return NULL;
    for (int k = width - 1; k >= 0; k--)
        *to++ = k < length ? reversed[k] : ' ';
    return to;
}

/* As printf's %f: the product is exact, and ties go to even. A NULL `to` is passed on. */
static char *put_real(char *to, int width, int decimals, float value)
{
    static const double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5};
    if (!to || !(fabsf(value) < 1e9f))
        return NULL;
    const double scaled = rint(fabs((double)value) * powers[decimals]);
    return put_digits(to, width, decimals, signbit(value), (uint64_t)scaled);
}

static char *put_vector(char *to, int decimals, tern_vec3 v)
{
    return put_real(put_real(put_real(to, 8, decimals, v.x), 8, decimals, v.y), 8, decimals, v.z);
}

/* Numbers wrap around where the field ends. */
static char *put_number(char *to, int64_t number)
{
    const int64_t shown = number < 0 ? -number % 10000 : number % 100000;
    return put_digits(to, FIELD, 0, number < 0, (uint64_t)shown);
}

/* Readers count columns in bytes or in characters, so only ASCII is safe. */
static char *put_name(char *to, const char *name, bool left)
{
    const size_t length = name ? strnlen(name, FIELD) : 0;
    memset(to, ' ', FIELD);
    for (size_t i = 0; i < length; i++)
        to[left ? i : FIELD - length + i] = name[i] >= ' ' && name[i] <= '~' ? name[i] : '?';
    return to + FIELD;
}

static char *put_title(char *to, const char *title)
{
    size_t length = title ? strnlen(title, MAX_TITLE_LENGTH) : 0;
    /* A title that is cut short ends between UTF-8 characters. */
    while (length > 0 && (title[length] & 0xc0) == 0x80)
        length--;
    for (size_t i = 0; i < length; i++)
        *to++ = (unsigned char)title[i] < ' ' || title[i] == 0x7f ? ' ' : title[i];
    *to++ = '\n';
    return to;
}

static char *put_count(char *to, size_t count)
{
    int width = FIELD;
    for (size_t rest = count / 100000; rest > 0; rest /= 10)
        width++;
    to = put_digits(to, width, 0, false, count);
    *to++ = '\n';
    return to;
}

/* The box is in free format, so a wide number gets a wider field. */
static char *put_box(char *to, const tern_triangular *b)
{
    const float values[9] = {b->xx, b->yy, b->zz, 0.0f, 0.0f, b->yx, 0.0f, b->zx, b->zy};
    const int count = b->yx != 0.0f || b->zx != 0.0f || b->zy != 0.0f ? 9 : 3;
    for (int k = 0; to && k < count; k++) {
        *to++ = ' ';
        char *end = put_real(to, 9, 5, values[k]);
        to = end ? end : put_real(to, 11, 5, values[k]);
    }
    return to;
}

tern_status tern_write_gro(tern_output *file, const tern_system *system, const tern_frame *frame)
{
    TERN_TRY(tern_output_check_frame(file, frame, true));
    tern_context *ctx = file->pool.ctx;
    const size_t count = frame->atom_count;
    TERN_REQUIRE(ctx, system && system->labels && system->atom_count == count,
                 "the frame for %s needs a system with labels for its %zu atoms", file->path,
                 count);
    TERN_TRY(tern_output_reserve(file, MAX_TITLE_LENGTH + FRAME_EXTRA + LINE_SIZE * count));
    char *to = put_count(put_title((char *)file->record, system->title), count);
    for (size_t i = 0; i < count; i++) {
        const tern_atom_label *label = &system->labels[i];
        to = put_name(put_number(to, label->residue_number), label->residue, true);
        to = put_number(put_name(to, label->name, false), (int64_t)i + 1);
        to = put_vector(to, 3, frame->x[i]);
        const bool placed = to;
        if (frame->v)
            to = put_vector(to, 4, frame->v[i]);
        if (!to) {
            const tern_vec3 v = placed ? frame->v[i] : frame->x[i];
            return tern_fail(ctx, TERN_ERR_UNSTABLE,
                             "the %s of atom %zu, (%g, %g, %g), does not fit the columns of %s",
                             placed ? "velocity" : "position", i + 1, v.x, v.y, v.z, file->path);
        }
        *to++ = '\n';
    }
    to = put_box(to, &frame->box);
    if (!to)
        return tern_fail(ctx, TERN_ERR_UNSTABLE, "the box is not finite or too large for %s",
                         file->path);
    *to++ = '\n';
    return output_commit(file, to);
}
