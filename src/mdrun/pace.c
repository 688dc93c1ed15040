#include "mdrun/pace.h"

#include <inttypes.h>

tern_status tern_pace_open(tern_context *ctx, run_pace *pace)
{
    for (int i = 0; i < CHUNKS_AHEAD; i++)
        TERN_TRY(tern_event_create(ctx, &pace->finished[i]));
    return TERN_OK;
}

void tern_pace_close(run_pace *pace)
{
    for (int i = 0; i < CHUNKS_AHEAD; i++)
        tern_event_destroy(pace->finished[i]);
}

tern_status tern_pace_keep(tern_context *ctx, run_pace *pace, int64_t step)
{
    TERN_TRY(tern_event_record(pace->finished[pace->chunk_count++ % CHUNKS_AHEAD]));
    const tern_status status = tern_event_wait(pace->finished[pace->chunk_count % CHUNKS_AHEAD]);
    if (status == TERN_OK)
        return TERN_OK;
    TERN_TRY(tern_context_finish(ctx)); /* it names the cause */
    return tern_fail(ctx, status, "the GPU failed before step %" PRId64, step);
}
