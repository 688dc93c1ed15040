/* A batch of entries on the CPU. This file is compiled once per instruction set.
 *
 * The frequent kinds are laid out by component, in loops that the compiler vectorises. */
#include "core/simd.h"

#include "bonded/entry.h"

enum { VECTORS = BATCH / SIMD_WIDTH, MAX_PARAMETERS = 6 };

typedef union column {
    lanes vectors[VECTORS];
    float at[BATCH];
} column;

typedef struct columns {
    column x[MAX_ARITY][3], p[MAX_PARAMETERS];
    column links[MAX_ARITY - 1][3], gradients[MAX_ARITY - 1][3], energy, coulomb;
} columns;

/* Known at compile time wherever it is used. */
typedef struct shape {
    tern_term term;
    int arity, stride;
} shape;

typedef struct batch {
    const tern_bonded *self;
    const bonded_list *list;
    int32_t first, count;
    tern_vec4 *outputs;
    double *tally;
} batch;

TERN_INLINE tern_vec3 columns_get(const column *c, uint32_t i)
{
    return vec3(c[0].at[i], c[1].at[i], c[2].at[i]);
}

TERN_INLINE void columns_set(column *c, uint32_t i, tern_vec3 v)
{
    c[0].at[i] = v.x, c[1].at[i] = v.y, c[2].at[i] = v.z;
}

/* Entries take the lanes from which their forces are stored in order. */
TERN_INLINE uint32_t entry_at(uint32_t i)
{
    return i / SIMD_WIDTH * SIMD_WIDTH + lanes_stored_at(i % SIMD_WIDTH);
}

/* A short batch repeats its last entry. */
TERN_INLINE void load_columns(const batch *b, shape kind, columns *restrict c)
{
    const tern_slots *slots = &b->self->args.slots;
    uint32_t offsets[MAX_ARITY][BATCH];
    for (uint32_t i = 0; i < BATCH; i++) {
        const size_t entry = (size_t)b->first + (size_t)min_int((int32_t)entry_at(i), b->count - 1);
        const int32_t *atoms = b->list->atoms + entry * (size_t)kind.arity;
        const float *p = b->list->parameters + entry * (size_t)kind.stride;
        TERN_UNROLL
        for (int k = 0; k < kind.arity; k++)
            offsets[k][i] = (uint32_t)slots->place[atoms[k]].slot * sizeof(quad);
        TERN_UNROLL
        for (int k = 0; k < kind.stride; k++)
            c->p[k].at[i] = p[k];
    }
    for (int k = 0; k < kind.arity; k++) {
        for (size_t v = 0; v < VECTORS; v++) {
            lanes xq[4];
            lanes_load_quads(slots->xq, offsets[k] + v * SIMD_WIDTH, xq);
            for (int axis = 0; axis < 3; axis++)
                c->x[k][axis].vectors[v] = xq[axis];
        }
    }
}

/* False if an entry has a high multiplicity, or a link that may not be the shortest image. */
TERN_INLINE bool evaluate(const bonded_args *args, shape kind, columns *restrict c)
{
    const tern_lattice lattice = *args->slots.lattice;
    const tern_triangular *box = &lattice.box;
    const float width = fminf(fminf(box->xx, box->yy), box->zz), softening = args->slots.softening;
    int32_t unusual = 0;
    for (uint32_t i = 0; i < BATCH; i++) {
        tern_vec3 b[MAX_ARITY - 1] = {0}, g[MAX_ARITY - 1] = {0};
        float p[MAX_PARAMETERS] = {0}, coulomb = 0.0f;
        TERN_UNROLL
        for (int k = 0; k < kind.stride; k++)
            p[k] = c->p[k].at[i];
        TERN_UNROLL
        for (int k = 0; k < kind.arity - 1; k++) {
            b[k] = lattice_between(&lattice, columns_get(c->x[k + 1], i), columns_get(c->x[k], i));
            g[k] = vec3_zero();
        }
        unusual |= kind.arity == 2 && vec3_norm2(b[0]) > 0.25f * width * width;
        unusual |= kind.term == TERN_TERM_PROPER && p[3] > (float)LOW_MULTIPLICITY;
        c->energy.at[i] = kind.term == TERN_TERM_PROPER ? periodic_dihedral(b, p, true, g)
                          : kind.term == TERN_TERM_PAIR_14
                              ? listed_pair(b[0], p, softening, g, &coulomb)
                              : common_energy(args, kind.term, kind.arity, b, p, g, &coulomb);
        c->coulomb.at[i] = coulomb;
        TERN_UNROLL
        for (int k = 0; k < kind.arity - 1; k++)
            columns_set(c->links[k], i, b[k]), columns_set(c->gradients[k], i, g[k]);
    }
    return !unusual;
}

static void tally_columns(const batch *b, const columns *c)
{
    const bonded_list *list = b->list;
    for (uint32_t i = 0; i < BATCH; i++) {
        if (entry_at(i) >= (uint32_t)b->count)
            continue;
        b->tally[TALLY_FIRST] += c->energy.at[i];
        b->tally[TALLY_SECOND] += c->coulomb.at[i];
        for (int k = 0; k < list->arity - 1; k++)
            tensor_add_outer(b->tally, columns_get(c->links[k], i), columns_get(c->gradients[k], i),
                             0.5f);
        add_to_groups(&b->self->args.slots, list->term,
                      list->atoms + ((size_t)b->first + entry_at(i)) * list->arity, c->energy.at[i],
                      c->coulomb.at[i]);
    }
}

TERN_INLINE bool run_columns(const batch *b, shape kind)
{
    columns c;
    load_columns(b, kind, &c);
    if (!evaluate(&b->self->args, kind, &c))
        return false;
    TERN_UNROLL
    for (int k = 0; k < kind.arity; k++) {
        for (size_t v = 0; v < VECTORS; v++) {
            lanes f[3];
            for (int axis = 0; axis < 3; axis++)
                f[axis] = (k < kind.arity - 1 ? c.gradients[k][axis].vectors[v] : (lanes){0}) -
                          (k > 0 ? c.gradients[k - 1][axis].vectors[v] : (lanes){0});
            lanes_store_quads(f, (quad *)b->outputs + (size_t)k * BATCH + v * SIMD_WIDTH);
        }
    }
    if (b->tally)
        tally_columns(b, &c);
    return true;
}

static bool run_vectorised(const batch *b)
{
    switch (b->list->term) {
    case TERN_TERM_BOND:
    case TERN_TERM_SPRING:
        return run_columns(b, (shape){TERN_TERM_BOND, 2, 2});
    case TERN_TERM_PAIR_14:
        return run_columns(b, (shape){TERN_TERM_PAIR_14, 2, 3});
    case TERN_TERM_ANGLE:
        return run_columns(b, (shape){TERN_TERM_ANGLE, 3, 2});
    case TERN_TERM_GROMOS_ANGLE:
        return run_columns(b, (shape){TERN_TERM_GROMOS_ANGLE, 3, 2});
    case TERN_TERM_UREY_BRADLEY:
        return run_columns(b, (shape){TERN_TERM_UREY_BRADLEY, 3, 4});
    case TERN_TERM_PROPER:
    case TERN_TERM_PERIODIC_IMPROPER:
        return run_columns(b, (shape){TERN_TERM_PROPER, 4, 4});
    case TERN_TERM_RYCKAERT_BELLEMANS:
    case TERN_TERM_FOURIER:
        return run_columns(b, (shape){TERN_TERM_RYCKAERT_BELLEMANS, 4, 6});
    default:
        return false;
    }
}

TERN_INLINE void run_entries(const batch *b, int arity, bool rare)
{
    const bonded_args *args = &b->self->args;
    const tern_lattice lattice = *args->slots.lattice;
    for (int32_t i = 0; i < b->count; i++) {
        int32_t slots[MAX_ARITY];
        tern_vec3 f[MAX_ARITY];
        entry_forces(args, &lattice, b->list, arity, rare, b->first + i, slots, f, b->tally);
        TERN_UNROLL
        for (int k = 0; k < arity; k++)
            b->outputs[k * BATCH + i] = vec4(f[k], 0.0f);
    }
}

TERN_INLINE void run_one_by_one(const batch *b, bool rare)
{
    if (b->list->arity == 1)
        run_entries(b, 1, rare);
    else if (b->list->arity == 2)
        run_entries(b, 2, rare);
    else if (b->list->arity == 3)
        run_entries(b, 3, rare);
    else if (b->list->arity == 4)
        run_entries(b, 4, rare);
    else if (!rare)
        run_entries(b, MAX_ARITY, false);
}

void SIMD_NAME(tern_bonded_batch)(const tern_bonded *self, int32_t number, bool energy)
{
    double sums[TALLY_SIZE] = {0};
    batch b = {.self = self, .tally = energy ? sums : NULL};
    b.list = batch_list(&self->args, number, &b.first);
    b.count = min_int(b.list->count - b.first, BATCH);
    b.outputs = self->outputs + entry_output(&self->args, b.list, b.first);
    if (b.list->rare)
        run_one_by_one(&b, true);
    else if (!run_vectorised(&b))
        run_one_by_one(&b, false);
    if (energy)
        tally_add(&self->args.slots, sums, first_energy(b.list), second_energy(b.list));
}
