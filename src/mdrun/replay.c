#include "mdrun/replay.h"

#include <string.h>

static tern_status queue_kind(void *data)
{
    const chunk_kind *kind = data;
    return tern_engine_queue(kind->engine, kind->chunk.plans, kind->chunk.count, NULL);
}

tern_status tern_replay_queue(replay_cache *cache, tern_engine *engine, const step_chunk *chunk)
{
    for (chunk_kind *kind = cache->kinds; kind < cache->kinds + cache->count; kind++) {
        if (memcmp(&kind->chunk, chunk, sizeof *chunk) != 0)
            continue;
        const tern_status status =
            kind->graph ? TERN_OK
                        : tern_graph_create(engine->pool.ctx, queue_kind, kind, &kind->graph);
        /* CUDA cannot record the legacy stream, nor while another thread waits for the device. */
        if (status == TERN_ERR_DEVICE)
            return queue_kind(kind);
        return status == TERN_OK ? tern_graph_launch(kind->graph) : status;
    }
    chunk_kind fresh = {engine, *chunk, NULL};
    if (cache->count < MAX_CHUNK_KINDS)
        cache->kinds[cache->count++] = fresh;
    return queue_kind(&fresh);
}

void tern_replay_clear(replay_cache *cache)
{
    while (cache->count > 0)
        tern_graph_destroy(cache->kinds[--cache->count].graph);
}
