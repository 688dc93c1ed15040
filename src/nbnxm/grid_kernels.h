/* Putting the atoms on the grid: keys, columns, then cells and clusters. */
#ifndef TERN_NBNXM_GRID_KERNELS_H
#define TERN_NBNXM_GRID_KERNELS_H

#include "gpu_utils/kernel.h"
#include "nbnxm/list.h"

typedef struct grid_args {
    tern_slots slots;
    pair_grid grid;
    const tern_vec3 *x;
    const float *charges;
    const int32_t *types;
    const bool *type_has_lj;
    int32_t filler_type;
    int32_t atom_count;
    uint32_t *unsorted_keys;
    int32_t *cell_counts; /* per column, and a zero */
    float cutoff, list_radius;
} grid_args;

typedef grid_args grid_keys_args, grid_columns_args, grid_cells_args;

/* An atom's position in the unit cell. One that is out of range goes to the origin. */
TERN_INLINE tern_vec3 grid_position(const grid_args *a, int32_t atom, uint32_t *packed_image)
{
    const tern_vec3 image = lattice_image(a->slots.lattice, a->x[atom]);
    if (!(fabsf(image.x) <= IMAGE_LIMIT && fabsf(image.y) <= IMAGE_LIMIT &&
          fabsf(image.z) <= IMAGE_LIMIT)) {
        fault_raise(a->slots.faults, FAULT_POSITION);
        *packed_image = 0;
        return vec3_zero();
    }
    *packed_image = image_pack(image);
    return lattice_remove(a->slots.lattice, a->x[atom], image);
}

TERN_INLINE void grid_keys_item(const grid_args *a, int32_t atom)
{
    const tern_lattice *lattice = a->slots.lattice;
    if (atom == 0 && !(a->cutoff <= box_max_cutoff(&lattice->box) &&
                       a->list_radius <= box_max_list_radius(&lattice->box)))
        fault_raise(a->slots.faults, FAULT_BOX);
    uint32_t image;
    const tern_vec3 p = grid_position(a, atom, &image);
    const int32_t column = grid_column_x(&a->grid, lattice, p.x) * a->grid.columns_y +
                           grid_column_y(&a->grid, lattice, p.y);
    a->unsorted_keys[atom] = (uint32_t)(column << HEIGHT_BITS | grid_height(lattice, p.z));
}
TERN_KERNEL(grid_keys);

/* The number of sorted keys below `key`. */
TERN_INLINE int32_t keys_below(const uint32_t *keys, int32_t count, int32_t stride, uint32_t key)
{
    int32_t low = 0, high = count;
    while (low < high) {
        const int32_t middle = (low + high) / 2;
        if (keys[(size_t)middle * (size_t)stride] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Runs for one column more than there are. */
TERN_INLINE void grid_columns_item(const grid_args *a, int32_t column)
{
    const int32_t first =
        keys_below(a->grid.keys, a->atom_count, 1, (uint32_t)column << HEIGHT_BITS);
    const int32_t end =
        keys_below(a->grid.keys, a->atom_count, 1, (uint32_t)(column + 1) << HEIGHT_BITS);
    a->grid.first_atom[column] = first;
    a->cell_counts[column] = (end - first + CELL_SLOTS - 1) / CELL_SLOTS;
}
TERN_KERNEL(grid_columns);

enum { HALF_CELL = CELL_SLOTS / 2 };

/* Half a cell while it is being sorted. Fillers have no atom and are far away. */
typedef struct half_cell {
    int32_t atom[HALF_CELL];
    uint32_t image[HALF_CELL];
    tern_vec3 position[HALF_CELL];
    float key[HALF_CELL];
    int32_t rank[HALF_CELL];
} half_cell;

/* Sorts each run of `width` ranks, a power of two, by key; equal keys keep their order. */
TERN_INLINE void half_cell_sort(half_cell *h, int32_t width)
{
    int32_t sorted[HALF_CELL];
    team_sync();
    for (int32_t i = team_member(), n = 0; i < HALF_CELL; i += team_size(), n++) {
        const int32_t mine = h->rank[i];
        int32_t rank = mine / width * width;
        for (int32_t k = 0; k < HALF_CELL; k++)
            rank += ((h->rank[k] ^ mine) < width) &
                    ((h->key[k] < h->key[i]) | ((h->key[k] == h->key[i]) & (h->rank[k] < mine)));
        sorted[n] = rank;
    }
    team_sync();
    for (int32_t i = team_member(), n = 0; i < HALF_CELL; i += team_size(), n++)
        h->rank[i] = sorted[n];
}

/* The range of sorted atoms that a half cell takes; it is empty beyond the last column. */
TERN_INLINE int32_t half_cell_atoms(const pair_grid *grid, int32_t half, int32_t *first)
{
    const int32_t columns = grid->columns_x * grid->columns_y;
    const int32_t column =
        keys_below((const uint32_t *)grid->first_cell, columns + 1, 1, (uint32_t)half / 2 + 1) - 1;
    *first = grid->first_atom[column] + (half - 2 * grid->first_cell[column]) * HALF_CELL;
    return column < columns ? grid->first_atom[column + 1] - *first : 0;
}

TERN_INLINE cluster_bounds half_cell_bounds(const half_cell *h, int32_t cluster)
{
    tern_vec3 low = vec3(FAR_AWAY, FAR_AWAY, FAR_AWAY), high = vec3_scale(low, -1.0f);
    cluster_bounds bounds = {low, 0, vec3_zero(), 0};
    for (int32_t i = 0; i < HALF_CELL; i++) {
        if (h->rank[i] / CLUSTER != cluster || h->atom[i] < 0)
            continue;
        const tern_vec3 p = h->position[i];
        low = vec3(p.x < low.x ? p.x : low.x, p.y < low.y ? p.y : low.y, p.z < low.z ? p.z : low.z);
        high = vec3(p.x > high.x ? p.x : high.x, p.y > high.y ? p.y : high.y,
                    p.z > high.z ? p.z : high.z);
        bounds.atom_count++;
        bounds.lj_count += h->key[i] == 0.0f;
    }
    if (bounds.atom_count > 0) {
        bounds.centre = vec3_scale(vec3_add(low, high), 0.5f);
        bounds.half_size = vec3_scale(vec3_sub(high, low), 0.5f);
    }
    return bounds;
}

/* A team bisects half a cell along y and x, and fills its slots. */
TERN_INLINE void grid_cells_item(const grid_args *a, int32_t half)
{
    TEAM_SHARED half_cell h;
    int32_t first;
    const int32_t count = half_cell_atoms(&a->grid, half, &first);
    for (int32_t i = team_member(); i < HALF_CELL; i += team_size()) {
        h.atom[i] = i < count ? a->grid.order[first + i] : -1;
        h.position[i] = i < count ? grid_position(a, h.atom[i], &h.image[i])
                                  : vec3(FAR_AWAY, FAR_AWAY, FAR_AWAY);
        h.key[i] = h.position[i].y;
        h.rank[i] = i;
    }
    half_cell_sort(&h, HALF_CELL);
    for (int32_t i = team_member(); i < HALF_CELL; i += team_size())
        h.key[i] = h.position[i].x;
    half_cell_sort(&h, HALF_CELL / 2);
    for (int32_t i = team_member(); i < HALF_CELL; i += team_size())
        h.key[i] = h.atom[i] < 0 ? 2.0f : (float)!a->type_has_lj[a->types[h.atom[i]]];
    half_cell_sort(&h, CLUSTER);
    team_sync();

    for (int32_t i = team_member(); i < HALF_CELL; i += team_size()) {
        const int32_t atom = h.atom[i], slot = half * HALF_CELL + h.rank[i];
        a->slots.xq[slot] = vec4(h.position[i], atom < 0 ? 0.0f : a->charges[atom]);
        a->slots.atom[slot] = atom;
        a->grid.slot_type[slot] = atom < 0 ? a->filler_type : a->types[atom];
        slots_clear_force(&a->slots, slot);
        if (atom >= 0) {
            const tern_place place = {slot, h.image[i]};
            a->slots.place[atom] = place;
        }
    }
    for (int32_t c = team_member(); c < HALF_CELL / CLUSTER; c += team_size())
        a->grid.bounds[half * (HALF_CELL / CLUSTER) + c] = half_cell_bounds(&h, c);
}
TERN_KERNEL(grid_cells);

#endif
