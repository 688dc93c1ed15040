/* LINCS within one team, with a bond to each member.
 *
 * A tile holds whole coupled sets, or a part of a larger one with a halo around it. Each sweep
 * reaches one coupling further, so a halo as deep as there are sweeps leaves the tile's own bonds
 * with the result of solving the whole set (Hess, J. Chem. Theory Comput. 4, 116 (2008)). */
#ifndef TERN_MDLIB_LINCS_TILE_H
#define TERN_MDLIB_LINCS_TILE_H

#include "gpu_utils/kernel.h"
#include "mdlib/constraint_math.h"

enum { TILE_BONDS = 512, END_LINKS = 4, TILE_SHARE = TERN_ON_DEVICE ? 1 : TILE_BONDS };

/* What a tile stores the results of. One bond owns each atom. */
enum { OWNS_ATOM = 1 /* shifted by the end */, OWNS_BOND = 4 };

/* A link is twice the place in the tile of another bond at the same atom, plus that bond's end. */
enum { NO_LINK = 2 * TILE_BONDS };

typedef struct __attribute__((aligned(16))) tile_bond {
    int32_t atoms[2];
    float inverse_masses[2];
    uint16_t links[2][END_LINKS];
    float length, reduced_mass;
    int32_t number; /* among all bonds */
    uint32_t owns;
} tile_bond;

typedef struct __attribute__((aligned(16))) lincs_tile {
    int32_t first, count; /* of its bonds */
    int32_t order;
    float error_limit; /* relative; a length that ends further off is a fault */
} lincs_tile;

typedef struct tile_table {
    const lincs_tile *tiles;
    const tile_bond *bonds;
    int32_t count;  /* 0 if the constraints do not fit into tiles */
    int32_t width;  /* the most bonds in a tile */
    bool has_halos; /* then no tile may overwrite what another reads */
} tile_table;

/* What the members tell each other. The last place stays zero. */
typedef struct tile_board {
    tern_vec4 vectors[TILE_BONDS + 1];
    float terms[2][TILE_BONDS + 1];
} tile_board;

typedef struct tile_member {
    tile_bond bond;
    tern_vec3 direction, unconstrained; /* from atom 1 to atom 0 */
    float matrix[2][END_LINKS];
    float pull;
    tern_vec3 corrections[2]; /* of its atoms */
} tile_member;

/* The caller's nth member has the place team_member() + n. */
#define FOR_MEMBERS(n, tile)                                                                       \
    for (int32_t n = 0; (n) < TILE_SHARE && team_member() + (n) < (tile).count; (n)++)

TERN_INLINE float link_sign(uint32_t link)
{
    return link % 2 ? -1.0f : 1.0f;
}

/* Builds the matrix from the members' directions. */
TERN_INLINE void tile_couple(lincs_tile tile, tile_board *board, tile_member *members)
{
    if (team_member() == 0) {
        board->vectors[TILE_BONDS] = vec4(vec3_zero(), 0.0f);
        board->terms[0][TILE_BONDS] = board->terms[1][TILE_BONDS] = 0.0f;
    }
    FOR_MEMBERS (n, tile)
        board->vectors[team_member() + n] = vec4(members[n].direction, 0.0f);
    team_sync();
    FOR_MEMBERS (n, tile) {
        tile_member *m = &members[n];
        TERN_UNROLL
        for (int k = 0; k < 2 * END_LINKS; k++) {
            const int end = k / END_LINKS;
            const uint32_t link = m->bond.links[end][k % END_LINKS];
            const float weight = m->bond.reduced_mass * m->bond.inverse_masses[end];
            m->matrix[end][k % END_LINKS] =
                link_sign(link) * (end ? weight : -weight) *
                vec3_dot(m->direction, vec3_of(board->vectors[link / 2]));
        }
    }
}

TERN_INLINE tern_vec3 member_bond(const tile_member *m)
{
    return vec3_add(m->unconstrained, vec3_sub(m->corrections[0], m->corrections[1]));
}

/* Adds (A + A^2 + ... + A^order) terms[0] to the pulls. */
TERN_INLINE void tile_expand(lincs_tile tile, tile_board *board, tile_member *members)
{
    team_sync();
    for (int32_t power = 0; power < tile.order; power++) {
        FOR_MEMBERS (n, tile) {
            tile_member *m = &members[n];
            float sums[2] = {0.0f, 0.0f};
            TERN_UNROLL
            for (int k = 0; k < 2 * END_LINKS; k++)
                sums[k % 2] = multiply_add(m->matrix[k % 2][k / 2],
                                           board->terms[power % 2][m->bond.links[k % 2][k / 2] / 2],
                                           sums[k % 2]);
            board->terms[1 - power % 2][team_member() + n] = sums[0] + sums[1];
            m->pull += sums[0] + sums[1];
        }
        team_sync();
    }
}

/* From the pulls to the corrections. */
TERN_INLINE void tile_correct(lincs_tile tile, tile_board *board, tile_member *members)
{
    FOR_MEMBERS (n, tile)
        board->vectors[team_member() + n] =
            vec4(vec3_scale(members[n].direction, members[n].pull), 0.0f);
    team_sync();
    FOR_MEMBERS (n, tile) {
        tile_member *m = &members[n];
        TERN_UNROLL
        for (int end = 0; end < 2; end++) {
            tern_vec3 sum = vec3_scale(m->direction, end ? -m->pull : m->pull);
            TERN_UNROLL
            for (int k = 0; k < END_LINKS; k++) {
                const uint32_t link = m->bond.links[end][k];
                sum = vec3_add_scaled(sum, vec3_of(board->vectors[link / 2]), link_sign(link));
            }
            m->corrections[end] = vec3_scale(sum, -m->bond.inverse_masses[end]);
        }
    }
}

/* Finds the pulls and corrections for the members' unconstrained bonds. */
TERN_INLINE void tile_solve(lincs_tile tile, constraint_goal goal, tile_board *board,
                            tile_member *members, tern_faults *faults)
{
    bool sound = true;
    FOR_MEMBERS (n, tile) {
        members[n].pull = 0.0f;
        members[n].corrections[0] = members[n].corrections[1] = vec3_zero();
    }
    for (int32_t pass = 0; pass <= goal.iterations; pass++) {
        FOR_MEMBERS (n, tile) {
            tile_member *m = &members[n];
            bool solvable = true;
            const float term =
                m->bond.reduced_mass *
                (goal.linear ? vec3_dot(member_bond(m), m->direction)
                             : bond_excess(member_bond(m), m->direction, m->bond.length,
                                           pass == goal.iterations, &solvable));
            sound &= solvable || !(m->bond.owns & OWNS_BOND);
            board->terms[0][team_member() + n] = term;
            m->pull += term;
        }
        tile_expand(tile, board, members);
        tile_correct(tile, board, members);
    }
    FOR_MEMBERS (n, tile) {
        const tile_member *m = &members[n];
        const float error = sqrtf(vec3_norm2(member_bond(m))) - m->bond.length;
        if (!goal.linear && m->bond.owns & OWNS_BOND)
            sound &= fabsf(error) <= tile.error_limit * m->bond.length;
    }
    if (!sound)
        fault_raise(faults, FAULT_CONSTRAINT);
}

#endif
