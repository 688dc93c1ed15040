/* Events, branches, graphs and launch shapes. */
#include <stdlib.h>

#include "gpu_utils/context.h"

tern_status tern_event_create(tern_context *ctx, tern_event **out)
{
    TERN_REQUIRE(ctx, out, "the place for the event is NULL");
    tern_event *event = *out = calloc(1, sizeof *event);
    if (!event)
        return tern_fail(ctx, TERN_ERR_MEMORY, "out of host memory for an event");
    event->ctx = ctx;
    const tern_status status =
        ctx->runtime->event_create ? ctx->runtime->event_create(event) : TERN_OK;
    if (status != TERN_OK) {
        free(event);
        *out = NULL;
    }
    return status;
}

tern_status tern_event_record(tern_event *event)
{
    return event->handle ? event->ctx->runtime->event_record(event) : TERN_OK;
}

tern_status tern_event_wait(const tern_event *event)
{
    return event->handle ? event->ctx->runtime->event_wait(event) : TERN_OK;
}

void tern_event_destroy(tern_event *event)
{
    if (event && event->handle)
        event->ctx->runtime->event_destroy(event);
    free(event);
}

tern_status tern_branch_open(tern_context *ctx, int branch)
{
    TERN_REQUIRE(ctx, branch >= 0 && branch < TERN_BRANCH_COUNT, "branch %d is not in 0 to %d",
                 branch, TERN_BRANCH_COUNT - 1);
    TERN_REQUIRE(ctx, ctx->open_branch < 0, "branch %d is still open", ctx->open_branch);
    if (ctx->runtime->branch_open)
        TERN_TRY(ctx->runtime->branch_open(ctx, branch));
    ctx->open_branch = branch;
    return TERN_OK;
}

tern_status tern_branch_close(tern_context *ctx)
{
    const int branch = ctx->open_branch;
    TERN_REQUIRE(ctx, branch >= 0, "no branch is open");
    ctx->open_branch = -1;
    ctx->closed_branches |= 1u << branch;
    return ctx->runtime->branch_close ? ctx->runtime->branch_close(ctx, branch) : TERN_OK;
}

tern_status tern_branch_join(tern_context *ctx)
{
    TERN_REQUIRE(ctx, ctx->open_branch < 0, "branch %d is still open", ctx->open_branch);
    const unsigned closed = ctx->closed_branches;
    ctx->closed_branches = 0;
    for (int branch = 0; branch < TERN_BRANCH_COUNT; branch++)
        if (closed >> branch & 1u && ctx->runtime->branch_join)
            TERN_TRY(ctx->runtime->branch_join(ctx, branch));
    return TERN_OK;
}

tern_status tern_run_beside(tern_context *ctx, tern_work side, tern_work main, void *data)
{
    const tern_runtime *runtime = ctx->runtime;
    if (!runtime->branch_open) {
        TERN_TRY(side(data));
        return main(data);
    }
    TERN_TRY(runtime->branch_open(ctx, SIDE_BRANCH));
    tern_status status = side(data);
    TERN_TRY(runtime->branch_close(ctx, SIDE_BRANCH));
    status = status == TERN_OK ? main(data) : status;
    TERN_TRY(runtime->branch_join(ctx, SIDE_BRANCH));
    return status;
}

tern_status tern_graph_create(tern_context *ctx, tern_work work, void *data, tern_graph **out)
{
    TERN_REQUIRE(ctx, out, "the place for the graph is NULL");
    *out = NULL;
    TERN_REQUIRE(ctx, work, "the work to record is NULL");
    TERN_REQUIRE(ctx, ctx->open_branch < 0 && !ctx->closed_branches,
                 "join the branches before recording a graph");
    tern_graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return tern_fail(ctx, TERN_ERR_MEMORY, "out of host memory for a graph");
    *graph = (tern_graph){ctx, work, data, NULL};
    const tern_status status =
        ctx->runtime->graph_create ? ctx->runtime->graph_create(graph) : TERN_OK;
    if (status == TERN_OK)
        *out = graph;
    else
        free(graph);
    return status;
}

tern_status tern_graph_launch(tern_graph *graph)
{
    tern_context *ctx = graph->ctx;
    if (graph->handle)
        return ctx->runtime->graph_launch(graph);
    /* As in a recorded graph, the work's branches are its own and end with it, even if it fails. */
    const int open = ctx->open_branch;
    const unsigned closed = ctx->closed_branches;
    ctx->open_branch = -1, ctx->closed_branches = 0;
    const tern_status status = graph->work(graph->data);
    ctx->open_branch = open, ctx->closed_branches = closed;
    return status;
}

void tern_graph_destroy(tern_graph *graph)
{
    if (graph && graph->handle)
        graph->ctx->runtime->graph_destroy(graph);
    free(graph);
}

tern_status tern_launch_configure(tern_context *ctx, size_t thread_count, uint32_t block_size,
                                  size_t shared_memory, tern_launch_shape *shape)
{
    const tern_device_info *info = &ctx->info;
    TERN_REQUIRE(ctx, shape, "the place for the launch shape is NULL");
    TERN_REQUIRE(ctx, block_size > 0 && block_size % 32 == 0 && block_size <= info->max_block_size,
                 "a block of %u threads is not a multiple of 32 up to %u", block_size,
                 info->max_block_size);
    TERN_REQUIRE(ctx, shared_memory <= info->max_shared_memory,
                 "%zu bytes of shared memory exceed the device's %zu", shared_memory,
                 info->max_shared_memory);
    const size_t blocks = thread_count / block_size + (thread_count % block_size != 0);
    TERN_REQUIRE(ctx, blocks <= info->max_block_count, "%zu blocks exceed the device's %u", blocks,
                 info->max_block_count);
    *shape = (tern_launch_shape){(uint32_t)blocks, block_size, shared_memory};
    return TERN_OK;
}
