/* What the pair list leaves out: excluded pairs, self energies and the dispersion correction. */
#ifndef TERN_NBNXM_CORRECTION_KERNELS_H
#define TERN_NBNXM_CORRECTION_KERNELS_H

#include "gpu_utils/kernel.h"
#include "nbnxm/list.h"
#include "nbnxm/pair_scalar.h"
#include "topology/split.h"

/* The virial, then the energy. It is added to the workspace by the closing kernel below. */
enum { EXCLUDED_ENERGY = TERN_COMPONENTS, EXCLUDED_SUMS };

typedef struct excluded_pairs_args {
    tern_slots slots;
    pair_constants constants;
    exclusion_table exclusions;
    tern_sum *sums;
} excluded_pairs_args;

/* Each slot takes its own half of its excluded pairs. A reaction field ends at the cut-off, but
 * the mesh acts at any distance and must be taken off there too. */
TERN_INLINE void excluded_pairs_item(const excluded_pairs_args *a, int32_t slot, double *sums)
{
    const pair_constants *c = &a->constants;
    const tern_vec4 own = a->slots.xq[slot];
    if (own.w == 0.0f)
        return;
    const tern_lattice lattice = *a->slots.lattice;
    const int32_t atom = a->slots.atom[slot], end = a->exclusions.first[atom + 1];
    tern_vec3 f = vec3_zero();
    for (int32_t e = a->exclusions.first[atom]; e < end; e++) {
        const tern_vec4 other = a->slots.xq[a->slots.place[a->exclusions.partners[e]].slot];
        tern_vec3 d = lattice_between(&lattice, vec3_of(own), vec3_of(other));
        float r2 = vec3_norm2(d), force = 0.0f, energy = 0.0f;
        if (r2 >= c->cutoff2) {
            d = lattice_shortest(&lattice, d);
            r2 = vec3_norm2(d);
        }
        if (r2 < c->cutoff2) {
            if (c->degree == DEGREE_HIGH)
                pair_polynomial(c, c->force, DEGREE_HIGH, 1, &r2, &force);
            else
                pair_polynomial(c, c->force, DEGREE_LOW, 1, &r2, &force);
            if (sums)
                pair_polynomial(c, c->energy, DEGREE_HIGH, 1, &r2, &energy);
        } else if (c->has_mesh) {
            force = (float)-split_force(&c->split, r2);
            energy = (float)-split_potential(&c->split, r2);
        }
        const float qq = c->prefactor * own.w * other.w;
        f = vec3_add_scaled(f, d, qq * force);
        if (sums) {
            sums[EXCLUDED_ENERGY] += 0.5f * qq * energy;
            virial_add(sums, d, vec3_scale(d, 0.5f * qq * force));
        }
    }
    slots_add_force(&a->slots, slot, f);
}
TERN_KERNEL(excluded_pairs);

typedef struct close_energies_args {
    tern_slots slots;
    tern_sum *excluded;
    double self_energy;
    dispersion_terms dispersion;
} close_energies_args;

TERN_INLINE void close_energies_item(const close_energies_args *a, int32_t i)
{
    (void)i;
    tern_force_sums *sums = a->slots.sums;
    const double volume = triangular_determinant(&a->slots.lattice->box);
    const double virial = a->dispersion.virial_volume / volume;
    for (int k = 0; k < EXCLUDED_SUMS; k++) {
        fixed_add_atomic(tally_target(sums, k, TERN_TERM_COULOMB, TERN_TERM_COULOMB),
                         a->excluded[k]);
        a->excluded[k] = 0;
    }
    for (int k = TERN_XX; k <= TERN_ZZ; k++)
        sum_add(&sums->virial[k], virial, a->slots.faults);
    sum_add(&sums->dispersion_virial, virial, a->slots.faults);
    sum_add(&sums->terms[TERN_TERM_DISPERSION],
            a->dispersion.energy + a->dispersion.energy_volume / volume, a->slots.faults);
    fixed_add_atomic(&sums->terms[TERN_TERM_COULOMB], fixed_from_double(a->self_energy));
}
TERN_KERNEL(close_energies);

#endif
