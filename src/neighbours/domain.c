#include "neighbours/domain.h"

#include <string.h>

static double dot(const double *a, const double *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(const double *a, const double *b, double *c)
{
    for (int k = 0; k < 3; k++)
        c[k] = a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
}

/* Makes the empty row a unit vector across the other two, either of which may be empty still. */
static void fill_row(double rows[3][3], int axis)
{
    const double *a = rows[(axis + 1) % 3], *b = rows[(axis + 2) % 3];
    const double *only = dot(a, a) > 0 ? a : b;
    double *row = rows[axis];
    if (dot(a, a) > 0 && dot(b, b) > 0) {
        cross(a, b, row);
    } else {
        int least = axis;
        for (int k = 0; k < 3; k++)
            least = fabs(only[k]) < fabs(only[least]) ? k : least;
        row[least] = 1.0;
        const double share = dot(only, only) > 0 ? only[least] / dot(only, only) : 0.0;
        for (int k = 0; k < 3; k++)
            row[k] -= share * only[k];
    }
    const double length = sqrt(dot(row, row));
    for (int k = 0; k < 3; k++)
        row[k] /= length;
}

tern_status tern_basis_of(tern_context *ctx, const tern_domain *domain, cell_basis *basis)
{
    TERN_REQUIRE(ctx, domain, "the domain is NULL");
    *basis = (cell_basis){0};
    double lengths = 1.0;
    for (int axis = 0; axis < 3; axis++) {
        basis->periodic[axis] = domain->periodic[axis];
        if (!domain->periodic[axis])
            continue;
        const double length = sqrt(dot(domain->cell[axis], domain->cell[axis]));
        TERN_REQUIRE(ctx, length >= 1e-9 && length <= 1e9,
                     "cell vector %d is periodic, and its length %g is not in 1e-9 to 1e9", axis,
                     length);
        memcpy(basis->rows[axis], domain->cell[axis], sizeof basis->rows[axis]);
        lengths *= length;
    }
    for (int axis = 0; axis < 3; axis++)
        if (!domain->periodic[axis])
            fill_row(basis->rows, axis);
    double normals[3][3];
    for (int axis = 0; axis < 3; axis++)
        cross(basis->rows[(axis + 1) % 3], basis->rows[(axis + 2) % 3], normals[axis]);
    const double volume = dot(basis->rows[0], normals[0]);
    TERN_REQUIRE(ctx, fabs(volume) > 1e-6 * lengths,
                 "the periodic cell vectors lie in one plane or on one line");
    for (int axis = 0; axis < 3; axis++)
        for (int k = 0; k < 3; k++)
            basis->inverse[k][axis] = normals[axis][k] / volume;
    return TERN_OK;
}

/* Bins along the first axis are finer, since a run of them is read in one piece. */
static const double bins_per_radius[3] = {4.0, 1.0, 1.0};
/* More than a search spans, so that it meets no place twice with the same shift. */
static const int32_t fewest_folded[3] = {12, 4, 4};

static void fold_to_fit(bin_axis *axes, size_t atom_count)
{
    while ((double)axes[0].stored * axes[1].stored * axes[2].stored >
           (double)most_bins(atom_count)) {
        int longest = 0;
        for (int axis = 1; axis < 3; axis++)
            if (axes[axis].stored * fewest_folded[longest] >
                axes[longest].stored * fewest_folded[axis])
                longest = axis;
        axes[longest].stored = max_int(axes[longest].stored / 2, fewest_folded[longest]);
    }
}

tern_status tern_plan_bins(tern_context *ctx, const cell_basis *basis, double radius,
                           size_t atom_count, bin_grid *grid)
{
    const double most_along = 65536.0, rounding = 1e-3;
    *grid = (bin_grid){.basis = *basis, .radius = radius, .extent = (float)radius};
    double cells[3], images = 1.0; /* that the radius spans */
    for (int axis = 0; axis < 3; axis++) {
        const double normal[3] = {basis->inverse[0][axis], basis->inverse[1][axis],
                                  basis->inverse[2][axis]};
        cells[axis] = radius * sqrt(dot(normal, normal));
        const double wanted = bins_per_radius[axis] / cells[axis];
        const double whole = fmin(fmax(floor(wanted), 1.0), most_along);
        grid->axes[axis] = basis->periodic[axis] ? (bin_axis){whole, 0.0, (int32_t)whole}
                                                 : (bin_axis){wanted, 0.0, (int32_t)most_along};
        images *= basis->periodic[axis] ? 2.0 * cells[axis] + 1.0 : 1.0;
    }
    TERN_REQUIRE(ctx, images <= 1e6,
                 "a radius of %g reaches %.3g cells, over the limit of a million", radius, images);
    fold_to_fit(grid->axes, atom_count);
    for (int axis = 0; axis < 3; axis++) {
        bin_axis *a = &grid->axes[axis];
        if (basis->periodic[axis])
            a->per_vector = a->stored * floor(a->per_vector / a->stored);
        a->reach = cells[axis] * a->per_vector + rounding;
        for (int k = 0; k < 3 && basis->periodic[axis]; k++) {
            grid->rows[axis][k] = (float)basis->rows[axis][k];
            grid->extent += (float)((cells[axis] + 2.0) * fabs(basis->rows[axis][k]));
        }
    }
    return TERN_OK;
}
