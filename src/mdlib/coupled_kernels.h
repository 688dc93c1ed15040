/* The update of the atoms that LINCS constrains, by tiles. A member integrates both atoms of its
 * bond, and stores those that it owns.
 *
 * Without halos that is one launch. With them, a first launch leaves the state as it is for the
 * other tiles to read, and a second one finishes from what the first has noted. */
#ifndef TERN_MDLIB_COUPLED_KERNELS_H
#define TERN_MDLIB_COUPLED_KERNELS_H

#include "mdlib/lincs_tile.h"
#include "mdlib/update_kernels.h"

typedef struct noted_step {
    tern_vec3 v;
    tern_vec3 change; /* the impulse of a stirred atom, and else the correction */
} noted_step;

typedef struct coupled_args {
    update_args update;
    tile_table table;
    noted_step *noted_steps; /* per atom */
    tern_vec3 *noted_bonds;  /* per bond, before the step */
    bool begins, ends;
} coupled_args;

typedef struct coupled_bond {
    atom_step steps[2];
    tern_vec3 before;
} coupled_bond;

TERN_INLINE void coupled_begin(const update_args *a, const tile_member *m, coupled_bond *c)
{
    const tern_lattice lattice = lattice_load(a->lattice);
    steps_begin(a, m->bond.atoms, 2, true, c->steps);
    c->before = lattice_between(&lattice, c->steps[0].x, c->steps[1].x);
}

TERN_INLINE void coupled_resume(const coupled_args *k, tile_member *m, coupled_bond *c)
{
    const update_args *a = &k->update;
    c->before = k->noted_bonds[m->bond.number];
    TERN_UNROLL
    for (int end = 0; end < 2; end++) {
        const int32_t atom = m->bond.atoms[end];
        const noted_step noted = k->noted_steps[atom];
        const atom_step step = {a->stores_slots ? a->slots.place[atom] : no_place(),
                                m->bond.inverse_masses[end],
                                m->bond.owns & OWNS_ATOM << end ? a->x[atom] : vec3_zero(),
                                noted.v,
                                noted.change,
                                frozen_axes(a->frozen, atom),
                                a->noise.friction != NULL};
        c->steps[end] = step;
        m->corrections[end] = noted.change;
    }
}

TERN_INLINE void coupled_note(const coupled_args *k, const tile_member *m, const coupled_bond *c)
{
    if (m->bond.owns & OWNS_BOND)
        k->noted_bonds[m->bond.number] = c->before;
    TERN_UNROLL
    for (int end = 0; end < 2; end++) {
        const atom_step *s = &c->steps[end];
        const noted_step noted = {s->v, s->stirred ? s->impulse : m->corrections[end]};
        if (m->bond.owns & OWNS_ATOM << end)
            k->noted_steps[m->bond.atoms[end]] = noted;
    }
}

TERN_INLINE void coupled_add_sums(const update_args *a, lincs_tile tile, const tile_member *members,
                                  const coupled_bond *bonds)
{
    double sums[CONSTRAINT_SUMS] = {0};
    FOR_MEMBERS (n, tile) {
        const tile_member *m = &members[n];
        if (!(m->bond.owns & OWNS_BOND))
            continue;
        const float force = -m->pull * a->inverse_step * a->inverse_step;
        virial_add(sums, bonds[n].before, vec3_scale(m->direction, force));
        deviation_add(sums, member_bond(m), m->bond.length);
    }
    lanes_add_sums(a->sums, sums, CONSTRAINT_SUMS, a->rule.faults);
}

TERN_INLINE void coupled_stir(const update_args *a, const tile_member *m, coupled_bond *c)
{
    const random_stream stream = noise_stream(a);
    TERN_UNROLL
    for (int end = 0; end < 2; end++)
        step_stir(a, m->bond.atoms[end], &c->steps[end], m->corrections[end],
                  random_normal_vector(stream, (uint32_t)m->bond.atoms[end]));
}

/* The first constraining is round 0, and that after the noise round 1. */
TERN_INLINE void coupled_item(const coupled_args *k, int32_t index)
{
    TEAM_SHARED tile_board board;
    const update_args *a = &k->update;
    const lincs_tile tile = k->table.tiles[index];
    const int32_t first_round = !k->begins, end_round = k->ends && a->noise.friction ? 2 : 1;
    tile_member members[TILE_SHARE];
    coupled_bond bonds[TILE_SHARE];
    FOR_MEMBERS (n, tile) {
        members[n].bond = k->table.bonds[tile.first + team_member() + n];
        if (k->begins)
            coupled_begin(a, &members[n], &bonds[n]);
        else
            coupled_resume(k, &members[n], &bonds[n]);
        members[n].direction = vec3_unit(bonds[n].before);
    }
    if (first_round < end_round)
        tile_couple(tile, &board, members);
    for (int32_t round = first_round; round < end_round; round++) {
        FOR_MEMBERS (n, tile)
            members[n].unconstrained =
                vec3_add(bonds[n].before, vec3_sub(step_move(a, &bonds[n].steps[0]),
                                                   step_move(a, &bonds[n].steps[1])));
        tile_solve(tile, a->goal, &board, members, a->rule.faults);
        if (round == 0 && a->sums)
            coupled_add_sums(a, tile, members, bonds);
        if (round == 0 && a->noise.friction)
            FOR_MEMBERS (n, tile)
                coupled_stir(a, &members[n], &bonds[n]);
    }
    FOR_MEMBERS (n, tile) {
        const tile_member *m = &members[n];
        if (!k->ends)
            coupled_note(k, m, &bonds[n]);
        TERN_UNROLL
        for (int end = 0; end < 2; end++)
            if (k->ends && m->bond.owns & OWNS_ATOM << end)
                step_end(a, m->bond.atoms[end], &bonds[n].steps[end], m->corrections[end], false);
    }
}
TERN_KERNEL(coupled);

#endif
