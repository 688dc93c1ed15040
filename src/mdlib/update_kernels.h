/* Integration and constraints in one pass: an item is a star, a water or a single atom.
 *
 * Noise, frozen atoms and tolerances are compiled into a kernel of their own, by the constant
 * `general`, so that they cost the plain one no registers. */
#ifndef TERN_MDLIB_UPDATE_KERNELS_H
#define TERN_MDLIB_UPDATE_KERNELS_H

#include <tern/update.h>

#include "core/random.h"
#include "mdlib/frozen.h"
#include "mdlib/leapfrog_kernels.h"
#include "mdlib/settle_kernels.h"
#include "workspace/slots.h"

enum { STAR_SIZE = 1 + MAX_SATELLITES };

/* A centre and its satellites. Unused ones have a zero length. */
typedef struct __attribute__((aligned(16))) star_unit {
    int32_t atoms[STAR_SIZE];
    float lengths[MAX_SATELLITES];
    int32_t size; /* atoms */
} star_unit;

/* A virtual site that is a linear combination of a water's atoms. */
typedef struct __attribute__((aligned(16))) water_site {
    int32_t atom; /* -1 for none */
    float weights[2];
} water_site;

typedef struct update_args {
    leapfrog_rule rule;
    const star_unit *stars;
    water_table waters;
    const int32_t *singles; /* first those that LINCS goes on with, last those without mass */
    int32_t star_count, water_count, coupled_count, moving_count;
    int32_t first_single;          /* those before it are left to tiles */
    const water_site *water_sites; /* per water, if the GPU is to spread and place them */
    constraint_goal goal;
    tern_noise noise;      /* its friction may be NULL */
    const uint8_t *frozen; /* may be NULL */
    float inverse_step;    /* the rule's, or zero if that is */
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

typedef update_args kick_args, stir_args, hold_args, commit_args;

TERN_INLINE bool update_is_general(const update_args *a)
{
    return a->noise.friction || a->frozen || a->goal.tolerance > 0.0f;
}

typedef struct atom_step {
    tern_place place;
    float inverse_mass;
    tern_vec3 x, v;    /* v is the mean over the step */
    tern_vec3 impulse; /* the change of velocity half way */
    uint32_t frozen;
    bool stirred;
} atom_step;

TERN_INLINE tern_place no_place(void)
{
    const tern_place nowhere = {0, 0};
    return nowhere;
}

TERN_INLINE atom_step step_load(const update_args *a, int32_t atom, bool general)
{
    const atom_step s = {a->on_workspace ? a->slots.place[atom] : no_place(),
                         a->rule.inverse_masses[atom],
                         a->x[atom],
                         a->v[atom],
                         {0, 0, 0},
                         general ? frozen_axes(a->frozen, atom) : 0u,
                         false};
    return s;
}

TERN_INLINE tern_vec3 step_force(const update_args *a, int32_t atom, const atom_step *s)
{
    return a->on_workspace ? slots_force(&a->slots, s->place.slot)
           : a->f          ? a->f[atom]
                           : vec3_zero();
}

TERN_INLINE void step_kick(const update_args *a, int32_t atom, atom_step *s, tern_vec3 f)
{
    s->v = frozen_choose(s->frozen, vec3_zero(),
                         leapfrog_kick(&a->rule, atom, s->inverse_mass, s->v, f));
}

TERN_INLINE atom_step step_begin(const update_args *a, int32_t atom, bool general)
{
    atom_step s = step_load(a, atom, general);
    step_kick(a, atom, &s, step_force(a, atom, &s));
    return s;
}

/* The same for up to STAR_SIZE atoms, with their loads under way at once. */
TERN_INLINE void steps_begin(const update_args *a, const int32_t *atoms, int count, bool general,
                             atom_step *steps)
{
    tern_vec3 forces[STAR_SIZE];
    TERN_UNROLL
    for (int k = 0; k < count; k++)
        steps[k] = step_load(a, atoms[k], general);
    TERN_UNROLL
    for (int k = 0; k < count; k++)
        forces[k] = step_force(a, atoms[k], &steps[k]);
    TERN_UNROLL
    for (int k = 0; k < count; k++)
        step_kick(a, atoms[k], &steps[k], forces[k]);
}

TERN_INLINE random_stream noise_stream(const update_args *a)
{
    return random_open(a->noise.seed, RANDOM_LANGEVIN, a->noise.step, 0);
}

TERN_INLINE tern_vec3 langevin_impulse(const update_args *a, int32_t atom, float inverse_mass,
                                       tern_vec3 v, tern_vec3 normal)
{
    const int32_t group = group_of(&a->rule, atom);
    if (group >= a->rule.group_count)
        return vec3_zero();
    const tern_friction friction = a->noise.friction[group];
    return frozen_choose(frozen_axes(a->frozen, atom), vec3_zero(),
                         vec3_add_scaled(vec3_scale(v, -friction.loss), normal,
                                         friction.noise * sqrtf(inverse_mass)));
}

/* Takes in the correction of the first constraining, and adds friction and noise. */
TERN_INLINE void step_stir(const update_args *a, int32_t atom, atom_step *s, tern_vec3 correction,
                           tern_vec3 normal)
{
    const tern_vec3 v = vec3_add_scaled(s->v, correction, a->inverse_step);
    s->impulse = langevin_impulse(a, atom, s->inverse_mass, v, normal);
    s->v = vec3_add_scaled(v, s->impulse, 0.5f);
    s->stirred = true;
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

/* The correction of a stirred atom builds up over the second half of the step. One that goes to
 * trial is frozen again after LINCS. Returns the new position. */
TERN_INLINE tern_vec3 step_end(const update_args *a, int32_t atom, const atom_step *s,
                               tern_vec3 correction, bool to_trial)
{
    const tern_vec3 move =
        frozen_choose(s->frozen, vec3_zero(), vec3_add(step_move(a, s), correction));
    const bool sound = move_is_sound(move, a->rule.faults);
    const tern_vec3 x = sound ? vec3_add(s->x, move) : s->x;
    const tern_vec3 v = s->stirred ? vec3_add_scaled(vec3_add_scaled(s->v, s->impulse, 0.5f),
                                                     correction, 2.0f * a->inverse_step)
                                   : vec3_add_scaled(s->v, correction, a->inverse_step);
    if (a->stores_slots)
        slots_clear_force(&a->slots, s->place.slot);
    if (sound)
        a->v[atom] = frozen_choose(s->frozen, vec3_zero(), v);
    if (to_trial)
        a->trial[atom] = x;
    else
        step_store_position(a, atom, s->place, x);
    return x;
}

/* A wholly frozen water has no virial, even if its shape is off. */
TERN_INLINE bool water_is_frozen(const atom_step *steps)
{
    return (steps[0].frozen & steps[1].frozen & steps[2].frozen) == FROZEN_WHOLLY;
}

/* Begins the step of a unit's atoms. */
TERN_INLINE void unit_begin(const update_args *a, const int32_t *atoms, int size, bool general,
                            atom_step *steps, tern_vec3 *bonds, tern_vec3 *moves)
{
    const tern_lattice lattice = lattice_load(a->lattice);
    steps_begin(a, atoms, size, general, steps); /* an unused satellite names the centre again */
    TERN_UNROLL
    for (int k = 0; k < size; k++) {
        moves[k] = step_move(a, &steps[k]);
        if (k > 0)
            bonds[k - 1] = lattice_between(&lattice, steps[k].x, steps[0].x);
    }
}

TERN_INLINE void unit_stir(const update_args *a, const int32_t *atoms, int size, atom_step *steps,
                           const tern_vec3 *corrections, tern_vec3 *moves)
{
    const random_stream stream = noise_stream(a);
    TERN_UNROLL
    for (int k = 0; k < size; k++) {
        if (k > 0 && atoms[k] == atoms[0])
            continue;
        step_stir(a, atoms[k], &steps[k], corrections[k],
                  random_normal_vector(stream, (uint32_t)atoms[k]));
        moves[k] = step_move(a, &steps[k]);
    }
}

TERN_INLINE void update_water(const update_args *a, int32_t index, double *sums, bool general)
{
    const water_unit unit = a->waters.units[index];
    const water_shape shape = a->waters.shapes[unit.shape];
    atom_step steps[3];
    tern_vec3 bonds[2], moves[3], corrections[3];
    unit_begin(a, unit.atoms, 3, general, steps, bonds, moves);
    bool solved = settle_solve(&shape, bonds, moves, corrections);
    if (sums && !water_is_frozen(steps))
        settle_add_virial(&shape, bonds, corrections, a->inverse_step, sums);
    if (general && a->noise.friction) {
        unit_stir(a, unit.atoms, 3, steps, corrections, moves);
        solved &= settle_solve(&shape, bonds, moves, corrections);
    }
    if (!solved)
        fault_raise(a->rule.faults, FAULT_CONSTRAINT);
    TERN_UNROLL
    for (int k = 0; k < 3; k++)
        step_end(a, unit.atoms[k], &steps[k], corrections[k], false);
}

TERN_INLINE void star_constrain(const update_args *a, const star_unit *unit, constraint_goal goal,
                                const atom_step *steps, const tern_vec3 *bonds,
                                const tern_vec3 *moves, tern_vec3 *corrections)
{
    float inverse_masses[STAR_SIZE];
    TERN_UNROLL
    for (int k = 0; k < STAR_SIZE; k++)
        inverse_masses[k] = steps[k].inverse_mass;
    if (!star_solve(unit->lengths, inverse_masses, goal, bonds, moves, corrections))
        fault_raise(a->rule.faults, FAULT_CONSTRAINT);
}

/* `move` is relative to the centre's. */
TERN_INLINE void satellite_add_sums(const update_args *a, const atom_step *s, tern_vec3 bond,
                                    float length, tern_vec3 move, tern_vec3 correction,
                                    tern_vec3 centre_correction, double *sums)
{
    const tern_vec3 change = vec3_add(move, vec3_sub(correction, centre_correction));
    virial_add(sums, bond,
               vec3_scale(correction, a->inverse_step * a->inverse_step / s->inverse_mass));
    deviation_add(sums, vec3_add(bond, change), length);
}

TERN_INLINE void update_star(const update_args *a, int32_t index, double *sums, bool general)
{
    const star_unit unit = a->stars[index];
    const constraint_goal goal = {a->goal.iterations, general ? a->goal.tolerance : 0.0f, false};
    atom_step steps[STAR_SIZE];
    tern_vec3 bonds[MAX_SATELLITES], moves[STAR_SIZE], corrections[STAR_SIZE];
    unit_begin(a, unit.atoms, STAR_SIZE, general, steps, bonds, moves);
    star_constrain(a, &unit, goal, steps, bonds, moves, corrections);
    TERN_UNROLL
    for (int k = 1; k < STAR_SIZE; k++)
        if (sums && k < unit.size)
            satellite_add_sums(a, &steps[k], bonds[k - 1], unit.lengths[k - 1],
                               vec3_sub(moves[k], moves[0]), corrections[k], corrections[0], sums);
    if (general && a->noise.friction) {
        unit_stir(a, unit.atoms, STAR_SIZE, steps, corrections, moves);
        star_constrain(a, &unit, goal, steps, bonds, moves, corrections);
    }
    TERN_UNROLL
    for (int k = 0; k < STAR_SIZE; k++)
        if (k < unit.size)
            step_end(a, unit.atoms[k], &steps[k], corrections[k], false);
}

TERN_INLINE void update_single(const update_args *a, int32_t single, bool general)
{
    const int32_t atom = a->singles[single];
    const bool coupled = single < a->coupled_count;
    if (single >= a->moving_count) {
        slots_clear_force(&a->slots, a->slots.place[atom].slot);
        return;
    }
    atom_step step = step_begin(a, atom, general);
    if (general && a->noise.friction && !coupled)
        step_stir(a, atom, &step, vec3_zero(),
                  random_normal_vector(noise_stream(a), (uint32_t)atom));
    step_end(a, atom, &step, vec3_zero(), coupled);
}

TERN_INLINE void update_unit(const update_args *a, int32_t unit, double *sums, bool general)
{
    const int32_t water = unit - a->star_count;
    if (water < 0)
        update_star(a, unit, sums, general);
    else if (water < a->water_count)
        update_water(a, water, sums, general);
    else
        update_single(a, water - a->water_count + a->first_single, general);
}

/* Each back end has its own loop over the units. */
TERN_KERNEL(update);

TERN_INLINE void kick_end(const update_args *a, int32_t atom, const atom_step *s,
                          tern_vec3 correction)
{
    a->v[atom] =
        frozen_choose(s->frozen, vec3_zero(), vec3_add_scaled(s->v, correction, a->inverse_step));
}

/* The end of a step of velocity Verlet. */
TERN_INLINE void kick_item(const update_args *a, int32_t index)
{
    const int32_t water = index - a->star_count, single = water - a->water_count;
    atom_step steps[STAR_SIZE];
    tern_vec3 bonds[MAX_SATELLITES], moves[STAR_SIZE], corrections[STAR_SIZE];
    if (water < 0) {
        const star_unit unit = a->stars[index];
        const constraint_goal goal = {0, 0.0f, true};
        unit_begin(a, unit.atoms, STAR_SIZE, true, steps, bonds, moves);
        star_constrain(a, &unit, goal, steps, bonds, moves, corrections);
        TERN_UNROLL
        for (int k = 0; k < STAR_SIZE; k++)
            if (k < unit.size)
                kick_end(a, unit.atoms[k], &steps[k], corrections[k]);
    } else if (single < 0) {
        const water_unit unit = a->waters.units[water];
        unit_begin(a, unit.atoms, 3, true, steps, bonds, moves);
        settle_project(&a->waters.shapes[unit.shape], bonds, moves, corrections);
        TERN_UNROLL
        for (int k = 0; k < 3; k++)
            kick_end(a, unit.atoms[k], &steps[k], corrections[k]);
    } else {
        a->v[a->singles[single]] = step_begin(a, a->singles[single], true).v;
    }
}
TERN_KERNEL(kick);

/* Friction and noise between the two runs of LINCS. */
TERN_INLINE void stir_item(const update_args *a, int32_t single)
{
    const int32_t atom = a->singles[single];
    const tern_vec3 impulse =
        langevin_impulse(a, atom, a->rule.inverse_masses[atom], a->v[atom],
                         random_normal_vector(noise_stream(a), (uint32_t)atom));
    const tern_vec3 move = vec3_scale(impulse, 0.5f * a->rule.time_step);
    if (move_is_sound(move, a->rule.faults)) {
        a->v[atom] = vec3_add(a->v[atom], impulse);
        a->trial[atom] = vec3_add(a->trial[atom], move);
    }
}
TERN_KERNEL(stir);

/* Takes back what LINCS has given to frozen velocities. */
TERN_INLINE void hold_item(const update_args *a, int32_t single)
{
    const int32_t atom = a->singles[single];
    a->v[atom] = frozen_choose(frozen_axes(a->frozen, atom), vec3_zero(), a->v[atom]);
}
TERN_KERNEL(hold);

/* Takes over what LINCS has corrected. */
TERN_INLINE void commit_item(const update_args *a, int32_t single)
{
    const int32_t atom = a->singles[single];
    const tern_vec3 x = frozen_choose(frozen_axes(a->frozen, atom), a->x[atom], a->trial[atom]);
    hold_item(a, single);
    step_store_position(a, atom, a->stores_slots ? a->slots.place[atom] : no_place(), x);
}
TERN_KERNEL(commit);

/* The CPU's loop over a range of units, once per instruction set. */
typedef void update_range(const update_args *a, int32_t begin, int32_t end);
update_range tern_update_units_portable, tern_update_units_avx2, tern_update_units_avx512;

#endif
