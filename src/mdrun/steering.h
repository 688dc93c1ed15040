/* The biases of a run: its pulling, its guiding map, and a PLUMED input that runs on the device.
 *
 * Their state lies in the engine's block, so snapshots and checkpoints hold it. A frame's report
 * has the pull's results, their two averages, and then the script's results. */
#ifndef TERN_MDRUN_STEERING_H
#define TERN_MDRUN_STEERING_H

#include <tern/checkpoint.h>

#include "density/guide.h"
#include "mdrun/plan.h"
#include "plumed/script.h"

enum { PULL_POSITIONS, PULL_FORCES, PULL_TABLES };

/* Offsets are in doubles. */
typedef struct steered_set {
    tern_colvars *colvars; /* NULL if the run has none of this kind */
    size_t state, report, report_count;
} steered_set;

typedef struct run_steering {
    tern_pool pool;
    const tern_pull *pull;
    const plumed_script *script;
    steered_set pulled, scripted;
    map_guide *guide;
    size_t guide_state;
    size_t sums, sum_count; /* the state of the averages */
    double *averages;
    size_t state_count, report_count;
    double *state; /* the engine sets it */
    double time_origin, time_step;
    size_t interval_count;
    int32_t *intervals; /* at which some file gets a row */
    uint64_t headers;   /* a digest of those of the script's files */
} run_steering;

/* `*out` stays NULL if there is nothing to do. It borrows all. */
tern_status tern_steering_create(const tern_pbc *pbc, const tern_run_input *input,
                                 const plumed_script *script, run_steering **out);
void tern_steering_destroy(run_steering *self);

/* Queues the start of the centres that follow their last place. */
tern_status tern_steering_start(run_steering *self, const tern_vec3 *x);

/* Queues a step's forces. Only one with PLAN_WRITE_BIASES adds hills. */
tern_status tern_steering_add(run_steering *self, tern_workspace *workspace, const tern_vec3 *x,
                              tern_step step, uint32_t flags, step_plan plan);

/* Queues the copy of the last step's report. */
tern_status tern_steering_send(const run_steering *self, double *report);

/* After a fault of a variable, sets the context's message to what it is. */
void tern_steering_blame(const run_steering *self, tern_fault fault, int64_t step);

/* Points a checkpoint at a copy of the state, with at most `steering_array_count()` arrays, whose
 * end it returns; and takes back what one holds. */
tern_named_array *tern_steering_describe(const run_steering *self, const double *state,
                                         tern_checkpoint *checkpoint, tern_named_array *arrays);
tern_status tern_steering_resume(run_steering *self, const tern_cpt *cpt, const tern_vec3 *x);

/* A bias's part of the state as an array, and whether a checkpoint has that. */
tern_named_array tern_steering_bias(const run_steering *self, const double *state, int32_t bias);
bool tern_steering_is_saved(const run_steering *self, const tern_cpt *cpt, int32_t bias);
bool tern_steering_has_same_headers(const run_steering *self, const tern_cpt *cpt);

bool tern_steering_had_script(const tern_cpt *cpt);

/* With those for the marks of the script's files. */
static inline size_t steering_array_count(const run_steering *self)
{
    const plumed_script *script = self ? self->script : NULL;
    return 2 + (script ? (size_t)script->set.bias_count + script->file_count : 0);
}

/* The values of a checkpoint's array of that name and shape, or NULL. */
static inline const void *saved_like(const tern_cpt *cpt, tern_named_array like)
{
    const tern_named_array *found = cpt ? tern_cpt_find(cpt, like.name) : NULL;
    return found && found->element == like.element && found->count == like.count ? found->values
                                                                                 : NULL;
}

/* In pull_tables.c: pullx.xvg or pullf.xvg, without a path. */
number_table tern_pull_table(tern_pool *pool, const run_steering *steering, int which);

#endif
