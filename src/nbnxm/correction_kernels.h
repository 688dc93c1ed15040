/* What the pair list leaves out: self energies and the dispersion correction. */
#ifndef TERN_NBNXM_CORRECTION_KERNELS_H
#define TERN_NBNXM_CORRECTION_KERNELS_H

#include "gpu_utils/kernel.h"
#include "nbnxm/list.h"
#include "nbnxm/pair_constants.h"

typedef struct close_energies_args {
    tern_slots slots;
    double self_energy;
    dispersion_terms dispersion;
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
}
TERN_KERNEL(close_energies);

#endif
