/* Writes text in fixed columns, whatever the locale. Each function returns the place after what it
 * wrote. Those for reals return NULL if a number does not fit, and pass a NULL on. */
#ifndef TERN_FILEIO_TEXT_H
#define TERN_FILEIO_TEXT_H

#include <math.h>
#include <string.h>

#include "fileio/output.h"

enum { MAX_TITLE_LENGTH = 4000 };

/* Right-aligns `digits` / 10^`decimals`. Returns the end, or NULL if it does not fit. */
static inline char *put_digits(char *to, int width, int decimals, bool negative, uint64_t digits)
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

/* As printf's %f, with ties going to even. For a float, the product is exact. */
static inline char *put_real(char *to, int width, int decimals, double value)
{
    static const double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    if (!to || !(fabs(value) < 1e9))
        return NULL;
    const double scaled = rint(fabs(value) * powers[decimals]);
    return put_digits(to, width, decimals, signbit(value), (uint64_t)scaled);
}

static inline char *put_vector(char *to, int width, int decimals, tern_vec3 v)
{
    to = put_real(put_real(to, width, decimals, v.x), width, decimals, v.y);
    return put_real(to, width, decimals, v.z);
}

/* Numbers wrap around where the field ends. */
static inline char *put_number(char *to, int width, int64_t number)
{
    int64_t limit = 1;
    for (int digit = number < 0; digit < width; digit++)
        limit *= 10;
    return put_digits(to, width, 0, number < 0,
                      (uint64_t)((number < 0 ? -number : number) % limit));
}

/* Readers count columns in bytes or in characters, so only ASCII is safe. */
static inline char *put_name(char *to, size_t width, const char *name, bool left)
{
    const size_t length = name ? strnlen(name, width) : 0;
    memset(to, ' ', width);
    for (size_t i = 0; i < length; i++)
        to[left ? i : width - length + i] = name[i] >= ' ' && name[i] <= '~' ? name[i] : '?';
    return to + width;
}

static inline char *put_text(char *to, const char *text)
{
    while (*text)
        *to++ = *text++;
    return to;
}

/* A whole line. */
static inline char *put_title(char *to, const char *title)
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

/* The order of a box's elements in text. Returns how many of them are needed. */
static inline int list_box(const tern_triangular *b, float values[9])
{
    const float ordered[9] = {b->xx, b->yy, b->zz, 0.0f, 0.0f, b->yx, 0.0f, b->zx, b->zy};
    memcpy(values, ordered, sizeof ordered);
    return b->yx != 0.0f || b->zx != 0.0f || b->zy != 0.0f ? 9 : 3;
}

/* Checks the arguments of a structure's writer, and makes room for the title, `extra` bytes and
 * `atom_size` for each atom. */
static inline tern_status begin_structure(tern_output *file, const tern_system *system,
                                          const tern_frame *frame, size_t extra, size_t atom_size)
{
    TERN_TRY(tern_output_check_frame(file, frame, true));
    TERN_REQUIRE(file->pool.ctx,
                 system && system->labels && system->atom_count == frame->atom_count,
                 "the frame for %s needs a system with labels for its %zu atoms", file->path,
                 frame->atom_count);
    return tern_output_reserve(file, MAX_TITLE_LENGTH + extra + atom_size * frame->atom_count);
}

static inline tern_status fail_for_atom(tern_output *file, const char *what, size_t atom,
                                        tern_vec3 v)
{
    return tern_fail(file->pool.ctx, TERN_ERR_UNSTABLE,
                     "the %s of atom %zu, (%g, %g, %g), does not fit the columns of %s", what,
                     atom + 1, v.x, v.y, v.z, file->path);
}

static inline tern_status fail_for_box(tern_output *file)
{
    return tern_fail(file->pool.ctx, TERN_ERR_UNSTABLE, "the box is not finite or too large for %s",
                     file->path);
}

#endif
