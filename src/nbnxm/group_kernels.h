/* Pair energies by pair of groups. A second walk over the inner list finds them, so that the force
 * kernels need not know of groups. */
#ifndef TERN_NBNXM_GROUP_KERNELS_H
#define TERN_NBNXM_GROUP_KERNELS_H

#include "nbnxm/correction_kernels.h"

typedef struct group_energies_args {
    pair_view view;
    double self_potential; /* with the prefactor */
} group_energies_args;

/* An atom's energies with the atoms of one group. */
typedef struct group_share {
    double coulomb, lj;
} group_share;

TERN_INLINE float group_lj_energy(const pair_view *v, int32_t types, float r2, float inv_r)
{
    const pair_constants *c = &v->constants;
    const lj_pair lj = v->lj.pairs[types];
    if (c->lj_form != LJ_GENERAL)
        return pair_lj_energy(c, true, r2, inv_r, lj.c6, lj.c12);
    const float c6_mesh = c->has_lj_mesh ? v->lj.c6_mesh[types] : 0.0f;
    return pair_general_lj(c, r2, inv_r, lj.c6, lj.c12, c6_mesh).energy;
}

TERN_INLINE void group_add_listed(const pair_view *v, int32_t slot, group_share *shares)
{
    const pair_constants *c = &v->constants;
    const cluster_run run = v->list.runs[slot / CLUSTER];
    const tern_vec4 own = v->slots.xq[slot];
    const int32_t row = v->slot_type[slot] * v->lj.stride;
    for (int32_t k = 0; k < run.inner_count; k++) {
        const size_t at = run_inner_start(run) + (size_t)k;
        const int32_t other = entry_index(v->list.inner[at]),
                      shift = entry_shift(v->list.inner[at]);
        tern_vec3 p = slots_position(&v->slots, other);
        if (shift != SHIFT_NONE)
            p = vec3_add(p, shift_vector(&v->slots.lattice->box, shift));
        const float r2 = pair_distance2(p.x - own.x, p.y - own.y, p.z - own.z, c->least_distance2);
        if (!(r2 < c->cutoff2) || (k < run.head_count && v->list.masks[at] >> slot % CLUSTER & 1u))
            continue;
        const float inv_r = 1.0f / sqrtf(r2), qq = c->prefactor * own.w * v->slots.xq[other].w;
        group_share *share = &shares[v->slots.groups[v->slots.atom[other]]];
        share->coulomb += pair_coulomb_energy(c, c->degree, r2, inv_r, qq);
        share->lj += group_lj_energy(v, row + v->slot_type[other], r2, inv_r);
    }
}

/* Each atom takes half of an excluded pair. */
TERN_INLINE void group_add_excluded(const pair_view *v, int32_t slot, group_share *shares)
{
    const pair_constants *c = &v->constants;
    const int32_t atom = v->slots.atom[slot];
    for (int32_t e = v->exclusions.first[atom]; e < v->exclusions.first[atom + 1]; e++) {
        const int32_t partner = v->exclusions.partners[e], other = v->slots.place[partner].slot;
        tern_vec3 d = vec3_sub(slots_position(&v->slots, slot), slots_position(&v->slots, other));
        const bool near = excluded_pair_is_near(c, v->slots.lattice, &d);
        const float r2 = vec3_norm2(d);
        float force = 0.0f, energy = 0.0f;
        if (near)
            pair_polynomial(c->centre, c->energy, DEGREE_HIGH, 1, &r2, &energy);
        else
            excluded_pair_far(c, r2, &force, &energy);
        group_share *share = &shares[v->slots.groups[partner]];
        share->coulomb += 0.5f * c->prefactor * v->slots.xq[slot].w * v->slots.xq[other].w * energy;
        if (c->has_lj_mesh)
            share->lj += 0.5f * view_c6_mesh(v, slot, other) * excluded_pair_mesh(c, r2).energy;
    }
}

TERN_INLINE void group_energies_item(const group_energies_args *a, int32_t slot)
{
    const pair_view *v = &a->view;
    const tern_slots *s = &v->slots;
    if (s->atom[slot] < 0)
        return;
    const int32_t own = s->groups[s->atom[slot]];
    group_share shares[TERN_MAX_ENERGY_GROUPS];
    for (int32_t group = 0; group < s->group_count; group++)
        shares[group].coulomb = shares[group].lj = 0.0;
    shares[own].coulomb = 0.5 * a->self_potential * s->xq[slot].w * s->xq[slot].w;
    if (v->constants.has_lj_mesh)
        shares[own].lj =
            0.5 * view_c6_mesh(v, slot, slot) * dispersion_potential(&v->constants.mesh.split, 0.0);
    group_add_listed(v, slot, shares);
    group_add_excluded(v, slot, shares);
    for (int32_t group = 0; group < s->group_count; group++) {
        if (shares[group].coulomb != 0.0)
            sum_add(slots_group_sum(s, own, group, TERN_GROUP_COULOMB), shares[group].coulomb,
                    s->faults);
        if (shares[group].lj != 0.0)
            sum_add(slots_group_sum(s, own, group, TERN_GROUP_LJ), shares[group].lj, s->faults);
    }
}
TERN_KERNEL(group_energies);

#endif
