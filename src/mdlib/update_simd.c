/* The update on the CPU. This file is compiled once per instruction set. */
#include "core/simd.h"

#include "mdlib/update_kernels.h"

enum { BATCH = 16 };

/* A vector of each of a batch's waters, component by component. */
typedef struct column {
    float x[BATCH], y[BATCH], z[BATCH];
} column;

TERN_INLINE tern_vec3 column_get(const column *c, int i)
{
    return vec3(c->x[i], c->y[i], c->z[i]);
}

TERN_INLINE void column_set(column *c, int i, tern_vec3 v)
{
    c->x[i] = v.x, c->y[i] = v.y, c->z[i] = v.z;
}

typedef struct water_batch {
    column x[3], moves[3], bonds[2], corrections[3];
    int32_t solved[BATCH];
} water_batch;

/* Without branches or indirection, so that the compiler vectorises it. */
static void solve_batch(tern_lattice lattice, water_shape shape, water_batch *b)
{
    for (int i = 0; i < BATCH; i++) {
        tern_vec3 x[3], moves[3], bonds[2], corrections[3];
        TERN_UNROLL
        for (int k = 0; k < 3; k++)
            x[k] = column_get(&b->x[k], i), moves[k] = column_get(&b->moves[k], i);
        b->solved[i] = water_solve(&lattice, &shape, x, moves, bonds, corrections);
        TERN_UNROLL
        for (int k = 0; k < 3; k++) {
            column_set(&b->corrections[k], i, corrections[k]);
            if (k < 2)
                column_set(&b->bonds[k], i, bonds[k]);
        }
    }
}

/* update_water() for waters of one shape. */
TERN_INLINE void update_batch(const update_args *a, const water_unit *units, double *sums)
{
    const water_shape shape = a->waters.shapes[units->shape];
    atom_step steps[BATCH][3];
    water_batch b;
    for (int i = 0; i < 3 * BATCH && a->on_workspace; i++)
        for (size_t axis = 0; axis < 3; axis++)
            __builtin_prefetch(a->slots.force + axis * (size_t)a->slots.capacity +
                               a->slots.place[units[i / 3].atoms[i % 3]].slot);
    for (int i = 0; i < BATCH; i++) {
        TERN_UNROLL
        for (int k = 0; k < 3; k++) {
            steps[i][k] = step_begin(a, units[i].atoms[k]);
            column_set(&b.x[k], i, steps[i][k].x);
            column_set(&b.moves[k], i, step_move(a, &steps[i][k]));
        }
    }
    solve_batch(lattice_load(a->lattice), shape, &b);
    for (int i = 0; i < BATCH; i++) {
        tern_vec3 corrections[3];
        if (!b.solved[i])
            fault_raise(a->rule.faults, FAULT_CONSTRAINT);
        TERN_UNROLL
        for (int k = 0; k < 3; k++) {
            corrections[k] = column_get(&b.corrections[k], i);
            step_end(a, units[i].atoms[k], &steps[i][k], corrections[k], false);
        }
        const tern_vec3 bonds[2] = {column_get(&b.bonds[0], i), column_get(&b.bonds[1], i)};
        if (sums)
            settle_add_virial(&shape, bonds, corrections, a->inverse_step, sums);
    }
}

TERN_INLINE bool starts_batch(const update_args *a, int32_t water, int32_t units_left)
{
    if (water < 0 || min_int(a->water_count - water, units_left) < BATCH)
        return false;
    bool alike = true;
    for (int i = 1; i < BATCH; i++)
        alike &= a->waters.units[water + i].shape == a->waters.units[water].shape;
    return alike;
}

void SIMD_NAME(tern_update_units)(const update_args *args, int32_t begin, int32_t end)
{
    const update_args a = *args;
    double totals[CONSTRAINT_SUMS] = {0}, *sums = a.sums ? totals : NULL;
    for (int32_t unit = begin; unit < end;) {
        const int32_t water = unit - a.star_count;
        if (starts_batch(&a, water, end - unit)) {
            update_batch(&a, a.waters.units + water, sums);
            unit += BATCH;
        } else {
            update_item(&a, unit++, sums);
        }
    }
    for (int k = 0; sums && k < CONSTRAINT_SUMS; k++)
        sum_add(a.sums + k, sums[k], a.rule.faults);
}
