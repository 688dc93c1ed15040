/* One atom's walk over the bins around it, by a warp or by SIMD lanes. Floats decide every pair
 * that is not within their rounding of the radius, and doubles the rest. */
#ifndef TERN_NEIGHBOURS_WALK_KERNELS_H
#define TERN_NEIGHBOURS_WALK_KERNELS_H

#include "neighbours/walk.h"

#ifndef __CUDACC__
#include "core/simd.h"
#endif

typedef struct walker {
    int32_t slot, atom;
    float lowest_rank;         /* of a partner */
    float surely_in, maybe_in; /* squared distances */
    float x[3];                /* as the cell that is being visited sees it */
    int32_t shift[3];          /* to that cell, for a partner that was not wrapped */
    int64_t next;              /* the place of its next pair */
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

TERN_INLINE void store_pair(const walk_args *a, const walker *w, int32_t slot, int64_t at)
{
    if (a->pairs)
        a->pairs[2 * at] = w->atom, a->pairs[2 * at + 1] = a->sorted.tags[4 * (size_t)slot];
    if (a->shifts)
        shift_to(a, w, slot, a->shifts + 3 * at);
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
        store_pair(a, w, slot, w->next + lanes_rank(votes));
    w->next += lanes_count(votes);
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
        w->next += count_bits(votes);
    for (; writes && votes; votes &= votes - 1)
        store_pair(a, w, first + __builtin_ctz(votes), w->next++);
}

#endif

TERN_INLINE void range_advance(bin_range *r, const bin_axis *axis, int32_t bins)
{
    r->count -= bins, r->left -= bins, r->stored_at += bins;
    if (r->stored_at == axis->stored)
        r->stored_at = 0;
    if (r->left == 0)
        r->cell++, r->left = (int32_t)axis->per_vector;
}

TERN_INLINE void walk_row(const walk_args *a, walker *w, bin_range y, bin_range z, bool writes)
{
    const binned_atoms *s = &a->sorted;
    const bin_axis *axes = a->grid.axes;
    const int64_t *starts =
        s->bin_starts + (z.stored_at * axes[1].stored + y.stored_at) * axes[0].stored;
    for (bin_range x = s->ranges[3 * (size_t)w->slot]; x.count > 0;) {
        const int32_t bins = min_int(x.count, axes[0].stored - x.stored_at);
        const int32_t cells[3] = {x.cell, y.cell, z.cell};
        TERN_UNROLL
        for (int k = 0; k < 3; k++) {
            w->shift[k] = cells[k] + s->tags[4 * (size_t)w->slot + 1 + k];
            w->x[k] = s->x[k][w->slot] - (float)x.cell * a->grid.rows[0][k] -
                      (float)y.cell * a->grid.rows[1][k] - (float)z.cell * a->grid.rows[2][k];
        }
        const int32_t end = (int32_t)starts[x.stored_at + bins];
        for (int32_t first = (int32_t)starts[x.stored_at]; first < end; first += WALK_BLOCK)
            walk_block(a, w, first, min_int(end - first, WALK_BLOCK), writes);
        range_advance(&x, &axes[0], bins);
    }
}

TERN_INLINE void walk(const walk_args *a, int32_t slot, bool writes)
{
    const binned_atoms *s = &a->sorted;
    const float radius = (float)a->grid.radius;
    const float rounding = 1e-6f * (fabsf(s->x[0][slot]) + fabsf(s->x[1][slot]) +
                                    fabsf(s->x[2][slot]) + a->grid.extent);
    const float inner = radius > rounding ? radius - rounding : 0.0f, outer = radius + rounding;
    const int32_t atom = s->tags[4 * (size_t)slot];
    walker w = {slot,      atom,      a->full ? 0.0f : s->ranks[slot], inner * inner, outer * outer,
                {0, 0, 0}, {0, 0, 0}, writes ? a->offsets[atom] : 0};
    const bin_range *ranges = s->ranges + 3 * (size_t)slot;
    for (bin_range z = ranges[2]; z.count > 0; range_advance(&z, &a->grid.axes[2], 1))
        for (bin_range y = ranges[1]; y.count > 0; range_advance(&y, &a->grid.axes[1], 1))
            walk_row(a, &w, y, z, writes);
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
