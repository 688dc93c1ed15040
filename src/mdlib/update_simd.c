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
        bonds[0] = lattice_between(&lattice, x[1], x[0]);
        bonds[1] = lattice_between(&lattice, x[2], x[0]);
        b->solved[i] &= settle_solve(&shape, bonds, moves, corrections);
        TERN_UNROLL
        for (int k = 0; k < 3; k++) {
            column_set(&b->corrections[k], i, corrections[k]);
            if (k < 2)
                column_set(&b->bonds[k], i, bonds[k]);
        }
    }
}

static void draw_noise(random_stream stream, const int32_t *restrict atoms,
                       column *restrict normals)
{
    for (int i = 0; i < BATCH; i++)
        column_set(normals, i, random_normal_vector(stream, (uint32_t)atoms[i]));
}

static void stir_batch(const update_args *a, const water_unit *units, atom_step steps[][3],
                       water_batch *b)
{
    for (int k = 0; k < 3; k++) {
        int32_t atoms[BATCH];
        column normals;
        for (int i = 0; i < BATCH; i++)
            atoms[i] = units[i].atoms[k];
        draw_noise(noise_stream(a), atoms, &normals);
        for (int i = 0; i < BATCH; i++) {
            step_stir(a, atoms[i], &steps[i][k], column_get(&b->corrections[k], i),
                      column_get(&normals, i));
            column_set(&b->moves[k], i, step_move(a, &steps[i][k]));
        }
    }
}

/* update_water() for waters of one shape. */
TERN_INLINE void update_batch(const update_args *a, const water_unit *units, double *sums,
                              bool general)
{
    const water_shape shape = a->waters.shapes[units->shape];
    atom_step steps[BATCH][3];
    water_batch b;
    for (int i = 0; i < 3 * BATCH && a->on_workspace; i++)
        for (size_t axis = 0; axis < 3; axis++)
            __builtin_prefetch(a->slots.force + axis * (size_t)a->slots.capacity +
                               a->slots.place[units[i / 3].atoms[i % 3]].slot);
    for (int i = 0; i < BATCH; i++) {
        b.solved[i] = true;
        TERN_UNROLL
        for (int k = 0; k < 3; k++) {
            steps[i][k] = step_begin(a, units[i].atoms[k], general);
            column_set(&b.x[k], i, steps[i][k].x);
            column_set(&b.moves[k], i, step_move(a, &steps[i][k]));
        }
    }
    solve_batch(lattice_load(a->lattice), shape, &b);
    for (int i = 0; sums && i < BATCH; i++) {
        const tern_vec3 bonds[2] = {column_get(&b.bonds[0], i), column_get(&b.bonds[1], i)};
        const tern_vec3 corrections[3] = {vec3_zero(), column_get(&b.corrections[1], i),
                                          column_get(&b.corrections[2], i)};
        if (!water_is_frozen(steps[i]))
            settle_add_virial(&shape, bonds, corrections, a->inverse_step, sums);
    }
    if (general && a->noise.friction) {
        stir_batch(a, units, steps, &b);
        solve_batch(lattice_load(a->lattice), shape, &b);
    }
    for (int i = 0; i < BATCH; i++) {
        if (!b.solved[i])
            fault_raise(a->rule.faults, FAULT_CONSTRAINT);
        TERN_UNROLL
        for (int k = 0; k < 3; k++) {
            if (!general) /* lets the compiler drop what they stand for */
                steps[i][k].frozen = steps[i][k].stirred = false;
            step_end(a, units[i].atoms[k], &steps[i][k], column_get(&b.corrections[k], i), false);
        }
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

TERN_INLINE void update_units(const update_args *args, int32_t begin, int32_t end, bool general)
{
    const update_args a = *args;
    double totals[CONSTRAINT_SUMS] = {0}, *sums = a.sums ? totals : NULL;
    for (int32_t unit = begin; unit < end;) {
        const int32_t water = unit - a.star_count;
        if (starts_batch(&a, water, end - unit)) {
            update_batch(&a, a.waters.units + water, sums, general);
            unit += BATCH;
        } else {
            update_unit(&a, unit++, sums, general);
        }
    }
    for (int k = 0; sums && k < CONSTRAINT_SUMS; k++)
        sum_add(a.sums + k, sums[k], a.rule.faults);
}

void SIMD_NAME(tern_update_units)(const update_args *args, int32_t begin, int32_t end)
{
    if (update_is_general(args))
        update_units(args, begin, end, true);
    else
        update_units(args, begin, end, false);
}
