/* Integration and constraints in one pass: an item is a star, a water or a single atom. */
#ifndef TERN_MDLIB_UPDATE_KERNELS_H
#define TERN_MDLIB_UPDATE_KERNELS_H

#include "mdlib/leapfrog_kernels.h"
#include "mdlib/settle_kernels.h"
#include "workspace/slots.h"

/* A centre and its satellites. Unused ones have a zero length. */
typedef struct __attribute__((aligned(16))) star_unit {
    int32_t atoms[1 + MAX_SATELLITES];
    float lengths[MAX_SATELLITES];
    int32_t size; /* atoms */
} star_unit;

typedef struct update_args {
    leapfrog_rule rule;
    const star_unit *stars;
    water_table waters;
    const int32_t *singles; /* first those that LINCS goes on with, last those without mass */
    int32_t star_count, water_count, coupled_count, moving_count;
    int32_t iterations;
    float inverse_step; /* the rule's, or zero if that is */
    bool keep_positions;
    bool on_workspace; /* forces come from the slots, else from f */
    bool stores_slots; /* zeroes those forces and stores the positions there */
    tern_slots slots;
    const tern_lattice *lattice;
    const tern_vec3 *f; /* may be NULL */
    tern_vec3 *v, *x;
    tern_vec3 *trial; /* per atom: the positions that LINCS corrects */
    tern_sum *sums;
} update_args;

typedef update_args commit_args;

typedef struct atom_step {
    tern_place place;
    float inverse_mass;
    tern_vec3 x, v;
} atom_step;

/* Reads only, so that the loads of a unit's atoms can overlap. */
TERN_INLINE atom_step step_begin(const update_args *a, int32_t atom)
{
    atom_step s = {{0, 0}, a->rule.inverse_masses[atom], a->x[atom], a->v[atom]};
    tern_vec3 f = vec3_zero();
    if (a->on_workspace) {
        s.place = a->slots.place[atom];
        f = slots_force(&a->slots, s.place.slot);
    } else if (a->f) {
        f = a->f[atom];
    }
    s.v = leapfrog_kick(&a->rule, atom, s.inverse_mass, s.v, f);
    return s;
}

TERN_INLINE tern_vec3 step_move(const update_args *a, const atom_step *s)
{
    return vec3_scale(s->v, a->rule.time_step);
}

TERN_INLINE void step_store_position(const update_args *a, int32_t atom, tern_place place,
                                     tern_vec3 x)
{
    if (!a->keep_positions)
        a->x[atom] = x;
    if (a->stores_slots)
        slots_set_position(&a->slots, place, x);
}

TERN_INLINE void step_end(const update_args *a, int32_t atom, const atom_step *s,
                          tern_vec3 correction, bool to_trial)
{
    const tern_vec3 move = vec3_add(step_move(a, s), correction);
    const bool sound = move_is_sound(move, a->rule.faults);
    const tern_vec3 x = sound ? vec3_add(s->x, move) : s->x;
    if (a->stores_slots)
        slots_clear_force(&a->slots, s->place.slot);
    if (sound)
        a->v[atom] = vec3_add_scaled(s->v, correction, a->inverse_step);
    if (to_trial)
        a->trial[atom] = x;
    else
        step_store_position(a, atom, s->place, x);
}

/* Takes the atoms' positions and moves. */
TERN_INLINE bool water_solve(const tern_lattice *lattice, const water_shape *shape,
                             const tern_vec3 *x, const tern_vec3 *moves, tern_vec3 *bonds,
                             tern_vec3 *corrections)
{
    bonds[0] = lattice_between(lattice, x[1], x[0]);
    bonds[1] = lattice_between(lattice, x[2], x[0]);
    return settle_solve(shape, bonds, moves, corrections);
}

TERN_INLINE void update_water(const update_args *a, int32_t index, double *sums)
{
    const tern_lattice lattice = lattice_load(a->lattice);
    const water_unit unit = a->waters.units[index];
    const water_shape shape = a->waters.shapes[unit.shape];
    atom_step steps[3];
    tern_vec3 x[3], bonds[2], moves[3], corrections[3];
    TERN_UNROLL
    for (int k = 0; k < 3; k++) {
        steps[k] = step_begin(a, unit.atoms[k]);
        x[k] = steps[k].x;
        moves[k] = step_move(a, &steps[k]);
    }
    if (!water_solve(&lattice, &shape, x, moves, bonds, corrections))
        fault_raise(a->rule.faults, FAULT_CONSTRAINT);
    TERN_UNROLL
    for (int k = 0; k < 3; k++)
        step_end(a, unit.atoms[k], &steps[k], corrections[k], false);
    if (sums)
        settle_add_virial(&shape, bonds, corrections, a->inverse_step, sums);
}

TERN_INLINE void update_star(const update_args *a, int32_t index, double *sums)
{
    enum { SIZE = 1 + MAX_SATELLITES };
    const tern_lattice lattice = lattice_load(a->lattice);
    const star_unit unit = a->stars[index];
    atom_step steps[SIZE];
    float inverse_masses[SIZE];
    tern_vec3 bonds[MAX_SATELLITES], moves[SIZE], corrections[SIZE];
    TERN_UNROLL
    for (int k = 0; k < SIZE; k++) { /* an unused satellite names the centre again */
        steps[k] = step_begin(a, unit.atoms[k]);
        inverse_masses[k] = steps[k].inverse_mass;
        moves[k] = step_move(a, &steps[k]);
        if (k > 0)
            bonds[k - 1] = lattice_between(&lattice, steps[k].x, steps[0].x);
    }
    if (!star_solve(unit.lengths, inverse_masses, a->iterations, bonds, moves, corrections))
        fault_raise(a->rule.faults, FAULT_CONSTRAINT);
    TERN_UNROLL
    for (int k = 0; k < SIZE; k++) {
        if (k >= unit.size)
            continue;
        step_end(a, unit.atoms[k], &steps[k], corrections[k], false);
        if (sums && k > 0) {
            const tern_vec3 change =
                vec3_add(vec3_sub(moves[k], moves[0]), vec3_sub(corrections[k], corrections[0]));
            virial_add(
                sums, bonds[k - 1],
                vec3_scale(corrections[k], a->inverse_step * a->inverse_step / inverse_masses[k]));
            deviation_add(sums, vec3_add(bonds[k - 1], change), unit.lengths[k - 1]);
        }
    }
}

TERN_INLINE void update_item(const update_args *a, int32_t unit, double *sums)
{
    const int32_t water = unit - a->star_count, single = water - a->water_count;
    if (water < 0) {
        update_star(a, unit, sums);
    } else if (single < 0) {
        update_water(a, water, sums);
    } else if (single < a->moving_count) {
        const atom_step step = step_begin(a, a->singles[single]);
        step_end(a, a->singles[single], &step, vec3_zero(), single < a->coupled_count);
    } else {
        slots_clear_force(&a->slots, a->slots.place[a->singles[single]].slot);
    }
}
TERN_KERNEL(update);

/* Takes over the positions that LINCS has corrected. */
TERN_INLINE void commit_item(const update_args *a, int32_t single)
{
    const int32_t atom = a->singles[single];
    const tern_place nowhere = {0, 0};
    step_store_position(a, atom, a->stores_slots ? a->slots.place[atom] : nowhere, a->trial[atom]);
}
TERN_KERNEL(commit);

/* The CPU's loop over a range of units, once per instruction set. */
typedef void update_range(const update_args *a, int32_t begin, int32_t end);
update_range tern_update_units_portable, tern_update_units_avx2, tern_update_units_avx512;

#endif
