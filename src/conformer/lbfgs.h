/* L-BFGS with a backtracking line search; Nocedal, Math. Comp. 35, 773 (1980). Every member of a
 * team has the same scalars, and so takes the same branches. */
#ifndef TERN_CONFORMER_LBFGS_H
#define TERN_CONFORMER_LBFGS_H

#include "conformer/energy.h"

enum { KEPT_X, KEPT_GRADIENT, FIRST_STEP, FIRST_CHANGE = FIRST_STEP + HISTORY };
enum { MOST_BACKTRACKS = 10 };

typedef struct search_state {
    real energy, slope, step; /* at the kept point, along the direction */
    real scale;               /* of the first inverse Hessian */
    real inverses[HISTORY];   /* one over each step times its change of gradient */
    int32_t remembered;       /* in all */
} search_state;

TERN_INLINE real *far_vector(const team *t, int32_t number)
{
    return t->far + number * t->length;
}

/* A step without positive curvature is forgotten. */
TERN_INLINE void remember(team *t, search_state *s)
{
    const real *kept = far_vector(t, KEPT_GRADIENT), *gradient = t->gradient, *d = t->direction;
    real curvature = 0, change2 = 0;
    VECTORISED(reduction(+ : curvature, change2))
    EACH_ELEMENT (t, k) {
        const real change = gradient[k] - kept[k];
        curvature += change * d[k], change2 += change * change;
    }
    real sums[2] = {s->step * curvature, change2};
    team_totals(t, sums, 2);
    if (!(sums[0] > (real)1e-8 * sums[1] + TINY))
        return;
    const int32_t slot = s->remembered++ % HISTORY;
    team_scale(t, far_vector(t, FIRST_STEP + slot), s->step, d);
    team_combine(t, far_vector(t, FIRST_CHANGE + slot), gradient, -1, kept);
    s->inverses[slot] = 1 / sums[0], s->scale = sums[0] / sums[1];
}

TERN_INLINE int32_t slot_of(const search_state *s, int32_t age)
{
    return (s->remembered - 1 - age) % HISTORY;
}

/* Keeps the present point. A step moves the atoms by at most 1 Å, as a root mean square. */
TERN_INLINE void choose_direction(team *t, search_state *s)
{
    const int32_t count = min_int(s->remembered, HISTORY);
    real *d = t->direction, *x = far_vector(t, KEPT_X), *gradient = far_vector(t, KEPT_GRADIENT);
    VECTORISED()
    EACH_ELEMENT (t, k)
        x[k] = t->x[k], gradient[k] = t->gradient[k], d[k] = -t->gradient[k];
    /* Each pass adds what the last one found, and takes the next product. */
    const real *added = t->gradient;
    real factor = 0, weights[HISTORY];
    ROLLED
    for (int32_t turn = 0; turn <= 2 * count; turn++) {
        const bool back = turn < count;
        const int32_t age = back ? turn : 2 * count - 1 - turn, slot = slot_of(s, age);
        const real *step = far_vector(t, FIRST_STEP + slot);
        const real *change = far_vector(t, FIRST_CHANGE + slot);
        s->slope = team_combine_dot(t, d, factor, added, turn == count ? s->scale : 1,
                                    back      ? step
                                    : age < 0 ? t->gradient
                                              : change);
        if (back)
            weights[age] = s->inverses[slot] * s->slope, factor = -weights[age], added = change;
        else if (age >= 0)
            factor = weights[age] - s->inverses[slot] * s->slope, added = step;
    }
    s->step = smaller(1, root((real)t->molecule.atom_count / (team_dot(t, d, d) + TINY)));
}

/* To the minimum of a parabola, within limits. An energy that is not finite gives the least. */
TERN_INLINE void backtrack(search_state *s, real energy)
{
    const real fall = s->slope * s->step;
    s->step *= smaller(larger(fall / (2 * (s->energy + fall - energy)), (real)0.1), (real)0.5);
}

/* Leaves the lowest point in t->x and its energy in `lowest`, after a barrier. */
TERN_INLINE tern_outcome minimise(team *t, const energy_form *form, int32_t iterations,
                                  real tolerance, real *lowest)
{
    search_state s = {0, 0, 0, (real)0.1, {0}, 0};
    tern_outcome outcome = {TERN_ENDING_DONE, -1};
    for (int32_t backtracks = 0;;) {
        const real energy = evaluate(t, form, true);
        if (outcome.count < 0 || energy < s.energy + (real)1e-4 * s.step * s.slope) {
            if (++outcome.count > 0)
                remember(t, &s);
            s.energy = energy, backtracks = 0;
            const real length = root(team_dot(t, t->gradient, t->gradient));
            outcome.ending = !(length + energy < (real)INFINITY) ? TERN_ENDING_STALLED
                             : length <= tolerance               ? TERN_ENDING_DONE
                                                                 : TERN_ENDING_ITERATIONS;
            if (outcome.ending != TERN_ENDING_ITERATIONS || outcome.count >= iterations)
                break;
            choose_direction(t, &s);
        } else if (++backtracks <= MOST_BACKTRACKS) {
            backtrack(&s, energy);
        } else {
            outcome.ending = TERN_ENDING_STALLED;
            team_scale(t, t->x, 1, far_vector(t, KEPT_X));
            break;
        }
        team_combine(t, t->x, far_vector(t, KEPT_X), s.step, t->direction);
    }
    team_sync();
    *lowest = s.energy;
    return outcome;
}

#endif
