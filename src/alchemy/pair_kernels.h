/* The non-bonded terms that have a perturbed atom. They are one kernel, because on a GPU each
 * further one would wait for room beside the usual pairs. */
#ifndef TERN_ALCHEMY_PAIR_KERNELS_H
#define TERN_ALCHEMY_PAIR_KERNELS_H

#include "alchemy/account_kernels.h"
#include "alchemy/list_kernels.h"
#include "nbnxm/excluded_pair.h"

enum { EXCLUDED_PER_ITEM = 32 };

typedef struct perturbed_pairs_args {
    alchemy_view view;
    near_list list;
    int32_t near_items; /* that share the list */
    const lj_pair *table;
    int32_t type_count;
    const int32_t *first_excluded, *excluded; /* per atom, the ranks that it excludes, ascending */
    int32_t excluded_count;
    const int32_t *excluded_pairs; /* with each perturbed atom and itself */
    bulk_terms bulk;
} perturbed_pairs_args;

TERN_INLINE bool excludes(const perturbed_pairs_args *a, int32_t atom, int32_t rank)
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

TERN_INLINE soft_terms near_terms(const perturbed_pairs_args *a, const float *lambdas,
                                  const atom_ends *i, const atom_ends *j, float r2)
{
    const alchemy_view *v = &a->view;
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

/* Adds the totals of all lanes. */
TERN_INLINE void close_lanes(const alchemy_view *v, int32_t row, pair_totals *totals,
                             tern_sum *slopes)
{
    if (v->job == JOB_FORCES)
        return;
    lanes_sync();
    TERN_UNROLL
    for (int k = 0; k < TALLY_SIZE; k++)
        if (v->job != JOB_FOREIGN || k == TALLY_FIRST)
            totals->tally[k] = lanes_total(totals->tally[k]);
    TERN_UNROLL
    for (int k = 0; k < PARTS; k++)
        if (v->job == JOB_SLOPES)
            totals->slope[k] = lanes_total(totals->slope[k]);
    if (lanes_self() == 0)
        close_pairs(v, row, totals, false, slopes);
}

/* The lanes take perturbed atoms. */
TERN_INLINE void add_near(const perturbed_pairs_args *a, int32_t row, near_entry entry)
{
    const alchemy_view *v = &a->view;
    const near_list *list = &a->list;
    const tern_lattice *lattice = v->slots.lattice;
    const tern_vec3 x = slots_position(&v->slots, entry.slot);
    const atom_ends own = v->atoms[entry.atom];
    const float least = MIN_DISTANCE2 + v->slots.softening, quick = quick_reach(&lattice->box);
    const int32_t width = TILE_ATOMS * list->group_tiles;
    float lambdas[PARTS];
    pair_lambdas(v, row, lambdas);
    pair_totals totals = {{0}, {0}};
    tern_vec3 f = vec3_zero();
    bool found = false;
    for (int32_t first = 0; entry.groups; first += width, entry.groups >>= 1) {
        const int32_t end = entry.groups & 1 ? min_int(first + width, list->atom_count) : 0;
        for (int32_t rank = first + lanes_self(); rank < end; rank += LANE_COUNT) {
            tern_vec3 d = lattice_between(lattice, slots_position(&v->slots, list->slots[rank]), x);
            if (vec3_norm2(d) >= v->pairs.cutoff2 && v->pairs.cutoff2 > quick * quick)
                d = lattice_shortest(lattice, d);
            const float r2 = vec3_norm2(d) + least;
            if (r2 >= v->pairs.cutoff2 || rank >= partners_end(list, &own) ||
                excludes(a, entry.atom, rank))
                continue;
            const int32_t atom = list->atoms[rank];
            const soft_terms terms = near_terms(a, lambdas, &v->atoms[atom], &own, r2);
            f = vec3_add(f, take_pair(v, &terms, atom, entry.atom, d, false, &totals));
            found = true;
        }
    }
    lanes_sync();
    if (!lanes_vote(found))
        return;
    if (v->job != JOB_FOREIGN) {
        f = vec3((float)lanes_total(f.x), (float)lanes_total(f.y), (float)lanes_total(f.z));
        if (lanes_self() == 0)
            slots_add_shared_force(&v->slots, entry.slot, f);
    }
    close_lanes(v, row, &totals, v->sums->curved);
}

TERN_INLINE void add_excluded(const alchemy_view *v, int32_t i, int32_t j, pair_totals *totals)
{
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
    slots_add_shared_force(&v->slots, slot, take_pair(v, &terms, i, j, d, false, totals));
}

/* The first items have what is linear in lambda: the bulk terms, and then the excluded pairs. */
TERN_INLINE int32_t linear_items(const perturbed_pairs_args *a)
{
    const int32_t excluded = (a->excluded_count + EXCLUDED_PER_ITEM - 1) / EXCLUDED_PER_ITEM;
    return a->view.job == JOB_FOREIGN ? 0 : 1 + excluded;
}

TERN_INLINE void perturbed_pairs_item(const perturbed_pairs_args *a, int32_t item)
{
    const alchemy_view *v = &a->view;
    const int32_t near = item - linear_items(a);
    if (near >= 0) {
        const int32_t row = row_of(v, near / a->near_items), count = (int32_t)*a->list.count;
        for (int32_t k = near % a->near_items; k < count; k += a->near_items)
            add_near(a, row, a->list.entries[k]);
    } else if (item > 0) {
        const int32_t first = (item - 1) * EXCLUDED_PER_ITEM;
        const int32_t end = min_int(first + EXCLUDED_PER_ITEM, a->excluded_count);
        pair_totals totals = {{0}, {0}};
        for (size_t k = (size_t)first + (size_t)lanes_self(); k < (size_t)end; k += LANE_COUNT)
            add_excluded(v, a->excluded_pairs[2 * k], a->excluded_pairs[2 * k + 1], &totals);
        close_lanes(v, 0, &totals, v->sums->linear);
    } else if (v->job != JOB_FORCES) {
        for (int32_t state = lanes_self(); state < END_STATES; state += LANE_COUNT)
            add_bulk_terms(v, &a->bulk, state);
    }
}
TERN_KERNEL(perturbed_pairs);

#endif
