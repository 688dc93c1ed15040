/* A cell of any orientation, and the bins that a search divides it into. */
#ifndef TERN_NEIGHBOURS_DOMAIN_H
#define TERN_NEIGHBOURS_DOMAIN_H

#include <tern/neighbours.h>

#include "gpu_utils/context.h"

TERN_BEGIN_DECLS

/* Unit vectors across the others stand in for those that are not periodic. */
typedef struct cell_basis {
    double rows[3][3], inverse[3][3];
    bool periodic[3];
} cell_basis;

tern_status tern_basis_of(tern_context *ctx, const tern_domain *domain, cell_basis *basis);

/* Bins are numbered along all of space, and bin b is stored at b modulo `stored`. Far atoms may so
 * share a place, and neither an open axis nor a large empty cell needs much memory. */
typedef struct bin_axis {
    double per_vector; /* if periodic, a multiple of `stored` */
    double reach;      /* the radius, in bins */
    int32_t stored;
} bin_axis;

typedef struct bin_grid {
    cell_basis basis;
    bin_axis axes[3]; /* the first is the fastest in memory */
    float rows[3][3];
    float extent; /* bounds the translations between a pair's atoms */
    double radius;
} bin_grid;

static inline size_t most_bins(size_t atom_count)
{
    return 2 * atom_count + 1024;
}

tern_status tern_plan_bins(tern_context *ctx, const cell_basis *basis, double radius,
                           size_t atom_count, bin_grid *grid);

/* Three floats or doubles per item. */
typedef struct any_vectors {
    const void *values;
    bool doubles;
} any_vectors;

TERN_INLINE void any_load(any_vectors from, int32_t item, double *v)
{
    TERN_UNROLL
    for (size_t k = 0; k < 3; k++)
        v[k] = from.doubles ? ((const double *)from.values)[3 * (size_t)item + k]
                            : ((const float *)from.values)[3 * (size_t)item + k];
}

TERN_INLINE double row_times(const double *row, const double matrix[3][3], int column)
{
    return row[0] * matrix[0][column] + row[1] * matrix[1][column] + row[2] * matrix[2][column];
}

/* Gives x_j - x_i + S cell and returns its square. Turning a pair round changes only signs. */
TERN_INLINE double pair_vector(any_vectors x, const double cell[3][3], int32_t i, int32_t j,
                               const int32_t *shift, double *d)
{
    const double s[3] = {(double)shift[0], (double)shift[1], (double)shift[2]};
    double from[3], to[3];
    any_load(x, i, from);
    any_load(x, j, to);
    TERN_UNROLL
    for (int k = 0; k < 3; k++)
        d[k] = to[k] - from[k] + row_times(s, cell, k);
    return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}

TERN_END_DECLS
#endif
