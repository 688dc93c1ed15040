/* Compressed trajectories.
 *
 * Positions are rounded to a lattice and written in chains of consecutive atoms. A chain has one
 * point in full and up to eight hops, each to a point near the last. It visits its first two
 * atoms in reverse, so that both hops in a water start or end on the oxygen. A hop takes `width`
 * bits, which the end of a chain may change by one.
 *
 * The format leaves the widths to the writer. This one looks at a window of atoms at a time,
 * finds the width that would code it in the fewest bits, and steers towards that. */
#include <math.h>
#include <stdlib.h>

#include "fileio/output.h"
#include "fileio/xdr.h"
#include "fileio/xtc.h"

enum { HEADER_SIZE = 92, MAX_BYTES_PER_ATOM = 12, MAX_HOPS = 8, MAX_WIDTH = 63, WINDOW = 192 };
/* Readers hold the extent of the lattice in an int, and round it up to a power of two. */
enum { MAX_COORDINATE = (1 << 29) - 1 };

typedef struct point {
    int32_t at[3];
    /* The largest coordinate difference from the last atom, and from the one before it. */
    int32_t gap[2];
} point;

typedef struct lattice {
    const point *points;
    size_t count;
    int32_t low[3];
    int32_t high[3];
    uint32_t extent[3];
    bool joint;    /* whether a full point is one number, or three */
    int full_bits; /* of a full point */
} lattice;

typedef struct bit_writer {
    uint8_t *to;
    uint64_t pending;
    int count; /* under 32 between calls */
} bit_writer;

/* Up to 32 bits, the highest first. */
static inline void put_bits(bit_writer *w, uint32_t value, int count)
{
    w->pending = w->pending << count | value;
    w->count += count;
    if (w->count >= 32) {
        w->count -= 32;
        w->to = xdr_put_int(w->to, (uint32_t)(w->pending >> w->count));
    }
}

/* A number goes out by bytes, the lowest first, and then what is left of its highest. */
static inline void put_number(bit_writer *w, wide value, int count)
{
    for (; count >= 32; count -= 32, value >>= 32)
        put_bits(w, __builtin_bswap32((uint32_t)value), 32);
    const int whole = count & ~7, rest = count & 7;
    const uint64_t bytes = (uint64_t)__builtin_bswap32((uint32_t)value) >> (32 - whole);
    put_bits(w, (uint32_t)(bytes << rest) | (uint32_t)value >> whole, count);
}

static uint8_t *finish_bits(bit_writer *w)
{
    if (w->count > 0)
        xdr_put_int(w->to, (uint32_t)(w->pending << (32 - w->count)));
    return w->to + (w->count + 7) / 8;
}

static int32_t gap_between(const point *a, const point *b)
{
    int32_t gap = 0;
    for (int k = 0; k < 3; k++)
        gap = max_int(gap, abs(a->at[k] - b->at[k]));
    return gap;
}

/* Returns the number of atoms before the first that is off the lattice. */
static size_t round_positions(const tern_frame *frame, double precision, point *points)
{
    for (size_t i = 0; i < frame->atom_count; i++) {
        const float x[3] = {frame->x[i].x, frame->x[i].y, frame->x[i].z};
        for (int k = 0; k < 3; k++) {
            const double scaled = x[k] * precision;
            if (!(fabs(scaled) <= MAX_COORDINATE))
                return i;
            points[i].at[k] = (int32_t)(scaled + copysign(0.5, scaled));
        }
        for (size_t back = 1; back <= 2; back++)
            points[i].gap[back - 1] =
                i >= back ? gap_between(&points[i], &points[i - back]) : INT32_MAX;
    }
    return frame->atom_count;
}

static lattice measure(const point *points, size_t count)
{
    lattice l = {.points = points, .count = count, .joint = true};
    memcpy(l.low, points[0].at, sizeof l.low);
    memcpy(l.high, points[0].at, sizeof l.high);
    for (size_t i = 1; i < count; i++) {
        for (int k = 0; k < 3; k++) {
            l.low[k] = min_int(l.low[k], points[i].at[k]);
            l.high[k] = max_int(l.high[k], points[i].at[k]);
        }
    }
    for (int k = 0; k < 3; k++) {
        l.extent[k] = (uint32_t)(l.high[k] - l.low[k]) + 1;
        l.joint &= l.extent[k] <= MAX_JOINT_EXTENT;
        l.full_bits += bit_length(l.extent[k]);
    }
    if (l.joint)
        l.full_bits = bit_length((wide)l.extent[0] * l.extent[1] * l.extent[2]);
    return l;
}

/* The hops of the longest chain that begins with atom `first`. */
static inline int count_hops(const lattice *l, size_t first, int width)
{
    const int32_t reach = hop_span[width] / 2;
    const point *p = l->points + first;
    const size_t left = l->count - first - 1;
    const int most = left < MAX_HOPS ? (int)left : MAX_HOPS;
    int hops = 0;
    while (hops < most && p[hops + 1].gap[hops == 1] < reach)
        hops++;
    return hops;
}

/* The bits per atom that one width gives in a window. */
static float window_cost(const lattice *l, size_t first, size_t end, int width)
{
    int bits = 0, last_hops = 0;
    size_t i = first;
    while (i < end) {
        const int hops = count_hops(l, i, width);
        bits += l->full_bits + 1 + (hops == last_hops ? 0 : CHANGE_BITS) + hops * width;
        last_hops = hops;
        i += (size_t)hops + 1;
    }
    return (float)bits / (float)(i - first);
}

/* The least width that spans a gap, or MAX_WIDTH + 1. */
static int width_for(int32_t gap)
{
    int width = min_int(max_int(MIN_WIDTH, 3 * bit_length((uint32_t)gap)), MAX_WIDTH + 1);
    while (width <= MAX_WIDTH && hop_span[width] / 2 <= gap)
        width++;
    return width;
}

/* A guess from a sample of the gaps: the width at which hops save the most bits. */
static int guess_width(const lattice *l, size_t first, size_t end)
{
    int histogram[MAX_WIDTH + 2] = {0};
    /* The stride shares no factor with the size of a water. */
    for (size_t i = first; i < end; i += 7)
        histogram[width_for(min_int(l->points[i].gap[0], l->points[i].gap[1]))]++;
    int best = MIN_WIDTH, best_saving = 0, reached = 0;
    for (int width = MIN_WIDTH; width <= MAX_WIDTH; width++) {
        reached += histogram[width];
        const int saving = reached * (l->full_bits - width);
        if (saving > best_saving)
            best = width, best_saving = saving;
    }
    return best;
}

/* Walks downhill from the guess. */
static int best_width(const lattice *l, size_t first)
{
    const size_t end = first + WINDOW < l->count ? first + WINDOW : l->count;
    const int guess = guess_width(l, first, end);
    int best = guess;
    float least = window_cost(l, first, end, best);
    for (int step = 1; step >= -1 && best == guess; step -= 2) {
        for (int width = guess + step; width >= MIN_WIDTH && width <= MAX_WIDTH; width += step) {
            const float cost = window_cost(l, first, end, width);
            if (cost >= least)
                break;
            best = width, least = cost;
        }
    }
    return best;
}

static inline void put_full(bit_writer *w, const lattice *l, const point *p)
{
    wide number = 0;
    for (int k = 0; k < 3; k++) {
        const uint32_t offset = (uint32_t)(p->at[k] - l->low[k]);
        if (l->joint)
            number = number * l->extent[k] + offset;
        else
            put_bits(w, offset, bit_length(l->extent[k]));
    }
    if (l->joint)
        put_number(w, number, l->full_bits);
}

static inline void put_hop(bit_writer *w, const point *from, const point *to, int width)
{
    const int32_t span = hop_span[width];
    uint64_t number = 0;
    for (int k = 0; k < 3; k++)
        number = number * (uint64_t)span + (uint64_t)(to->at[k] - from->at[k] + span / 2);
    put_number(w, number, width);
}

static uint8_t *put_chains(uint8_t *to, const lattice *l, int width)
{
    bit_writer w = {to, 0, 0};
    int wanted = width, last_hops = -1;
    for (size_t i = 0, window_end = WINDOW; i < l->count;) {
        if (i >= window_end) {
            wanted = best_width(l, i);
            window_end = i + WINDOW;
        }
        const point *p = l->points + i;
        const int hops = count_hops(l, i, width), change = (wanted > width) - (wanted < width);
        const point *last = hops > 0 ? p + 1 : p;
        put_full(&w, l, last);
        if (hops == last_hops && change == 0)
            put_bits(&w, 0, 1);
        else
            put_bits(&w, (uint32_t)(1 << CHANGE_BITS | (3 * hops + change + 1)), 1 + CHANGE_BITS);
        for (int k = 1; k <= hops; k++) {
            const point *next = k == 1 ? p : p + k;
            put_hop(&w, last, next, width);
            last = next;
        }
        width += change;
        last_hops = hops;
        i += (size_t)hops + 1;
    }
    return finish_bits(&w);
}

static uint8_t *put_compressed(uint8_t *to, const point *points, size_t count, float precision)
{
    const lattice l = measure(points, count);
    const int width = best_width(&l, 0);
    to = xdr_put_float(to, precision);
    for (int k = 0; k < 3; k++)
        to = xdr_put_int(to, l.low[k]);
    for (int k = 0; k < 3; k++)
        to = xdr_put_int(to, l.high[k]);
    to = xdr_put_int(to, width);
    uint8_t *end = put_chains(to + 4, &l, width);
    const size_t size = (size_t)(end - (to + 4));
    xdr_put_int(to, (int64_t)size);
    return xdr_put_padding(end, size);
}

tern_status tern_write_xtc(tern_output *file, const tern_frame *frame, float precision)
{
    TERN_TRY(tern_output_check_frame(file, frame, true));
    tern_context *ctx = file->pool.ctx;
    TERN_REQUIRE(ctx, precision > 0.0f && isfinite(precision),
                 "the precision of %s must be positive, not %g", file->path, precision);
    const size_t count = frame->atom_count;
    /* The points lie behind the room for the record. */
    const size_t room = HEADER_SIZE + MAX_BYTES_PER_ATOM * count;
    TERN_TRY(tern_output_reserve(file, room + count * sizeof(point)));
    point *points = (point *)(file->record + room);
    const size_t good = round_positions(frame, precision, points);
    if (good < count)
        return tern_fail(ctx, TERN_ERR_UNSTABLE,
                         "atom %zu is at (%g, %g, %g), and at a precision of %g %s holds "
                         "coordinates up to %g nm",
                         good + 1, frame->x[good].x, frame->x[good].y, frame->x[good].z, precision,
                         file->path, MAX_COORDINATE / (double)precision);

    uint8_t *to = xdr_put_int(file->record, XTC_MAGIC);
    to = xdr_put_int(to, (int64_t)count);
    to = xdr_put_int(to, frame->step);
    to = xdr_put_float(to, (float)frame->time);
    to = xdr_put_box(to, &frame->box);
    to = xdr_put_int(to, (int64_t)count);
    to = count <= MAX_PLAIN_ATOMS ? xdr_put_vectors(to, frame->x, count)
                                  : put_compressed(to, points, count, precision);
    return output_commit(file, to);
}
