/* The bonded terms whose parameters differ between the states. */
#ifndef TERN_ALCHEMY_TERM_KERNELS_H
#define TERN_ALCHEMY_TERM_KERNELS_H

#include "alchemy/view.h"
#include "bonded/entry.h"

enum { MOST_PARAMETERS = 11 };

typedef struct perturbed_term {
    tern_term term;
    tern_lambda_kind kind;
    int32_t arity, atoms[MAX_ARITY];
    bool rare;
    float parameters[END_STATES][MOST_PARAMETERS]; /* as terms.h has them */
} perturbed_term;

typedef struct perturbed_terms_args {
    alchemy_view view;
    bonded_args bonded; /* for its slots */
    int32_t count;
    const perturbed_term *terms;
} perturbed_terms_args;

TERN_INLINE void perturbed_pair(const alchemy_view *v, int32_t row, const perturbed_term *t)
{
    const tern_slots *s = &v->slots;
    const int32_t slot = s->place[t->atoms[1]].slot;
    const tern_vec3 d = shortest_between(s->lattice, slots_position(s, s->place[t->atoms[0]].slot),
                                         slots_position(s, slot));
    pair_ends ends;
    for (int state = 0; state < END_STATES; state++) {
        const float *p = t->parameters[state];
        ends.lj[state].c6 = 6.0f * p[0], ends.lj[state].c12 = 12.0f * p[1], ends.qq[state] = p[2];
    }
    float lambdas[PARTS];
    pair_lambdas(v, row, lambdas);
    const float r2 = vec3_norm2(d) + MIN_DISTANCE2 + s->softening;
    const soft_terms terms = soft_pair(&v->soft, NULL, &ends, r2, lambdas, v->job == JOB_SLOPES);
    pair_totals totals = {{0}, {0}};
    const tern_vec3 f = take_pair(v, &terms, t->atoms[0], t->atoms[1], d, true, &totals);
    if (v->job != JOB_FOREIGN)
        slots_add_shared_force(s, slot, f);
    close_pairs(v, row, &totals, true, v->sums->curved);
}

/* The slope is a difference of fourth order. That is exact for a harmonic term, which is cubic in
 * lambda, and within 1e-5 of the force constant for a phase that turns by 180 degrees. */
TERN_INLINE void perturbed_terms_item(const perturbed_terms_args *a, int32_t item)
{
    const alchemy_view *v = &a->view;
    const perturbed_term *t = &a->terms[item % a->count];
    const int32_t row = row_of(v, item / a->count);
    if (t->term == TERN_TERM_PAIR_14) {
        perturbed_pair(v, row, t);
        return;
    }
    const double width = 1.0 / 32.0, offsets[] = {0, 1, -1, 2, -2}, weights[] = {0, 8, -8, -1, 1};
    const double lambda = v->lambdas[row * TERN_LAMBDA_KINDS + (int32_t)t->kind];
    double slope = 0.0;
    for (int probe = 0; probe < (v->job == JOB_SLOPES ? 5 : 1); probe++) {
        float blended[MOST_PARAMETERS], parameters[MOST_PARAMETERS];
        for (int k = 0; k < MOST_PARAMETERS; k++)
            parameters[k] = blended[k] = blend(t->parameters[STATE_A][k], t->parameters[STATE_B][k],
                                               lambda + width * offsets[probe]);
        adapt_parameters(t->term, blended, parameters);
        const bonded_list list = {t->term, 1, 1, 0, 0, 0, t->rare, t->atoms, parameters};
        int32_t slots[MAX_ARITY] = {0};
        tern_vec3 f[MAX_ARITY] = {{0.0f, 0.0f, 0.0f}};
        double tally[TALLY_SIZE] = {0};
        TERN_UNROLL
        for (int arity = 1; arity < MAX_ARITY; arity++)
            if (arity == t->arity)
                entry_forces(&a->bonded, v->slots.lattice, &list, arity, t->rare, 0, slots, f,
                             tally);
        slope += weights[probe] * tally[TALLY_FIRST] / (12.0 * width);
        if (v->job == JOB_FOREIGN)
            add_capped(v, v->sums->foreign + row, tally[TALLY_FIRST]);
        if (probe > 0 || v->job == JOB_FOREIGN)
            continue;
        for (int32_t k = 0; k < t->arity; k++)
            slots_add_shared_force(&v->slots, slots[k], f[k]);
        if (v->job != JOB_FORCES)
            tally_add(&v->slots, tally, t->term, t->term);
    }
    add_capped(v, v->sums->curved + t->kind, slope);
}
TERN_KERNEL(perturbed_terms);

#endif
