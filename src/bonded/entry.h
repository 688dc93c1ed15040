/* One entry of a bonded list: from slots to forces. */
#ifndef TERN_BONDED_ENTRY_H
#define TERN_BONDED_ENTRY_H

#include <tern/bonded.h>

#include "bonded/rare_potentials.h"
#include "workspace/slots.h"

TERN_BEGIN_DECLS

/* Work comes in batches of one kind. */
enum { BATCH = 64, MAX_ARITY = 5, MAX_LISTS = TERN_TERM_COUNT };

typedef struct bonded_list {
    tern_term term;
    int32_t count;
    int32_t end_batch;
    int32_t first_output; /* the number of atoms named in the lists before it */
    uint8_t arity, stride;
    bool rare;
    const int32_t *atoms;
    const float *parameters; /* as potentials.h takes them */
} bonded_list;

/* An atom of a batch, and the places of the batch's forces on it. */
typedef struct __attribute__((aligned(8))) batch_target {
    int32_t atom;
    uint16_t first, count;
} batch_target;

typedef struct bonded_args {
    tern_slots slots;
    tern_cmap cmap;
    int32_t batch_count;
    bonded_list lists[MAX_LISTS];
    /* A GPU collects a batch's forces by atom in shared memory. */
    const uint16_t *places;      /* per atom of each entry */
    const int32_t *first_target; /* per batch, and one more */
    const batch_target *targets;
} bonded_args;

struct tern_bonded {
    tern_pool pool;
    tern_workspace *workspace;
    bonded_args args;
    int32_t list_count, output_count;
    bool has_rare;
    /* The CPU writes each entry's forces apart, and then collects them by atom. */
    tern_vec4 *outputs;
    int32_t *first_output, *atom_outputs;
};

tern_status tern_bonded_find_targets(tern_bonded *self, tern_pool *scratch,
                                     const tern_bonded_list *const *by_term);
tern_status tern_bonded_prepare_cpu(tern_bonded *self, tern_pool *scratch);
tern_status tern_bonded_compute_cpu(tern_bonded *self, bool energy);
tern_status tern_bonded_compute_cuda(tern_bonded *self, bool energy);

typedef struct bonded_entry {
    tern_term term;
    const int32_t *atoms; /* NULL for none; they live as long as the module */
    float force;          /* on the atom that feels the most */
} bonded_entry;

/* The entry with the largest force at the workspace's positions. Only for a CPU context. */
bonded_entry tern_bonded_strongest(const tern_bonded *self);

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

/* Where the CPU keeps the force on an entry's first atom. Those on the others follow BATCH apart.
 */
static inline size_t entry_output(const bonded_args *a, const bonded_list *list, int32_t entry)
{
    return (size_t)list->first_output + (size_t)(list - a->lists) * BATCH * MAX_ARITY +
           (size_t)(entry - entry % BATCH) * list->arity + (size_t)(entry % BATCH);
}

/* Where a list's two energies go. Only pairs have a second. */
TERN_INLINE tern_term first_energy(const bonded_list *list)
{
    return list->term == TERN_TERM_LISTED_PAIR ? TERN_TERM_LJ : list->term;
}

TERN_INLINE tern_term second_energy(const bonded_list *list)
{
    return list->term == TERN_TERM_LISTED_PAIR ? TERN_TERM_COULOMB : TERN_TERM_COULOMB_14;
}

/* From the parameters of terms.h to those of potentials.h. `out` begins as a copy. */
TERN_INLINE void adapt_parameters(tern_term term, const float *p, float *out)
{
    if (term == TERN_TERM_PROPER || term == TERN_TERM_PERIODIC_IMPROPER) {
        const float phase = p[2] < 0 ? -p[0] : p[0];
        out[0] = p[1], out[1] = p[1] * cosf(phase), out[2] = p[1] * sinf(phase),
        out[3] = fabsf(p[2]);
    } else if (term == TERN_TERM_FOURIER) {
        out[0] = p[1] + 0.5f * (p[0] + p[2]);
        out[1] = 1.5f * p[2] - 0.5f * p[0];
        out[2] = 4.0f * p[3] - p[1];
        out[3] = -2.0f * p[2], out[4] = -4.0f * p[3], out[5] = 0.0f;
    } else if (term == TERN_TERM_RESTRICTED_ANGLE || term == TERN_TERM_RESTRICTED_DIHEDRAL) {
        out[0] = cosf(p[0]);
    }
}

/* The kinds that common_energy() and position_restraint() cover. The kernels have a variant for
 * these alone, so that the others cost them neither registers nor branches. */
static inline bool term_is_common(tern_term term)
{
    switch (term) {
    case TERN_TERM_BOND:
    case TERN_TERM_GROMOS_BOND:
    case TERN_TERM_SPRING:
    case TERN_TERM_ANGLE:
    case TERN_TERM_GROMOS_ANGLE:
    case TERN_TERM_UREY_BRADLEY:
    case TERN_TERM_PROPER:
    case TERN_TERM_RYCKAERT_BELLEMANS:
    case TERN_TERM_FOURIER:
    case TERN_TERM_IMPROPER:
    case TERN_TERM_PERIODIC_IMPROPER:
    case TERN_TERM_CMAP:
    case TERN_TERM_PAIR_14:
    case TERN_TERM_POSITION_RESTRAINT:
        return true;
    default:
        return false;
    }
}

TERN_INLINE float common_energy(const bonded_args *a, tern_term term, int arity, const tern_vec3 *b,
                                const float *p, tern_vec3 *g, float *coulomb)
{
    if (arity == 2 && term == TERN_TERM_PAIR_14)
        return listed_pair(b[0], p, a->slots.softening, g, coulomb);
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
        return periodic_dihedral(b, p, false, g);
    return term == TERN_TERM_IMPROPER ? harmonic_dihedral(b, p, g) : power_dihedral(b, p, g);
}

TERN_INLINE float rare_bond(const tern_slots *slots, tern_term term, tern_vec3 b, const float *p,
                            tern_vec3 *g, float *coulomb)
{
    switch (term) {
    case TERN_TERM_MORSE:
        return morse_bond(b, p, g);
    case TERN_TERM_CUBIC_BOND:
        return cubic_bond(b, p, g);
    case TERN_TERM_FENE:
        return fene_bond(b, p, slots->faults, g);
    case TERN_TERM_BOND_RESTRAINT:
        return bond_restraint(b, p, g);
    case TERN_TERM_LISTED_PAIR:
        return listed_pair(b, p, slots->softening, g, coulomb);
    default: {
        tern_vec3 on_axis = vec3_zero();
        return angle_restraint(b, vec3(0.0f, 0.0f, 1.0f), p, g, &on_axis);
    }
    }
}

TERN_INLINE float rare_angle(tern_term term, const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    switch (term) {
    case TERN_TERM_RESTRICTED_ANGLE:
        return restricted_angle(b, p, g);
    case TERN_TERM_LINEAR_ANGLE:
        return linear_angle(b, p, g);
    case TERN_TERM_BOND_BOND:
        return bond_bond(b, p, g);
    case TERN_TERM_BOND_ANGLE:
        return bond_angle(b, p, g);
    default:
        return quartic_angle(b, p, g);
    }
}

TERN_INLINE float rare_dihedral(tern_term term, const tern_vec3 *b, const float *p, tern_vec3 *g)
{
    switch (term) {
    case TERN_TERM_RESTRICTED_DIHEDRAL:
        return restricted_dihedral(b, p, g);
    case TERN_TERM_BENDING_TORSION:
        return bending_torsion(b, p, g);
    case TERN_TERM_DIHEDRAL_RESTRAINT:
        return dihedral_restraint(b, p, g);
    default:
        return angle_restraint(b[0], b[2], p, &g[0], &g[2]);
    }
}

/* a - b at any distance. In a triclinic box the quick image of a long vector may not be the
 * shortest. */
TERN_INLINE tern_vec3 shortest_between(const tern_lattice *lattice, tern_vec3 a, tern_vec3 b)
{
    const tern_triangular *box = &lattice->box;
    const float flat = box->xx < box->yy ? box->xx : box->yy;
    const float width = flat < box->zz ? flat : box->zz;
    const tern_vec3 d = lattice_between(lattice, a, b);
    if (__builtin_expect(vec3_norm2(d) > 0.25f * width * width, 0))
        return lattice_shortest(lattice, d);
    return d;
}

/* The force on an atom that is tied to an anchor. Its virial is what scaling the box does to the
 * energy, where the anchor follows the box as far as its fractional part says. Only the diagonal
 * is kept, as in GROMACS: the force does not conserve angular momentum. */
TERN_INLINE tern_vec3 anchor_force(const tern_lattice *lattice, bool flat, tern_vec3 x,
                                   const float *p, double *tally)
{
    const tern_vec3 fixed = vec3(p[3], p[4], p[5]);
    const tern_vec3 anchor = vec3_add(fixed, vec3_transform(vec3(p[6], p[7], p[8]), &lattice->box));
    const tern_vec3 d = shortest_between(lattice, x, anchor);
    tern_vec3 g;
    const float energy = flat ? flat_bottom(d, p, &g) : position_restraint(d, p, &g);
    if (tally) {
        tally[TALLY_FIRST] += energy;
        tally[TERN_XX] += 0.5f * (d.x + fixed.x) * g.x;
        tally[TERN_YY] += 0.5f * (d.y + fixed.y) * g.y;
        tally[TERN_ZZ] += 0.5f * (d.z + fixed.z) * g.z;
    }
    return vec3_scale(g, -1.0f);
}

TERN_INLINE void add_to_groups(const tern_slots *s, tern_term term, const int32_t *atoms, float lj,
                               float coulomb)
{
    const bool is_14 = term == TERN_TERM_PAIR_14;
    if (s->group_count == 0 || !(is_14 || term == TERN_TERM_LISTED_PAIR))
        return;
    const int32_t i = s->groups[atoms[0]], j = s->groups[atoms[1]];
    sum_add(slots_group_sum(s, i, j, is_14 ? TERN_GROUP_LJ_14 : TERN_GROUP_LJ), lj, s->faults);
    sum_add(slots_group_sum(s, i, j, is_14 ? TERN_GROUP_COULOMB_14 : TERN_GROUP_COULOMB), coulomb,
            s->faults);
}

/* Gives an entry's slots and the forces on them. `arity` and `rare` are the list's, but known at
 * compile time. */
TERN_INLINE void entry_forces(const bonded_args *a, const tern_lattice *lattice,
                              const bonded_list *list, int arity, bool rare, int32_t entry,
                              int32_t *slots, tern_vec3 *f, double *tally)
{
    const float *p = list->parameters + (size_t)entry * list->stride;
    const int32_t *atoms = list->atoms + (size_t)entry * (size_t)arity;
    tern_vec3 x[MAX_ARITY], b[MAX_ARITY - 1], g[MAX_ARITY - 1];
    TERN_UNROLL
    for (int k = 0; k < arity; k++) {
        slots[k] = a->slots.place[atoms[k]].slot;
        x[k] = slots_position(&a->slots, slots[k]);
    }
    if (arity == 1) {
        f[0] = anchor_force(lattice, rare, x[0], p, tally);
        return;
    }
    TERN_UNROLL
    for (int k = 0; k < arity - 1; k++) {
        b[k] = rare || arity == 2 ? shortest_between(lattice, x[k + 1], x[k])
                                  : lattice_between(lattice, x[k + 1], x[k]);
        g[k] = vec3_zero();
    }
    float coulomb = 0.0f;
    const float energy = !rare        ? common_energy(a, list->term, arity, b, p, g, &coulomb)
                         : arity == 2 ? rare_bond(&a->slots, list->term, b[0], p, g, &coulomb)
                         : arity == 3 ? rare_angle(list->term, b, p, g)
                                      : rare_dihedral(list->term, b, p, g);
    TERN_UNROLL
    for (int k = 0; k < arity; k++)
        f[k] = vec3_sub(k < arity - 1 ? g[k] : vec3_zero(), k > 0 ? g[k - 1] : vec3_zero());
    if (tally) {
        tally[TALLY_FIRST] += energy;
        tally[TALLY_SECOND] += coulomb;
        TERN_UNROLL
        for (int k = 0; k < arity - 1; k++)
            tensor_add_outer(tally, b[k], g[k], 0.5f);
        if (arity == 2)
            add_to_groups(&a->slots, list->term, atoms, energy, coulomb);
    }
}

TERN_END_DECLS
#endif
