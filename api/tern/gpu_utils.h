/** @file
 *  The context, and the memory, events, branches and graphs of its back end.
 *
 *  Modules take their back end from the context. "Context memory" is host memory on the CPU back
 *  end and device memory on the CUDA one. A call that "queues" work returns at once on CUDA, and
 *  has finished on return on the CPU; the arrays it was given stay borrowed until
 *  tern_context_wait(), which also reports what went wrong in queued work.
 *
 *  Use a context, and all that was created from it, from one thread at a time. A call on a CUDA
 *  context makes its device the calling thread's current one. */
#ifndef TERN_GPU_UTILS_H
#define TERN_GPU_UTILS_H

#include <tern/core.h>

TERN_BEGIN_DECLS

/** Where a context computes. */
typedef enum tern_backend {
    TERN_BACKEND_CPU, /**< OpenMP threads. */
    TERN_BACKEND_CUDA /**< One NVIDIA GPU. */
} tern_backend;

/** The instruction set of the CPU kernels. */
typedef enum tern_simd {
    TERN_SIMD_AUTO,     /**< The widest that the processor has. */
    TERN_SIMD_PORTABLE, /**< Any processor. */
    TERN_SIMD_AVX2,     /**< AVX2 with FMA. */
    TERN_SIMD_AVX512    /**< AVX-512 F, DQ, BW and VL. */
} tern_simd;

/** Options of tern_context_create(). */
typedef struct tern_context_options {
    size_t struct_size;   /**< Set by #TERN_CONTEXT_OPTIONS_INIT. */
    tern_backend backend; /**< Where to compute. */
    int32_t device;       /**< CUDA: the device's number. */
    int32_t thread_count; /**< CPU: up to 1024 threads; 0 takes OpenMP's default. */
    tern_simd simd;       /**< CPU: the instruction set. */
    void *stream;         /**< CUDA: the caller's `cudaStream_t`, borrowed; NULL makes one. Name the
                               default stream as `cudaStreamLegacy` or `cudaStreamPerThread`. */
} tern_context_options;

/** The defaults: the CPU, with all its threads. */
#define TERN_CONTEXT_OPTIONS_INIT                                                                  \
    {                                                                                              \
        sizeof(tern_context_options), TERN_BACKEND_CPU, 0, 0, TERN_SIMD_AUTO, NULL                 \
    }

/** A device and its limits. */
typedef struct tern_device_info {
    char name[256];           /**< The GPU's model, or the CPU's instruction set. */
    char problem[256];        /**< Why it cannot be used; empty if it can. */
    size_t memory;            /**< CUDA: bytes of device memory. */
    size_t max_shared_memory; /**< Bytes per block. */
    uint32_t max_block_size;  /**< Threads per block. */
    uint32_t max_block_count; /**< Blocks per launch. */
    int32_t processor_count;  /**< Multiprocessors, or CPU threads. */
    int32_t capability;       /**< CUDA: compute capability times ten. */
} tern_device_info;

/** Describes a CUDA device. Safe to call on a machine without a driver.
 *  @return TERN_OK; TERN_ERR_NO_CUDA or TERN_ERR_DEVICE, with the cause in `info->problem`. */
TERN_API tern_status tern_device_probe(int32_t device, tern_device_info *info);

/** Creates a context, which must outlive all that is created from it. `*out` is NULL on failure;
 *  tern_device_probe() then tells why a GPU cannot be used.
 *  @return TERN_ERR_UNSUPPORTED if the processor lacks the instruction set asked for. */
TERN_API tern_status tern_context_create(const tern_context_options *options, tern_context **out);

/** Waits for queued work, then frees the context. Accepts NULL. */
TERN_API void tern_context_destroy(tern_context *ctx);

/** Returns the device that the context computes on. */
TERN_API const tern_device_info *tern_context_device(const tern_context *ctx);

/** Returns the `cudaStream_t` that work is queued on now; NULL on the CPU. */
TERN_API void *tern_context_stream(const tern_context *ctx);

/** If a CPU context has a thread for every core that the caller may use, binds each of the caller's
 *  OpenMP workers to a core of its own, for good. The caller stays free, with one core left for it.
 *  @return The number of threads that were bound; 0 on systems other than Linux. */
TERN_API int32_t tern_context_pin(const tern_context *ctx);

/** Returns one line on the last failure. It stays valid until the next call on the context. */
TERN_API const char *tern_context_message(const tern_context *ctx);

/** Waits for queued work, and reports and clears the first fault that it raised.
 *  @return TERN_OK, TERN_ERR_DEVICE, TERN_ERR_UNSTABLE or TERN_ERR_OVERFLOW. */
TERN_API tern_status tern_context_wait(tern_context *ctx);

/** Allocates zeroed context memory. */
TERN_API tern_status tern_buffer_create(tern_context *ctx, size_t bytes, void **out);

/** Frees what tern_buffer_create() returned. Accepts NULL. */
TERN_API void tern_buffer_destroy(tern_context *ctx, void *buffer);

/** Allocates zeroed host memory that tern_copy() can use without making the host wait. */
TERN_API tern_status tern_pinned_create(tern_context *ctx, size_t bytes, void **out);

/** Frees what tern_pinned_create() returned. Accepts NULL. */
TERN_API void tern_pinned_destroy(tern_context *ctx, void *pinned);

/** Queues a copy. Either side may be host or context memory; they must not overlap. */
TERN_API tern_status tern_copy(tern_context *ctx, void *to, const void *from, size_t bytes);

/** Queues the zeroing of context memory. */
TERN_API tern_status tern_zero(tern_context *ctx, void *buffer, size_t bytes);

/** A point in a context's queue. */
typedef struct tern_event tern_event;

/** Creates an event. */
TERN_API tern_status tern_event_create(tern_context *ctx, tern_event **out);

/** Marks the end of the work queued so far. */
TERN_API tern_status tern_event_record(tern_event *event);

/** Sleeps until the marked work is done. Any thread may call it, so it leaves no message. */
TERN_API tern_status tern_event_wait(const tern_event *event);

/** Frees an event. Accepts NULL. */
TERN_API void tern_event_destroy(tern_event *event);

/** The number of side streams in a context. */
#define TERN_BRANCH_COUNT 4

/** Sends the work queued from now on to a side stream of higher priority. It starts after the
 *  work queued so far and may run beside what follows tern_branch_close(). */
TERN_API tern_status tern_branch_open(tern_context *ctx, int branch);

/** Returns to the main stream. */
TERN_API tern_status tern_branch_close(tern_context *ctx);

/** Makes the work queued from now on wait for all closed branches. */
TERN_API tern_status tern_branch_join(tern_context *ctx);

/** Queued work that can be replayed at little cost to the host. */
typedef struct tern_graph tern_graph;

/** Queues the same work on every call, joins its branches, and neither waits nor allocates. */
typedef tern_status (*tern_work)(void *data);

/** Records work without running it. CUDA calls `work` once, now; the CPU calls it at each launch,
 *  so `data` stays borrowed. */
TERN_API tern_status tern_graph_create(tern_context *ctx, tern_work work, void *data,
                                       tern_graph **out);

/** Queues the recorded work. */
TERN_API tern_status tern_graph_launch(tern_graph *graph);

/** Frees a graph; launches that are queued still finish. Accepts NULL. */
TERN_API void tern_graph_destroy(tern_graph *graph);

/** The shape of a one-dimensional kernel launch. */
typedef struct tern_launch_shape {
    uint32_t block_count; /**< Zero where there is nothing to launch. */
    uint32_t block_size;  /**< Threads per block. */
    size_t shared_memory; /**< Dynamic bytes per block. */
} tern_launch_shape;

/** Finds the shape that covers `thread_count` threads, and checks it against the device.
 *  `block_size` must be a multiple of 32. */
TERN_API tern_status tern_launch_configure(tern_context *ctx, size_t thread_count,
                                           uint32_t block_size, size_t shared_memory,
                                           tern_launch_shape *shape);

TERN_END_DECLS
#endif
