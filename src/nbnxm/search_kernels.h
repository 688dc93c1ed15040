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

/* Tests the cells of a column that reach from height `low` to `high`. */
TERN_INLINE void walk_column(const search_args *a, partner_walk *w, int32_t column, int32_t low,
                             int32_t high, int32_t shift, tern_vec3 offset)
{
    const pair_grid *grid = &a->grid;
    const uint32_t *keys = grid->keys + grid->first_atom[column];
    const uint32_t base = (uint32_t)column << HEIGHT_BITS;
    const int32_t first = grid->first_cell[column], cells = grid->first_cell[column + 1] - first;
    const int32_t begin =
        first + max_int(keys_below(keys, cells, CELL_SLOTS, base + (uint32_t)low) - 1, 0);
    const int32_t end = first + keys_below(keys, cells, CELL_SLOTS, base + (uint32_t)high + 1);
    for (int32_t batch = begin * CELL_CLUSTERS; batch < end * CELL_CLUSTERS; batch += LANE_COUNT) {
        const int32_t cluster = batch + lanes_self();
        const bool accepted = cluster < end * CELL_CLUSTERS &&
                              walk_accepts(w, &grid->bounds[cluster], cluster, shift, offset);
        const uint32_t votes = lanes_vote(accepted);
        if (w->out && accepted)
            w->out[w->count + lanes_rank(votes)] = entry_pack(cluster, shift);
        w->count += lanes_count(votes);
    }
}

TERN_INLINE int32_t walk_partners(const search_args *a, int32_t cluster, uint32_t *out)
{
    const tern_lattice lattice = *a->slots.lattice;
    const tern_triangular *box = &lattice.box;
    const float rounding = 1e-6f * (box->xx + box->yy + box->zz);
    partner_walk w = {cluster, a->grid.bounds[cluster], a->radius + rounding, out, 0};
    const float margin = w.radius + rounding;
    const tern_vec3 reach = vec3_add(w.bounds.half_size, vec3(margin, margin, margin));
    for (int32_t shift = 0; shift < SHIFT_COUNT && w.bounds.atom_count > 0; shift++) {
        const tern_vec3 offset = shift_vector(box, shift);
        const tern_vec3 centre = vec3_sub(w.bounds.centre, offset);
        const tern_vec3 low = vec3(centre.x - reach.x, centre.y - reach.y, centre.z - rounding);
        const tern_vec3 high = vec3_add(centre, reach);
        /* Wrapping a distant atom rounds, and can leave it a little above the box. */
        if (high.x < 0.0f || high.y < 0.0f || high.z < 0.0f || low.x > box->xx || low.y > box->yy ||
            low.z > 1.001f * box->zz)
            continue;
        const int32_t last_x = grid_column_x(&a->grid, &lattice, high.x),
                      last_y = grid_column_y(&a->grid, &lattice, high.y);
        for (int32_t x = grid_column_x(&a->grid, &lattice, low.x); x <= last_x; x++)
            for (int32_t y = grid_column_y(&a->grid, &lattice, low.y); y <= last_y; y++)
                walk_column(a, &w, x * a->grid.columns_y + y, grid_height(&lattice, low.z),
                            grid_height(&lattice, high.z), shift, offset);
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

/* Bit 8 j + i says that atom i of `cluster` excludes atom j of `other`. Bit c % 64 of *near is
 * set for every cluster c that holds an excluded atom. */
TERN_INLINE uint64_t exclusion_bits(const search_args *a, int32_t cluster, int32_t other,
                                    uint64_t *near)
{
    uint64_t bits = 0;
    for (int32_t i = 0; i < a->grid.bounds[cluster].atom_count; i++) {
        const int32_t atom = a->slots.atom[cluster * CLUSTER + i];
        for (int32_t e = a->exclusions.first[atom]; e < a->exclusions.first[atom + 1]; e++) {
            const uint32_t slot = (uint32_t)a->slots.place[a->exclusions.partners[e]].slot;
            *near |= (uint64_t)1 << slot / CLUSTER % 64;
            if (slot / CLUSTER == (uint32_t)other)
                bits |= (uint64_t)1 << (slot % CLUSTER * CLUSTER + (uint32_t)i);
        }
    }
    return bits;
}

/* Writes the head of a cluster's inner run, and marks the other atoms as prunable. */
TERN_INLINE int32_t write_head(const search_args *a, int32_t cluster, cluster_run run)
{
    const uint64_t not_above = 0x80c0e0f0f8fcfeffu; /* within a cluster, i lists only j > i */
    const pair_list *list = &a->list;
    uint64_t near = 0;
    (void)exclusion_bits(a, cluster, -1, &near);
    int32_t head_count = 0;
    for (int32_t batch = 0; batch < run.outer_count; batch += LANE_COUNT) {
        const int32_t k = batch + lanes_self();
        uint32_t entry = 0, head = 0;
        uint64_t bits = 0;
        if (k < run.outer_count) {
            entry = list->outer[run.start + k];
            const int32_t other = entry_index(entry);
            if (near >> other % 64 & 1u)
                bits = exclusion_bits(a, cluster, other, &near);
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
