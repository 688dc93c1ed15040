#include "topology/degrees.h"

#include <math.h>

#include "core/inline.h"
#include "gpu_utils/pool.h"

static int32_t group_of(const tern_groups *groups, size_t atom)
{
    return groups->of_atom ? groups->of_atom[atom] : 0;
}

static unsigned free_axes(const tern_system *s, size_t atom)
{
    return 7u & ~(s->frozen ? s->frozen[atom] : 0u);
}

/* A constraint takes half a degree from each end, or a whole one if the other has none left. */
static void count_halves(const tern_system *s, int8_t *halves)
{
    for (size_t i = 0; i < s->atom_count; i++)
        halves[i] = (int8_t)(s->masses[i] > 0 ? 2 * count_bits(free_axes(s, i)) : 0);
    for (size_t k = 0; k < s->constraint_count; k++) {
        const int32_t *ends = s->constraints[k].atoms;
        const int8_t had[2] = {halves[ends[0]], halves[ends[1]]};
        for (int end = 0; end < 2; end++)
            halves[ends[end]] = (int8_t)max_int(had[end] - (had[1 - end] > 0 ? 1 : 2), 0);
    }
    for (size_t k = 0; k < 3 * s->water_count; k++) {
        int8_t *own = &halves[s->waters[k / 3].atoms[k % 3]];
        *own = (int8_t)max_int(*own - 2, 0);
    }
}

/* A group whose motion is removed keeps a share of its degrees. A bath keeps the mean share of its
 * particles that are not frozen. */
static void share_out(const tern_system *s, const tern_parameters *p, const int8_t *halves,
                      double *by_bath)
{
    double degrees[TERN_MAX_GROUPS] = {0}, share[TERN_MAX_GROUPS];
    unsigned axes[TERN_MAX_GROUPS] = {0};
    for (size_t i = 0; i < s->atom_count; i++) {
        const int32_t group = group_of(&s->momentum_groups, i);
        by_bath[group_of(&s->temperature_groups, i)] += 0.5 * halves[i];
        degrees[group] += 0.5 * halves[i];
        axes[group] |= s->masses[i] > 0 ? free_axes(s, i) : 0;
    }
    if (p->every.momentum <= 0)
        return;
    for (int32_t group = 0; group < TERN_MAX_GROUPS; group++) {
        const double removed = group >= s->momentum_groups.count ? 0
                               : p->removes_rotation             ? 6
                                                                 : count_bits(axes[group]);
        share[group] = degrees[group] > removed ? 1.0 - removed / degrees[group] : 0.0;
    }
    double kept[TERN_MAX_GROUPS] = {0}, particles[TERN_MAX_GROUPS] = {0};
    for (size_t i = 0; i < s->atom_count; i++) {
        const int32_t bath = group_of(&s->temperature_groups, i);
        if (free_axes(s, i))
            kept[bath] += share[group_of(&s->momentum_groups, i)], particles[bath]++;
    }
    for (int32_t bath = 0; bath < TERN_MAX_GROUPS; bath++)
        by_bath[bath] *= kept[bath] / fmax(particles[bath], 1.0);
}

tern_status tern_count_degrees(tern_context *ctx, const tern_system *s, const tern_parameters *p,
                               double *by_bath)
{
    TERN_TRY(tern_check_atoms(ctx, "constraint", s->constraints, s->constraint_count,
                              sizeof *s->constraints, 2, s->atom_count));
    TERN_TRY(tern_check_atoms(ctx, "water", s->waters, s->water_count, sizeof *s->waters, 3,
                              s->atom_count));
    tern_pool scratch = tern_pool_of(ctx);
    int8_t *halves = tern_pool_host(&scratch, s->atom_count, sizeof *halves);
    if (!halves)
        return TERN_ERR_MEMORY;
    count_halves(s, halves);
    share_out(s, p, halves, by_bath);
    tern_pool_clear(&scratch);
    return TERN_OK;
}
