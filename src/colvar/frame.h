/* The cell of a coordination number, and the bins that its groups are sorted into.
 *
 * A position is kept as three 32-bit fractions of the cell. The difference of two then wraps by
 * itself, and is as precise across a boundary as anywhere. Both are worked out on the device, where
 * a barostat changes the box. Open boundaries get a cell of over twice the atoms' extent. */
#ifndef TERN_COLVAR_FRAME_H
#define TERN_COLVAR_FRAME_H

#include "colvar/exact.h"

#define FRACTION_STEPS 4294967296.0

enum { NEIGHBOUR_VECTORS = 7 };

typedef struct contact_frame {
    float steps[3][3]; /* the cell's rows over FRACTION_STEPS */
    bool rectangular;
    /* A wrapped difference is the shortest image if it is shorter than half the least width. If the
     * cut-off is longer, the others are shortened by the vectors to the faces of the Voronoi cell.
     */
    bool shortens;
    float sure2;
    float faces[NEIGHBOUR_VECTORS][3], face_inverses[NEIGHBOUR_VECTORS][3];
    float reach[3];     /* the cut-off, in fractions */
    int32_t bins[2][3]; /* per group and axis; the first axis is the fastest in memory */
} contact_frame;

typedef struct cell_rows {
    dvec rows[3];
} cell_rows;

/* The rows of the result take a position to its fractions. */
TERN_INLINE cell_rows cell_duals(const cell_rows *c)
{
    cell_rows duals;
    const double per_volume = 1.0 / dvec_dot(c->rows[0], dvec_cross(c->rows[1], c->rows[2]));
    TERN_UNROLL
    for (int k = 0; k < 3; k++)
        duals.rows[k] =
            dvec_scale(dvec_cross(c->rows[(k + 1) % 3], c->rows[(k + 2) % 3]), per_volume);
    return duals;
}

/* Selling's reduction gives four vectors with a sum of zero and no acute angle. They and their sums
 * in twos are all that bound the Voronoi cell: Conway and Sloane, Proc. R. Soc. A 436, 55 (1992).
 */
TERN_INLINE void find_faces(const cell_rows *c, contact_frame *frame)
{
    dvec v[4] = {c->rows[0], c->rows[1], c->rows[2],
                 dvec_scale(dvec_add(dvec_add(c->rows[0], c->rows[1]), c->rows[2]), -1.0)};
    bool changed = true;
    for (int pass = 0; changed && pass < 100000; pass++) {
        changed = false;
        TERN_UNROLL
        for (int pair = 0; pair < 16; pair++) {
            const int i = pair / 4, j = pair % 4;
            if (i >= j || !(dvec_dot(v[i], v[j]) > 1e-9 * dvec_dot(v[i], v[i])))
                continue;
            TERN_UNROLL
            for (int k = 0; k < 4; k++)
                v[k] = k == i || k == j ? v[k] : dvec_add(v[k], v[i]);
            v[i] = dvec_scale(v[i], -1.0);
            changed = true;
        }
    }
    TERN_UNROLL
    for (int k = 0; k < NEIGHBOUR_VECTORS; k++) {
        const dvec face = k < 4 ? v[k] : dvec_add(v[3], v[k - 4]);
        /* A little less, so that a tie does not go back and forth. */
        const dvec inverse = dvec_scale(face, (1.0 - 1e-6) / dvec_dot(face, face));
        dvec_store_floats(frame->faces[k], face);
        dvec_store_floats(frame->face_inverses[k], inverse);
    }
}

TERN_INLINE int32_t most_contact_bins(int32_t count)
{
    return count / 2 + 1;
}

typedef struct bin_costs {
    float run;   /* the atoms that make a run worth its start */
    float share; /* of all pairs, beyond which one long run is faster */
} bin_costs;

/* A row of bins along the first axis is read in one piece. Rows are as thin as leaves a run's atoms
 * within reach in each, but no thinner than half the cut-off. */
TERN_INLINE void choose_bins(const float *reach, int32_t count, bin_costs costs, int32_t *bins)
{
    const float in_box = (float)count * fminf(2.0f * reach[0], 1.0f) * reach[1] * reach[2];
    const float thickness = fmaxf(0.5f, sqrtf(costs.run / in_box));
    int32_t room = most_contact_bins(count);
    float scanned = 1.0f;
    TERN_UNROLL
    for (int k = 2; k >= 0; k--) {
        const float wanted = k > 0 ? 1.0f / (thickness * reach[k]) : 16.0f / reach[k];
        bins[k] = max_int(clamped_index(wanted, min_int(room, 4096)), 1);
        if (2.0f * reach[k] + 1.0f / (float)bins[k] >= 1.0f)
            bins[k] = 1;
        else
            scanned *= 2.0f * reach[k] + 1.0f / (float)bins[k];
        room /= bins[k];
    }
    if (scanned > costs.share)
        bins[0] = bins[1] = bins[2] = 1;
}

TERN_INLINE void lay_frame(const cell_rows *c, float cutoff2, contact_frame *frame)
{
    const cell_rows duals = cell_duals(c);
    float steepest2 = 0.0f;
    TERN_UNROLL
    for (int k = 0; k < 3; k++) {
        const float dual2 = (float)dvec_dot(duals.rows[k], duals.rows[k]);
        dvec_store_floats(frame->steps[k], dvec_scale(c->rows[k], 1.0 / FRACTION_STEPS));
        frame->reach[k] = fminf(sqrtf(cutoff2 * dual2) * 1.0001f + 1e-6f, 1.0f);
        steepest2 = fmaxf(steepest2, dual2);
    }
    const dvec *r = c->rows;
    frame->rectangular =
        r[0].y == 0 && r[0].z == 0 && r[1].x == 0 && r[1].z == 0 && r[2].x == 0 && r[2].y == 0;
    frame->sure2 = 0.25f / steepest2;
    frame->shortens = !frame->rectangular && cutoff2 > frame->sure2;
    if (frame->shortens)
        find_faces(c, frame);
}

#endif
