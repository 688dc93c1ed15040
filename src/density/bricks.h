/* A GPU fills a grid brick by brick. This lists for each brick the atoms that reach it, in their
 * own order, so that every point adds its atoms in the order that a CPU does.
 *
 * An atom's box may leave the grid by less than its size on either side, and wraps. Such an atom
 * can be in a brick's list several times, once for each image. */
#ifndef TERN_DENSITY_BRICKS_H
#define TERN_DENSITY_BRICKS_H

#include "gpu_utils/kernel.h"
#include "gpu_utils/pool.h"

enum { BRICK = 8, IMAGE_SHIFT = 26, MAX_PAIRS = 1 << 30 };

/* Both ends are in it. */
typedef struct point_box {
    int32_t low[3], high[3];
} point_box;

typedef struct pair_range {
    int32_t begin, end;
} pair_range;

typedef struct brick_lists {
    int32_t size[3], bricks[3];
    int32_t atom_count, capacity;
    point_box *boxes; /* per atom; the caller fills these, */
    int64_t *counts;  /* and these, whose one more element stays 0 */
    tern_faults *faults;

    /* On a GPU. */
    int64_t *starts;
    uint32_t *keys[2], *pairs[2]; /* before and after the sort */
    pair_range *ranges;           /* per brick, in pairs[1] */
    void *scratch;
    size_t scratch_size;
} brick_lists;

/* Parts of one buffer. Without one, only their sizes add up. */
typedef struct carving {
    char *buffer;
    size_t size;
} carving;

static inline void *carve(carving *c, size_t count, size_t size)
{
    void *part = c->buffer ? c->buffer + c->size : NULL;
    c->size += (count * size + 255) / 256 * 256;
    return part;
}

/* Completes lists that have their size and atom count, with room for boxes of `widths` points. */
tern_status tern_bricks_reserve(tern_context *ctx, const double *widths, bool wraps,
                                carving *memory, brick_lists *lists);

TERN_C_LINKAGE tern_status tern_bricks_measure_cuda(tern_context *ctx, brick_lists *lists);
TERN_C_LINKAGE tern_status tern_bricks_sort_cuda(tern_context *ctx, const brick_lists *lists);

TERN_INLINE int32_t brick_total(const brick_lists *l)
{
    return l->bricks[0] * l->bricks[1] * l->bricks[2];
}

TERN_INLINE size_t point_total(const int32_t *size)
{
    return (size_t)size[0] * (size_t)size[1] * (size_t)size[2];
}

TERN_INLINE int32_t image_of(int32_t point, int32_t size)
{
    return (point >= size) - (point < 0);
}

TERN_INLINE int32_t wrapped(int32_t point, int32_t size)
{
    return point - image_of(point, size) * size;
}

/* Bricks are counted through the three images of an axis. */
TERN_INLINE int32_t unwrapped_brick(const brick_lists *l, int axis, int32_t point)
{
    const int32_t size = l->size[axis];
    return (image_of(point, size) + 1) * l->bricks[axis] + wrapped(point, size) / BRICK;
}

TERN_INLINE int32_t bricks_along(const brick_lists *l, int axis, const point_box *box)
{
    if (box->high[axis] < box->low[axis])
        return 0;
    return unwrapped_brick(l, axis, box->high[axis]) - unwrapped_brick(l, axis, box->low[axis]) + 1;
}

TERN_INLINE void set_box(const brick_lists *l, int32_t atom, const point_box *box)
{
    l->boxes[atom] = *box;
    l->counts[atom] =
        (int64_t)bricks_along(l, 0, box) * bricks_along(l, 1, box) * bricks_along(l, 2, box);
}

TERN_INLINE int32_t atom_of_pair(uint32_t pair)
{
    return (int32_t)(pair & ((1u << IMAGE_SHIFT) - 1));
}

TERN_INLINE int32_t image_of_pair(uint32_t pair, int axis)
{
    return (int32_t)(pair >> (IMAGE_SHIFT + 2 * axis) & 3) - 1;
}

/* The first point of a brick. */
TERN_INLINE void brick_corner(const brick_lists *l, int32_t brick, int32_t *corner)
{
    corner[0] = brick % l->bricks[0] * BRICK;
    corner[1] = brick / l->bricks[0] % l->bricks[1] * BRICK;
    corner[2] = brick / l->bricks[0] / l->bricks[1] * BRICK;
}

#endif
