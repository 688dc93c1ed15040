/* Allocations that are freed together, and the objects built on them.
 *
 * After its first failure a pool returns NULL and keeps the status, so a run of allocations
 * needs one check, before the first of them is used. All memory comes zeroed. */
#ifndef TERN_GPU_UTILS_POOL_H
#define TERN_GPU_UTILS_POOL_H

#include "gpu_utils/context.h"

TERN_BEGIN_DECLS

typedef struct tern_pool {
    tern_context *ctx;
    struct pool_block *blocks;
    tern_status status;
} tern_pool;

static inline tern_pool tern_pool_of(tern_context *ctx)
{
    const tern_pool pool = {ctx, NULL, TERN_OK};
    return pool;
}

void *tern_pool_host(tern_pool *pool, size_t count, size_t size);
void *tern_pool_pinned(tern_pool *pool, size_t count, size_t size);
void *tern_pool_buffer(tern_pool *pool, size_t count, size_t size);
/* A buffer with a copy of host memory, which is free to change on return. */
void *tern_pool_upload(tern_pool *pool, const void *from, size_t count, size_t size);
/* Waits for queued work and frees everything. The pool can be used again. */
void tern_pool_clear(tern_pool *pool);

/* An object is a struct whose first member is its pool. `build` fills it, with a scratch pool
 * that is cleared afterwards; `destroy` must accept an object that is partly built. */
typedef struct tern_class {
    size_t size;
    tern_status (*build)(void *self, tern_pool *scratch, const void *arguments);
    void (*destroy)(void *self); /* frees what is not in the pool; may be NULL */
} tern_class;

/* `out` points to the caller's pointer, which is NULL after a failure. */
tern_status tern_object_create(tern_context *ctx, const tern_class *type, const void *arguments,
                               void *out);
void tern_object_destroy(const tern_class *type, void *self);

/* Checks on what callers pass to the modules. */
tern_status tern_check_atom_count(tern_context *ctx, size_t atom_count);
/* Each of `count` records, `stride` bytes apart, must begin with `arity` different atoms. */
tern_status tern_check_atoms(tern_context *ctx, const char *what, const void *records, size_t count,
                             size_t stride, int arity, size_t atom_count);

TERN_END_DECLS
#endif
