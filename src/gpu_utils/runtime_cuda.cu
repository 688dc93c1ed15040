// The CUDA back end: device memory, streams, events and graphs.
#include <cstdlib>
#include <cstring>

#include "gpu_utils/cuda.cuh"

namespace
{

constexpr int STREAM_COUNT = SIDE_BRANCH + 1;

struct Streams {
    cudaStream_t main;
    bool owns_main;
    cudaStream_t branch[STREAM_COUNT], parent[STREAM_COUNT];
    cudaEvent_t opened[STREAM_COUNT];
    cudaEvent_t closed[STREAM_COUNT];
};

Streams &streams(const tern_context *ctx)
{
    return *static_cast<Streams *>(ctx->streams);
}

tern_status open_cuda(tern_context *ctx, const tern_context_options *options)
{
    TERN_TRY(tern_device_probe(options->device, &ctx->info));
    ctx->device = options->device;
    ctx->threads = 1;
    TERN_TRY(cuda_enter(ctx));
    ctx->streams = calloc(1, sizeof(Streams));
    if (!ctx->streams)
        return TERN_ERR_MEMORY;
    Streams &s = streams(ctx);
    s.main = static_cast<cudaStream_t>(options->stream);
    if (!s.main) {
        CUDA_TRY(ctx, cudaStreamCreateWithFlags(&s.main, cudaStreamNonBlocking));
        s.owns_main = true;
    }
    ctx->stream = s.main;
    int lowest = 0, highest = 0;
    CUDA_TRY(ctx, cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    for (int i = 0; i < STREAM_COUNT; i++) {
        CUDA_TRY(ctx,
                 cudaStreamCreateWithPriority(&s.branch[i], cudaStreamNonBlocking,
                                              i == 0 ? highest : min_int(highest + 1, lowest)));
        CUDA_TRY(ctx, cudaEventCreateWithFlags(&s.opened[i], cudaEventDisableTiming));
        CUDA_TRY(ctx, cudaEventCreateWithFlags(&s.closed[i], cudaEventDisableTiming));
    }
    return TERN_OK;
}

void close_cuda(tern_context *ctx)
{
    if (!ctx->streams)
        return;
    Streams &s = streams(ctx);
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (s.branch[i])
            CUDA_NOTE(ctx, cudaStreamDestroy(s.branch[i]));
        if (s.opened[i])
            CUDA_NOTE(ctx, cudaEventDestroy(s.opened[i]));
        if (s.closed[i])
            CUDA_NOTE(ctx, cudaEventDestroy(s.closed[i]));
    }
    if (s.owns_main)
        CUDA_NOTE(ctx, cudaStreamDestroy(s.main));
    free(ctx->streams);
}

void release(tern_context *ctx, void *memory, bool pinned)
{
    (void)cuda_enter(ctx);
    CUDA_NOTE(ctx, pinned ? cudaFreeHost(memory) : cudaFree(memory));
}

__global__ void zero_kernel(char *buffer, int32_t bytes)
{
    if (thread_index() < bytes)
        buffer[thread_index()] = 0;
}

tern_status zero(tern_context *ctx, void *buffer, size_t bytes)
{
    // Between the kernels of a graph, a memset takes several times as long as a small kernel.
    if (bytes <= 1 << 16)
        return cuda_launch(ctx, zero_kernel, bytes, 256, static_cast<char *>(buffer),
                           static_cast<int32_t>(bytes));
    TERN_TRY(cuda_enter(ctx));
    CUDA_TRY(ctx, cudaMemsetAsync(buffer, 0, bytes, cuda_stream(ctx)));
    return TERN_OK;
}

tern_status fail_for_room(tern_context *ctx, size_t bytes)
{
    size_t available = 0, total = 0;
    const bool known = cudaMemGetInfo(&available, &total) == cudaSuccess;
    (void)cudaGetLastError();
    tern_set_message(ctx, "out of GPU memory for %zu more bytes", bytes);
    if (known)
        tern_extend_message(ctx, ": %s has %zu of its %zu MiB free", ctx->info.name,
                            available >> 20, total >> 20);
    tern_extend_message(ctx, "; end other programs on it, or use a larger card or the CPU");
    return TERN_ERR_MEMORY;
}

tern_status allocate(tern_context *ctx, size_t bytes, bool pinned, void **out)
{
    TERN_TRY(cuda_enter(ctx));
    void *memory = nullptr;
    // With unified addressing, which the probe demands, mapped memory has one address for both.
    tern_status status = cuda_status(ctx,
                                     pinned ? cudaHostAlloc(&memory, bytes, cudaHostAllocMapped)
                                            : cudaMalloc(&memory, bytes),
                                     "an allocation");
    if (status == TERN_ERR_MEMORY)
        return pinned
                   ? tern_fail(ctx, status, "out of pinned host memory for %zu more bytes", bytes)
                   : fail_for_room(ctx, bytes);
    TERN_TRY(status);
    if (pinned)
        memset(memory, 0, bytes);
    else
        status = zero(ctx, memory, bytes);
    if (status == TERN_OK)
        *out = memory;
    else
        release(ctx, memory, pinned);
    return status;
}

tern_status copy(tern_context *ctx, void *to, const void *from, size_t bytes)
{
    TERN_TRY(cuda_enter(ctx));
    CUDA_TRY(ctx, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cuda_stream(ctx)));
    return TERN_OK;
}

tern_status finish(tern_context *ctx)
{
    TERN_TRY(cuda_enter(ctx));
    for (int i = 0; i < TERN_BRANCH_COUNT; i++)
        if (ctx->open_branch == i || ctx->closed_branches >> i & 1u)
            CUDA_TRY(ctx, cudaStreamSynchronize(streams(ctx).branch[i]));
    CUDA_TRY(ctx, cudaStreamSynchronize(streams(ctx).main));
    return TERN_OK;
}

tern_status event_create(tern_event *event)
{
    TERN_TRY(cuda_enter(event->ctx));
    cudaEvent_t handle = nullptr;
    CUDA_TRY(event->ctx,
             cudaEventCreateWithFlags(&handle, cudaEventDisableTiming | cudaEventBlockingSync));
    event->handle = handle;
    return TERN_OK;
}

tern_status event_record(tern_event *event)
{
    TERN_TRY(cuda_enter(event->ctx));
    CUDA_TRY(event->ctx,
             cudaEventRecord(static_cast<cudaEvent_t>(event->handle), cuda_stream(event->ctx)));
    return TERN_OK;
}

tern_status event_wait(const tern_event *event)
{
    const bool done = cudaSetDevice(event->ctx->device) == cudaSuccess &&
                      cudaEventSynchronize(static_cast<cudaEvent_t>(event->handle)) == cudaSuccess;
    return done ? TERN_OK : TERN_ERR_DEVICE;
}

void event_destroy(tern_event *event)
{
    CUDA_NOTE(event->ctx, cudaEventDestroy(static_cast<cudaEvent_t>(event->handle)));
}

tern_status branch_open(tern_context *ctx, int branch)
{
    Streams &s = streams(ctx);
    TERN_TRY(cuda_enter(ctx));
    s.parent[branch] = cuda_stream(ctx);
    CUDA_TRY(ctx, cudaEventRecord(s.opened[branch], s.parent[branch]));
    CUDA_TRY(ctx, cudaStreamWaitEvent(s.branch[branch], s.opened[branch], 0));
    ctx->stream = s.branch[branch];
    return TERN_OK;
}

tern_status branch_close(tern_context *ctx, int branch)
{
    const Streams &s = streams(ctx);
    ctx->stream = s.parent[branch];
    TERN_TRY(cuda_enter(ctx));
    CUDA_TRY(ctx, cudaEventRecord(s.closed[branch], s.branch[branch]));
    return TERN_OK;
}

tern_status branch_join(tern_context *ctx, int branch)
{
    TERN_TRY(cuda_enter(ctx));
    CUDA_TRY(ctx, cudaStreamWaitEvent(cuda_stream(ctx), streams(ctx).closed[branch], 0));
    return TERN_OK;
}

tern_status graph_create(tern_graph *graph)
{
    tern_context *ctx = graph->ctx;
    TERN_TRY(cuda_enter(ctx));
    // Thread-local, so that another thread may wait on an event meanwhile.
    CUDA_TRY(ctx, cudaStreamBeginCapture(streams(ctx).main, cudaStreamCaptureModeThreadLocal));
    tern_status status = graph->work(graph->data);
    cudaGraph_t captured = nullptr;
    const cudaError_t ended = cudaStreamEndCapture(streams(ctx).main, &captured);
    // Work that failed may have left branches behind, and they ended with the capture.
    ctx->stream = streams(ctx).main;
    ctx->open_branch = -1;
    ctx->closed_branches = 0;
    if (status == TERN_OK)
        status = cuda_status(ctx, ended, "cudaStreamEndCapture");
    else
        (void)cudaGetLastError();
    cudaGraphExec_t executable = nullptr;
    if (status == TERN_OK)
        status = cuda_status(ctx,
                             cudaGraphInstantiateWithFlags(&executable, captured,
                                                           cudaGraphInstantiateFlagUseNodePriority),
                             "cudaGraphInstantiate");
    if (captured)
        CUDA_NOTE(ctx, cudaGraphDestroy(captured));
    graph->handle = executable;
    return status;
}

tern_status graph_launch(tern_graph *graph)
{
    TERN_TRY(cuda_enter(graph->ctx));
    CUDA_TRY(graph->ctx,
             cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph->handle), cuda_stream(graph->ctx)));
    return TERN_OK;
}

void graph_destroy(tern_graph *graph)
{
    CUDA_NOTE(graph->ctx, cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph->handle)));
}

} // namespace

const tern_runtime *tern_runtime_cuda(void)
{
    static const tern_runtime runtime = {
        open_cuda,    allocate,     release,      copy,         zero,          close_cuda,
        finish,       event_create, event_record, event_wait,   event_destroy, branch_open,
        branch_close, branch_join,  graph_create, graph_launch, graph_destroy};
    return &runtime;
}
