/* Keeps the host a few chunks of work ahead of the device, and asleep otherwise. */
#ifndef TERN_MDRUN_PACE_H
#define TERN_MDRUN_PACE_H

#include "gpu_utils/context.h"

enum { CHUNKS_AHEAD = 4 };

typedef struct run_pace {
    tern_event *finished[CHUNKS_AHEAD];
    uint64_t chunk_count;
} run_pace;

tern_status tern_pace_open(tern_context *ctx, run_pace *pace);
void tern_pace_close(run_pace *pace);

/* Marks the end of a chunk before `step`, and sleeps until the oldest one in flight is done. */
tern_status tern_pace_keep(tern_context *ctx, run_pace *pace, int64_t step);

#endif
