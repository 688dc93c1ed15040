/* A conformer's energy and gradient.
 *
 * Each atom walks over all its partners, so every pair is met twice and no sum is shared. On a GPU
 * four lanes share an atom. A term of four atoms is worked out once, and stays in registers until
 * the turn of its colour. */
#ifndef TERN_CONFORMER_ENERGY_H
#define TERN_CONFORMER_ENERGY_H

#include "conformer/terms.h"

/* A branch saves a root only in double precision. Otherwise it holds up the next loads. */
#define SKIPS_PAIRS (TERN_ON_DEVICE && sizeof(real) == sizeof(double))

typedef struct energy_form {
    tern_stage_kind kind;
    real basin, chiral_weight, fourth_weight;
} energy_form;

/* Half of an atom's pair energies, and its gradient. */
typedef struct atom_sums {
    real energy;
    point slope;
    real fourth;
} atom_sums;

/* The tables are symmetric. Neighbouring lanes take neighbouring atoms. */
TERN_INLINE const real *bounds_of(const team *t, int32_t atom, int32_t partner)
{
    return t->bounds + (partner * t->molecule.pitch + atom);
}

TERN_INLINE atom_sums with_pair(atom_sums sums, real energy, real slope, point d, real dw)
{
    const atom_sums more = {sums.energy + energy, combine(sums.slope, slope, d),
                            fused(slope, dw, sums.fourth)};
    return more;
}

TERN_INLINE atom_sums dg_pair(const team *t, real basin, int32_t i, int32_t j, atom_sums sums)
{
    const int32_t pitch = t->molecule.pitch;
    const real *bounds = bounds_of(t, i, j), low = size_of(bounds[0]), high = bounds[pitch * pitch];
    const point d = minus(point_of(t, t->x, i), point_of(t, t->x, j));
    const real dw = t->x[3 * pitch + i] - t->x[3 * pitch + j];
    const real d2 = dot(d, d) + dw * dw, low2 = low * low, high2 = high * high;
    const bool close = d2 < low2, counts = high - low <= basin;
    if (TERN_ON_DEVICE && !(counts && (close || !(d2 <= high2))))
        return sums;
    const real inverse = 1 / (close ? low2 + d2 : high2);
    const real ratio = (close ? 2 * low2 : d2) * inverse;
    const real off = counts ? larger(0, ratio - 1) : 0;
    return with_pair(sums, off * off / 2, 4 * off * (close ? -ratio * inverse : inverse), d, dw);
}

TERN_INLINE atom_sums soft_pair(const team *t, int32_t i, int32_t j, atom_sums sums)
{
    const real *bounds = bounds_of(t, i, j), constant = 10;
    const real low = bounds[0], high = bounds[t->molecule.pitch * t->molecule.pitch];
    const point d = minus(point_of(t, t->x, i), point_of(t, t->x, j));
    const real d2 = dot(d, d) + TINY;
    if (SKIPS_PAIRS && (low < 0 || (d2 >= low * low && d2 <= high * high)))
        return sums;
    const real inverse = inverse_root(d2), off = low < 0 ? 0 : excess(d2 * inverse, low, high);
    return with_pair(sums, constant / 4 * off * off, constant * off * inverse, d, 0);
}

TERN_INLINE atom_sums stiff_pairs(const team *t, int32_t i, int32_t part, atom_sums sums)
{
    const int32_t *starts = t->batch->stiff_starts + t->molecule.first_atom + i;
    const real constant = 100, play = (real)0.01;
    for (int32_t k = starts[0] + part; k < starts[1]; k += ROW_PARTS) {
        const stiff_pair pair = t->batch->stiff_pairs[k];
        const point d = minus(point_of(t, t->x, i), point_of(t, t->x, pair.partner));
        const point was = minus(point_of(t, t->start, i), point_of(t, t->start, pair.partner));
        const real length = root(dot(d, d) + TINY), *bounds = bounds_of(t, i, pair.partner);
        const real off = pair.keeps_start ? excess(length - root(dot(was, was)), -play, play)
                                          : excess(length, size_of(bounds[0]),
                                                   bounds[t->molecule.pitch * t->molecule.pitch]);
        sums = with_pair(sums, constant / 4 * off * off, constant * off / length, d, 0);
    }
    return sums;
}

/* Adds what is not in the tables of bounds, and sets the atom's gradient. Returns the energy. */
TERN_INLINE real close_atom(const team *t, const energy_form *form, bool slopes, int32_t i,
                            int32_t part, atom_sums sums)
{
    const int32_t pitch = t->molecule.pitch;
    const point none = {0, 0, 0};
    const real w = t->x[3 * pitch + i];
    if (form->kind == TERN_STAGE_ETK)
        sums = stiff_pairs(t, i, part, sums);
    else if (part == 0)
        sums = with_pair(sums, form->fourth_weight * w * w, 2 * form->fourth_weight, none, w);
    const real parts[4] = {sums.slope.x, sums.slope.y, sums.slope.z, sums.fourth};
    TERN_UNROLL
    for (int axis = 0; axis < 4; axis++) {
        const real total = slopes ? neighbours_total(parts[axis], ROW_PARTS) : 0;
        if (slopes && axis % ROW_PARTS == part)
            t->gradient[axis * pitch + i] = total;
    }
    return sums.energy;
}

#if TERN_ON_DEVICE
/* Whole warps take part, so they also visit some atoms of the padding, which have no pairs. */
TERN_INLINE real set_pairs(const team *t, const energy_form *form, bool slopes)
{
    const int32_t count = t->molecule.atom_count;
    const int32_t items = (ROW_PARTS * count + LANE_COUNT - 1) & -LANE_COUNT;
    real energy = 0;
    for (int32_t item = team_member(); item < items; item += TEAM_SIZE) {
        const int32_t i = item / ROW_PARTS, part = item % ROW_PARTS;
        atom_sums sums = {0, {0, 0, 0}, 0};
        if (form->kind == TERN_STAGE_DG)
            for (int32_t j = part; j < count; j += ROW_PARTS)
                sums = dg_pair(t, form->basin, i, j, sums);
        else
            for (int32_t j = part; j < count; j += ROW_UNIT) {
                TERN_UNROLL
                for (int k = 0; k < ROW_UNIT; k += ROW_PARTS)
                    sums = soft_pair(t, i, j + k, sums);
            }
        energy += close_atom(t, form, slopes, i, part, sums);
    }
    return energy;
}
#else
TERN_INLINE atom_sums lane_of(real sums[5][ROW_UNIT], int k)
{
    const atom_sums lane = {sums[0][k], {sums[1][k], sums[2][k], sums[3][k]}, sums[4][k]};
    return lane;
}

/* Structs must not be declared in the vectorised loop itself. */
TERN_INLINE void add_lane(const team *t, bool dg, real basin, int32_t i, int32_t j, int k,
                          real sums[5][ROW_UNIT])
{
    const atom_sums s =
        dg ? dg_pair(t, basin, i, j, lane_of(sums, k)) : soft_pair(t, i, j, lane_of(sums, k));
    sums[0][k] = s.energy, sums[4][k] = s.fourth;
    sums[1][k] = s.slope.x, sums[2][k] = s.slope.y, sums[3][k] = s.slope.z;
}

/* The sums of ROW_UNIT atoms from `first` on. */
TERN_INLINE void unit_pairs(const team *t, bool dg, real basin, int32_t first,
                            real sums[5][ROW_UNIT])
{
    for (int32_t j = 0; j < t->molecule.atom_count; j++) {
        VECTORISED()
        for (int k = 0; k < ROW_UNIT; k++)
            add_lane(t, dg, basin, first + k, j, k, sums);
    }
}

TERN_INLINE real set_pairs(const team *t, const energy_form *form, bool slopes)
{
    const int32_t count = t->molecule.atom_count;
    real energy = 0;
    for (int32_t first = 0; first < count; first += ROW_UNIT) {
        real sums[5][ROW_UNIT] = {{0}};
        if (form->kind == TERN_STAGE_DG)
            unit_pairs(t, true, form->basin, first, sums);
        else
            unit_pairs(t, false, 0, first, sums);
        for (int k = 0; k < min_int(ROW_UNIT, count - first); k++)
            energy += close_atom(t, form, slopes, first + k, 0, lane_of(sums, k));
    }
    return energy;
}
#endif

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
