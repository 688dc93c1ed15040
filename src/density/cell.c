#include "density/cell.h"

/* Every space group's translations are multiples of 1/24. */
enum { DENOMINATOR = 24 };

/* The rows are the cell's edges. */
static tern_status find_edges(tern_context *ctx, const tern_unit_cell *cell, double edges[3][3])
{
    double cosine[3];
    for (int k = 0; k < 3; k++) {
        const double length = cell->lengths[k], angle = cell->angles[k];
        TERN_REQUIRE(ctx, length >= 1e-3 && length <= 1e6 && angle > 0 && angle < 180,
                     "a cell needs lengths in 0.001 to 1e6 and angles in 0 to 180 degrees, not %g "
                     "and %g",
                     length, angle);
        cosine[k] = angle == 90 ? 0.0 : cos(angle * TERN_DEGREE);
    }
    const double sine = sqrt(1.0 - cosine[2] * cosine[2]);
    const double lean = (cosine[0] - cosine[1] * cosine[2]) / sine;
    const double height = sqrt(1.0 - cosine[1] * cosine[1] - lean * lean);
    TERN_REQUIRE(ctx, sine * height > 0.01, "the angles %g, %g and %g make no cell, or a flat one",
                 cell->angles[0], cell->angles[1], cell->angles[2]);
    const double directions[3][3] = {{1, 0, 0}, {cosine[2], sine, 0}, {cosine[1], lean, height}};
    for (int k = 0; k < 9; k++)
        edges[k / 3][k % 3] = cell->lengths[k / 3] * directions[k / 3][k % 3];
    return TERN_OK;
}

tern_status tern_grid_of_cell(tern_context *ctx, const tern_unit_cell *cell, const int32_t *size,
                              density_grid *out)
{
    double s[3][3];
    TERN_TRY(find_edges(ctx, cell, s));
    for (int k = 0; k < 3; k++) {
        TERN_REQUIRE(ctx, size[k] > 0 && size[k] <= MAX_GRID_SIZE,
                     "a grid of %d points along an edge is not in 1 to %d", size[k], MAX_GRID_SIZE);
        s[k][0] /= size[k], s[k][1] /= size[k], s[k][2] /= size[k];
    }
    TERN_REQUIRE(ctx, point_total(size) <= TERN_MAX_MAP_POINTS, "the grid has over %d points",
                 TERN_MAX_MAP_POINTS);
    const double xx = s[0][0], yy = s[1][1], zz = s[2][2];
    *out = (density_grid){
        .steps = {(float)xx, (float)s[1][0], (float)s[2][0], (float)yy, (float)s[2][1], (float)zz},
        .indexing = {{1 / xx, -s[1][0] / (xx * yy), (s[1][0] * s[2][1] / yy - s[2][0]) / (xx * zz)},
                     {0, 1 / yy, -s[2][1] / (yy * zz)},
                     {0, 0, 1 / zz}},
        .points_per_x = (float)(1 / xx)};
    for (int axis = 0; axis < 3; axis++) {
        const double *m = out->indexing[axis];
        out->per_length[axis] = (float)sqrt(m[0] * m[0] + m[1] * m[1] + m[2] * m[2]);
    }
    return TERN_OK;
}

/* Gives the translations in units of 1/`size`, from 0 up. */
static tern_status scale_operators(tern_context *ctx, const int32_t *size, size_t count,
                                   const tern_symmetry *given, grid_operator *out)
{
    TERN_REQUIRE(ctx, count <= MAX_OPERATORS && (given || count == 0),
                 "the symmetry operators are NULL, or over %d", MAX_OPERATORS);
    for (size_t n = 0; n < count; n++) {
        for (int axis = 0; axis < 3; axis++) {
            const double part = given[n].translation[axis] - floor(given[n].translation[axis]);
            const double steps = rint(part * size[axis]);
            TERN_REQUIRE(ctx, fabs(part - steps / size[axis]) < 1e-5,
                         "the translation %g of symmetry operator %zu is no multiple of 1/%d",
                         given[n].translation[axis], n, size[axis]);
            out[n].translation[axis] = (int32_t)steps % size[axis];
            for (int k = 0; k < 3; k++) {
                const int32_t element = out[n].rotation[axis][k] = given[n].rotation[axis][k];
                TERN_REQUIRE(ctx, element >= -1 && element <= 1,
                             "the rotation of symmetry operator %zu has an element of %d", n,
                             element);
                TERN_REQUIRE(ctx, element == 0 || size[axis] == size[k],
                             "symmetry operator %zu relates axes of %d and %d points", n,
                             size[axis], size[k]);
            }
        }
    }
    return TERN_OK;
}

static grid_operator product(const int32_t *size, const grid_operator *a, const grid_operator *b)
{
    grid_operator c = {{{0}}, {0}};
    for (int i = 0; i < 3; i++) {
        c.translation[i] = a->translation[i];
        for (int k = 0; k < 3; k++) {
            c.translation[i] =
                wrapped(c.translation[i] + a->rotation[i][k] * b->translation[k], size[i]);
            for (int j = 0; j < 3; j++)
                c.rotation[i][j] += a->rotation[i][k] * b->rotation[k][j];
        }
    }
    return c;
}

/* The adjoint is the same sum as the map's if each operator has its inverse once. */
tern_status tern_grid_operators(tern_context *ctx, const int32_t *size, size_t count,
                                const tern_symmetry *operators, grid_operator *out)
{
    static const grid_operator identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0, 0, 0}};
    TERN_TRY(scale_operators(ctx, size, count, operators, out));
    bool has_identity = count == 0;
    for (size_t n = 0; n < count; n++) {
        int inverses = 0;
        for (size_t other = 0; other < count; other++) {
            const grid_operator both = product(size, &out[n], &out[other]);
            inverses += memcmp(&both, &identity, sizeof both) == 0;
        }
        TERN_REQUIRE(ctx, inverses == 1,
                     "the symmetry operators are no group: number %zu has %d inverses among them",
                     n, inverses);
        has_identity |= memcmp(&out[n], &identity, sizeof identity) == 0;
    }
    TERN_REQUIRE(ctx, has_identity, "the symmetry operators lack the identity");
    return TERN_OK;
}

static bool has_small_factors(int32_t n)
{
    for (int32_t factor = 2; factor <= 5; factor++)
        while (n % factor == 0)
            n /= factor;
    return n == 1;
}

/* The least number of parts in an axis that suits its translations. */
static int32_t granularity(size_t count, const grid_operator *operators, int axis)
{
    for (int32_t parts = 1;; parts++) {
        bool suits = true;
        for (size_t n = 0; n < count; n++)
            suits &= operators[n].translation[axis] * parts % DENOMINATOR == 0;
        if (suits)
            return parts;
    }
}

tern_status tern_density_size(tern_context *ctx, const tern_unit_cell *cell, double spacing,
                              size_t operator_count, const tern_symmetry *operators, int32_t *size)
{
    static const int32_t finest[3] = {DENOMINATOR, DENOMINATOR, DENOMINATOR};
    if (!ctx)
        return TERN_ERR_ARGUMENT;
    TERN_REQUIRE(ctx, cell && size, "the cell or the place for the size is NULL");
    double edges[3][3], least[3];
    grid_operator scaled[MAX_OPERATORS];
    TERN_TRY(find_edges(ctx, cell, edges));
    TERN_TRY(tern_grid_operators(ctx, finest, operator_count, operators, scaled));
    int32_t parts[3], leader[3] = {0, 1, 2};
    for (int axis = 0; axis < 3; axis++) {
        least[axis] = cell->lengths[axis] / spacing;
        parts[axis] = granularity(operator_count, scaled, axis);
        TERN_REQUIRE(ctx, least[axis] > 0 && least[axis] <= MAX_GRID_SIZE,
                     "a spacing of %g does not give 1 to %d points along an edge of %g", spacing,
                     MAX_GRID_SIZE, cell->lengths[axis]);
        /* Axes share a size if symmetry relates them, or if they nearly would anyway. */
        for (int other = 0; other < axis && leader[axis] == axis; other++) {
            bool shares = leader[other] == other && parts[axis] == parts[other] &&
                          fabs(least[axis] - least[other]) < 0.5;
            for (size_t n = 0; n < operator_count; n++)
                shares |= scaled[n].rotation[axis][other] != 0;
            if (shares)
                leader[axis] = leader[other];
        }
        least[leader[axis]] = fmax(least[leader[axis]], least[axis]);
    }
    for (int axis = 0; axis < 3; axis++) {
        const int32_t unit = parts[leader[axis]] * (1 + parts[leader[axis]] % 2);
        size[axis] = unit * (int32_t)ceil(least[leader[axis]] / unit);
        while (!has_small_factors(size[axis]))
            size[axis] += unit;
    }
    return TERN_OK;
}
