/* LINCS and SHAKE on arrays of positions. They solve for the multipliers alone, and the atoms then
 * collect their corrections. Where the constraints do not fit into tiles, each of LINCS's sweeps
 * over the bonds is a launch. */
#ifndef TERN_MDLIB_LINCS_KERNELS_H
#define TERN_MDLIB_LINCS_KERNELS_H

#include <tern/lincs.h>

#include "mdlib/lincs_tile.h"
#include "pbc/cell.h"

enum { BATCH_BONDS = 128, SHAKE_TEAM = 1024 };

typedef struct lincs_bond {
    int32_t atoms[2];
    float length;
    float reduced_mass;
} lincs_bond;

/* A unit pull on `bond` moves an atom, or changes another bond, by -weight along its direction. */
typedef struct lincs_link {
    int32_t bond;
    float weight;
} lincs_link;

/* Small sets of one order, or a single larger one. */
typedef struct lincs_batch {
    int32_t begin, end, order;
    int32_t colour_count;
    float error_limit; /* relative; a length that ends further off is a fault */
} lincs_batch;

/* The bonds set by set, on the host. */
typedef struct bond_graph {
    const float *masses;
    const lincs_bond *bonds;
    const int32_t *first; /* per bond */
    const lincs_link *links;
    const lincs_batch *batches;
    int32_t bond_count, batch_count;
} bond_graph;

/* Uploads the tiles into `pool`. */
TERN_C_LINKAGE tern_status tern_lincs_cut(tern_pool *pool, tern_pool *scratch,
                                          const bond_graph *graph, int32_t iterations,
                                          tile_table *table);

TERN_C_LINKAGE tile_table tern_lincs_tiles(const tern_lincs *self);

typedef struct lincs_args {
    tile_table table;
    const lincs_batch *batches;
    const lincs_bond *bonds;
    const int32_t *batch_of, *colours; /* per bond; those of one colour share no atom */
    const int32_t *first_coupling;     /* per bond */
    const lincs_link *couplings;
    const int32_t *atoms;            /* those with a constraint */
    const int32_t *first_attachment; /* per such atom */
    const lincs_link *attachments;
    tern_vec3 *direction, *unconstrained; /* per bond, from atom 1 to atom 0 */
    float *pull, *terms[2];
    float *matrix; /* per coupling */
    constraint_goal goal;
    int32_t pass, sweep; /* of a launch of lincs_sweep */
    float inverse_step;
    tern_faults *faults;
    const tern_lattice *lattice;
    const tern_vec3 *reference;
    tern_vec3 *x, *v;
    tern_sum *sums;
} lincs_args;

typedef lincs_args lincs_solve_args, lincs_move_args, lincs_sums_args, lincs_sweep_args, shake_args;

/* tern_lincs_apply() with the time step's inverse given, which may be zero or negative.
 * Without `x` it takes the components along the bonds of `reference` out of `v`. */
TERN_C_LINKAGE tern_status tern_lincs_run(tern_lincs *self, const tern_lattice *lattice,
                                          const tern_vec3 *reference, tern_vec3 *x, tern_vec3 *v,
                                          float inverse_step, tern_sum *sums);

TERN_INLINE tern_vec3 links_move(const lincs_args *a, const lincs_link *links, int32_t begin,
                                 int32_t end)
{
    tern_vec3 move = vec3_zero();
    for (int32_t k = begin; k < end; k++)
        move = vec3_add_scaled(move, a->direction[links[k].bond],
                               -links[k].weight * a->pull[links[k].bond]);
    return move;
}

TERN_INLINE tern_vec3 lincs_current_bond(const lincs_args *a, int32_t b)
{
    const tern_vec3 others =
        links_move(a, a->couplings, a->first_coupling[b], a->first_coupling[b + 1]);
    return vec3_add(a->unconstrained[b], vec3_add_scaled(others, a->direction[b],
                                                         -a->pull[b] / a->bonds[b].reduced_mass));
}

#define FOR_BONDS(b, batch)                                                                        \
    for (int32_t b = (batch).begin + team_member(); (b) < (batch).end; (b) += team_size())

TERN_INLINE void lincs_load(const lincs_args *a, const int32_t *atoms, tern_vec3 *direction,
                            tern_vec3 *unconstrained)
{
    const tern_lattice lattice = lattice_load(a->lattice);
    const int32_t i = atoms[0], j = atoms[1];
    *direction = vec3_unit(lattice_between(&lattice, a->reference[i], a->reference[j]));
    *unconstrained = a->goal.linear ? vec3_scale(vec3_sub(a->v[i], a->v[j]), 1.0f / a->inverse_step)
                                    : lattice_between(&lattice, a->x[i], a->x[j]);
}

TERN_INLINE void lincs_prepare(const lincs_args *a, int32_t b)
{
    lincs_load(a, a->bonds[b].atoms, &a->direction[b], &a->unconstrained[b]);
    a->pull[b] = 0.0f;
}

/* Starts a pass, which adds (1 + A + A^2 + ...) terms[0] to the pulls. */
TERN_INLINE void lincs_measure(const lincs_args *a, int32_t b, int32_t pass)
{
    const lincs_bond bond = a->bonds[b];
    for (int32_t k = a->first_coupling[b]; pass == 0 && k < a->first_coupling[b + 1]; k++)
        a->matrix[k] = -bond.reduced_mass * a->couplings[k].weight *
                       vec3_dot(a->direction[b], a->direction[a->couplings[k].bond]);
    const tern_vec3 now = lincs_current_bond(a, b);
    bool solvable = true;
    a->terms[0][b] =
        bond.reduced_mass * (a->goal.linear ? vec3_dot(now, a->direction[b])
                                            : bond_excess(now, a->direction[b], bond.length,
                                                          pass == a->goal.iterations, &solvable));
    if (!solvable)
        fault_raise(a->faults, FAULT_CONSTRAINT);
}

/* Adds the term of A^(power + 1), and at power 0 also the one before it. */
TERN_INLINE void lincs_expand(const lincs_args *a, int32_t b, int32_t power, int32_t order)
{
    const float *from = power % 2 ? a->terms[1] : a->terms[0];
    float *to = power % 2 ? a->terms[0] : a->terms[1];
    float term = 0.0f;
    for (int32_t k = a->first_coupling[b]; power < order && k < a->first_coupling[b + 1]; k++)
        term = multiply_add(a->matrix[k], from[a->couplings[k].bond], term);
    to[b] = term;
    a->pull[b] = (power == 0 ? a->pull[b] + from[b] : a->pull[b]) + term;
}

TERN_INLINE void lincs_check(const lincs_args *a, int32_t b, float error_limit)
{
    const float error = sqrtf(vec3_norm2(lincs_current_bond(a, b))) - a->bonds[b].length;
    if (!a->goal.linear && !(fabsf(error) <= error_limit * a->bonds[b].length))
        fault_raise(a->faults, FAULT_CONSTRAINT);
}

TERN_INLINE void lincs_solve_item(const lincs_args *a, int32_t index)
{
    TEAM_SHARED tile_board board;
    const lincs_tile tile = a->table.tiles[index];
    tile_member members[TILE_SHARE];
    FOR_MEMBERS (n, tile) {
        tile_member *m = &members[n];
        m->bond = a->table.bonds[tile.first + team_member() + n];
        lincs_load(a, m->bond.atoms, &m->direction, &m->unconstrained);
    }
    tile_couple(tile, &board, members);
    tile_solve(tile, a->goal, &board, members, a->faults);
    FOR_MEMBERS (n, tile) {
        const tile_member *m = &members[n];
        if (m->bond.owns & OWNS_BOND) {
            a->direction[m->bond.number] = m->direction;
            a->unconstrained[m->bond.number] = m->unconstrained;
            a->pull[m->bond.number] = m->pull;
        }
    }
}
TERN_KERNEL(lincs_solve);

/* A sweep from 0 on is that power of the expansion. */
enum { SWEEP_PREPARE = -3, SWEEP_CHECK, SWEEP_MEASURE };

TERN_INLINE void lincs_sweep_item(const lincs_args *a, int32_t b)
{
    if (a->sweep == SWEEP_PREPARE)
        lincs_prepare(a, b);
    else if (a->sweep == SWEEP_MEASURE)
        lincs_measure(a, b, a->pass);
    else if (a->sweep == SWEEP_CHECK)
        lincs_check(a, b, a->batches[a->batch_of[b]].error_limit);
    else
        lincs_expand(a, b, a->sweep, a->batches[a->batch_of[b]].order);
}
TERN_KERNEL(lincs_sweep);

/* Corrects one bond as if it were alone, and returns whether it was within the tolerance. */
TERN_INLINE bool shake_bond(const lincs_args *a, int32_t b)
{
    const lincs_bond bond = a->bonds[b];
    const tern_vec3 now = lincs_current_bond(a, b);
    const float along = vec3_dot(now, a->direction[b]);
    const float error =
        a->goal.linear ? along : 0.5f * (vec3_norm2(now) / bond.length - bond.length);
    const float slope = a->goal.linear ? 1.0f : fmaxf(along / bond.length, 0.25f);
    a->pull[b] += bond.reduced_mass * error / slope;
    return fabsf(error) <= a->goal.tolerance * bond.length && (a->goal.linear || along > 0.0f);
}

TERN_INLINE void shake_item(const lincs_args *a, int32_t index)
{
    TEAM_SHARED int32_t unfinished; /* the last sweep that found a bond out of tolerance */
    const lincs_batch batch = a->batches[index];
    if (team_member() == 0)
        unfinished = -1;
    FOR_BONDS (b, batch)
        lincs_prepare(a, b);
    for (int32_t sweep = 0; sweep < MAX_SWEEPS; sweep++) {
        bool close = true;
        for (int32_t colour = 0; colour < batch.colour_count; colour++) {
            team_sync();
            FOR_BONDS (b, batch)
                if (a->colours[b] == colour && !shake_bond(a, b))
                    close = false;
        }
        if (!close)
            unfinished = sweep;
        team_sync();
        if (unfinished != sweep)
            return;
    }
    fault_raise(a->faults, FAULT_CONSTRAINT);
}
TERN_KERNEL(shake);

TERN_INLINE void lincs_move_item(const lincs_args *a, int32_t index)
{
    const int32_t atom = a->atoms[index];
    const tern_vec3 move =
        links_move(a, a->attachments, a->first_attachment[index], a->first_attachment[index + 1]);
    if (!(vec3_norm2(move) <= 1.0f)) {
        fault_raise(a->faults, FAULT_CONSTRAINT);
        return;
    }
    if (a->x)
        a->x[atom] = vec3_add(a->x[atom], move);
    if (a->v)
        a->v[atom] = vec3_add_scaled(a->v[atom], move, a->inverse_step);
}
TERN_KERNEL(lincs_move);

TERN_INLINE void lincs_sums_item(const lincs_args *a, int32_t b, double *sums)
{
    if (!sums)
        return;
    const tern_lattice lattice = lattice_load(a->lattice);
    const lincs_bond bond = a->bonds[b];
    const tern_vec3 arm =
        lattice_between(&lattice, a->reference[bond.atoms[0]], a->reference[bond.atoms[1]]);
    const float force = -a->pull[b] * a->inverse_step * a->inverse_step;
    virial_add(sums, arm, vec3_scale(a->direction[b], force));
    deviation_add(sums, lincs_current_bond(a, b), bond.length);
}
TERN_KERNEL(lincs_sums);

#endif
