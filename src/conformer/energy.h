/* A conformer's energy and gradient.
 *
 * Each atom walks over all its partners, so every pair is met twice and no sum is shared. On a GPU
 * four lanes share an atom. A term of four atoms is worked out once, and stays in registers until
 * the turn of its colour. */
#ifndef TERN_CONFORMER_ENERGY_H
#define TERN_CONFORMER_ENERGY_H

#include "conformer/terms.h"

typedef struct energy_form {
    tern_stage_kind kind;
    real basin, chiral_weight, fourth_weight;
} energy_form;

/* Half of an atom's pair energies, and its gradient. */
typedef struct atom_sums {
    real energy, slopes[4];
} atom_sums;

/* The tables are symmetric, so each back end reads them in the direction that suits it. */
TERN_INLINE const real *bounds_of(const team *t, int32_t atom, int32_t partner)
{
    const int32_t pitch = t->molecule.pitch;
    return (const real *)t->batch->bounds + t->molecule.tables +
           (TERN_ON_DEVICE ? partner * pitch + atom : atom * pitch + partner);
}

TERN_INLINE int32_t partner_count(const team *t)
{
    return TERN_ON_DEVICE ? t->molecule.atom_count : t->molecule.pitch;
}

TERN_INLINE atom_sums dg_pairs(const team *t, const energy_form *form, int32_t i, int32_t part)
{
    const int32_t pitch = t->molecule.pitch, count = partner_count(t);
    const real *x = t->x, *y = x + pitch, *z = y + pitch, *w = z + pitch, basin = form->basin;
    const real own[4] = {x[i], y[i], z[i], w[i]};
    real energy = 0, gx = 0, gy = 0, gz = 0, gw = 0;
    VECTORISED(reduction(+ : energy, gx, gy, gz, gw))
    for (int32_t j = part; j < count; j += ROW_PARTS) {
        const real *bounds = bounds_of(t, i, j);
        const real low = size_of(bounds[0]), high = bounds[pitch * pitch];
        const real dx = own[0] - x[j], dy = own[1] - y[j], dz = own[2] - z[j], dw = own[3] - w[j];
        const real d2 = dx * dx + dy * dy + dz * dz + dw * dw, low2 = low * low;
        const bool close = d2 < low2;
        const real inverse = 1 / (close ? low2 + d2 : high * high);
        const real ratio = (close ? 2 * low2 : d2) * inverse;
        const real off = high - low <= basin ? larger(0, ratio - 1) : 0;
        const real slope = off * (close ? -ratio * inverse : inverse);
        energy += off * off;
        gx += slope * dx, gy += slope * dy, gz += slope * dz, gw += slope * dw;
    }
    const real pull = part == 0 ? form->fourth_weight * own[3] : 0;
    const atom_sums sums = {energy / 2 + pull * own[3],
                            {4 * gx, 4 * gy, 4 * gz, 4 * gw + 2 * pull}};
    return sums;
}

TERN_INLINE atom_sums soft_pairs(const team *t, int32_t i, int32_t part)
{
    const int32_t pitch = t->molecule.pitch, count = partner_count(t);
    const real *x = t->x, *y = x + pitch, *z = y + pitch, constant = 10;
    const point own = point_of(t, x, i);
    real energy = 0, gx = 0, gy = 0, gz = 0;
    VECTORISED(reduction(+ : energy, gx, gy, gz))
    for (int32_t j = part; j < count; j += ROW_PARTS) {
        const real *bounds = bounds_of(t, i, j), low = bounds[0], high = bounds[pitch * pitch];
        const real dx = own.x - x[j], dy = own.y - y[j], dz = own.z - z[j];
        const real d2 = dx * dx + dy * dy + dz * dz + TINY;
        if (TERN_ON_DEVICE && (low < 0 || (d2 >= low * low && d2 <= high * high)))
            continue;
        const real d = root(d2), off = low < 0 ? 0 : excess(d, low, high), slope = off / d;
        energy += off * off;
        gx += slope * dx, gy += slope * dy, gz += slope * dz;
    }
    const atom_sums sums = {constant / 4 * energy,
                            {constant * gx, constant * gy, constant * gz, 0}};
    return sums;
}

TERN_INLINE atom_sums etk_pairs(const team *t, int32_t i, int32_t part)
{
    const int32_t *starts = t->batch->stiff_starts + t->molecule.first_atom + i;
    const real constant = 100, play = (real)0.01;
    atom_sums sums = soft_pairs(t, i, part);
    for (int32_t k = starts[0] + part; k < starts[1]; k += ROW_PARTS) {
        const stiff_pair pair = t->batch->stiff_pairs[k];
        const point d = minus(point_of(t, t->x, i), point_of(t, t->x, pair.partner));
        const point was = minus(point_of(t, t->start, i), point_of(t, t->start, pair.partner));
        const real length = root(dot(d, d) + TINY), *bounds = bounds_of(t, i, pair.partner);
        const real off = pair.keeps_start ? excess(length - root(dot(was, was)), -play, play)
                                          : excess(length, size_of(bounds[0]),
                                                   bounds[t->molecule.pitch * t->molecule.pitch]);
        const point g = scaled(constant * off / length, d);
        sums.energy += constant / 4 * off * off;
        sums.slopes[0] += g.x, sums.slopes[1] += g.y, sums.slopes[2] += g.z;
    }
    return sums;
}

/* Whole warps take part, so they also visit some atoms of the padding, which have no pairs. */
TERN_INLINE real set_pairs(const team *t, const energy_form *form, bool slopes)
{
    const int32_t items = (ROW_PARTS * t->molecule.atom_count + LANE_COUNT - 1) & -LANE_COUNT;
    real energy = 0;
    for (int32_t item = team_member(); item < items; item += TEAM_SIZE) {
        const int32_t i = item / ROW_PARTS, part = item % ROW_PARTS;
        const atom_sums sums =
            form->kind == TERN_STAGE_DG ? dg_pairs(t, form, i, part) : etk_pairs(t, i, part);
        energy += sums.energy;
        TERN_UNROLL
        for (int axis = 0; axis < 4; axis++) {
            const real total = slopes ? neighbours_total(sums.slopes[axis], ROW_PARTS) : 0;
            if (slopes && axis % ROW_PARTS == part)
                t->gradient[axis * t->molecule.pitch + i] = total;
        }
    }
    return energy;
}

TERN_INLINE void add_slopes(const team *t, const quad_term *term, const point *g)
{
    const int32_t pitch = t->molecule.pitch;
    TERN_UNROLL
    for (int k = 0; k < 4; k++) {
        real *sum = t->gradient + term->atoms[k];
        sum[0] += g[k].x, sum[pitch] += g[k].y, sum[2 * pitch] += g[k].z;
    }
}

TERN_INLINE real add_terms(const team *t, const energy_form *form, bool slopes)
{
    const bool dg = form->kind == TERN_STAGE_DG;
    const index_range range = dg ? t->molecule.terms[0] : t->molecule.terms[1];
    const int32_t colours = TEAM_SIZE == 1 ? 1
                            : dg           ? t->molecule.colours[0]
                                           : t->molecule.colours[1];
    real energy = 0;
    for (int32_t first = range.begin; first < range.end; first += TEAM_SIZE) {
        const quad_term *term = t->batch->terms + min_int(first + team_member(), range.end - 1);
        point g[4] = {{0, 0, 0}};
        int32_t own = -1;
        if (first + team_member() < range.end) {
            energy += any_term(t, term, form->chiral_weight, g);
            own = TEAM_SIZE == 1 ? 0 : term->colour;
        }
        for (int32_t colour = 0; slopes && colour < colours; colour++) {
            team_sync();
            if (own == colour)
                add_slopes(t, term, g);
        }
    }
    return energy;
}

/* It begins and ends with a barrier. */
TERN_INLINE real evaluate(team *t, const energy_form *form, bool slopes)
{
    team_sync();
    const real pairs = set_pairs(t, form, slopes);
    return team_total(t, pairs + add_terms(t, form, slopes));
}

#endif
