/* One atom's walk over the bins around it, by a warp or by SIMD lanes. Floats decide every pair
 * that is not within their rounding of the radius, and doubles the rest. */
#ifndef TERN_NEIGHBOURS_WALK_KERNELS_H
#define TERN_NEIGHBOURS_WALK_KERNELS_H

#include "neighbours/walk.h"

#ifndef __CUDACC__
#include "core/simd.h"
#endif

/* Partners are collected before they are written, so that all lanes write at once. */
enum { WALK_QUEUE = 128 };

typedef struct walker {
    int32_t slot, atom;
    float lowest_rank;         /* of a partner */
    float surely_in, maybe_in; /* squared distances */
    int32_t cells[3];          /* the cell that is being visited */
    float x[3];                /* as that cell sees it */
    int32_t shift[3];          /* to that cell, for a partner that was not wrapped */
    int32_t found;             /* partners in that cell that are yet to be written */
    int32_t *queue;            /* their slots */
    int64_t next;              /* the place of the first of them */
} walker;

TERN_INLINE void shift_to(const walk_args *a, const walker *w, int32_t slot, int32_t *shift)
{
    TERN_UNROLL
    for (int k = 0; k < 3; k++)
        shift[k] = w->shift[k] - a->sorted.tags[4 * (size_t)slot + 1 + k];
}

TERN_INLINE bool is_pair(const walk_args *a, const walker *w, int32_t slot)
{
    int32_t s[3];
    shift_to(a, w, slot, s);
    if (slot == w->slot) {
        const int32_t sum = s[0] + s[1] + s[2], lead = sum ? sum : s[2] ? s[2] : s[1];
        if (a->full ? lead == 0 : lead <= 0)
            return false;
    }
    const any_vectors x = {a->reference, true};
    double d[3];
    return pair_vector(x, a->grid.basis.rows, w->atom, a->sorted.tags[4 * (size_t)slot], s, d) <
           a->grid.radius * a->grid.radius;
}

TERN_INLINE void flush(const walk_args *a, walker *w, bool writes)
{
    if (writes) {
        lanes_sync();
        for (int32_t k = lanes_self(); k < w->found; k += LANE_COUNT) {
            const int32_t slot = w->queue[k], partner = a->sorted.tags[4 * (size_t)slot];
            const int64_t at = w->next + k;
            int32_t s[3];
            shift_to(a, w, slot, s);
            if (a->pairs)
                a->pairs[2 * at] = w->atom, a->pairs[2 * at + 1] = partner;
            if (a->shifts)
                a->shifts[3 * at] = s[0], a->shifts[3 * at + 1] = s[1],
                              a->shifts[3 * at + 2] = s[2];
        }
        lanes_sync();
    }
    w->next += w->found, w->found = 0;
}

#ifdef __CUDACC__

TERN_INLINE void walk_block(const walk_args *a, walker *w, int32_t first, int32_t count,
                            bool writes)
{
    const int32_t slot = first + lanes_self();
    const binned_atoms *s = &a->sorted;
    const float x = s->x[0][slot] - w->x[0], y = s->x[1][slot] - w->x[1],
                z = s->x[2][slot] - w->x[2];
    const float r2 = multiply_add(z, z, multiply_add(y, y, x * x));
    bool yes = lanes_self() < count && r2 < w->maybe_in && s->ranks[slot] >= w->lowest_rank;
    if (yes && (r2 >= w->surely_in || slot == w->slot))
        yes = is_pair(a, w, slot);
    const uint32_t votes = lanes_vote(yes);
    if (writes && yes)
        w->queue[w->found + lanes_rank(votes)] = slot;
    w->found += lanes_count(votes);
}

#else

TERN_INLINE void walk_block(const walk_args *a, walker *w, int32_t first, int32_t count,
                            bool writes)
{
    const binned_atoms *s = &a->sorted;
    uint32_t votes = 0, sure = 0;
    TERN_UNROLL
    for (int32_t k = 0; k < WALK_BLOCK; k += SIMD_WIDTH) {
        const lanes x = lanes_load(s->x[0] + first + k) - w->x[0],
                    y = lanes_load(s->x[1] + first + k) - w->x[1],
                    z = lanes_load(s->x[2] + first + k) - w->x[2];
        const lanes r2 = lanes_fma(z, z, lanes_fma(y, y, x * x));
        const uint32_t earlier = lanes_below(lanes_load(s->ranks + first + k), w->lowest_rank);
        votes |= (lanes_below(r2, w->maybe_in) & ~earlier) << k;
        sure |= lanes_below(r2, w->surely_in) << k;
    }
    votes &= ~0u >> (WALK_BLOCK - count);
    if ((uint32_t)(w->slot - first) < WALK_BLOCK)
        sure &= ~(1u << (w->slot - first));
    for (uint32_t doubts = votes & ~sure; doubts; doubts &= doubts - 1)
        if (!is_pair(a, w, first + __builtin_ctz(doubts)))
            votes ^= doubts & -doubts;
    if (!writes)
        w->found += count_bits(votes);
    for (; writes && votes; votes &= votes - 1)
        w->queue[w->found++] = first + __builtin_ctz(votes);
}

#endif

TERN_INLINE void enter_cell(const walk_args *a, walker *w, int32_t x, int32_t y, int32_t z)
{
    w->cells[0] = x, w->cells[1] = y, w->cells[2] = z;
    TERN_UNROLL
    for (int k = 0; k < 3; k++) {
        w->shift[k] = w->cells[k] + a->sorted.tags[4 * (size_t)w->slot + 1 + k];
        w->x[k] = a->sorted.x[k][w->slot] - (float)x * a->grid.rows[0][k] -
                  (float)y * a->grid.rows[1][k] - (float)z * a->grid.rows[2][k];
    }
}

TERN_INLINE bin_range range_after(bin_range r, const bin_axis *axis, int32_t bins)
{
    r.count -= bins, r.left -= bins, r.stored_at += bins;
    while (r.stored_at >= axis->stored)
        r.stored_at -= axis->stored;
    while (r.left <= 0)
        r.cell++, r.left += (int32_t)axis->per_vector;
    return r;
}

/* The same run of bins in each row along the first axis. Each lane looks up one row. */
TERN_INLINE void walk_rows(const walk_args *a, walker *w, bin_range x, int32_t bins, bool writes)
{
    const bin_axis *axes = a->grid.axes;
    const bin_range *ranges = a->sorted.ranges + 3 * (size_t)w->slot, all_y = ranges[1];
    bin_range y = all_y, z = ranges[2];
    for (int32_t ahead = lanes_self(); lanes_vote(z.count > 0); ahead = LANE_COUNT) {
        for (; ahead >= y.count && z.count > 0; y = all_y)
            ahead -= y.count, z = range_after(z, &axes[2], 1);
        int32_t begin = 0, end = 0;
        if (z.count > 0) {
            y = range_after(y, &axes[1], ahead);
            const int64_t *starts = a->sorted.bin_starts + x.stored_at +
                                    (z.stored_at * axes[1].stored + y.stored_at) * axes[0].stored;
            begin = (int32_t)starts[0], end = (int32_t)starts[bins];
        }
        for (uint32_t rows = lanes_vote(begin < end); rows; rows &= rows - 1) {
            const int32_t lane = lanes_first(rows), last = lanes_read(end, lane);
            const int32_t y_cell = lanes_read(y.cell, lane), z_cell = lanes_read(z.cell, lane);
            if (x.cell != w->cells[0] || y_cell != w->cells[1] || z_cell != w->cells[2]) {
                flush(a, w, writes);
                enter_cell(a, w, x.cell, y_cell, z_cell);
            }
            for (int32_t first = lanes_read(begin, lane); first < last; first += WALK_BLOCK) {
                if (writes && w->found > WALK_QUEUE - WALK_BLOCK)
                    flush(a, w, writes);
                walk_block(a, w, first, min_int(last - first, WALK_BLOCK), writes);
            }
        }
    }
}

TERN_INLINE void walk(const walk_args *a, int32_t slot, bool writes)
{
    TEAM_SHARED int32_t queues[WARPS_PER_TEAM][WALK_QUEUE];
    const binned_atoms *s = &a->sorted;
    const float radius = (float)a->grid.radius;
    const float rounding = 1e-6f * (fabsf(s->x[0][slot]) + fabsf(s->x[1][slot]) +
                                    fabsf(s->x[2][slot]) + a->grid.extent);
    const float inner = radius > rounding ? radius - rounding : 0.0f, outer = radius + rounding;
    const int32_t atom = s->tags[4 * (size_t)slot];
    walker w;
    w.slot = slot, w.atom = atom, w.lowest_rank = a->full ? 0.0f : s->ranks[slot];
    w.surely_in = inner * inner, w.maybe_in = outer * outer;
    w.found = 0, w.queue = queues[team_member() / LANE_COUNT];
    w.next = writes ? a->offsets[atom] : 0;
    enter_cell(a, &w, 0, 0, 0);
    for (bin_range x = s->ranges[3 * (size_t)slot]; x.count > 0;) {
        const int32_t bins = min_int(x.count, a->grid.axes[0].stored - x.stored_at);
        walk_rows(a, &w, x, bins, writes);
        flush(a, &w, writes);
        x = range_after(x, &a->grid.axes[0], bins);
    }
    if (!writes && lanes_self() == 0)
        a->offsets[atom] = w.next;
}

TERN_INLINE void count_pairs_item(const walk_args *a, int32_t slot)
{
    if (!*a->strayed)
        walk(a, slot, false);
}

TERN_INLINE void write_pairs_item(const walk_args *a, int32_t slot)
{
    walk(a, slot, true);
}

#endif
