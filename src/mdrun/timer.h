/* Where the calling thread's time goes. Exactly one activity is running at any moment. */
#ifndef TERN_MDRUN_TIMER_H
#define TERN_MDRUN_TIMER_H

#include <time.h>

typedef enum activity {
    ACTIVITY_REST,
    ACTIVITY_SEARCH,
    ACTIVITY_PRUNE,
    ACTIVITY_PAIRS,
    ACTIVITY_MESH,
    ACTIVITY_BONDED,
    ACTIVITY_BIASES,
    ACTIVITY_UPDATE,
    ACTIVITY_COUPLING,
    ACTIVITY_LAUNCH,
    ACTIVITY_WAIT_DEVICE,
    ACTIVITY_WAIT_OUTPUT,
    ACTIVITY_WAIT_REPLICAS,
    ACTIVITY_COUNT
} activity;

typedef struct run_timer {
    double started, switched, core_started;
    activity current;
    double seconds[ACTIVITY_COUNT];
} run_timer;

static inline double clock_seconds(clockid_t clock)
{
    struct timespec now = {0, 0};
    (void)clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double wall_seconds(void)
{
    return clock_seconds(CLOCK_MONOTONIC);
}

static inline run_timer timer_start(void)
{
    const double now = wall_seconds();
    return (run_timer){now, now, clock_seconds(CLOCK_PROCESS_CPUTIME_ID), ACTIVITY_REST, {0}};
}

static inline void timer_switch(run_timer *timer, activity next)
{
    const double now = wall_seconds();
    timer->seconds[timer->current] += now - timer->switched;
    timer->switched = now;
    timer->current = next;
}

#endif
