/* Lambda at a step, and what differs between the states of an alchemical run. */
#ifndef TERN_TOPOLOGY_LAMBDAS_H
#define TERN_TOPOLOGY_LAMBDAS_H

#include <tern/topology.h>

#include "core/inline.h"

/* How far a run whose lambda changes has come along its path. */
TERN_INLINE double lambda_progress(const tern_alchemy *a, int64_t step)
{
    const double start = a->state < 0         ? a->lambda
                         : a->state_count > 1 ? (double)a->state / (a->state_count - 1)
                                              : 0.0;
    return start + a->rate * (double)step;
}

TERN_INLINE double lambda_at(const tern_alchemy *a, int64_t step, int kind)
{
    if (a->rate == 0)
        return a->state < 0 ? a->lambda : a->states[a->state * TERN_LAMBDA_KINDS + kind];
    const double progress = fmin(fmax(lambda_progress(a, step), 0.0), 1.0);
    if (a->state_count == 0)
        return progress;
    const double place = progress * (a->state_count - 1);
    const int32_t row = (int32_t)place, next = min_int(row + 1, a->state_count - 1);
    const double low = a->states[row * TERN_LAMBDA_KINDS + kind];
    return low + (place - row) * (a->states[next * TERN_LAMBDA_KINDS + kind] - low);
}

/* It is exact at both ends, and where they are equal. */
TERN_INLINE float blend(float a, float b, double lambda)
{
    return (float)(a + lambda * ((double)b - a));
}

static inline bool atom_is_perturbed(const tern_system *a, const tern_system *b, size_t i)
{
    return a->charges[i] != b->charges[i] || a->pairs.types[i] != b->pairs.types[i] ||
           a->masses[i] != b->masses[i];
}

/* The states whose energies dhdl.xvg has. */
typedef struct state_range {
    int32_t first, end;
} state_range;

static inline state_range reported_states(const tern_alchemy *a)
{
    const bool all = a->neighbours < 0 || a->state < 0;
    const int32_t reach = min_int(a->neighbours, TERN_MAX_LAMBDA_STATES);
    const state_range range = {all ? 0 : max_int(a->state - reach, 0),
                               all ? a->state_count
                                   : min_int(a->state + reach + 1, a->state_count)};
    return range;
}

#endif
