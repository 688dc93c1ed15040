/* The search on the CPU. This file is compiled once per instruction set.
 *
 * It lists what search_kernels.h does, but the clusters of a cell walk the grid together, and test
 * a vector of partners at a time. */
#include "core/simd.h"

#include "nbnxm/cpu_state.h"

typedef struct cell_walk {
    int32_t first, count; /* the clusters that have atoms */
    cluster_bounds bounds[CELL_CLUSTERS];
    float radius;                 /* with room for rounding */
    uint32_t *out[CELL_CLUSTERS]; /* NULL to count only */
    int32_t found[CELL_CLUSTERS];
} cell_walk;

/* walk_accepts() for a vector of clusters. `wins_ties` has a bit for each. */
TERN_INLINE uint32_t accepted(const cluster_bounds *own, float radius, const lanes *centre,
                              const lanes *half_size, tern_vec3 offset, uint32_t wins_ties)
{
    const lanes zero = lanes_splat(0.0f);
    const lanes d[3] = {centre[0] - own->centre.x + offset.x, centre[1] - own->centre.y + offset.y,
                        centre[2] - own->centre.z + offset.z};
    const float own_half[3] = {own->half_size.x, own->half_size.y, own->half_size.z};
    lanes gap2 = zero;
    TERN_UNROLL
    for (int axis = 2; axis >= 0; axis--) {
        const lanes apart = (lanes)((int_lanes)d[axis] & INT32_MAX);
        const lanes gap = lanes_max(apart - (half_size[axis] + own_half[axis]), zero);
        gap2 = lanes_fma(gap, gap, gap2);
    }
    return lanes_below(gap2, radius * radius) & ~lanes_below(d[2], 0.0f) &
           (lanes_below(-d[2], 0.0f) | wins_ties);
}

TERN_INLINE void walk_clusters(const pair_grid *grid, cell_walk *w, int32_t begin, int32_t end,
                               int32_t shift, tern_vec3 offset)
{
    for (int32_t first = begin; first < end; first += SIMD_WIDTH) {
        const int32_t count = min_int(end - first, SIMD_WIDTH);
        const cluster_bounds *others = grid->bounds + first;
        quad centres[SIMD_WIDTH], half_sizes[SIMD_WIDTH];
        TERN_UNROLL
        for (int k = 0; k < SIMD_WIDTH; k++) {
            const char *other = (const char *)(others + (k < CELL_CLUSTERS || k < count ? k : 0));
            centres[k] = quad_load(other + offsetof(cluster_bounds, centre));
            half_sizes[k] = quad_load(other + offsetof(cluster_bounds, half_size));
        }
        lanes centre[4], half_size[4];
        lanes_from_quads(centres, centre);
        lanes_from_quads(half_sizes, half_size);
        for (int32_t i = 0; i < w->count; i++) {
            const int32_t losers = w->first + i + (shift < SHIFT_NONE) - first;
            uint32_t bits = accepted(&w->bounds[i], w->radius, centre, half_size, offset,
                                     ~0u << min_int(max_int(losers, 0), SIMD_WIDTH)) &
                            ((1u << count) - 1u);
            uint32_t *out = w->out[i] ? w->out[i] + w->found[i] : NULL;
            w->found[i] += count_bits(bits);
            for (; out && bits; bits &= bits - 1u)
                *out++ = entry_pack(first + __builtin_ctz(bits), shift);
        }
    }
}

/* Tests the cells that reach into a region. */
static void walk_cells(const pair_grid *grid, const tern_lattice *lattice, cell_walk *restrict w,
                       tern_vec3 low, tern_vec3 high, int32_t shift)
{
    const tern_vec3 offset = shift_vector(&lattice->box, shift);
    const int32_t bottom = grid_height(lattice, low.z), top = grid_height(lattice, high.z);
    const int32_t last_x = grid_column_x(grid, lattice, high.x),
                  last_y = grid_column_y(grid, lattice, high.y);
    for (int32_t x = grid_column_x(grid, lattice, low.x); x <= last_x; x++) {
        for (int32_t y = grid_column_y(grid, lattice, low.y); y <= last_y; y++) {
            int32_t begin;
            const int32_t end = column_range(grid, x * grid->columns_y + y, bottom, top, &begin);
            walk_clusters(grid, w, begin, end, shift, offset);
        }
    }
}

static void walk_images(const search_args *a, cell_walk *w)
{
    const tern_lattice lattice = *a->slots.lattice;
    const tern_triangular *box = &lattice.box;
    const float rounding = box_rounding(box);
    w->radius = a->radius + rounding;
    const float margin = w->radius + 2.0f * rounding;
    tern_vec3 least = vec3(FAR_AWAY, FAR_AWAY, FAR_AWAY), most = vec3_scale(least, -1.0f);
    for (int32_t i = 0; i < w->count; i++) {
        const tern_vec3 centre = w->bounds[i].centre;
        const tern_vec3 reach = vec3_add(w->bounds[i].half_size, vec3(margin, margin, margin));
        const tern_vec3 low = vec3_sub(centre, reach), high = vec3_add(centre, reach);
        least =
            vec3(fminf(least.x, low.x), fminf(least.y, low.y), fminf(least.z, centre.z - rounding));
        most = vec3(fmaxf(most.x, high.x), fmaxf(most.y, high.y), fmaxf(most.z, high.z));
    }
    for (int32_t shift = 0; shift < SHIFT_COUNT && w->count > 0; shift++) {
        const tern_vec3 offset = shift_vector(box, shift);
        const tern_vec3 low = vec3_sub(least, offset), high = vec3_sub(most, offset);
        /* Wrapping a distant atom rounds, and can leave it a little above the box. */
        if (high.x >= 0.0f && high.y >= 0.0f && high.z >= 0.0f && low.x <= box->xx &&
            low.y <= box->yy && low.z <= 1.001f * box->zz)
            walk_cells(&a->grid, &lattice, w, low, high, shift);
    }
}

void SIMD_NAME(tern_search_cell)(const search_args *a, int32_t cell, bool listing)
{
    cell_walk w = {.first = cell * CELL_CLUSTERS};
    for (int32_t i = 0; i < CELL_CLUSTERS && a->grid.bounds[w.first + i].atom_count > 0; i++) {
        w.bounds[w.count++] = a->grid.bounds[w.first + i];
        w.out[i] = listing ? a->list.outer + a->starts[w.first + i] : NULL;
    }
    walk_images(a, &w);
    for (int32_t i = 0, cluster = w.first; i < CELL_CLUSTERS; i++, cluster++) {
        if (!listing) {
            a->counts[cluster] = w.found[i];
            continue;
        }
        cluster_run run = {(int32_t)a->starts[cluster], w.found[i], 0, 0};
        run.head_count = run.inner_count = write_head(a, cluster, run);
        a->list.runs[cluster] = run;
    }
}

void SIMD_NAME(tern_grid_half_cell)(const grid_args *a, int32_t half)
{
    grid_cells_item(a, half);
}
