#ifndef TERN_MDLIB_LEAPFROG_KERNELS_H
#define TERN_MDLIB_LEAPFROG_KERNELS_H

#include <tern/leapfrog.h>

#include "core/vec.h"
#include "gpu_utils/kernel.h"
#include "gpu_utils/pool.h"

typedef struct leapfrog_rule {
    const float *inverse_masses; /* zero for an atom without mass */
    const uint8_t *groups;       /* may be NULL */
    int32_t group_count;         /* an atom in a later group is in none */
    tern_velocity_scaling scaling;
    float time_step;
    float kick_time; /* for which the forces act */
    tern_faults *faults;
} leapfrog_rule;

/* Checks the masses and uploads a rule without scaling into `pool`. */
TERN_C_LINKAGE tern_status tern_leapfrog_rule(tern_pool *pool, tern_pool *scratch, double time_step,
                                              size_t atom_count, const float *masses,
                                              const uint8_t *groups, leapfrog_rule *rule);

TERN_INLINE int32_t group_of(const leapfrog_rule *rule, int32_t atom)
{
    return rule->groups ? rule->groups[atom] : 0;
}

TERN_INLINE tern_vec3 scale_by_group(const leapfrog_rule *rule, const float *scales, int32_t atom,
                                     tern_vec3 v)
{
    if (!scales)
        return v;
    const int32_t group = group_of(rule, atom);
    return group < rule->group_count ? vec3_scale(v, scales[group]) : v;
}

TERN_INLINE tern_vec3 leapfrog_kick(const leapfrog_rule *rule, int32_t atom, float inverse_mass,
                                    tern_vec3 v, tern_vec3 f)
{
    tern_vec3 next = scale_by_group(rule, rule->scaling.scales, atom, v);
    if (rule->scaling.drag)
        next = vec3_sub(next, vec3_transform_transposed(v, rule->scaling.drag));
    next = vec3_add_scaled(next, f, inverse_mass * rule->kick_time);
    return scale_by_group(rule, rule->scaling.final_scales, atom, next);
}

/* A move that fails is not made, so positions stay finite whatever the forces do. */
TERN_INLINE bool move_is_sound(tern_vec3 move, tern_faults *faults)
{
    const bool sound = vec3_norm2(move) <= 1.0f;
    if (!sound)
        fault_raise(faults, FAULT_MOVE);
    return sound;
}

typedef struct leapfrog_args {
    leapfrog_rule rule;
    const tern_vec3 *f;
    tern_vec3 *v, *x;
} leapfrog_args;

TERN_INLINE void leapfrog_item(const leapfrog_args *a, int32_t atom)
{
    const float inverse_mass = a->rule.inverse_masses[atom];
    if (inverse_mass == 0.0f)
        return;
    const tern_vec3 v = leapfrog_kick(&a->rule, atom, inverse_mass, a->v[atom], a->f[atom]);
    const tern_vec3 move = vec3_scale(v, a->rule.time_step);
    if (move_is_sound(move, a->rule.faults)) {
        a->v[atom] = v;
        a->x[atom] = vec3_add(a->x[atom], move);
    }
}
TERN_KERNEL(leapfrog);

#endif
