/* Each replica runs on a thread of its own, with its own context. The caller's thread starts them,
 * and holds their meetings. */
#ifndef TERN_ENSEMBLE_ENSEMBLE_H
#define TERN_ENSEMBLE_ENSEMBLE_H

#include <pthread.h>

#include "gpu_utils/pool.h"
#include "mdrun/company.h"

typedef enum member_phase { PHASE_QUEUED, PHASE_RUNNING, PHASE_WAITING, PHASE_ENDED } member_phase;

typedef struct member {
    struct ensemble *ensemble;
    tern_replica *replica;
    tern_mdrun_options given;
    run_company company;
    double cost, done; /* atoms times steps, and the share of that */
    int32_t place;     /* among the GPUs */
    pthread_t thread;
    member_phase phase;
    const company_call *call; /* while it waits */
    bool abandoned;           /* by one that failed */
} member;

typedef struct ensemble {
    tern_pool pool;
    tern_ensemble_options options;
    tern_ranks ranks;
    int32_t total, first, count; /* all replicas, and this rank's */
    member *members, **queue;
    tern_transfer *transfers;
    double started;
    pthread_mutex_t lock; /* guards the members' phases and progress, and what follows */
    pthread_cond_t arrived, released;
    bool stopping;
} ensemble;

/* A company's `meet`; `data` is the member. */
bool tern_member_meet(void *data, const company_call *call);

/* With the lock, once none of this rank's members is running. Returns whether meetings may follow:
 * they end when any replica has. */
bool tern_hold_meeting(ensemble *self);

#endif
