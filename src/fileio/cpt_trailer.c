/* Tern's own part of a checkpoint, behind the end of GROMACS's.
 *
 * It is XDR: the number of arrays, and each one's name, element type, 64-bit count and values.
 * The file then ends with a seal, which no version may change: the 64-bit offset of the trailer,
 * its version, a magic number and the MD5 of all the file's bytes before the MD5. */
#include "fileio/cpt.h"
#include "fileio/digest.h"
#include "fileio/xdr.h"

enum { TRAILER_VERSION = 1, SEAL_SIZE = 20 + DIGEST_SIZE, LEAST_ARRAY_SIZE = 20 };
static const int64_t seal_magic = 0x5465726e53746174; /* "TernStat" */

static size_t element_size(tern_element element)
{
    return element == TERN_ELEMENT_INT32 || element == TERN_ELEMENT_FLOAT ? 4 : 8;
}

tern_status tern_cpt_check_arrays(tern_context *ctx, const tern_checkpoint *state, size_t *size)
{
    TERN_REQUIRE(ctx, state->arrays || state->array_count == 0, "a checkpoint's arrays are NULL");
    *size = 4 + SEAL_SIZE;
    for (size_t i = 0; i < state->array_count; i++) {
        const tern_named_array *a = &state->arrays[i];
        TERN_REQUIRE(ctx, a->name && *a->name && strlen(a->name) <= TERN_MAX_ARRAY_NAME,
                     "array %zu of a checkpoint needs a name of 1 to %d bytes", i,
                     TERN_MAX_ARRAY_NAME);
        TERN_REQUIRE(ctx,
                     (unsigned)a->element <= TERN_ELEMENT_DOUBLE && a->count <= UINT32_MAX &&
                         (a->values || a->count == 0),
                     "the checkpoint array \"%s\" needs an element type and under 2^32 values",
                     a->name);
        for (size_t other = 0; other < i; other++)
            TERN_REQUIRE(ctx, strcmp(state->arrays[other].name, a->name) != 0,
                         "a checkpoint has two arrays called \"%s\"", a->name);
        *size += LEAST_ARRAY_SIZE + strlen(a->name) + a->count * element_size(a->element);
    }
    return TERN_OK;
}

static uint8_t *put_values(uint8_t *to, const tern_named_array *a)
{
    const uint8_t *from = a->values;
    for (size_t i = 0; i < a->count; i++) {
        if (element_size(a->element) == 4) {
            int32_t bits;
            memcpy(&bits, from + 4 * i, 4);
            to = xdr_put_int(to, bits);
        } else {
            int64_t bits;
            memcpy(&bits, from + 8 * i, 8);
            to = xdr_put_long(to, bits);
        }
    }
    return to;
}

uint8_t *tern_cpt_put_trailer(const uint8_t *start, uint8_t *to, const tern_checkpoint *state)
{
    const int64_t offset = to - start;
    to = xdr_put_int(to, (int64_t)state->array_count);
    for (size_t i = 0; i < state->array_count; i++) {
        const tern_named_array *a = &state->arrays[i];
        to = xdr_put_int(xdr_put_string(to, a->name), a->element);
        to = put_values(xdr_put_long(to, (int64_t)a->count), a);
    }
    to = xdr_put_long(xdr_put_int(xdr_put_long(to, offset), TRAILER_VERSION), seal_magic);
    digest(start, (size_t)(to - start), to);
    return to + DIGEST_SIZE;
}

static void read_array(tern_cpt *self, tern_cursor *c, tern_named_array *a)
{
    a->name = tern_cpt_keep_text(self, c, tern_input_string(c));
    a->element = (tern_element)tern_cursor_index(c, TERN_ELEMENT_DOUBLE + 1, "an element type");
    a->count = (size_t)tern_cursor_unsigned(c, 8);
    const size_t size = element_size(a->element);
    uint8_t *values = tern_cpt_allocate(self, c, a->count, size, size);
    for (size_t i = 0; values && i < a->count; i++) {
        const uint64_t bits = tern_cursor_unsigned(c, size);
        const uint32_t narrow = (uint32_t)bits;
        memcpy(values + i * size, size == 4 ? (const void *)&narrow : &bits, size);
    }
    a->values = values;
}

tern_status tern_cpt_read_trailer(tern_cpt *self, tern_cursor *c, bool *found)
{
    const uint8_t *start = c->at;
    const size_t size = (size_t)(c->end - start);
    *found = false;
    if (size < SEAL_SIZE)
        return TERN_OK;
    c->at = c->end - SEAL_SIZE;
    const uint64_t offset = tern_cursor_unsigned(c, 8);
    const uint64_t version = tern_cursor_unsigned(c, 4);
    *found = tern_cursor_long(c) == seal_magic;
    c->at = start;
    if (!*found)
        return TERN_OK;

    uint8_t checksum[DIGEST_SIZE];
    digest(start, size - DIGEST_SIZE, checksum);
    if (memcmp(checksum, c->end - DIGEST_SIZE, DIGEST_SIZE) != 0 || offset > size - SEAL_SIZE)
        return tern_cursor_fail(c, TERN_ERR_FORMAT, "is damaged: it does not match its checksum");
    if (version > TRAILER_VERSION)
        return tern_cursor_fail(
            c, TERN_ERR_UNSUPPORTED,
            "has version %zu of Tern's state, and this Tern reads up to version %d",
            (size_t)version, TRAILER_VERSION);
    c->at = start + offset;
    c->end -= SEAL_SIZE;
    const size_t count = tern_cursor_count(c, LEAST_ARRAY_SIZE, "arrays");
    tern_named_array *arrays = tern_cpt_allocate(self, c, count, 0, sizeof *arrays);
    for (size_t i = 0; i < count && c->status == TERN_OK; i++)
        read_array(self, c, &arrays[i]);
    self->contents.array_count = count;
    self->contents.arrays = arrays;
    c->at = start;
    c->end = start + offset;
    return c->status;
}
