/* The context's life, its messages and its faults. */
#include "gpu_utils/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void tern_set_message(tern_context *ctx, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ctx->message, sizeof ctx->message, format, arguments);
    va_end(arguments);
}

void tern_extend_message(tern_context *ctx, const char *format, ...)
{
    const size_t used = strlen(ctx->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ctx->message + used, sizeof ctx->message - used, format, arguments);
    va_end(arguments);
}

tern_status tern_read_options(tern_context *ctx, void *defaults, size_t size, const void *given)
{
    TERN_REQUIRE(ctx, given, "the options are NULL");
    const size_t given_size = *(const size_t *)given;
    TERN_REQUIRE(ctx, given_size >= sizeof(size_t) && given_size <= size,
                 "struct_size is %zu, and this library knows up to %zu; start from the _INIT macro",
                 given_size, size);
    memcpy(defaults, given, given_size);
    *(size_t *)defaults = size;
    return TERN_OK;
}

static tern_status reset_faults(tern_context *ctx)
{
    const tern_faults none = {FAULT_NONE, ctx->alarm};
    *ctx->alarm = 0;
    TERN_TRY(tern_copy(ctx, ctx->faults, &none, sizeof none));
    return tern_context_finish(ctx);
}

static tern_status open_context(tern_context *ctx, const tern_context_options *given)
{
    tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, &options, sizeof options, given));
    if (options.backend != TERN_BACKEND_CPU && options.backend != TERN_BACKEND_CUDA)
        return TERN_ERR_ARGUMENT;
    ctx->backend = options.backend;
    ctx->open_branch = -1;
    ctx->runtime = options.backend == TERN_BACKEND_CUDA ? tern_runtime_cuda() : tern_runtime_cpu();
    if (!ctx->runtime)
        return tern_cuda_missing(ctx);
    TERN_TRY(ctx->runtime->open(ctx, &options));
    void *memory = NULL;
    TERN_TRY(tern_pinned_create(ctx, sizeof *ctx->alarm, &memory));
    ctx->alarm = memory;
    TERN_TRY(tern_buffer_create(ctx, sizeof *ctx->faults, &memory));
    ctx->faults = memory;
    return reset_faults(ctx);
}

tern_status tern_context_create(const tern_context_options *options, tern_context **out)
{
    if (!out)
        return TERN_ERR_ARGUMENT;
    *out = NULL;
    tern_context *ctx = calloc(1, sizeof *ctx);
    if (!ctx)
        return TERN_ERR_MEMORY;
    const tern_status status = open_context(ctx, options);
    if (status == TERN_OK)
        *out = ctx;
    else
        tern_context_destroy(ctx);
    return status;
}

void tern_context_destroy(tern_context *ctx)
{
    if (ctx && ctx->runtime) {
        if (ctx->faults)
            (void)tern_context_finish(ctx);
        tern_buffer_destroy(ctx, ctx->faults);
        tern_pinned_destroy(ctx, (void *)ctx->alarm);
        if (ctx->runtime->close)
            ctx->runtime->close(ctx);
    }
    free(ctx);
}

const tern_device_info *tern_context_device(const tern_context *ctx)
{
    return &ctx->info;
}

void *tern_context_stream(const tern_context *ctx)
{
    return ctx->stream;
}

const char *tern_context_message(const tern_context *ctx)
{
    return ctx->message;
}

tern_status tern_context_finish(tern_context *ctx)
{
    return ctx->runtime->finish ? ctx->runtime->finish(ctx) : TERN_OK;
}

const char *tern_describe_fault(tern_fault fault)
{
    switch (fault) {
    case FAULT_LIST_OVERFLOW:
        return "the pair list outgrew its memory; repeat the search with tern_nbnxm_search()";
    case FAULT_FORCE:
        return "a force is not finite or exceeds 8e9 kJ/(mol nm); atoms probably overlap";
    case FAULT_SUM:
        return "an energy or virial term is not finite or exceeds 8e9 kJ/mol";
    case FAULT_FENE:
        return "a FENE bond has reached its greatest length";
    case FAULT_POSITION:
        return "a position is not finite or lies over 500 box lengths away";
    case FAULT_MOVE:
        return "an atom would move over 1 nm in one step, or its velocity is not finite";
    case FAULT_CONSTRAINT:
        return "constraints cannot be satisfied: their atoms moved too far in one step, or LINCS "
               "does not converge on their triangles";
    case FAULT_MESH:
        return "the charge on one mesh point exceeds 64 times the largest atomic charge";
    case FAULT_BOX:
        return "the box is too small for the cut-off or the pair list";
    case FAULT_SCALING:
        return "the barostat would scale the box by over 10% at once";
    case FAULT_CUSTOM:
        return "a custom force, or its energy or virial, is not finite or exceeds 8e9";
    case FAULT_MODEL:
        return "an atom of the model is not finite or has no form factor, or its B or U with the "
               "blur is not positive or is over 10000";
    case FAULT_BRICKS:
        return "the model's atoms are wider than there is memory for; raise reserved_b";
    case FAULT_GUIDE:
        return "the force from the guiding map is not finite or exceeds 8e9, or its energy 1e12; "
               "lower density-guided-simulation-force-constant";
    case FAULT_BIAS:
        return "the energy or force of a bias is not finite or exceeds 8e9";
    case FAULT_OFF_GRID:
        return "a variable has left its metadynamics grid; widen the grid, or add a wall";
    case FAULT_PULLED_APART:
        return "its groups are over 0.49 of the box apart; use a larger box, or the geometry "
               "direction-periodic";
    case FAULT_EMPTY_CYLINDER:
        return "no atom of its first group is within the cylinder; that group must span the box";
    case FAULT_REFERENCE:
        return "its reference is a negative distance, or an angle outside 0 to 180 degrees";
    default:
        return "an unknown fault was raised";
    }
}

tern_status tern_context_wait(tern_context *ctx)
{
    TERN_TRY(tern_context_finish(ctx));
    if (!tern_context_alarmed(ctx) || ctx->keeps_faults)
        return TERN_OK;
    tern_faults faults;
    TERN_TRY(tern_download(ctx, &faults, ctx->faults, sizeof faults));
    TERN_TRY(reset_faults(ctx));
    ctx->reported = (tern_fault)faults.first;
    const bool lacks_room = faults.first == FAULT_LIST_OVERFLOW || faults.first == FAULT_BRICKS;
    return tern_fail(ctx, lacks_room ? TERN_ERR_OVERFLOW : TERN_ERR_UNSTABLE, "%s",
                     tern_describe_fault(ctx->reported));
}
