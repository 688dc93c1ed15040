/* Buffers, pinned memory and copies. */
#include "gpu_utils/context.h"

static tern_status allocate(tern_context *ctx, size_t bytes, bool pinned, void **out)
{
    TERN_REQUIRE(ctx, out, "the place for the result is NULL");
    *out = NULL;
    return ctx->runtime->allocate(ctx, bytes > 0 ? bytes : 1, pinned, out);
}

tern_status tern_buffer_create(tern_context *ctx, size_t bytes, void **out)
{
    return allocate(ctx, bytes, false, out);
}

void tern_buffer_destroy(tern_context *ctx, void *buffer)
{
    if (buffer)
        ctx->runtime->release(ctx, buffer, false);
}

tern_status tern_pinned_create(tern_context *ctx, size_t bytes, void **out)
{
    return allocate(ctx, bytes, true, out);
}

void tern_pinned_destroy(tern_context *ctx, void *pinned)
{
    if (pinned)
        ctx->runtime->release(ctx, pinned, true);
}

tern_status tern_copy(tern_context *ctx, void *to, const void *from, size_t bytes)
{
    if (bytes == 0)
        return TERN_OK;
    TERN_REQUIRE(ctx, to && from, "cannot copy to or from NULL");
    return ctx->runtime->copy(ctx, to, from, bytes);
}

tern_status tern_zero(tern_context *ctx, void *buffer, size_t bytes)
{
    if (bytes == 0)
        return TERN_OK;
    TERN_REQUIRE(ctx, buffer, "cannot zero NULL");
    return ctx->runtime->zero(ctx, buffer, bytes);
}

tern_status tern_download(tern_context *ctx, void *to, const void *from, size_t bytes)
{
    if (ctx->closed_branches) /* the copy would not wait for them */
        TERN_TRY(tern_context_finish(ctx));
    TERN_TRY(tern_copy(ctx, to, from, bytes));
    return tern_context_finish(ctx);
}
