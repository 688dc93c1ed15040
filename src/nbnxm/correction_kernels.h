/* What the pair list leaves out: the excluded pairs of LJ-PME, self energies and the dispersion
 * correction. */
#ifndef TERN_NBNXM_CORRECTION_KERNELS_H
#define TERN_NBNXM_CORRECTION_KERNELS_H

#include "gpu_utils/kernel.h"
#include "nbnxm/excluded_pair.h"
#include "nbnxm/list.h"
#include "nbnxm/pair_scalar.h"

/* The module as a kernel sees it that takes one slot at a time. */
typedef struct pair_view {
    tern_slots slots;
    pair_list list;
    const int32_t *slot_type;
    lj_table lj;
    exclusion_table exclusions;
    pair_constants constants;
} pair_view;

TERN_INLINE float view_c6_mesh(const pair_view *v, int32_t slot, int32_t other)
{
    return v->lj.c6_mesh[v->slot_type[slot] * v->lj.stride + v->slot_type[other]];
}

/* pair_mesh_terms() at any distance. */
TERN_INLINE pair_terms excluded_pair_mesh(const pair_constants *c, float r2)
{
    if (r2 < c->lj_cutoff2)
        return pair_mesh_terms(c, r2);
    const pair_terms terms = {(float)dispersion_force(&c->mesh.split, r2),
                              (float)dispersion_potential(&c->mesh.split, r2)};
    return terms;
}

/* The virial, then the energy. */
enum { MESH_ENERGY = TERN_COMPONENTS, MESH_SUMS };

typedef struct excluded_mesh_args {
    pair_view view;
    tern_sum *sums;
} excluded_mesh_args;

/* A slot takes its own half of each pair. */
TERN_INLINE void excluded_mesh_item(const excluded_mesh_args *a, int32_t slot, double *sums)
{
    const pair_view *v = &a->view;
    const int32_t atom = v->slots.atom[slot];
    if (atom < 0 || view_c6_mesh(v, slot, slot) == 0.0f)
        return;
    tern_vec3 f = vec3_zero();
    for (int32_t e = v->exclusions.first[atom]; e < v->exclusions.first[atom + 1]; e++) {
        const int32_t other = v->slots.place[v->exclusions.partners[e]].slot;
        const float c6 = view_c6_mesh(v, slot, other);
        if (c6 == 0.0f)
            continue;
        tern_vec3 d = vec3_sub(slots_position(&v->slots, slot), slots_position(&v->slots, other));
        (void)excluded_pair_is_near(&v->constants, v->slots.lattice, &d);
        const pair_terms terms = excluded_pair_mesh(&v->constants, vec3_norm2(d));
        f = vec3_add_scaled(f, d, c6 * terms.force);
        if (sums) {
            sums[MESH_ENERGY] += 0.5f * c6 * terms.energy;
            virial_add(sums, d, vec3_scale(d, 0.5f * c6 * terms.force));
        }
    }
    slots_add_force(&v->slots, slot, f);
}
TERN_KERNEL(excluded_mesh);

typedef struct close_energies_args {
    tern_slots slots;
    double self_energy, lj_self_energy;
    dispersion_terms dispersion;
    tern_sum *mesh_sums; /* NULL without LJ-PME */
} close_energies_args;

TERN_INLINE void close_energies_item(const close_energies_args *a, int32_t i)
{
    (void)i;
    tern_force_sums *sums = a->slots.sums;
    const double volume = triangular_determinant(&a->slots.lattice->box);
    const double virial = a->dispersion.virial_volume / volume;
    for (int k = TERN_XX; k <= TERN_ZZ; k++)
        sum_add(&sums->virial[k], virial, a->slots.faults);
    sum_add(&sums->dispersion_virial, virial, a->slots.faults);
    sum_add(&sums->terms[TERN_TERM_DISPERSION],
            a->dispersion.energy + a->dispersion.energy_volume / volume, a->slots.faults);
    fixed_add_atomic(&sums->terms[TERN_TERM_COULOMB], fixed_from_double(a->self_energy));
    if (!a->mesh_sums)
        return;
    a->mesh_sums[MESH_ENERGY] += fixed_from_double(a->lj_self_energy);
    for (int k = 0; k < MESH_SUMS; k++) {
        fixed_add_atomic(tally_target(sums, k, TERN_TERM_LJ, TERN_TERM_LJ), a->mesh_sums[k]);
        a->mesh_sums[k] = 0;
    }
}
TERN_KERNEL(close_energies);

#endif
