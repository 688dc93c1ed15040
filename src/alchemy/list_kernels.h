/* The list of the slots that have a perturbed atom within reach, which each pair search renews. The
 * perturbed atoms are taken in tiles, and an entry says which of those are near. */
#ifndef TERN_ALCHEMY_LIST_KERNELS_H
#define TERN_ALCHEMY_LIST_KERNELS_H

#include "alchemy/view.h"

enum { TILE_ATOMS = 32, TILE_GROUPS = 64 };

typedef struct near_entry {
    int32_t slot, atom;
    uint64_t groups; /* a bit for each run of tiles */
} near_entry;

/* The order of its entries varies, and nothing that is summed depends on it. */
typedef struct near_list {
    int32_t atom_count, tile_count, group_tiles;
    const int32_t *atoms; /* by rank, as are the next two */
    int32_t *slots;
    tern_vec3 *x;       /* at the search */
    tern_vec4 *spheres; /* centre and radius of each tile, then */
    tern_sum *count;
    near_entry *entries; /* with room for all atoms */
} near_list;

typedef struct near_list_args {
    tern_slots slots;
    const atom_ends *atoms;
    near_list list;
    float radius;
} near_list_args;

typedef near_list_args locate_perturbed_args, enclose_args, list_near_args;

TERN_INLINE void locate_perturbed_item(const near_list_args *a, int32_t rank)
{
    const int32_t slot = a->slots.place[a->list.atoms[rank]].slot;
    a->list.slots[rank] = slot, a->list.x[rank] = slots_position(&a->slots, slot);
    if (rank == 0)
        *a->list.count = 0;
}
TERN_KERNEL(locate_perturbed);

TERN_INLINE void enclose_item(const near_list_args *a, int32_t tile)
{
    const int32_t first = TILE_ATOMS * tile;
    const int32_t count = min_int(TILE_ATOMS, a->list.atom_count - first);
    const tern_vec3 *x = a->list.x + first;
    const tern_lattice *lattice = a->slots.lattice;
    tern_vec3 offsets = vec3_zero();
    for (int32_t k = 0; k < count; k++)
        offsets = vec3_add(offsets, lattice_between(lattice, x[k], x[0]));
    const tern_vec3 centre = vec3_add_scaled(x[0], offsets, 1.0f / (float)count);
    float radius2 = 0.0f;
    for (int32_t k = 0; k < count; k++)
        radius2 = fmaxf(radius2, vec3_norm2(lattice_between(lattice, x[k], centre)));
    a->list.spheres[tile] = vec4(centre, sqrtf(radius2) + 1e-3f);
}
TERN_KERNEL(enclose);

/* Up to this length, lattice_between() finds the shortest image of a vector. */
TERN_INLINE float quick_reach(const tern_triangular *box)
{
    const bool upright = box->yx == 0 && box->zx == 0 && box->zy == 0;
    return upright ? 1e30f : 0.5f * fminf(box->xx, fminf(box->yy, box->zz));
}

TERN_INLINE bool may_reach(const tern_lattice *lattice, tern_vec3 a, tern_vec3 b, float reach)
{
    return vec3_norm2(lattice_between(lattice, a, b)) < reach * reach ||
           reach > quick_reach(&lattice->box);
}

/* Of two perturbed atoms, the later one takes the pair. So an atom's partners end at this rank. */
TERN_INLINE int32_t partners_end(const near_list *list, const atom_ends *own)
{
    return own->rank < 0 ? list->atom_count : own->rank;
}

TERN_INLINE void list_near_item(const near_list_args *a, int32_t slot)
{
    const near_list *list = &a->list;
    near_entry entry = {slot, a->slots.atom[slot], 0};
    if (entry.atom < 0)
        return;
    const tern_lattice *lattice = a->slots.lattice;
    const tern_vec3 x = slots_position(&a->slots, slot);
    const int32_t end = partners_end(list, &a->atoms[entry.atom]);
    for (int32_t first = 0, tile = 0; first < end; first += TILE_ATOMS, tile++) {
        const tern_vec4 sphere = list->spheres[tile];
        if (!may_reach(lattice, x, vec3_of(sphere), sphere.w + a->radius))
            continue;
        bool near = false;
        for (int32_t rank = first; rank < min_int(first + TILE_ATOMS, end) && !near; rank++)
            near = may_reach(lattice, x, list->x[rank], a->radius);
        entry.groups |= (uint64_t)near << tile / list->group_tiles;
    }
    if (entry.groups)
        list->entries[fixed_add_and_read(list->count, 1) - 1] = entry;
}
TERN_KERNEL(list_near);

#endif
