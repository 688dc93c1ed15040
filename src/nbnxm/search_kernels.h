/* The outer list: one warp per cluster counts its partners, and after a scan lists them. */
#ifndef TERN_NBNXM_SEARCH_KERNELS_H
#define TERN_NBNXM_SEARCH_KERNELS_H

#include "nbnxm/grid_kernels.h"

typedef struct search_args {
    tern_slots slots;
    pair_grid grid;
    pair_list list;
    exclusion_table exclusions;
    float radius;
    int64_t *counts;       /* per cluster, and a zero */
    const int64_t *starts; /* their running sum */
} search_args;

typedef search_args count_partners_args, list_partners_args;

/* One cluster's walk over the grid. */
typedef struct partner_walk {
    int32_t cluster;
    cluster_bounds bounds;
    float radius;  /* with room for rounding */
    uint32_t *out; /* NULL to count only */
    int32_t count;
} partner_walk;

/* Whether the walking cluster lists another. Of two clusters within range, the lower one lists
 * the higher, which gives all runs about the same length. Both see exactly opposite vectors, so
 * they agree. A cluster lists itself unshifted, and one of each two opposite images. */
TERN_INLINE bool walk_accepts(const partner_walk *w, const cluster_bounds *other, int32_t cluster,
                              int32_t shift, tern_vec3 offset)
{
    const tern_vec3 d = vec3_add(vec3_sub(other->centre, w->bounds.centre), offset);
    const tern_vec3 reach = vec3_add(other->half_size, w->bounds.half_size);
    tern_vec3 gap = vec3(fabsf(d.x) - reach.x, fabsf(d.y) - reach.y, fabsf(d.z) - reach.z);
    gap = vec3_scale(vec3_add(gap, vec3(fabsf(gap.x), fabsf(gap.y), fabsf(gap.z))), 0.5f);
    const bool wins_tie = cluster == w->cluster ? shift >= SHIFT_NONE : cluster > w->cluster;
    return (vec3_norm2(gap) < w->radius * w->radius) & ((d.z > 0.0f) | ((d.z == 0.0f) & wins_tie));
}

/* The clusters in the cells of a column that reach from height `low` to `high`. Returns their end.
 */
TERN_INLINE int32_t column_range(const pair_grid *grid, int32_t column, int32_t low, int32_t high,
                                 int32_t *begin)
{
    const uint32_t *keys = grid->keys + grid->first_atom[column];
    const uint32_t base = (uint32_t)column << HEIGHT_BITS;
    const int32_t first = grid->first_cell[column], cells = grid->first_cell[column + 1] - first;
    int32_t end = keys_below(keys, cells, CELL_SLOTS, base + (uint32_t)low);
    *begin = (first + max_int(end - 1, 0)) * CELL_CLUSTERS;
    while (end < cells && keys[(size_t)end * CELL_SLOTS] <= base + (uint32_t)high)
        end++;
    return (first + end) * CELL_CLUSTERS;
}

TERN_INLINE void walk_range(const pair_grid *grid, partner_walk *w, int32_t begin, int32_t end,
                            int32_t shift, tern_vec3 offset)
{
    for (int32_t batch = begin; batch < end; batch += LANE_COUNT) {
        const int32_t cluster = batch + lanes_self();
        const bool accepted =
            cluster < end && walk_accepts(w, &grid->bounds[cluster], cluster, shift, offset);
        const uint32_t votes = lanes_vote(accepted);
        if (w->out && accepted)
            w->out[w->count + lanes_rank(votes)] = entry_pack(cluster, shift);
        w->count += lanes_count(votes);
    }
}

TERN_INLINE float box_rounding(const tern_triangular *box)
{
    return 1e-6f * (box->xx + box->yy + box->zz);
}

/* The region in which an image's partners lie. Returns whether it meets the box. */
TERN_INLINE bool walk_region(const partner_walk *w, const tern_triangular *box, tern_vec3 offset,
                             tern_vec3 *low, tern_vec3 *high)
{
    const float margin = w->radius + box_rounding(box);
    const tern_vec3 reach = vec3_add(w->bounds.half_size, vec3(margin, margin, margin));
    const tern_vec3 centre = vec3_sub(w->bounds.centre, offset);
    *low = vec3(centre.x - reach.x, centre.y - reach.y, centre.z - box_rounding(box));
    *high = vec3_add(centre, reach);
    /* Wrapping a distant atom rounds, and can leave it a little above the box. */
    return !(high->x < 0.0f || high->y < 0.0f || high->z < 0.0f || low->x > box->xx ||
             low->y > box->yy || low->z > 1.001f * box->zz);
}

/* Each lane finds the range of one column, and all then test each range. */
TERN_INLINE void walk_image(const pair_grid *grid, const tern_lattice *lattice, partner_walk *w,
                            int32_t shift)
{
    const tern_vec3 offset = shift_vector(&lattice->box, shift);
    tern_vec3 low, high;
    (void)walk_region(w, &lattice->box, offset, &low, &high);
    const int32_t x = grid_column_x(grid, lattice, low.x), y = grid_column_y(grid, lattice, low.y);
    const int32_t rows = grid_column_y(grid, lattice, high.y) - y + 1;
    const int32_t count = (grid_column_x(grid, lattice, high.x) - x + 1) * rows;
    for (int32_t batch = 0; batch < count; batch += LANE_COUNT) {
        const int32_t k = batch + lanes_self();
        int32_t begin = 0, end = 0;
        if (k < count)
            end = column_range(grid, (x + k / rows) * grid->columns_y + y + k % rows,
                               grid_height(lattice, low.z), grid_height(lattice, high.z), &begin);
        for (uint32_t votes = lanes_vote(begin < end); votes; votes &= votes - 1u)
            walk_range(grid, w, lanes_read(begin, lanes_first(votes)),
                       lanes_read(end, lanes_first(votes)), shift, offset);
    }
}

TERN_INLINE int32_t walk_partners(const search_args *a, int32_t cluster, uint32_t *out)
{
    const tern_lattice lattice = *a->slots.lattice;
    const tern_triangular *box = &lattice.box;
    partner_walk w = {cluster, a->grid.bounds[cluster], a->radius + box_rounding(box), out, 0};
    for (int32_t batch = 0; batch < SHIFT_COUNT && w.bounds.atom_count > 0; batch += LANE_COUNT) {
        const int32_t shift = batch + lanes_self();
        tern_vec3 low, high;
        const bool meets =
            shift < SHIFT_COUNT && walk_region(&w, box, shift_vector(box, shift), &low, &high);
        for (uint32_t votes = lanes_vote(meets); votes; votes &= votes - 1u)
            walk_image(&a->grid, &lattice, &w, batch + lanes_first(votes));
    }
    return w.count;
}

TERN_INLINE void count_partners_item(const search_args *a, int32_t cluster)
{
    const int32_t count = walk_partners(a, cluster, NULL);
    if (lanes_self() == 0)
        a->counts[cluster] = count;
}
TERN_KERNEL(count_partners);

/* The lanes share the excluded partners of a cluster's atoms, and keep the first few at hand. */
enum {
    SHARERS = (LANE_COUNT + CLUSTER - 1) / CLUSTER,
    OWN_ATOMS = CLUSTER * SHARERS / LANE_COUNT,
    HELD = 6
};

typedef struct partner_share {
    int32_t begin, end; /* in the exclusion table */
    uint32_t slots[HELD];
} partner_share;

TERN_INLINE uint32_t partner_slot(const search_args *a, int32_t e)
{
    return (uint32_t)a->slots.place[a->exclusions.partners[e]].slot;
}

TERN_INLINE void share_partners(const search_args *a, int32_t cluster, partner_share *shares)
{
    for (int32_t n = 0; n < OWN_ATOMS; n++) {
        partner_share *s = &shares[n];
        const int32_t atom = a->slots.atom[cluster * CLUSTER + lanes_self() / SHARERS + n];
        s->begin = atom < 0 ? 0 : a->exclusions.first[atom] + lanes_self() % SHARERS;
        s->end = atom < 0 ? 0 : a->exclusions.first[atom + 1];
        TERN_UNROLL
        for (int32_t k = 0; k < HELD; k++)
            s->slots[k] =
                s->begin + k * SHARERS < s->end ? partner_slot(a, s->begin + k * SHARERS) : 0u;
    }
}

TERN_INLINE uint64_t exclusion_bit(uint32_t slot, int32_t i, int32_t other)
{
    if (other < 0)
        return (uint64_t)1 << slot / CLUSTER % 64;
    return (uint64_t)(slot / CLUSTER == (uint32_t)other)
           << (slot % CLUSTER * CLUSTER + (uint32_t)i);
}

/* Bit 8 j + i says that the cluster's atom i excludes atom j of `other`. If that is -1, bit c % 64
 * is set for every cluster c that holds an excluded atom. */
TERN_INLINE uint64_t exclusion_bits(const search_args *a, const partner_share *shares,
                                    int32_t other)
{
    uint64_t bits = 0;
    for (int32_t n = 0; n < OWN_ATOMS; n++) {
        const partner_share *s = &shares[n];
        const int32_t i = lanes_self() / SHARERS + n;
        int32_t e = s->begin;
        TERN_UNROLL
        for (int32_t k = 0; k < HELD; k++, e += SHARERS) {
            if (e >= s->end)
                break;
            bits |= exclusion_bit(s->slots[k], i, other);
        }
        for (; e < s->end; e += SHARERS)
            bits |= exclusion_bit(partner_slot(a, e), i, other);
    }
    return lanes_or(bits);
}

/* Writes the head of a cluster's inner run, and marks the other atoms as prunable. */
TERN_INLINE int32_t write_head(const search_args *a, int32_t cluster, cluster_run run)
{
    const uint64_t not_above = 0x80c0e0f0f8fcfeffu; /* within a cluster, i lists only j > i */
    const pair_list *list = &a->list;
    partner_share shares[OWN_ATOMS];
    share_partners(a, cluster, shares);
    const uint64_t near = exclusion_bits(a, shares, -1);
    int32_t head_count = 0;
    for (int32_t batch = 0; batch < run.outer_count; batch += LANE_COUNT) {
        const int32_t k = batch + lanes_self();
        const uint32_t entry = k < run.outer_count ? list->outer[run.start + k] : 0u;
        const int32_t other = entry_index(entry);
        uint32_t head = 0;
        uint64_t bits = 0;
        for (uint32_t votes = lanes_vote(k < run.outer_count && near >> other % 64 & 1u); votes;
             votes &= votes - 1u) {
            const uint64_t found = exclusion_bits(a, shares, lanes_read(other, lanes_first(votes)));
            bits = lanes_self() == lanes_first(votes) ? found : bits;
        }
        if (k < run.outer_count) {
            if (entry == entry_pack(cluster, SHIFT_NONE))
                bits |= not_above;
            uint32_t prunable = (1u << a->grid.bounds[other].atom_count) - 1u;
            for (int32_t j = 0; j < CLUSTER && bits; j++) {
                const uint32_t mask = (uint32_t)(bits >> j * CLUSTER) & 0xffu;
                head |= mask != 0 && mask != 0xffu ? prunable & 1u << j : 0u;
                prunable &= mask != 0 ? ~(1u << j) : ~0u;
            }
            list->prunable[run.start + k] = (uint8_t)prunable;
        }
        int32_t total;
        size_t at = run_inner_start(run) +
                    (size_t)(head_count + lanes_scan(head ? count_bits(head) : 0, &total));
        for (int32_t j = 0; head >> j; j++) {
            if (head >> j & 1u) {
                list->inner[at] = entry_atom(entry, j);
                list->masks[at++] = (uint8_t)(bits >> j * CLUSTER);
            }
        }
        head_count += total;
    }
    return head_count;
}

TERN_INLINE void list_partners_item(const search_args *a, int32_t cluster)
{
    cluster_run run = {0, 0, 0, 0};
    if (a->starts[a->slots.count / CLUSTER] > a->list.capacity) {
        if (cluster == 0)
            fault_raise(a->slots.faults, FAULT_LIST_OVERFLOW);
    } else {
        run.start = (int32_t)a->starts[cluster];
        run.outer_count = walk_partners(a, cluster, a->list.outer + run.start);
        lanes_sync();
        run.head_count = run.inner_count = write_head(a, cluster, run);
    }
    if (lanes_self() == 0)
        a->list.runs[cluster] = run;
}
TERN_KERNEL(list_partners);

#endif
