/* LINCS on batches of whole coupled sets. A team solves a batch for the multipliers alone, and
 * the atoms then collect their corrections. */
#ifndef TERN_MDLIB_LINCS_KERNELS_H
#define TERN_MDLIB_LINCS_KERNELS_H

#include <tern/lincs.h>

#include "gpu_utils/kernel.h"
#include "mdlib/constraint_math.h"
#include "pbc/cell.h"

enum { LINCS_TEAM = 256 };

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

typedef struct lincs_batch {
    int32_t begin, end, order;
    float error_limit; /* relative; a length that ends further off is a fault */
} lincs_batch;

typedef struct lincs_args {
    const lincs_batch *batches;
    const lincs_bond *bonds;
    const int32_t *first_coupling; /* per bond */
    const lincs_link *couplings;
    const int32_t *atoms;            /* those with a constraint */
    const int32_t *first_attachment; /* per such atom */
    const lincs_link *attachments;
    tern_vec3 *direction, *unconstrained; /* per bond, from atom 1 to atom 0 */
    float *pull, *terms[2];
    float *matrix; /* per coupling */
    int32_t iterations;
    float inverse_step;
    tern_faults *faults;
    const tern_lattice *lattice;
    const tern_vec3 *reference;
    tern_vec3 *x, *v;
    tern_sum *sums;
} lincs_args;

typedef lincs_args lincs_solve_args, lincs_move_args, lincs_sums_args;

/* tern_lincs_apply() with the time step's inverse given, which may be zero or negative. */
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

/* Adds (1 + A + A^2 + ...) terms[0] to the pulls. */
TERN_INLINE void lincs_expand(const lincs_args *a, lincs_batch batch)
{
    FOR_BONDS(b, batch)
    a->pull[b] += a->terms[0][b];
    for (int32_t power = 0; power < batch.order; power++) {
        const float *from = power % 2 ? a->terms[1] : a->terms[0];
        float *to = power % 2 ? a->terms[0] : a->terms[1];
        FOR_BONDS(b, batch)
        {
            float term = 0.0f;
            for (int32_t k = a->first_coupling[b]; k < a->first_coupling[b + 1]; k++)
                term = multiply_add(a->matrix[k], from[a->couplings[k].bond], term);
            to[b] = term;
            a->pull[b] += term;
        }
        team_sync();
    }
    team_sync();
}

TERN_INLINE void lincs_solve_item(const lincs_args *a, int32_t index)
{
    const lincs_batch batch = a->batches[index];
    const tern_lattice lattice = lattice_load(a->lattice);
    FOR_BONDS(b, batch)
    {
        const int32_t i = a->bonds[b].atoms[0], j = a->bonds[b].atoms[1];
        a->direction[b] = vec3_unit(lattice_between(&lattice, a->reference[i], a->reference[j]));
        a->unconstrained[b] = lattice_between(&lattice, a->x[i], a->x[j]);
        a->pull[b] = 0.0f;
    }
    team_sync();
    FOR_BONDS(b, batch)
    for (int32_t k = a->first_coupling[b]; k < a->first_coupling[b + 1]; k++)
        a->matrix[k] = -a->bonds[b].reduced_mass * a->couplings[k].weight *
                       vec3_dot(a->direction[b], a->direction[a->couplings[k].bond]);
    bool solvable = true;
    for (int32_t pass = 0; pass <= a->iterations; pass++) {
        FOR_BONDS(b, batch)
        a->terms[0][b] = a->bonds[b].reduced_mass * bond_excess(lincs_current_bond(a, b),
                                                                a->direction[b], a->bonds[b].length,
                                                                pass == a->iterations, &solvable);
        team_sync();
        lincs_expand(a, batch);
    }
    FOR_BONDS(b, batch)
    {
        const float length = sqrtf(vec3_norm2(lincs_current_bond(a, b)));
        if (!(fabsf(length - a->bonds[b].length) <= batch.error_limit * a->bonds[b].length))
            solvable = false;
    }
    if (!solvable)
        fault_raise(a->faults, FAULT_CONSTRAINT);
}
TERN_KERNEL(lincs_solve);

TERN_INLINE void lincs_move_item(const lincs_args *a, int32_t index)
{
    const int32_t atom = a->atoms[index];
    const tern_vec3 move =
        links_move(a, a->attachments, a->first_attachment[index], a->first_attachment[index + 1]);
    if (!(vec3_norm2(move) <= 1.0f)) {
        fault_raise(a->faults, FAULT_CONSTRAINT);
        return;
    }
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
