/* The first positions of an attempt. */
#ifndef TERN_CONFORMER_START_H
#define TERN_CONFORMER_START_H

#include "conformer/energy.h"

enum { POWER_ITERATIONS = 24 };

/* From 0 to 1. A random distance is drawn again whenever it is needed, so that no matrix is stored,
 * and Philox would take most of the time. This hash follows a key that Philox gives. */
TERN_INLINE real draw(uint32_t key, int32_t index)
{
    uint32_t bits = key + (uint32_t)index * 0x9e3779b9u;
    bits = (bits ^ bits >> 16) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    return (real)(int32_t)(bits >> 8) * (real)(1.0 / (1 << 24));
}

/* Gives a row uniform numbers in a range of that width. Pairs draw at the indices from 0 up. */
TERN_INLINE void scatter_row(const team *t, uint32_t key, int axis, real width)
{
    EACH_ATOM (t, i)
        t->x[axis * t->molecule.pitch + i] = width * (draw(key, -1 - 4 * i - axis) - (real)0.5);
}

TERN_INLINE void centre_rows(team *t, real *vector)
{
    const int32_t pitch = t->molecule.pitch;
    real sums[4] = {0, 0, 0, 0};
    EACH_ATOM (t, i)
        for (int axis = 0; axis < 4; axis++)
            sums[axis] += vector[axis * pitch + i];
    team_totals(t, sums, 4);
    EACH_ATOM (t, i)
        for (int axis = 0; axis < 4; axis++)
            vector[axis * pitch + i] -= sums[axis] / (real)t->molecule.atom_count;
}

/* The products of one row with all four of another vector. */
TERN_INLINE void row_products(team *t, const real *row, const real *vector, real *sums)
{
    for (int axis = 0; axis < 4; axis++)
        sums[axis] = 0;
    EACH_ATOM (t, i)
        for (int axis = 0; axis < 4; axis++)
            sums[axis] += row[i] * vector[axis * t->molecule.pitch + i];
    team_totals(t, sums, 4);
}

/* Puts orthonormal rows in t->x that span what those of `vector` do, and spoils that. */
TERN_INLINE void orthonormalise(team *t, real *vector)
{
    const int32_t pitch = t->molecule.pitch;
    TERN_UNROLL
    for (int axis = 0; axis < 4; axis++) {
        const real *row = vector + axis * pitch;
        real sums[4];
        row_products(t, row, vector, sums);
        const real inverse = 1 / (sums[axis] + TINY);
        EACH_ATOM (t, i) {
            for (int later = axis + 1; later < 4; later++)
                vector[later * pitch + i] -= sums[later] * inverse * row[i];
            t->x[axis * pitch + i] = row[i] * root(inverse);
        }
    }
}

/* The metric matrix is -1/2 of the squared distances, centred on both sides. */
TERN_INLINE void apply_metric(team *t, uint32_t key)
{
    const int32_t pitch = t->molecule.pitch,
                  count = TERN_ON_DEVICE ? t->molecule.atom_count : pitch;
    const real *x = t->x;
    team_sync();
    EACH_ATOM (t, i) {
        real a = 0, b = 0, c = 0, d = 0;
        VECTORISED(reduction(+ : a, b, c, d))
        for (int32_t j = 0; j < count; j++) {
            const real *bounds = TERN_ON_DEVICE ? bounds_of(t, i, j) : bounds_of(t, j, i);
            const real low = size_of(bounds[0]);
            const real high = bounds[pitch * pitch];
            const real part = draw(key, min_int(i, j) * pitch + max_int(i, j));
            const real length = high < (real)ALL_PAIRS ? low + part * (high - low) : 0;
            const real element = length * length / -2;
            a += element * x[j], b += element * x[pitch + j];
            c += element * x[2 * pitch + j], d += element * x[3 * pitch + j];
        }
        real *to = t->gradient + i;
        to[0] = a, to[pitch] = b, to[2 * pitch] = c, to[3 * pitch] = d;
    }
    centre_rows(t, t->gradient);
}

/* The leading eigenvectors, by orthogonal iteration. One with a negative value becomes noise. */
TERN_INLINE void make_start(team *t, uint32_t key, bool in_cube, int dimensions)
{
    const int32_t pitch = t->molecule.pitch;
    team_sync();
    for (int axis = 0; axis < 4; axis++)
        scatter_row(t, key, axis, 10);
    if (in_cube)
        return;
    centre_rows(t, t->x);
    for (int turn = 0; turn <= POWER_ITERATIONS; turn++) {
        apply_metric(t, key);
        if (turn < POWER_ITERATIONS)
            orthonormalise(t, t->gradient);
    }
    TERN_UNROLL
    for (int axis = 0; axis < 4; axis++) {
        real *row = t->x + axis * pitch, sums[4];
        row_products(t, row, t->gradient, sums);
        if (axis >= dimensions || !(sums[axis] > (real)1e-3))
            scatter_row(t, ~key, axis, axis < dimensions ? 2 : 0);
        else
            EACH_ATOM (t, i)
                row[i] *= root(sums[axis]);
    }
}

#endif
