/* The grid and the two pair lists, as kernels see them.
 *
 * The rectangular unit cell is cut into columns along z. A column's atoms, sorted by height, fill
 * cells of 64 slots, and a cell is bisected into clusters of 8. Within a cluster, atoms with
 * Lennard-Jones come first and fillers last.
 *
 * Each cluster owns a run of the outer list, whose entries name a cluster and a periodic shift,
 * and a run of the inner list, whose entries name a slot and a shift. The inner run has room for
 * all eight atoms of every outer entry, so pruning cannot overflow. It begins with a head that
 * pruning leaves alone: the atoms that some atom of the cluster must skip, each with a mask. */
#ifndef TERN_NBNXM_LIST_H
#define TERN_NBNXM_LIST_H

#include "workspace/slots.h"

enum {
    CLUSTER = 8,
    CELL_CLUSTERS = CELL_SLOTS / CLUSTER,
    HEIGHT_BITS = 14, /* a sort key is a column, then a height */
    MAX_COLUMNS = 1 << (31 - HEIGHT_BITS),
    SHIFT_BITS = 6,
    SHIFT_COUNT = 45, /* -2 to 2 along the first box vector, -1 to 1 along the others */
    SHIFT_NONE = SHIFT_COUNT / 2
};

/* Where fillers sit: outside any box, but near enough that r^-6 is not a slow denormal number.
 * Padding in a kernel sits on the negative side, far from them too. */
#define FAR_AWAY 1.0e5f

typedef struct __attribute__((aligned(16))) cluster_bounds {
    tern_vec3 centre;
    int32_t atom_count;
    tern_vec3 half_size;
    int32_t lj_count;
} cluster_bounds;

typedef struct pair_grid {
    int32_t columns_x, columns_y;
    uint32_t *keys;      /* per atom, sorted */
    int32_t *order;      /* the atoms in the order of their keys */
    int32_t *first_atom; /* per column, and one more */
    int32_t *first_cell; /* per column, and one more */
    cluster_bounds *bounds;
    int32_t *slot_type; /* fillers have a type without Lennard-Jones */
} pair_grid;

typedef struct __attribute__((aligned(16))) cluster_run {
    int32_t start; /* in the outer list; times CLUSTER in the inner one */
    int32_t outer_count;
    int32_t head_count;
    int32_t inner_count; /* with the head */
} cluster_run;

typedef struct pair_list {
    int32_t capacity; /* outer entries */
    cluster_run *runs;
    uint32_t *outer;
    uint8_t *prunable; /* per outer entry: its atoms that are real and not in the head */
    uint32_t *inner;
    uint8_t *masks; /* beside the head of an inner run: the cluster's atoms that skip the entry */
} pair_list;

/* Each atom's excluded partners, in both directions. */
typedef struct exclusion_table {
    const int32_t *first;
    const int32_t *partners;
} exclusion_table;

TERN_INLINE uint32_t entry_pack(int32_t index, int32_t shift)
{
    return (uint32_t)index << SHIFT_BITS | (uint32_t)shift;
}

TERN_INLINE int32_t entry_index(uint32_t entry)
{
    return (int32_t)(entry >> SHIFT_BITS);
}

TERN_INLINE int32_t entry_shift(uint32_t entry)
{
    return (int32_t)(entry & ((1u << SHIFT_BITS) - 1u));
}

/* The inner entry for an atom of an outer entry's cluster. */
TERN_INLINE uint32_t entry_atom(uint32_t entry, int32_t atom)
{
    return entry_pack(entry_index(entry) * CLUSTER + atom, entry_shift(entry));
}

TERN_INLINE size_t run_inner_start(cluster_run run)
{
    return (size_t)run.start * CLUSTER;
}

/* What is added to an entry's positions. Opposite shifts give exactly opposite vectors. */
TERN_INLINE tern_vec3 shift_vector(const tern_triangular *box, int32_t shift)
{
    const int32_t x = shift % 5 - 2, y = shift / 5 % 3 - 1, z = shift / 15 - 1;
    return vec3_transform(vec3((float)x, (float)y, (float)z), box);
}

/* The longest list radius for which those shifts reach every image. */
TERN_INLINE float box_max_list_radius(const tern_triangular *box)
{
    const float along_x = fminf(box->xx, 2.0f * box->xx - fabsf(box->yx) - fabsf(box->zx));
    return fminf(along_x, fminf(box->yy - fabsf(box->zy), box->zz));
}

TERN_INLINE int32_t grid_height(const tern_lattice *lattice, float z)
{
    return clamped_index(z * lattice->inverse.zz * (float)(1 << HEIGHT_BITS),
                         (1 << HEIGHT_BITS) - 1);
}

TERN_INLINE int32_t grid_column_x(const pair_grid *grid, const tern_lattice *lattice, float x)
{
    return clamped_index(x * lattice->inverse.xx * (float)grid->columns_x, grid->columns_x - 1);
}

TERN_INLINE int32_t grid_column_y(const pair_grid *grid, const tern_lattice *lattice, float y)
{
    return clamped_index(y * lattice->inverse.yy * (float)grid->columns_y, grid->columns_y - 1);
}

/* Pruning expands |p - x_i|^2 about the cluster's first atom, which takes three multiply-adds per
 * pair: p is within the radius if the least of (w + p . xyz) over the probes, plus
 * PRUNE_SLACK |p|^2, is below the squared radius. The slack outweighs the rounding. */
#define PRUNE_SLACK (1.0f - 2e-6f)

TERN_INLINE tern_vec4 prune_probe(const tern_vec4 *cluster, int i, int32_t atom_count)
{
    const tern_vec3 d = vec3_sub(vec3_of(cluster[i < atom_count ? i : 0]), vec3_of(cluster[0]));
    return vec4(vec3_scale(d, -2.0f), vec3_norm2(d) * PRUNE_SLACK);
}

#endif
