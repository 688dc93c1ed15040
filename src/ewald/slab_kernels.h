/* The slab correction: the charges' moments along z, then the forces, then the energy. */
#ifndef TERN_EWALD_SLAB_KERNELS_H
#define TERN_EWALD_SLAB_KERNELS_H

#include "core/units.h"
#include "gpu_utils/kernel.h"
#include "workspace/slots.h"

/* The sums of q z and of q z^2. */
enum { SLAB_FIRST, SLAB_SECOND, SLAB_MOMENTS };

typedef struct slab_args {
    tern_slots slots;
    const int32_t *anchors; /* per atom: the atom whose side of the boundary it counts on */
    tern_sum *sums;         /* zero between steps */
    double prefactor, net_charge;
    bool energy;
} slab_args;

typedef slab_args slab_moments_args, slab_forces_args, close_slab_args;

TERN_INLINE float slab_height(const slab_args *a, int32_t atom)
{
    const tern_slots *s = &a->slots;
    const float z = s->xq[s->place[atom].slot].z, anchor = s->xq[s->place[a->anchors[atom]].slot].z;
    return z - round_small((z - anchor) * s->lattice->inverse.zz) * s->lattice->box.zz;
}

TERN_INLINE double slab_strength(const slab_args *a)
{
    return 2.0 * TERN_PI * a->prefactor / triangular_determinant(&a->slots.lattice->box);
}

TERN_INLINE void slab_moments_item(const slab_args *a, int32_t atom, double *sums)
{
    if (!sums)
        return;
    const double z = slab_height(a, atom), q = a->slots.xq[a->slots.place[atom].slot].w;
    sums[SLAB_FIRST] += q * z;
    sums[SLAB_SECOND] += q * z * z;
}
TERN_KERNEL(slab_moments);

TERN_INLINE void slab_forces_item(const slab_args *a, int32_t atom)
{
    const int32_t slot = a->slots.place[atom].slot;
    const double moment =
        fixed_to_double(a->sums[SLAB_FIRST]) - a->net_charge * slab_height(a, atom);
    const float field = (float)(-2.0 * slab_strength(a) * moment);
    slots_add_force(&a->slots, slot, vec3(0.0f, 0.0f, field * a->slots.xq[slot].w));
}
TERN_KERNEL(slab_forces);

TERN_INLINE void close_slab_item(const slab_args *a, int32_t i)
{
    (void)i;
    const double dipole = fixed_to_double(a->sums[SLAB_FIRST]), q = a->net_charge;
    const double height = a->slots.lattice->box.zz;
    const double spread = fixed_to_double(a->sums[SLAB_SECOND]) + q * height * height / 12.0;
    const double energy = slab_strength(a) * (dipole * dipole - q * spread);
    tern_force_sums *totals = a->slots.sums;
    if (a->energy) {
        /* It grows as the height, and falls as the area. */
        sum_add(&totals->terms[TERN_TERM_MESH], energy, a->slots.faults);
        sum_add(&totals->virial[TERN_XX], -0.5 * energy, a->slots.faults);
        sum_add(&totals->virial[TERN_YY], -0.5 * energy, a->slots.faults);
        sum_add(&totals->virial[TERN_ZZ], 0.5 * energy, a->slots.faults);
    }
    a->sums[SLAB_FIRST] = a->sums[SLAB_SECOND] = 0;
}
TERN_KERNEL(close_slab);

#endif
