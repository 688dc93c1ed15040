#include "gpu_utils/pool.h"

#include <stdlib.h>
#include <string.h>

typedef enum space { SPACE_HOST, SPACE_PINNED, SPACE_BUFFER } space;

struct pool_block {
    struct pool_block *next;
    void *memory;
    space where;
};

static void *take(tern_pool *pool, space where, size_t count, size_t size)
{
    if (pool->status != TERN_OK)
        return NULL;
    size_t bytes = 0;
    struct pool_block *block =
        __builtin_mul_overflow(count, size, &bytes) ? NULL : malloc(sizeof *block);
    void *memory = NULL;
    if (block && where == SPACE_HOST)
        memory = calloc(bytes > 0 ? bytes : 1, 1);
    else if (block)
        pool->status = (where == SPACE_PINNED ? tern_pinned_create
                                              : tern_buffer_create)(pool->ctx, bytes, &memory);
    if (!memory) {
        free(block);
        if (pool->status == TERN_OK)
            pool->status =
                tern_fail(pool->ctx, TERN_ERR_MEMORY,
                          "out of host memory for %zu more items of %zu bytes", count, size);
        return NULL;
    }
    *block = (struct pool_block){pool->blocks, memory, where};
    pool->blocks = block;
    return memory;
}

void *tern_pool_host(tern_pool *pool, size_t count, size_t size)
{
    return take(pool, SPACE_HOST, count, size);
}

void *tern_pool_pinned(tern_pool *pool, size_t count, size_t size)
{
    return take(pool, SPACE_PINNED, count, size);
}

void *tern_pool_buffer(tern_pool *pool, size_t count, size_t size)
{
    return take(pool, SPACE_BUFFER, count, size);
}

void *tern_pool_upload(tern_pool *pool, const void *from, size_t count, size_t size)
{
    void *buffer = tern_pool_buffer(pool, count, size);
    if (buffer)
        pool->status = tern_copy(pool->ctx, buffer, from, count * size);
    if (pool->status == TERN_OK)
        pool->status = tern_context_finish(pool->ctx);
    return pool->status == TERN_OK ? buffer : NULL;
}

void tern_pool_clear(tern_pool *pool)
{
    bool waited = false;
    while (pool->blocks) {
        struct pool_block *block = pool->blocks;
        pool->blocks = block->next;
        if (block->where == SPACE_HOST) {
            free(block->memory);
        } else {
            if (!waited)
                (void)tern_context_finish(pool->ctx);
            waited = true;
            (block->where == SPACE_PINNED ? tern_pinned_destroy
                                          : tern_buffer_destroy)(pool->ctx, block->memory);
        }
        free(block);
    }
    pool->status = TERN_OK;
}

tern_status tern_object_create(tern_context *ctx, const tern_class *type, const void *arguments,
                               void *out)
{
    void *self = NULL;
    if (out)
        memcpy(out, &self, sizeof self);
    if (!ctx)
        return TERN_ERR_ARGUMENT;
    TERN_REQUIRE(ctx, out, "the place for the result is NULL");
    self = calloc(1, type->size);
    if (!self)
        return tern_fail(ctx, TERN_ERR_MEMORY, "out of host memory for %zu more bytes", type->size);
    tern_pool *pool = self;
    *pool = tern_pool_of(ctx);
    tern_pool scratch = tern_pool_of(ctx);
    tern_status status = type->build(self, &scratch, arguments);
    if (status == TERN_OK)
        status = pool->status;
    tern_pool_clear(&scratch);
    if (status == TERN_OK)
        memcpy(out, &self, sizeof self);
    else
        tern_object_destroy(type, self);
    return status;
}

void tern_object_destroy(const tern_class *type, void *self)
{
    if (!self)
        return;
    if (type->destroy)
        type->destroy(self);
    tern_pool_clear(self);
    free(self);
}

tern_status tern_check_atom_count(tern_context *ctx, size_t atom_count)
{
    TERN_REQUIRE(ctx, atom_count > 0 && atom_count <= TERN_MAX_ATOMS, "%zu atoms is not in 1 to %d",
                 atom_count, TERN_MAX_ATOMS);
    return TERN_OK;
}

tern_status tern_check_atoms(tern_context *ctx, const char *what, const void *records, size_t count,
                             size_t stride, int arity, size_t atom_count)
{
    TERN_REQUIRE(ctx, records || count == 0, "the %s list is NULL", what);
    TERN_REQUIRE(ctx, count <= INT32_MAX / 8, "the %s list has %zu entries, over the limit of %d",
                 what, count, INT32_MAX / 8);
    for (size_t i = 0; i < count; i++) {
        const int32_t *atoms = (const int32_t *)((const char *)records + i * stride);
        for (int k = 0; k < arity; k++) {
            TERN_REQUIRE(ctx, atoms[k] >= 0 && (size_t)atoms[k] < atom_count,
                         "%s %zu names atom %d, which is not in 0 to %zu", what, i, atoms[k],
                         atom_count - 1);
            for (int other = 0; other < k; other++)
                TERN_REQUIRE(ctx, atoms[other] != atoms[k], "%s %zu names atom %d twice", what, i,
                             atoms[k]);
        }
    }
    return TERN_OK;
}
