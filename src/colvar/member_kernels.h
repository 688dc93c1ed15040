/* What comes before and after the walks of a coordination number. */
#ifndef TERN_COLVAR_MEMBER_KERNELS_H
#define TERN_COLVAR_MEMBER_KERNELS_H

#include "colvar/contacts.h"

typedef struct member_args {
    contacts_view view;
    const tern_vec3 *x;
    /* The cell is the lattice, or else that around the atoms, or else the given one. */
    const tern_lattice *lattice;
    cell_rows *around;
    cell_rows given;
    bin_costs binning;
    /* For sorting: per bin, and then three per member. Ranks come in no fixed order. */
    int32_t *counts, *bin_of, *rank, *unordered;
    tern_faults *faults;
} member_args;

typedef member_args surround_args, locate_args, count_members_args, sum_counts_args,
    drop_members_args, order_members_args;

/* A team for each axis. */
TERN_INLINE void surround_item(const member_args *a, int32_t axis)
{
    TEAM_SHARED float lows[COLVAR_TEAM], highs[COLVAR_TEAM];
    float low = INFINITY, high = -INFINITY;
    for (int32_t m = team_member(); m < a->view.member_count; m += team_size()) {
        const tern_vec3 x = a->x[a->view.atoms[m]];
        const float along = axis == 0 ? x.x : axis == 1 ? x.y : x.z;
        low = fminf(low, along), high = fmaxf(high, along);
    }
    lows[team_member()] = low, highs[team_member()] = high;
    team_sync();
    if (team_member() != 0)
        return;
    for (int32_t k = 1; k < team_size(); k++)
        low = fminf(low, lows[k]), high = fmaxf(high, highs[k]);
    const double edge = 2.01 * ((double)high - low) + 1e-3 * (1.0 + fabsf(high));
    a->around->rows[axis] = dvec3(axis == 0 ? edge : 0, axis == 1 ? edge : 0, axis == 2 ? edge : 0);
}
TERN_KERNEL(surround);

TERN_INLINE cell_rows cell_of_members(const member_args *a)
{
    if (!a->lattice)
        return a->around ? *a->around : a->given;
    const tern_triangular b = a->lattice->box;
    const cell_rows cell = {{{b.xx, 0, 0}, {b.yx, b.yy, 0}, {b.zx, b.zy, b.zz}}};
    return cell;
}

/* The item after the last member lays the frame. */
TERN_INLINE void locate_item(const member_args *a, int32_t member)
{
    const contacts_view *v = &a->view;
    const cell_rows cell = cell_of_members(a);
    if (member == v->member_count) {
        lay_frame(&cell, v->function.cutoff2, v->frame);
        for (int side = 0; side < 2 && v->sorted; side++)
            choose_bins(v->frame->reach, v->groups[side].count, a->binning, v->frame->bins[side]);
        return;
    }
    const cell_rows duals = cell_duals(&cell);
    const int32_t atom = v->atoms[member];
    const dvec x = dvec_of(a->x[atom]);
    TERN_UNROLL
    for (int k = 0; k < 3; k++) {
        const double fraction = dvec_dot(x, duals.rows[k]);
        const bool sound = fabs(fraction) < 1e6;
        if (!sound)
            fault_raise(a->faults, FAULT_POSITION);
        *member_word(v->located, member, k) =
            sound ? (int32_t)(uint32_t)llrint(fraction * FRACTION_STEPS) : 0;
    }
    *member_word(v->located, member, 3) = atom;
}
TERN_KERNEL(locate);

TERN_INLINE void count_members_item(const member_args *a, int32_t member)
{
    const contacts_view *v = &a->view;
    const int side = member >= v->groups[0].count;
    int32_t bin = 0;
    TERN_UNROLL
    for (int k = 2; k >= 0; k--) {
        const int32_t bins = v->frame->bins[side][k];
        const uint32_t fraction = (uint32_t)*member_word(v->located, member, k);
        bin = bin * bins + (int32_t)((uint64_t)fraction * (uint32_t)bins >> 32);
    }
    bin += v->groups[side].first_bin;
    a->bin_of[member] = bin;
#if TERN_ON_DEVICE
    a->rank[member] = atomicAdd(&a->counts[bin], 1);
#else
    a->rank[member] = __atomic_fetch_add(&a->counts[bin], 1, __ATOMIC_RELAXED);
#endif
}
TERN_KERNEL(count_members);

TERN_INLINE int32_t bins_in_use(const contacts_view *v, int side)
{
    const int32_t *bins = v->frame->bins[side];
    return bins[0] * bins[1] * bins[2];
}

/* A team for each group. It leaves the counts zero for the next time. */
TERN_INLINE void sum_counts_item(const member_args *a, int32_t side)
{
    TEAM_SHARED int32_t totals[COLVAR_TEAM];
    const contact_group *g = &a->view.groups[side];
    const int32_t bins = bins_in_use(&a->view, side) + 1;
    const int32_t share = (bins + team_size() - 1) / team_size();
    const int32_t from = g->first_bin + team_member() * share;
    const int32_t end = min_int(from + share, g->first_bin + bins);
    int32_t total = 0, start = g->first;
    for (int32_t bin = from; bin < end; bin++)
        total += a->counts[bin];
    totals[team_member()] = total;
    team_sync();
    for (int32_t k = 0; k < team_member(); k++)
        start += totals[k];
    for (int32_t bin = from; bin < end; bin++) {
        a->view.bin_starts[bin] = start;
        start += a->counts[bin];
        a->counts[bin] = 0;
    }
}
TERN_KERNEL(sum_counts);

TERN_INLINE void drop_members_item(const member_args *a, int32_t member)
{
    a->unordered[a->view.bin_starts[a->bin_of[member]] + a->rank[member]] = member;
}
TERN_KERNEL(drop_members);

/* Within a bin, members keep their order. */
TERN_INLINE void order_members_item(const member_args *a, int32_t member)
{
    const contacts_view *v = &a->view;
    const int32_t *starts = v->bin_starts + a->bin_of[member];
    int32_t place = member;
    if (bins_in_use(v, member >= v->groups[0].count) > 1) {
        place = starts[0];
        for (int32_t k = starts[0]; k < starts[1]; k++)
            place += a->unordered[k] < member;
    }
    v->member_at[place] = member;
    TERN_UNROLL
    for (int k = 0; k < 4; k++)
        *member_word(v->placed, place, k) = *member_word(v->located, member, k);
}
TERN_KERNEL(order_members);

typedef struct outcome_args {
    contacts_view view;
    const int32_t *first_member, *next_member; /* lists of each atom's, which end at -1 */
    double *value, *box_derivative;
    tern_vec3 *gradient;
} outcome_args;

typedef outcome_args total_contacts_args, collect_slopes_args;

/* A team for each of CONTACT_SUMS. */
TERN_INLINE void total_contacts_item(const outcome_args *a, int32_t which)
{
    const double total = contacts_total(&a->view, which);
    const int k = which - 1;
    const int row = k < TERN_XY ? k : k == TERN_YZ, column = k < TERN_XY ? k : 2 - (k == TERN_XY);
    if (team_member() == 0 && which == 0)
        *a->value = total;
    else if (team_member() == 0)
        a->box_derivative[3 * row + column] = a->box_derivative[3 * column + row] = total;
}
TERN_KERNEL(total_contacts);

TERN_INLINE void collect_slopes_item(const outcome_args *a, int32_t atom)
{
    tern_vec3 sum = vec3_zero();
    for (int32_t m = a->first_member[atom]; m >= 0; m = a->next_member[m])
        sum = vec3_add(sum, contacts_gradient(&a->view, m));
    a->gradient[atom] = sum;
}
TERN_KERNEL(collect_slopes);

#endif
