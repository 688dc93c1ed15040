/* The force modules of one run. */
#ifndef TERN_MDRUN_FORCES_H
#define TERN_MDRUN_FORCES_H

#include <tern/tern.h>

#include "alchemy/alchemy.h"
#include "mdrun/custom_kernels.h"
#include "mdrun/field_kernels.h"
#include "mdrun/plan.h"
#include "mdrun/steering.h"
#include "mdrun/timer.h"

/* The non-bonded interactions as a run computes them. */
typedef struct run_model {
    tern_pair_model pairs;
    tern_pme_choice coulomb;    /* the errors are NaN where the input's split is kept */
    tern_pme_options input, lj; /* the input's split, and that of r^-6, on the input's mesh */
} run_model;

tern_status tern_choose_model(tern_context *ctx, const tern_run_input *input, bool keep_mesh,
                              run_model *model);

/* Modules that the input has no use for are NULL. */
typedef struct run_forces {
    tern_pool pool;
    tern_workspace *workspace;
    tern_nbnxm *nbnxm;
    tern_pme *pme, *lj_pme;
    tern_pme *input_pme; /* for PLAN_PAIRS_BEFORE_SITES with another split */
    tern_slab *slab;
    tern_bonded *bonded;
    tern_vsites *vsites;
    perturbation *perturbed;
    run_steering *steering; /* the engine's */
    bool has_field;
    field_args field;
    int32_t custom_count;
    custom_force_args custom[TERN_MAX_CUSTOM_FORCES];
} run_forces;

tern_status tern_forces_create(const tern_pbc *pbc, const tern_run_input *input,
                               const run_model *model, const tern_verlet_schedule *lists,
                               run_forces **out);
void tern_forces_destroy(run_forces *self);

/* As tern_nbnxm_search() or, unless `blocking`, tern_nbnxm_search_async(), for all lists. */
tern_status tern_forces_search(const run_forces *self, const tern_vec3 *x, bool blocking);

/* Queues all forces at the workspace's positions, which are those of `x`. It heeds PLAN_PRUNE,
 * PLAN_ENERGY, PLAN_SITES_IN_UPDATE, PLAN_PAIRS_BEFORE_SITES, PLAN_WRITE_BIASES, PLAN_SLOPES and
 * PLAN_FOREIGN, and joins the branches. With PLAN_KINETIC, the energies are complete only if the
 * plan also samples or writes.
 */
tern_status tern_forces_add(run_forces *self, step_plan plan, tern_step step, tern_vec3 *x,
                            run_timer *timer);

/* What runs beside the pair forces. A perturbation's second mesh follows the biases. */
enum { BRANCH_MESH, BRANCH_SHORT, BRANCH_COUPLING, BRANCH_BIASES };

/* A GPU works while the host goes on, so there the host's time says nothing about a stage. */
static inline void begin_stage(const tern_context *ctx, run_timer *timer, activity stage)
{
    if (ctx->backend == TERN_BACKEND_CPU)
        timer_switch(timer, stage);
}

#endif
