#include "density/bricks.h"

tern_status tern_bricks_reserve(tern_context *ctx, const double *widths, bool wraps,
                                carving *memory, brick_lists *l)
{
    _Static_assert(TERN_MAX_ATOMS < 1 << IMAGE_SHIFT, "a pair has no room for the atom");
    double capacity = l->atom_count;
    for (int axis = 0; axis < 3; axis++) {
        const int32_t size = l->size[axis], width = (int32_t)fmin(widths[axis], 2 * size - 1);
        const int32_t partial =
            wraps && size % BRICK ? (width + size - 2) / size : 0; /* one at each wrap */
        l->bricks[axis] = (size + BRICK - 1) / BRICK;
        capacity *=
            min_int((width + BRICK - 2) / BRICK + 1 + partial, (wraps ? 3 : 1) * l->bricks[axis]);
    }
    TERN_REQUIRE(ctx, capacity <= MAX_PAIRS,
                 "the atoms would reach %.3g bricks of 8 x 8 x 8 points in all, over the limit of "
                 "%d; use a coarser grid or narrower atoms",
                 capacity, MAX_PAIRS);
    const size_t atoms = (size_t)l->atom_count;
    l->capacity = (int32_t)capacity, l->faults = ctx->faults;
    l->boxes = carve(memory, atoms, sizeof *l->boxes);
    l->counts = carve(memory, atoms + 1, sizeof *l->counts);
    if (ctx->backend != TERN_BACKEND_CUDA)
        return TERN_OK;
    TERN_TRY(TERN_IF_CUDA(tern_bricks_measure_cuda(ctx, l), tern_cuda_missing(ctx)));
    l->starts = carve(memory, atoms + 1, sizeof *l->starts);
    for (int k = 0; k < 2; k++) {
        l->keys[k] = carve(memory, (size_t)l->capacity, sizeof *l->keys[k]);
        l->pairs[k] = carve(memory, (size_t)l->capacity, sizeof *l->pairs[k]);
    }
    l->ranges = carve(memory, (size_t)brick_total(l), sizeof *l->ranges);
    l->scratch = carve(memory, l->scratch_size, 1);
    return TERN_OK;
}
