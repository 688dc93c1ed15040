/* Writes XDR (RFC 4506) to memory. Each function returns the place after what it wrote. */
#ifndef TERN_FILEIO_XDR_H
#define TERN_FILEIO_XDR_H

#include <string.h>

#include <tern/core.h>

/* Keeps the low 32 bits. */
static inline uint8_t *xdr_put_int(uint8_t *to, int64_t value)
{
    const uint32_t bits = (uint32_t)value;
    const uint8_t bytes[4] = {(uint8_t)(bits >> 24), (uint8_t)(bits >> 16), (uint8_t)(bits >> 8),
                              (uint8_t)bits};
    memcpy(to, bytes, sizeof bytes);
    return to + sizeof bytes;
}

static inline uint8_t *xdr_put_long(uint8_t *to, int64_t value)
{
    return xdr_put_int(xdr_put_int(to, (int64_t)((uint64_t)value >> 32)), value);
}

static inline uint8_t *xdr_put_float(uint8_t *to, float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return xdr_put_int(to, bits);
}

static inline uint8_t *xdr_put_double(uint8_t *to, double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return xdr_put_long(to, bits);
}

/* Fills the last word of the `length` bytes that end at `to`. */
static inline uint8_t *xdr_put_padding(uint8_t *to, size_t length)
{
    for (; length % 4 != 0; length++)
        *to++ = 0;
    return to;
}

static inline uint8_t *xdr_put_string(uint8_t *to, const char *text)
{
    const size_t length = strlen(text);
    to = xdr_put_int(to, (int64_t)length);
    for (size_t i = 0; i < length; i++)
        *to++ = (uint8_t)text[i];
    return xdr_put_padding(to, length);
}

/* GROMACS's own strings begin with their size in memory. */
static inline uint8_t *xdr_put_sized_string(uint8_t *to, const char *text)
{
    return xdr_put_string(xdr_put_int(to, (int64_t)strlen(text) + 1), text);
}

static inline uint8_t *xdr_put_vectors(uint8_t *to, const tern_vec3 *v, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to = xdr_put_float(xdr_put_float(xdr_put_float(to, v[i].x), v[i].y), v[i].z);
    return to;
}

static inline uint8_t *xdr_put_box(uint8_t *to, const tern_triangular *b)
{
    const tern_vec3 rows[3] = {{b->xx, 0.0f, 0.0f}, {b->yx, b->yy, 0.0f}, {b->zx, b->zy, b->zz}};
    return xdr_put_vectors(to, rows, 3);
}

#endif
