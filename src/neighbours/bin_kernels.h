/* Sorting atoms into bins: count them, scan the counts, scatter them, and order each bin. */
#ifndef TERN_NEIGHBOURS_BIN_KERNELS_H
#define TERN_NEIGHBOURS_BIN_KERNELS_H

#include <string.h>

#include "gpu_utils/kernel.h"
#include "neighbours/domain.h"

/* The bins within an atom's reach along one axis. */
typedef struct bin_range {
    int32_t stored_at; /* the first of them */
    int32_t cell;      /* that it is in */
    int32_t left;      /* in that cell, from it on */
    int32_t count;
} bin_range;

/* Per slot, in the order of the bins. */
typedef struct binned_atoms {
    float *x[3];   /* wrapped into the cell */
    float *ranks;  /* grow with the atom's number */
    int32_t *tags; /* the atom, then the three cells by which it was wrapped */
    bin_range *ranges;
    int64_t *bin_starts;
} binned_atoms;

typedef struct binning_args {
    bin_grid grid;
    any_vectors given;
    double *reference; /* gets a copy */
    binned_atoms sorted;
    int32_t *bins, *arrivals; /* per atom: its bin, and its place there in the order of arrival */
    int32_t *arrived;         /* per slot: the atom */
    int64_t *strayed;         /* counts the atoms that are out of range */
} binning_args;

typedef binning_args count_bins_args, scatter_bins_args, order_bins_args;

TERN_INLINE int32_t modulo(int32_t a, int32_t period)
{
    const int32_t rest = a % period;
    return rest < 0 ? rest + period : rest;
}

/* Gives the cells to wrap by and the place in bins. An atom out of range goes to the origin. */
TERN_INLINE bool locate(const bin_grid *grid, const double *x, double *cells, double *place)
{
    bool all_sound = true;
    TERN_UNROLL
    for (int k = 0; k < 3; k++) {
        const double s = row_times(x, grid->basis.inverse, k), per = grid->axes[k].per_vector;
        const bool sound = grid->basis.periodic[k] ? fabs(s) <= 1e6 : fabs(s * per) <= 1e9;
        cells[k] = sound && grid->basis.periodic[k] ? floor(s) : 0.0;
        place[k] = sound ? (s - cells[k]) * per : 0.0;
        if (grid->basis.periodic[k] && place[k] >= per)
            place[k] = per - 1e-6;
        all_sound = all_sound && sound;
    }
    return all_sound;
}

TERN_INLINE void count_bins_item(const binning_args *a, int32_t atom)
{
    double x[3], cells[3], place[3];
    any_load(a->given, atom, x);
    if (!locate(&a->grid, x, cells, place))
        fixed_add_atomic(a->strayed, 1);
    int32_t bin = 0;
    TERN_UNROLL
    for (int k = 2; k >= 0; k--) {
        const int32_t stored = a->grid.axes[k].stored;
        bin = bin * stored + modulo((int32_t)floor(place[k]), stored);
        a->reference[3 * (size_t)atom + k] = x[k];
    }
    a->bins[atom] = bin;
    a->arrivals[atom] = (int32_t)fixed_add_and_read(&a->sorted.bin_starts[bin], 1) - 1;
}
TERN_KERNEL(count_bins);

TERN_INLINE void scatter_bins_item(const binning_args *a, int32_t atom)
{
    a->arrived[a->sorted.bin_starts[a->bins[atom]] + a->arrivals[atom]] = atom;
}
TERN_KERNEL(scatter_bins);

TERN_INLINE bin_range range_around(const bin_axis *axis, bool periodic, double place)
{
    const int32_t first = (int32_t)floor(place - axis->reach);
    bin_range range = {modulo(first, axis->stored), 0, INT32_MAX,
                       (int32_t)floor(place + axis->reach) - first + 1};
    if (periodic) {
        const int32_t per = (int32_t)axis->per_vector, within = modulo(first, per);
        range.cell = (first - within) / per;
        range.left = per - within;
    }
    return range;
}

TERN_INLINE void order_bins_item(const binning_args *a, int32_t arrival)
{
    if (*a->strayed) /* such atoms share one bin, which would take long */
        return;
    const binned_atoms *s = &a->sorted;
    const int32_t atom = a->arrived[arrival];
    const int64_t first = s->bin_starts[a->bins[atom]], end = s->bin_starts[a->bins[atom] + 1];
    int64_t slot = first;
    for (int64_t other = first; other < end; other++)
        slot += a->arrived[other] < atom;
    double x[3], cells[3], place[3];
    const any_vectors reference = {a->reference, true};
    any_load(reference, atom, x);
    (void)locate(&a->grid, x, cells, place);
    /* Positive floats are ordered as their bits are. */
    const int32_t rank = atom + (1 << 30);
    memcpy(&s->ranks[slot], &rank, sizeof rank);
    s->tags[4 * slot] = atom;
    TERN_UNROLL
    for (int k = 0; k < 3; k++) {
        s->x[k][slot] = (float)(x[k] - row_times(cells, a->grid.basis.rows, k));
        s->tags[4 * slot + 1 + k] = (int32_t)cells[k];
        s->ranges[3 * slot + k] =
            range_around(&a->grid.axes[k], a->grid.basis.periodic[k], place[k]);
    }
}
TERN_KERNEL(order_bins);

#endif
