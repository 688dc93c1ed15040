/* What the kernels of an alchemical run share. */
#ifndef TERN_ALCHEMY_VIEW_H
#define TERN_ALCHEMY_VIEW_H

#include "alchemy/soft_core.h"
#include "gpu_utils/kernel.h"
#include "topology/lambdas.h"
#include "workspace/slots.h"

/* Each adds to the one before, but for the last, which only sums the energy at some lambdas. */
typedef enum alchemy_job { JOB_FORCES, JOB_ENERGIES, JOB_SLOPES, JOB_FOREIGN } alchemy_job;

typedef struct alchemy_sums {
    tern_force_sums mesh[END_STATES];
    tern_sum curved[TERN_LAMBDA_KINDS];           /* slopes of what JOB_FOREIGN evaluates */
    tern_sum linear[TERN_LAMBDA_KINDS];           /* and of the rest */
    tern_sum foreign[1 + TERN_MAX_LAMBDA_STATES]; /* at the present lambdas, and at each state */
} alchemy_sums;

typedef struct atom_ends {
    float charge[END_STATES];
    int32_t type[END_STATES];
    int32_t rank; /* among the perturbed atoms, or -1 */
} atom_ends;

typedef struct alchemy_view {
    tern_slots slots;
    pair_constants pairs;
    soft_constants soft;
    const atom_ends *atoms;
    alchemy_job job;
    const double *lambdas; /* the present row, and then the states */
    alchemy_sums *sums;
    state_range states; /* whose energies are worked out */
} alchemy_view;

/* JOB_FOREIGN takes turns: at the present lambdas, and then at each of those states. */
TERN_INLINE int32_t row_of(const alchemy_view *v, int32_t turn)
{
    return turn == 0 ? 0 : v->states.first + turn;
}

TERN_INLINE void pair_lambdas(const alchemy_view *v, int32_t row, float *lambdas)
{
    lambdas[PART_COULOMB] = (float)v->lambdas[row * TERN_LAMBDA_KINDS + TERN_LAMBDA_COULOMB];
    lambdas[PART_LJ] = (float)v->lambdas[row * TERN_LAMBDA_KINDS + TERN_LAMBDA_VDW];
}

TERN_INLINE void add_capped(const alchemy_view *v, tern_sum *sum, double value)
{
    if (value != 0)
        sum_add(sum, fmax(fmin(value, (double)HIGHEST_ENERGY), (double)-HIGHEST_ENERGY),
                v->slots.faults);
}

/* An item's pairs. The tally has Lennard-Jones first. */
typedef struct pair_totals {
    double tally[TALLY_SIZE], slope[PARTS];
} pair_totals;

/* Takes the pair of `atom` at d from `other`. Returns the force on that other one, which is for the
 * caller to add. */
TERN_INLINE tern_vec3 take_pair(const alchemy_view *v, const soft_terms *t, int32_t atom,
                                int32_t other, tern_vec3 d, bool is_14, pair_totals *totals)
{
    const tern_slots *s = &v->slots;
    if (v->job == JOB_FOREIGN) {
        totals->tally[TALLY_FIRST] += (double)capped(t->energy[0]) + capped(t->energy[1]);
        return vec3_zero();
    }
    const tern_vec3 f = vec3_scale(d, t->force);
    slots_add_shared_force(s, s->place[atom].slot, f);
    if (v->job != JOB_FORCES) {
        virial_add(totals->tally, d, f);
        totals->tally[TALLY_FIRST] += t->energy[PART_LJ];
        totals->tally[TALLY_SECOND] += t->energy[PART_COULOMB];
        totals->slope[0] += t->slope[0], totals->slope[1] += t->slope[1];
    }
    if (v->job != JOB_FORCES && s->group_count > 0) {
        tern_sum *sums = slots_group_sum(s, s->groups[atom], s->groups[other], 0);
        sum_add(sums + (is_14 ? TERN_GROUP_LJ_14 : TERN_GROUP_LJ), t->energy[PART_LJ], s->faults);
        sum_add(sums + (is_14 ? TERN_GROUP_COULOMB_14 : TERN_GROUP_COULOMB),
                t->energy[PART_COULOMB], s->faults);
    }
    return vec3_scale(f, -1.0f);
}

/* `slopes` is `curved` or `linear`. */
TERN_INLINE void close_pairs(const alchemy_view *v, int32_t row, const pair_totals *totals,
                             bool is_14, tern_sum *slopes)
{
    if (v->job == JOB_FOREIGN) {
        add_capped(v, v->sums->foreign + row, totals->tally[TALLY_FIRST]);
        return;
    }
    if (v->job != JOB_FORCES)
        tally_add(&v->slots, totals->tally, is_14 ? TERN_TERM_PAIR_14 : TERN_TERM_LJ,
                  is_14 ? TERN_TERM_COULOMB_14 : TERN_TERM_COULOMB);
    if (v->job == JOB_SLOPES) {
        add_capped(v, slopes + TERN_LAMBDA_COULOMB, totals->slope[PART_COULOMB]);
        add_capped(v, slopes + TERN_LAMBDA_VDW, totals->slope[PART_LJ]);
    }
}

#endif
