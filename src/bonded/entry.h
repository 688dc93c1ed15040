/* One entry of a bonded list: from slots to forces. */
#ifndef TERN_BONDED_ENTRY_H
#define TERN_BONDED_ENTRY_H

#include <tern/bonded.h>

#include "bonded/potentials.h"
#include "workspace/slots.h"

TERN_BEGIN_DECLS

/* Work comes in batches of one kind. */
enum { BATCH = 64, MAX_ARITY = 5, MAX_LISTS = TERN_TERM_COULOMB_14 };

typedef struct bonded_list {
    tern_term term;
    int32_t count;
    int32_t end_batch;
    int32_t first_output; /* the number of atoms named in the lists before it */
    int32_t stride;
    const int32_t *atoms;
    const float *parameters; /* as potentials.h takes them */
} bonded_list;

typedef struct bonded_args {
    tern_slots slots;
    tern_cmap cmap;
    int32_t batch_count;
    bonded_list lists[MAX_LISTS];
} bonded_args;

struct tern_bonded {
    tern_pool pool;
    tern_workspace *workspace;
    bonded_args args;
    int32_t list_count, output_count;
    /* The CPU writes each entry's forces apart, and then collects them by atom. */
    tern_vec3 *outputs;
    int32_t *first_output, *atom_outputs;
};

tern_status tern_bonded_prepare_cpu(tern_bonded *self, tern_pool *scratch);
tern_status tern_bonded_compute_cpu(tern_bonded *self, bool energy);
tern_status tern_bonded_compute_cuda(tern_bonded *self, bool energy);

typedef void batch_kernel(const tern_bonded *self, int32_t batch, bool energy);
batch_kernel tern_bonded_batch_portable, tern_bonded_batch_avx2, tern_bonded_batch_avx512;

/* The list of a batch, and the batch's first entry in it. */
TERN_INLINE const bonded_list *batch_list(const bonded_args *a, int32_t batch, int32_t *first)
{
    int k = 0;
    while (batch >= a->lists[k].end_batch)
        k++;
    *first = (batch - (k > 0 ? a->lists[k - 1].end_batch : 0)) * BATCH;
    return &a->lists[k];
}

TERN_INLINE int term_arity(tern_term term)
{
    switch (term) {
    case TERN_TERM_POSITION_RESTRAINT:
        return 1;
    case TERN_TERM_ANGLE:
    case TERN_TERM_GROMOS_ANGLE:
    case TERN_TERM_UREY_BRADLEY:
        return 3;
    case TERN_TERM_PROPER:
    case TERN_TERM_RYCKAERT_BELLEMANS:
    case TERN_TERM_FOURIER:
    case TERN_TERM_IMPROPER:
    case TERN_TERM_PERIODIC_IMPROPER:
        return 4;
    case TERN_TERM_CMAP:
        return 5;
    default:
        return 2;
    }
}

TERN_INLINE float chain_energy(const bonded_args *a, tern_term term, int arity, const tern_vec3 *b,
                               const float *p, tern_vec3 *g, float *coulomb)
{
    if (arity == 2 && term == TERN_TERM_PAIR_14)
        return pair_14(b[0], p, g, coulomb);
    if (arity == 2)
        return term == TERN_TERM_GROMOS_BOND ? gromos_bond(b[0], p, g)
                                             : harmonic_bond(b[0], p[0], p[1], g);
    if (arity == 3 && term == TERN_TERM_UREY_BRADLEY)
        return urey_bradley(b, p, g);
    if (arity == 3)
        return term == TERN_TERM_GROMOS_ANGLE ? gromos_angle(b, p, g) : harmonic_angle(b, p, g);
    if (arity == 5)
        return correction_map(b, p, &a->cmap, g);
    if (term == TERN_TERM_PROPER || term == TERN_TERM_PERIODIC_IMPROPER)
        return periodic_dihedral(b, p, g);
    return term == TERN_TERM_IMPROPER ? harmonic_dihedral(b, p, g) : power_dihedral(b, p, g);
}

/* Its virial is what scaling the box does to the energy, where the anchor follows the box as far
 * as its fractional part says. Only the diagonal is kept: the force does not conserve angular
 * momentum, and no barostat here shears. */
TERN_INLINE tern_vec3 position_restraint(const tern_lattice *lattice, tern_vec3 x, const float *p,
                                         double *tally)
{
    const tern_vec3 fixed = vec3(p[3], p[4], p[5]);
    const tern_vec3 anchor = vec3_add(fixed, vec3_transform(vec3(p[6], p[7], p[8]), &lattice->box));
    const tern_vec3 d = lattice_between(lattice, x, anchor);
    const tern_vec3 f = vec3(-p[0] * d.x, -p[1] * d.y, -p[2] * d.z);
    if (tally) {
        tally[TALLY_FIRST] -= 0.5f * vec3_dot(f, d);
        tally[TERN_XX] -= 0.5f * (d.x + fixed.x) * f.x;
        tally[TERN_YY] -= 0.5f * (d.y + fixed.y) * f.y;
        tally[TERN_ZZ] -= 0.5f * (d.z + fixed.z) * f.z;
    }
    return f;
}

/* Gives an entry's slots and the forces on them. `arity` is known at compile time, and so is
 * whether there is a tally. */
TERN_INLINE void entry_forces(const bonded_args *a, const tern_lattice *lattice,
                              const bonded_list *list, int arity, int32_t entry, int32_t *slots,
                              tern_vec3 *f, double *tally)
{
    const float *p = list->parameters + (size_t)entry * (size_t)list->stride;
    tern_vec3 x[MAX_ARITY], b[MAX_ARITY - 1], g[MAX_ARITY - 1];
    TERN_UNROLL
    for (int k = 0; k < arity; k++) {
        slots[k] = a->slots.place[list->atoms[entry * arity + k]].slot;
        x[k] = slots_position(&a->slots, slots[k]);
    }
    if (arity == 1) {
        f[0] = position_restraint(lattice, x[0], p, tally);
        return;
    }
    TERN_UNROLL
    for (int k = 0; k < arity - 1; k++) {
        b[k] = lattice_between(lattice, x[k + 1], x[k]);
        g[k] = vec3_zero();
    }
    float coulomb = 0.0f;
    const float energy = chain_energy(a, list->term, arity, b, p, g, &coulomb);
    TERN_UNROLL
    for (int k = 0; k < arity; k++)
        f[k] = vec3_sub(k < arity - 1 ? g[k] : vec3_zero(), k > 0 ? g[k - 1] : vec3_zero());
    if (tally) {
        tally[TALLY_FIRST] += energy;
        tally[TALLY_SECOND] += coulomb;
        TERN_UNROLL
        for (int k = 0; k < arity - 1; k++)
            tensor_add_outer(tally, b[k], g[k], 0.5f);
    }
}

TERN_END_DECLS
#endif
