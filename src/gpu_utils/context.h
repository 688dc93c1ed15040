/* The inside of a context, and the table that a back end fills. */
#ifndef TERN_GPU_UTILS_CONTEXT_H
#define TERN_GPU_UTILS_CONTEXT_H

#include <tern/gpu_utils.h>

#include "gpu_utils/fault.h"

TERN_BEGIN_DECLS

struct tern_event {
    tern_context *ctx;
    void *handle;
};

struct tern_graph {
    tern_context *ctx;
    tern_work work;
    void *data;
    void *handle;
};

/* The entries after `zero` are NULL in a back end that finishes its work before it returns. */
typedef struct tern_runtime {
    tern_status (*open)(tern_context *ctx, const tern_context_options *options);
    tern_status (*allocate)(tern_context *ctx, size_t bytes, bool pinned, void **out);
    void (*release)(tern_context *ctx, void *memory, bool pinned);
    tern_status (*copy)(tern_context *ctx, void *to, const void *from, size_t bytes);
    tern_status (*zero)(tern_context *ctx, void *buffer, size_t bytes);
    void (*close)(tern_context *ctx);
    tern_status (*finish)(tern_context *ctx);
    tern_status (*event_create)(tern_event *event);
    tern_status (*event_record)(tern_event *event);
    tern_status (*event_wait)(const tern_event *event);
    void (*event_destroy)(tern_event *event);
    tern_status (*branch_open)(tern_context *ctx, int branch);
    tern_status (*branch_close)(tern_context *ctx, int branch);
    tern_status (*branch_join)(tern_context *ctx, int branch);
    tern_status (*graph_create)(tern_graph *graph);
    tern_status (*graph_launch)(tern_graph *graph);
    void (*graph_destroy)(tern_graph *graph);
} tern_runtime;

const tern_runtime *tern_runtime_cpu(void);
/* NULL in a build without CUDA. */
const tern_runtime *tern_runtime_cuda(void);

struct tern_context {
    const tern_runtime *runtime;
    tern_backend backend;
    tern_simd simd;
    int threads;
    int device;
    tern_device_info info;
    void *stream;    /* where work goes now: the main stream or the open branch */
    void *streams;   /* the CUDA back end's own */
    int open_branch; /* -1 for none */
    unsigned closed_branches;
    tern_faults *faults;
    volatile uint32_t *alarm;
    char message[1024];
    bool keeps_faults;   /* for a simulation, while its callbacks run */
    tern_fault reported; /* by the last tern_context_wait() that failed */
};

/* Leaves a message in the context and evaluates to the status. */
#define tern_fail(ctx, status, ...) (tern_set_message(ctx, __VA_ARGS__), (status))
void tern_set_message(tern_context *ctx, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds to the message, as far as it has room. */
void tern_extend_message(tern_context *ctx, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

const char *tern_describe_fault(tern_fault fault);

/* Returns TERN_ERR_ARGUMENT from the calling function unless the condition holds. */
#define TERN_REQUIRE(ctx, condition, ...)                                                          \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return tern_fail(ctx, TERN_ERR_ARGUMENT, __VA_ARGS__);                                 \
    } while (0)

/* Overlays the caller's options, which begin with their size, on the defaults. */
tern_status tern_read_options(tern_context *ctx, void *defaults, size_t size, const void *given);

/* Waits for queued work and leaves its faults raised. */
tern_status tern_context_finish(tern_context *ctx);

/* Copies context memory to the host and waits, leaving faults raised. */
tern_status tern_download(tern_context *ctx, void *to, const void *from, size_t bytes);

/* The branch that modules use for themselves. */
enum { SIDE_BRANCH = TERN_BRANCH_COUNT };

/* Queues two pieces of work that may run side by side, and makes what follows wait for both.
 * It may be used within a branch, and within `main`. */
tern_status tern_run_beside(tern_context *ctx, tern_work side, tern_work main, void *data);

/* Whether finished work has raised a fault. It costs one read of host memory. */
static inline bool tern_context_alarmed(const tern_context *ctx)
{
    return *ctx->alarm != 0;
}

/* A module's CUDA entry point, or the stand-in where there is none. */
#if TERN_HAVE_CUDA
#define TERN_IF_CUDA(present, absent) (present)
#else
#define TERN_IF_CUDA(present, absent) (absent)
#endif

/* The context's one of the functions that SIMD_NAME(name) defined. */
#ifdef __x86_64__
#define SIMD_PICK(ctx, name)                                                                       \
    ((ctx)->simd == TERN_SIMD_AVX512 ? name##_avx512                                               \
     : (ctx)->simd == TERN_SIMD_AVX2 ? name##_avx2                                                 \
                                     : name##_portable)
#else
#define SIMD_PICK(ctx, name) name##_portable
#endif

static inline tern_status tern_cuda_missing(tern_context *ctx)
{
    return tern_fail(ctx, TERN_ERR_NO_CUDA, "Tern was built without CUDA");
}

TERN_END_DECLS
#endif
