/* A pair whose parameters differ between the two states. */
#ifndef TERN_ALCHEMY_SOFT_CORE_H
#define TERN_ALCHEMY_SOFT_CORE_H

#include "nbnxm/pair_scalar.h"

enum { STATE_A, STATE_B, END_STATES };
enum { PART_COULOMB, PART_LJ, PARTS };

/* Far above any energy with a Boltzmann weight, and within what a tern_sum takes. */
#define HIGHEST_ENERGY 1e9f

typedef struct soft_constants {
    float alpha[PARTS];
    float usual_sigma6, least_sigma6;
    int32_t power;
} soft_constants;

typedef struct pair_ends {
    float qq[END_STATES]; /* with the prefactor */
    lj_pair lj[END_STATES];
} pair_ends;

/* The force is over the distance, and the slopes are by lambda. */
typedef struct soft_terms {
    float force, energy[PARTS], slope[PARTS];
} soft_terms;

/* NaN counts as too high. */
TERN_INLINE float capped(float energy)
{
    return fmaxf(fminf(energy, HIGHEST_ENERGY), -HIGHEST_ENERGY);
}

/* What a mesh or a reaction field adds to 1/r within the cut-off, without an Ewald shift. */
TERN_INLINE pair_terms smooth_terms(const pair_constants *c, float r2)
{
    const int32_t energy_degree = c->degree <= DEGREE_SHORT ? c->degree + 1 : DEGREE_HIGH;
    pair_terms terms = {0.0f, 0.0f};
    for (int32_t p = c->degree; p >= 0; p--)
        terms.force = multiply_add(terms.force, r2 - c->centre, c->force[p]);
    for (int32_t p = energy_degree; p >= 0; p--)
        terms.energy = multiply_add(terms.energy, r2 - c->centre, c->energy[p]);
    return terms;
}

/* Here and below, `c` is NULL for a listed pair, which has no cut-off. A mesh's part is left out,
 * since it acts at the true distance. */
TERN_INLINE pair_terms coulomb_terms(const pair_constants *c, float r2, float qq)
{
    const float inv_r = 1.0f / sqrtf(r2);
    pair_terms terms = {inv_r * inv_r * inv_r, inv_r - (c ? c->coulomb_shift : 0.0f)};
    if (c && !c->has_mesh) {
        const pair_terms field = smooth_terms(c, r2);
        terms.force += field.force, terms.energy += field.energy;
        qq = r2 < c->cutoff2 ? qq : 0.0f;
    }
    terms.force *= qq, terms.energy *= qq;
    return terms;
}

TERN_INLINE pair_terms lj_terms(const pair_constants *c, float r2, lj_pair lj)
{
    const float inv_r = 1.0f / sqrtf(r2), inv_r6 = 1.0f / (r2 * r2 * r2);
    if (c && c->lj_form == LJ_GENERAL)
        return pair_general_lj(c, r2, inv_r, lj.c6, lj.c12, 0.0f);
    const pair_terms terms = {c ? pair_add_lj_force(c, true, r2, inv_r, lj.c6, lj.c12, 0.0f)
                                : (lj.c12 * inv_r6 - lj.c6) * inv_r6 / r2,
                              c ? pair_lj_energy(c, true, r2, inv_r, lj.c6, lj.c12)
                                : (lj.c12 * (1.0f / 12.0f) * inv_r6 - lj.c6 * (1.0f / 6.0f)) *
                                      inv_r6};
    return terms;
}

TERN_INLINE float sigma6_of(const soft_constants *s, lj_pair lj)
{
    return lj.c6 > 0 && lj.c12 > 0 ? fmaxf(0.5f * lj.c12 / lj.c6, s->least_sigma6)
                                   : s->usual_sigma6;
}

/* Force and energies have the same bits with and without the slopes. */
TERN_INLINE soft_terms soft_pair(const soft_constants *s, const pair_constants *c,
                                 const pair_ends *e, float r2, const float *lambdas, bool slopes)
{
    const bool is_soft = !(e->lj[STATE_A].c12 > 0 && e->lj[STATE_B].c12 > 0);
    soft_terms sum = {0.0f, {0.0f, 0.0f}, {0.0f, 0.0f}};
    TERN_UNROLL
    for (int k = 0; k < END_STATES * PARTS; k++) {
        const int state = k / PARTS, part = k % PARTS;
        const lj_pair lj = e->lj[state];
        const float weight = state == STATE_A ? 1.0f - lambdas[part] : lambdas[part];
        const bool acts = part == PART_LJ ? lj.c6 != 0 || lj.c12 != 0 : e->qq[state] != 0;
        if (!acts || (weight == 0 && !slopes))
            continue;
        const float absent = 1.0f - weight, factor = s->power == 2 ? absent : 1.0f;
        const float core = is_soft ? s->alpha[part] * sigma6_of(s, lj) * factor : 0.0f;
        const float soft2 = core * absent > 0 ? cbrtf(r2 * r2 * r2 + core * absent) : r2;
        const pair_terms terms =
            part == PART_LJ ? lj_terms(c, soft2, lj) : coulomb_terms(c, soft2, e->qq[state]);
        float by_weight = terms.energy;
        if (weight != 0) {
            const float pull = weight * terms.force / (soft2 * soft2);
            sum.force += pull * (r2 * r2), sum.energy[part] += weight * terms.energy;
            by_weight += pull * core * ((float)s->power / 6.0f);
        }
        sum.slope[part] += state == STATE_A ? -capped(by_weight) : capped(by_weight);
    }
    return sum;
}

/* Adds a potential of unit charges that has no soft core. */
TERN_INLINE void add_linear(soft_terms *sum, pair_terms unit, const float *qq, float lambda)
{
    const float now = (1.0f - lambda) * qq[STATE_A] + lambda * qq[STATE_B];
    sum->force += now * unit.force, sum->energy[PART_COULOMB] += now * unit.energy;
    sum->slope[PART_COULOMB] += (qq[STATE_B] - qq[STATE_A]) * unit.energy;
}

#endif
