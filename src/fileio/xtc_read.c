/* Reads compressed trajectories. They have no checksum, but damage seldom leaves every point
 * within the frame's bounds and the bits ending where they should. */
#include <math.h>

#include "fileio/trajectory.h"
#include "fileio/xtc.h"

/* The same format with a 64-bit count of bytes. */
enum { LARGE_XTC_MAGIC = 2023 };
enum { HEADER_SIZE = 56, LATTICE_SIZE = 32, MAX_ATOMS_PER_BYTE = 4 };

typedef struct bit_reader {
    const uint8_t *at;
    const uint8_t *end;
    uint64_t pending;
    int count;
    bool overrun;
} bit_reader;

typedef struct decoder {
    bit_reader bits;
    int64_t low[3];
    uint32_t extent[3];
    int joint_bits; /* 0 if a full point is three numbers */
    float spacing;
    bool astray;
} decoder;

/* Up to 32 bits, the highest first. */
static inline uint32_t take_bits(bit_reader *r, int count)
{
    for (; r->count < count; r->count += 8) {
        r->overrun |= r->at == r->end;
        r->pending = r->pending << 8 | (r->overrun ? 0 : *r->at++);
    }
    r->count -= count;
    return (uint32_t)(r->pending >> r->count & ((UINT64_C(1) << count) - 1));
}

/* A number of three digits in a mixed radix, whose lowest byte comes first. */
static inline void take_digits(decoder *d, int count, const uint32_t radix[3], int64_t digits[3])
{
    wide number = 0;
    for (int shift = 0; shift < count; shift += 8)
        number |= (wide)take_bits(&d->bits, count - shift < 8 ? count - shift : 8) << shift;
    for (int k = 2; k > 0; k--) {
        const wide rest = count <= 64 ? (uint64_t)number / radix[k] : number / radix[k];
        digits[k] = (int64_t)(number - rest * radix[k]);
        number = rest;
    }
    d->astray |= number >= radix[0];
    digits[0] = (uint32_t)number;
}

/* Points are counted from the lattice's lowest corner. */
static inline void take_full(decoder *d, int64_t point[3])
{
    if (d->joint_bits > 0)
        take_digits(d, d->joint_bits, d->extent, point);
    else
        for (int k = 0; k < 3; k++)
            point[k] = take_bits(&d->bits, bit_length(d->extent[k]));
}

static inline void take_hop(decoder *d, int width, int64_t point[3])
{
    const uint32_t span = (uint32_t)hop_span[width], radix[3] = {span, span, span};
    int64_t hop[3];
    take_digits(d, width, radix, hop);
    for (int k = 0; k < 3; k++)
        point[k] += hop[k] - span / 2;
}

/* Rounds as GROMACS does, so that a rerun sees the same positions. */
static inline tern_vec3 place(decoder *d, const int64_t point[3])
{
    float x[3];
    for (int k = 0; k < 3; k++) {
        x[k] = (float)(d->low[k] + point[k]) * d->spacing;
        d->astray |= point[k] < 0 || point[k] >= d->extent[k] || !isfinite(x[k]);
    }
    return (tern_vec3){x[0], x[1], x[2]};
}

static bool take_chains(decoder *d, int width, size_t count, tern_vec3 *x)
{
    size_t hops = 0;
    for (size_t i = 0; i < count; i += hops + 1) {
        int64_t point[3];
        take_full(d, point);
        int change = 0;
        if (take_bits(&d->bits, 1)) {
            const uint32_t code = take_bits(&d->bits, CHANGE_BITS);
            hops = code / 3;
            change = (int)(code % 3) - 1;
        }
        if (hops >= count - i || (hops > 0 && (width < MIN_WIDTH || width >= WIDTH_COUNT)))
            return false;
        x[i + (hops > 0)] = place(d, point);
        for (size_t k = 1; k <= hops; k++) {
            take_hop(d, width, point);
            x[k == 1 ? i : i + k] = place(d, point);
        }
        if (d->astray || d->bits.overrun)
            return false;
        width += change;
    }
    return d->bits.end - d->bits.at < 4;
}

static decoder read_lattice(tern_cursor *c)
{
    const double precision = tern_cursor_real(c, "the precision");
    if (!(precision > 1e-30))
        tern_cursor_damaged(c, "a precision of %g", precision);
    decoder d = {.spacing = c->status == TERN_OK ? (float)(1.0 / precision) : 0.0f};
    for (int k = 0; k < 3; k++)
        d.low[k] = tern_cursor_int(c);
    bool joint = true;
    for (int k = 0; k < 3; k++) {
        const int64_t extent = tern_cursor_int(c) - d.low[k] + 1;
        if (extent < 1 || extent > UINT32_MAX)
            tern_cursor_damaged(c, "bounds that hold no point");
        d.extent[k] = (uint32_t)extent;
        joint &= extent <= MAX_JOINT_EXTENT;
    }
    d.joint_bits = joint ? bit_length((wide)d.extent[0] * d.extent[1] * d.extent[2]) : 0;
    return d;
}

static const tern_vec3 *read_compressed(tern_trajectory *self, size_t length_size)
{
    tern_cursor *c = &self->input.cursor;
    const size_t count = self->frame.atom_count;
    tern_trajectory_load(self, LATTICE_SIZE + length_size);
    decoder d = read_lattice(c);
    const int width = tern_cursor_index(c, WIDTH_COUNT + 1, "the width of a hop");
    const uint64_t size = tern_cursor_unsigned(c, length_size);
    if (size < count / MAX_ATOMS_PER_BYTE)
        tern_cursor_damaged(c, "too few bytes for %zu atoms", count);
    if (tern_trajectory_expect(self, size))
        tern_trajectory_load(self, (size + 3) / 4 * 4);
    tern_vec3 *x = tern_trajectory_vectors(self, &self->x);
    if (!x)
        return NULL;
    d.bits = (bit_reader){.at = c->at, .end = c->at + size};
    if (!take_chains(&d, width, count, x))
        tern_cursor_damaged(c, "positions that cannot be decoded");
    return x;
}

void tern_read_xtc_frame(tern_trajectory *self)
{
    tern_cursor *c = &self->input.cursor;
    tern_frame *frame = &self->frame;
    tern_trajectory_load(self, HEADER_SIZE);
    const int32_t magic = tern_cursor_int(c);
    if (magic != XTC_MAGIC && magic != LARGE_XTC_MAGIC)
        tern_cursor_fail(c, TERN_ERR_FORMAT, "is damaged, or not in the .xtc format");
    const int32_t count = tern_cursor_index(c, TERN_MAX_ATOMS + 1, "the number of atoms");
    frame->atom_count = (size_t)count;
    frame->step = tern_cursor_int(c);
    frame->time = tern_cursor_real(c, "the time");
    frame->box = tern_input_box(c);
    if (tern_cursor_int(c) != count || count == 0)
        tern_cursor_damaged(c, "no atoms, or two different numbers of them");
    frame->x = count <= MAX_PLAIN_ATOMS ? tern_trajectory_load_vectors(self, &self->x, "a position")
                                        : read_compressed(self, magic == XTC_MAGIC ? 4 : 8);
}
