/* Reading the inner list back as pairs of atoms. */
#include "nbnxm/backend.h"

static void *fetch(tern_pool *pool, const void *buffer, size_t count, size_t size)
{
    void *copy = tern_pool_host(pool, count, size);
    if (copy)
        pool->status = tern_download(pool->ctx, copy, buffer, count * size);
    return copy;
}

tern_status tern_nbnxm_visit_pairs(const tern_nbnxm *self,
                                   void (*visit)(void *data, int32_t a, int32_t b), void *data)
{
    TERN_REQUIRE(self->pool.ctx, visit && self->list.capacity > 0,
                 "there is no pair list yet, or no visitor");
    tern_pool pool = tern_pool_of(self->pool.ctx);
    const size_t slots = (size_t)self->slot_count, entries = (size_t)self->list.capacity * CLUSTER;
    const int32_t *atom = fetch(&pool, self->workspace->slots.atom, slots, sizeof *atom);
    const cluster_run *runs = fetch(&pool, self->list.runs, slots / CLUSTER, sizeof *runs);
    const uint32_t *inner = fetch(&pool, self->list.inner, entries, sizeof *inner);
    const uint8_t *masks = fetch(&pool, self->list.masks, entries, sizeof *masks);
    const tern_status status = pool.status;
    for (size_t slot = 0; status == TERN_OK && slot < slots; slot++) {
        const cluster_run run = runs[slot / CLUSTER];
        for (int32_t k = 0; atom[slot] >= 0 && k < run.inner_count; k++) {
            const size_t at = run_inner_start(run) + (size_t)k;
            const int32_t other = atom[entry_index(inner[at])];
            if (other != atom[slot] && !(k < run.head_count && masks[at] >> slot % CLUSTER & 1u))
                visit(data, atom[slot], other);
        }
    }
    tern_pool_clear(&pool);
    return status;
}
