/* What each step does. It follows from the step's number alone, never from a clock. */
#ifndef TERN_MDRUN_PLAN_H
#define TERN_MDRUN_PLAN_H

#include <tern/topology.h>

typedef uint32_t step_plan;

enum {
    PLAN_SEARCH = 1 << 0,
    PLAN_PRUNE = 1 << 1,
    PLAN_THERMOSTAT = 1 << 2,
    PLAN_BAROSTAT_BEFORE = 1 << 3, /* the update, from the last step's pressure */
    PLAN_BAROSTAT_AFTER = 1 << 4,
    PLAN_KINETIC = 1 << 5,
    PLAN_MOMENTUM = 1 << 6,
    PLAN_ENERGY = 1 << 7,
    PLAN_SAMPLE = 1 << 8, /* count the energies in the averages */
    PLAN_ODD = 1 << 9,    /* half-step kinetic energies alternate between two places */
    PLAN_WRITE_X = 1 << 10,
    PLAN_WRITE_V = 1 << 11,
    PLAN_WRITE_F = 1 << 12,
    PLAN_WRITE_COMPRESSED = 1 << 13,
    PLAN_WRITE_ENERGIES = 1 << 14,
    PLAN_WRITE_LOG = 1 << 15,
    PLAN_WRITE_STRUCTURE = 1 << 16,
    PLAN_PAIRS_BEFORE_SITES = 1 << 17,
    PLAN_WRITE_CHECKPOINT = 1 << 18, /* of the state before the step */
    PLAN_REMEMBER_LIST = 1 << 19,    /* keep what this search or pruning saw, for a checkpoint */
    PLAN_SITES_IN_UPDATE = 1 << 20,  /* it spreads their forces and places them */
    PLAN_WRITE_BIASES = 1 << 21,     /* rows of their files, and hills */
    PLAN_UNGUIDED = 1 << 22,         /* a guiding map has no force */
    PLAN_WRITE_LAMBDAS = 1 << 23,    /* a row of dhdl.xvg */
    PLAN_KICK = 1 << 24,             /* md-vv: the last step is finished with this one's forces */
    PLAN_CHAIN = 1 << 25,            /* and with the second half of its Nose-Hoover coupling */
    PLAN_SLOPES = 1 << 26,           /* the energies come with their derivatives by lambda */
    PLAN_FOREIGN = 1 << 27,          /* and with their values at other lambdas */
    PLAN_WRITE_TRAJECTORY = PLAN_WRITE_X | PLAN_WRITE_V | PLAN_WRITE_F,
    PLAN_WRITE = PLAN_WRITE_TRAJECTORY | PLAN_WRITE_COMPRESSED | PLAN_WRITE_ENERGIES |
                 PLAN_WRITE_LOG | PLAN_WRITE_STRUCTURE | PLAN_WRITE_CHECKPOINT | PLAN_WRITE_BIASES |
                 PLAN_WRITE_LAMBDAS
};

typedef struct run_schedule {
    int64_t first_step, last_step; /* both are run */
    tern_intervals every;
    int32_t prune; /* steps, counted from the last search */
    bool inertial_barostat;
    bool whole_steps, chains; /* md-vv, and that with Nose-Hoover */
    bool half_done;           /* the checkpoint of a resumed run has whole-step velocities */
    bool has_sites;
    bool stored_sites;       /* the first step has PLAN_PAIRS_BEFORE_SITES */
    bool resumed;            /* from a checkpoint, so the first step is like any other */
    bool checkpoints;        /* the last step writes one */
    bool remembers_lists;    /* any step may */
    int64_t checkpoint_step; /* another that does, or -1 */
    int64_t list_origin;     /* of the first search, which may precede a resumed run */
    int32_t guide_interval;  /* counted from `guide_origin` */
    int64_t guide_origin;
    bool alchemical;
    int32_t lambda_interval;   /* of PLAN_WRITE_LAMBDAS */
    int32_t exchange_interval; /* such a step has a search and energies */
    size_t table_count;
    const int32_t *table_intervals; /* of PLAN_WRITE_BIASES */
} run_schedule;

step_plan tern_plan_step(const run_schedule *schedule, int64_t step);

/* Whether a step has a kinetic energy or a ledger to work out that can run beside the forces of
 * the next, with the same result. */
bool tern_accounts_can_wait(const run_schedule *schedule, step_plan plan, step_plan next);

#endif
