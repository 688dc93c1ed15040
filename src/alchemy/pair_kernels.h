/* The non-bonded pairs that have a perturbed atom. They need no list: on each step, spheres are put
 * around the perturbed atoms, and each slot looks at the atoms of those spheres that it is near. */
#ifndef TERN_ALCHEMY_PAIR_KERNELS_H
#define TERN_ALCHEMY_PAIR_KERNELS_H

#include "alchemy/view.h"
#include "nbnxm/excluded_pair.h"

enum { TILE_ATOMS = 8, GROUP_TILES = 8, MOST_PARTS = 8 };

typedef struct perturbed_tiles {
    int32_t atom_count, tile_count;
    const int32_t *atoms;
    tern_vec3 *x;
    tern_vec4 *spheres; /* centre and radius of each tile, and then of each group */
    int32_t parts;      /* items that share a slot's tiles; groups serve only a single one */
} perturbed_tiles;

typedef struct enclose_args {
    tern_slots slots;
    perturbed_tiles tiles;
} enclose_args;

TERN_INLINE void enclose_item(const enclose_args *a, int32_t sphere)
{
    const perturbed_tiles *t = &a->tiles;
    const bool is_tile = sphere < t->tile_count;
    const int32_t width = is_tile ? TILE_ATOMS : TILE_ATOMS * GROUP_TILES;
    const int32_t first = width * (is_tile ? sphere : sphere - t->tile_count);
    const int32_t count = min_int(width, t->atom_count - first);
    tern_vec3 centre = slots_position(&a->slots, a->slots.place[t->atoms[first]].slot);
    float radius2 = 0.0f;
    for (int pass = 0; pass < 2; pass++) {
        tern_vec3 offsets = vec3_zero();
        for (int32_t k = first; k < first + count; k++) {
            const tern_vec3 x = slots_position(&a->slots, a->slots.place[t->atoms[k]].slot);
            const tern_vec3 d = lattice_between(a->slots.lattice, x, centre);
            if (pass == 0)
                offsets = vec3_add(offsets, d);
            else
                radius2 = fmaxf(radius2, vec3_norm2(d));
            if (is_tile)
                t->x[k] = x;
        }
        centre = vec3_add_scaled(centre, offsets, 1.0f / (float)count);
    }
    t->spheres[sphere] = vec4(centre, sqrtf(radius2) + 1e-3f);
}
TERN_KERNEL(enclose);

/* Up to this length, lattice_between() finds the shortest image of a vector. */
TERN_INLINE float quick_reach(const tern_triangular *box)
{
    const bool upright = box->yx == 0 && box->zx == 0 && box->zy == 0;
    return upright ? 1e30f : 0.5f * fminf(box->xx, fminf(box->yy, box->zz));
}

TERN_INLINE bool may_reach(const tern_lattice *lattice, tern_vec4 sphere, tern_vec3 x, float cutoff)
{
    const float reach = sphere.w + cutoff;
    return vec3_norm2(lattice_between(lattice, x, vec3_of(sphere))) < reach * reach ||
           reach > quick_reach(&lattice->box);
}

typedef struct near_pairs_args {
    alchemy_view view;
    perturbed_tiles tiles;
    const lj_pair *table;
    int32_t type_count;
    const int32_t *first_excluded, *excluded; /* per atom, the ranks that it excludes, ascending */
} near_pairs_args;

TERN_INLINE bool excludes(const near_pairs_args *a, int32_t atom, int32_t rank)
{
    int32_t low = a->first_excluded[atom], high = a->first_excluded[atom + 1];
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (a->excluded[middle] == rank)
            return true;
        if (a->excluded[middle] < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

TERN_INLINE soft_terms near_terms(const near_pairs_args *a, const atom_ends *i, const atom_ends *j,
                                  float r2)
{
    const alchemy_view *v = &a->view;
    float lambdas[PARTS];
    pair_lambdas(v, lambdas);
    pair_ends ends;
    for (int s = 0; s < END_STATES; s++) {
        ends.qq[s] = v->pairs.prefactor * i->charge[s] * j->charge[s];
        ends.lj[s] = a->table[i->type[s] * a->type_count + j->type[s]];
    }
    soft_terms terms = soft_pair(&v->soft, &v->pairs, &ends, r2, lambdas, v->job == JOB_SLOPES);
    if (v->pairs.has_mesh && (ends.qq[STATE_A] != 0 || ends.qq[STATE_B] != 0))
        add_linear(&terms, smooth_terms(&v->pairs, r2), ends.qq, lambdas[PART_COULOMB]);
    return terms;
}

/* Of two perturbed atoms, the later one takes the pair. */
TERN_INLINE void near_pairs_item(const near_pairs_args *a, int32_t item)
{
    const alchemy_view *v = &a->view;
    const perturbed_tiles *t = &a->tiles;
    const int32_t part = t->parts > 1 ? item / v->slots.count : 0;
    const int32_t slot = item - part * v->slots.count, atom = v->slots.atom[slot];
    if (atom < 0)
        return;
    const tern_lattice *lattice = v->slots.lattice;
    const tern_vec3 x = slots_position(&v->slots, slot);
    const float cutoff = sqrtf(v->pairs.cutoff2), least = MIN_DISTANCE2 + v->slots.softening;
    pair_totals totals = {{0}, {0}};
    tern_vec3 f = vec3_zero();
    bool found = false;
    for (int32_t tile = part; tile < t->tile_count; tile += t->parts) {
        if (t->parts == 1 && tile % GROUP_TILES == 0 &&
            !may_reach(lattice, t->spheres[t->tile_count + tile / GROUP_TILES], x, cutoff)) {
            tile += GROUP_TILES - 1;
            continue;
        }
        if (!may_reach(lattice, t->spheres[tile], x, cutoff))
            continue;
        const atom_ends own = v->atoms[atom];
        const int32_t end =
            min_int((tile + 1) * TILE_ATOMS, own.rank < 0 ? t->atom_count : own.rank);
        for (int32_t rank = tile * TILE_ATOMS; rank < end; rank++) {
            tern_vec3 d = lattice_between(lattice, t->x[rank], x);
            if (vec3_norm2(d) >= v->pairs.cutoff2 && cutoff > quick_reach(&lattice->box))
                d = lattice_shortest(lattice, d);
            const float r2 = vec3_norm2(d) + least;
            if (r2 >= v->pairs.cutoff2 || excludes(a, atom, rank))
                continue;
            const soft_terms terms = near_terms(a, &v->atoms[t->atoms[rank]], &own, r2);
            f = vec3_add(f, take_pair(v, &terms, t->atoms[rank], atom, d, false, &totals));
            found = true;
        }
    }
    if (found)
        close_pairs(v, &totals, slot, f, false, v->sums->curved);
}
TERN_KERNEL(near_pairs);

/* The list has each perturbed atom with itself too. */
typedef struct excluded_pairs_args {
    alchemy_view view;
    const int32_t *pairs;
} excluded_pairs_args;

TERN_INLINE void excluded_pairs_item(const excluded_pairs_args *a, int32_t item)
{
    const alchemy_view *v = &a->view;
    const int32_t i = a->pairs[2 * (size_t)item], j = a->pairs[2 * (size_t)item + 1];
    const int32_t slot = v->slots.place[j].slot;
    tern_vec3 d = vec3_sub(slots_position(&v->slots, v->slots.place[i].slot),
                           slots_position(&v->slots, slot));
    pair_terms unit;
    if (excluded_pair_is_near(&v->pairs, v->slots.lattice, &d))
        unit = smooth_terms(&v->pairs, vec3_norm2(d));
    else
        excluded_pair_far(&v->pairs, vec3_norm2(d), &unit.force, &unit.energy);
    float qq[END_STATES];
    for (int s = 0; s < END_STATES; s++)
        qq[s] = (i == j ? 0.5f : 1.0f) * v->pairs.prefactor * v->atoms[i].charge[s] *
                v->atoms[j].charge[s];
    soft_terms terms = {0.0f, {0.0f, 0.0f}, {0.0f, 0.0f}};
    add_linear(&terms, unit, qq, (float)v->lambdas[TERN_LAMBDA_COULOMB]);
    pair_totals totals = {{0}, {0}};
    const tern_vec3 f = take_pair(v, &terms, i, j, d, false, &totals);
    close_pairs(v, &totals, slot, f, false, v->sums->linear);
}
TERN_KERNEL(excluded_pairs);

#endif
