/* Runs of steps as graphs. Runs with the same plans share one. */
#ifndef TERN_MDRUN_REPLAY_H
#define TERN_MDRUN_REPLAY_H

#include "mdrun/engine.h"

enum { CHUNK_STEPS = 20, MAX_CHUNK_KINDS = 256 };

/* Consecutive steps without output. Unused plans are zero. */
typedef struct step_chunk {
    int32_t count;
    step_plan plans[CHUNK_STEPS];
} step_chunk;

typedef struct chunk_kind {
    tern_engine *engine;
    step_chunk chunk;
    tern_graph *graph; /* NULL until the chunk comes a second time */
} chunk_kind;

/* It starts as zeros. */
typedef struct replay_cache {
    int32_t count;
    chunk_kind kinds[MAX_CHUNK_KINDS];
} replay_cache;

tern_status tern_replay_queue(replay_cache *cache, tern_engine *engine, const step_chunk *chunk);
void tern_replay_clear(replay_cache *cache);

#endif
