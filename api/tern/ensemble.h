/** @file
 *  Many runs in one process, or spread over several, with or without replica exchange.
 *
 *  Without exchange, a replica writes the same bits as tern_mdrun() alone on that model of device
 *  with as many threads, and one that fails does not stop the others.
 *
 *  CUDA has 8 queues to a GPU, unless CUDA_DEVICE_MAX_CONNECTIONS is in the environment when it
 *  starts. Set that to 32, or small replicas reach little over half their speed. */
#ifndef TERN_ENSEMBLE_H
#define TERN_ENSEMBLE_H

#include <tern/gpu_utils.h>
#include <tern/mdrun.h>

TERN_BEGIN_DECLS

/** The most replicas. */
#define TERN_MAX_REPLICAS 4096

/** One run, and what became of it. */
typedef struct tern_replica {
    /** As for tern_simulation_create(), or NULL for one that could not be read. It then keeps the
     * `status` and `message` given. */
    const tern_run_input *input;
    /** Its callbacks are called on a thread of the replica's own. */
    const tern_mdrun_options *options;
    bool started;       /**< False if the ensemble was stopped before its turn. */
    int32_t device;     /**< Its GPU, or -1. */
    double ns_per_day;  /**< 0 in a minimisation or a rerun. */
    tern_status status; /**< Of tern_mdrun(). */
    char message[1024]; /**< After a failure. */
} tern_replica;

/** Bytes to send to another rank, or room for those that it sends. */
typedef struct tern_transfer {
    int32_t rank; /**< The other one. */
    int32_t tag;  /**< The same at both ends, and below #TERN_MAX_REPLICAS. */
    bool sends;   /**< Otherwise it receives. */
    void *bytes;  /**< Host memory. */
    size_t size;  /**< Below 2^31. */
} tern_transfer;

/** How the processes of an ensemble reach each other, as through MPI. Only replica exchange uses
 *  the callbacks, on the caller's thread. They must not fail. */
typedef struct tern_ranks {
    int32_t rank;  /**< This process, from 0. */
    int32_t count; /**< All of them. */
    /** Leaves each with the bitwise OR of all ranks' bytes. */
    void (*merge)(void *data, void *bytes, size_t size);
    /** Begins all these transfers, and waits for them. */
    void (*transfer)(void *data, size_t count, const tern_transfer *transfers);
    void *data; /**< For the callbacks. */
} tern_ranks;

/** How far this rank's replicas have come. */
typedef struct tern_ensemble_progress {
    size_t count;      /**< All of them. */
    size_t running;    /**< Those at work. */
    size_t ended;      /**< Those that have finished or failed. */
    double done;       /**< The share of their work, from 0 to 1. */
    double ns_per_day; /**< The total of those at work. */
} tern_ensemble_progress;

/** Options of tern_ensemble_run(). */
typedef struct tern_ensemble_options {
    size_t struct_size;   /**< Set by #TERN_ENSEMBLE_OPTIONS_INIT. */
    int32_t gpu_count;    /**< 0 runs on the CPU. */
    const int32_t *gpus;  /**< Their numbers. */
    int32_t thread_count; /**< CPU: of each replica. */
    int32_t core_count;   /**< CPU: the threads of all that run at once; 0 is OpenMP's default. */
    tern_simd simd;       /**< CPU: the instruction set. */
    /** Steps between replica exchanges, in temperature, pressure and lambda; 0 for none. All
     *  replicas then run at once, and stop and write checkpoints only at these steps. */
    int32_t exchange_interval;
    int32_t exchange_trials; /**< Over 1: so many random pairs each time, in place of neighbours. */
    int64_t exchange_seed;   /**< Negative takes the first replica's seed. */
    const tern_ranks *ranks; /**< NULL for one process. */
    /** Called on the caller's thread a few times a second. Returning true ends the runs, with
     *  complete output, and starts no more. May be NULL. */
    bool (*progress)(void *data, const tern_ensemble_progress *progress);
    void *data; /**< For that. */
} tern_ensemble_options;

/** The defaults: one CPU thread for each replica, and no exchange. */
#define TERN_ENSEMBLE_OPTIONS_INIT                                                                 \
    {                                                                                              \
        sizeof(tern_ensemble_options), 0, NULL, 1, 0, TERN_SIMD_AUTO, 0, 0, -1, NULL, NULL, NULL   \
    }

/** Returns the rank that runs a replica. Each has a stretch of successive ones. */
TERN_API int32_t tern_replica_rank(size_t replica, size_t replica_count, int32_t rank_count);

/** Runs this rank's replicas, the longest first, and neither reads nor writes the others' entries.
 *  `ctx` only holds the message.
 *  @return The status of the first of them that failed by its own fault, or else at all. */
TERN_API tern_status tern_ensemble_run(tern_context *ctx, const tern_ensemble_options *options,
                                       size_t replica_count, tern_replica *replicas);

TERN_END_DECLS
#endif
