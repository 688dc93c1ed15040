/* Lambda itself, the terms that depend only on it and the volume, and the results of a step. */
#ifndef TERN_ALCHEMY_ACCOUNT_KERNELS_H
#define TERN_ALCHEMY_ACCOUNT_KERNELS_H

#include <tern/fileio.h>

#include "alchemy/view.h"
#include "core/random.h"

typedef struct set_lambdas_args {
    tern_alchemy path; /* with its states in context memory */
    tern_step step;
    double *lambdas;
} set_lambdas_args;

TERN_INLINE void set_lambdas_item(const set_lambdas_args *a, int32_t kind)
{
    a->lambdas[kind] = lambda_at(&a->path, step_number(a->step), kind);
}
TERN_KERNEL(set_lambdas);

/* A mesh's energy is quadratic in the charges, so (1 - l) E(A) + l E(B) is the energy of the
 * blended charges plus l (1 - l) E(B - A). Most atoms have no part in that second pass. */
typedef struct weigh_charges_args {
    const double *lambdas;
    const float *charges[END_STATES];
    float *blended, *changes;
} weigh_charges_args;

TERN_INLINE void weigh_charges_item(const weigh_charges_args *a, int32_t atom)
{
    const double lambda = a->lambdas[TERN_LAMBDA_COULOMB];
    const float from = a->charges[STATE_A][atom], to = a->charges[STATE_B][atom];
    a->blended[atom] = blend(from, to, lambda);
    a->changes[atom] = (float)sqrt(fmax(lambda * (1.0 - lambda), 0.0)) * (to - from);
}
TERN_KERNEL(weigh_charges);

typedef struct bulk_terms {
    dispersion_terms dispersion[END_STATES];
    double background[END_STATES]; /* the energy of the net charge, times the volume */
} bulk_terms;

TERN_INLINE void add_bulk_terms(const alchemy_view *v, const bulk_terms *a, int32_t state)
{
    tern_force_sums *sums = v->slots.sums;
    const dispersion_terms *d = &a->dispersion[state];
    const double volume = triangular_determinant(&v->slots.lattice->box);
    const double sign = state == STATE_A ? -1.0 : 1.0, start = state == STATE_A ? 1.0 : 0.0;
    const double of_lj = start + sign * v->lambdas[TERN_LAMBDA_VDW];
    const double of_charges = start + sign * v->lambdas[TERN_LAMBDA_COULOMB];
    const double tail = d->energy + d->energy_volume / volume, net = a->background[state] / volume;
    const double virial = of_lj * d->virial_volume / volume;
    for (int k = TERN_XX; k <= TERN_ZZ; k++)
        sum_add(&sums->virial[k], virial - 0.5 * of_charges * net, v->slots.faults);
    sum_add(&sums->dispersion_virial, virial, v->slots.faults);
    sum_add(&sums->terms[TERN_TERM_DISPERSION], of_lj * tail, v->slots.faults);
    sum_add(&sums->terms[TERN_TERM_MESH], of_charges * net, v->slots.faults);
    if (v->job == JOB_SLOPES) {
        sum_add(&v->sums->linear[TERN_LAMBDA_VDW], sign * tail, v->slots.faults);
        sum_add(&v->sums->linear[TERN_LAMBDA_COULOMB], sign * net, v->slots.faults);
    }
}

typedef struct lambda_results_args {
    const alchemy_sums *sums;
    const double *lambdas; /* the present row, and then the states */
    bool reported[TERN_LAMBDA_KINDS];
    state_range states;
    tern_energy_value *slopes;
    double *differences; /* per state */
} lambda_results_args;

TERN_INLINE double linear_slope(const alchemy_sums *s, int kind)
{
    const tern_sum mesh =
        s->mesh[STATE_B].terms[TERN_TERM_MESH] - s->mesh[STATE_A].terms[TERN_TERM_MESH];
    return fixed_to_double(s->linear[kind] + (kind == TERN_LAMBDA_COULOMB ? mesh : 0));
}

/* The first item has the slopes, and each other one a state. */
TERN_INLINE void lambda_results_item(const lambda_results_args *a, int32_t item)
{
    const alchemy_sums *s = a->sums;
    if (item == 0) {
        double rest = 0.0;
        for (int kind = 1; kind < TERN_LAMBDA_KINDS; kind++) {
            a->slopes[kind].value = fixed_to_double(s->curved[kind]) + linear_slope(s, kind);
            rest += a->reported[kind] ? 0.0 : a->slopes[kind].value;
        }
        a->slopes[TERN_LAMBDA_REST].value = rest;
        return;
    }
    const int32_t row = a->states.first + item;
    double difference = fixed_to_double(s->foreign[row] - s->foreign[0]);
    for (int kind = 1; kind < TERN_LAMBDA_KINDS; kind++)
        difference +=
            linear_slope(s, kind) * (a->lambdas[row * TERN_LAMBDA_KINDS + kind] - a->lambdas[kind]);
    a->differences[row - 1] = difference;
}
TERN_KERNEL(lambda_results);

#endif
