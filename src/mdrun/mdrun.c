/* Setting a run up and taking it down. */
#include "mdrun/loop.h"

typedef struct request {
    const tern_run_input *input;
    const tern_mdrun_options *options;
} request;

/* The files come last, so that whatever is refused leaves them untouched. */
static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    md_loop *loop = object;
    const request *r = arguments;
    tern_context *ctx = scratch->ctx;
    loop->started = wall_seconds();
    loop->options = (tern_mdrun_options)TERN_MDRUN_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, &loop->options, sizeof loop->options, r->options));
    TERN_REQUIRE(ctx, r->input, "the run input is NULL");
    TERN_REQUIRE(ctx, loop->options.max_hours >= 0, "the time limit of %g hours is negative",
                 loop->options.max_hours);
    TERN_TRY(tern_engine_create(ctx, r->input, &loop->options, &loop->engine));
    for (int i = 0; i < CHUNKS_AHEAD; i++)
        TERN_TRY(tern_event_create(ctx, &loop->finished[i]));
    TERN_TRY(tern_writer_create(loop->engine, &loop->writer));
    tern_context_options host = TERN_CONTEXT_OPTIONS_INIT;
    host.thread_count = 1;
    if (tern_context_create(&host, &loop->host) != TERN_OK)
        return tern_fail(ctx, TERN_ERR_MEMORY, "out of host memory for the output");
    return loop_file_status(
        loop, tern_files_create(loop->host, loop->engine, &loop->options, &loop->files));
}

static void release(void *object)
{
    md_loop *loop = object;
    tern_writer_destroy(loop->writer);
    tern_files_destroy(loop->files);
    tern_context_destroy(loop->host);
    tern_replay_clear(&loop->replay);
    for (int i = 0; i < CHUNKS_AHEAD; i++)
        tern_event_destroy(loop->finished[i]);
    tern_engine_destroy(loop->engine);
}

static const tern_class loop_class = {sizeof(md_loop), build, release};

tern_status tern_mdrun(tern_context *ctx, const tern_run_input *input,
                       const tern_mdrun_options *options)
{
    const request r = {input, options};
    md_loop *loop = NULL;
    TERN_TRY(tern_object_create(ctx, &loop_class, &r, &loop));
    const tern_status status = tern_loop_run(loop);
    if (status != TERN_OK) {
        tern_writer_destroy(loop->writer);
        loop->writer = NULL;
        (void)tern_log_line(&loop->files->log, "The run failed:");
        (void)tern_log_line(&loop->files->log, tern_context_message(ctx));
    }
    tern_object_destroy(&loop_class, loop);
    return status;
}
