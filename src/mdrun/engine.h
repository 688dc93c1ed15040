/* The modules and the state of one run. */
#ifndef TERN_MDRUN_ENGINE_H
#define TERN_MDRUN_ENGINE_H

#include "mdrun/clock_kernels.h"
#include "mdrun/forces.h"
#include "mdrun/frame.h"
#include "mdrun/ledger_kernels.h"

/* Modules that the input has no use for are NULL. */
typedef struct tern_engine {
    tern_pool pool;
    const tern_run_input *input;
    run_schedule schedule;
    run_model model;
    tern_verlet_schedule lists;
    run_timer timer;

    tern_pbc *pbc;
    run_forces *forces;
    tern_update *update;
    tern_motion *heat_groups, *momentum_groups;
    tern_thermostat *thermostat;
    tern_thermostat *langevin; /* the baths of sd, which give `friction` */
    tern_friction *friction;
    tern_barostat *barostat;
    tern_molecules *molecules; /* for the removal of rotation, which makes them whole in `whole` */
    tern_vec3 *whole;

    /* One block of `word_count` holds `state_size` bytes of the state, x and v. */
    size_t word_count, state_size;
    run_state *state;
    tern_vec3 *x, *v;
    tern_vec3 *f; /* for output only */
    run_clock *clock;
    snapshot_args snapshot;
    ledger_args ledger;
    configuration *list_memory[LIST_STAGES];
} tern_engine;

/* Checks the input, which it borrows, and brings the state to the first step. */
tern_status tern_engine_create(tern_context *ctx, const tern_run_input *input,
                               const tern_mdrun_options *options, tern_engine **out);
void tern_engine_destroy(tern_engine *self);

/* The list radii and intervals for an input. `interval` is the user's choice, or 0. */
tern_status tern_choose_lists(tern_context *ctx, const tern_run_input *input,
                              const tern_pair_model *model, int64_t interval,
                              tern_verlet_schedule *lists);

/* Queues consecutive steps from the clock's, and advances it. Only a single step may write, and
 * it needs a frame. */
tern_status tern_engine_queue(tern_engine *self, const step_plan *plans, int32_t count,
                              output_frame *frame);

/* Queues the removal of drift, and of rotation if the input asks for that. */
tern_status tern_engine_remove_motion(tern_engine *self);

/* Queues the ledger for the energies that the workspace holds; `plan` may have PLAN_SAMPLE. */
tern_status tern_engine_account(tern_engine *self, step_plan plan);

/* Queue the copies that `plan` asks for: of box, positions and velocities; of the workspace's
 * forces; and of the ledger and the fault, which come last. */
tern_status tern_engine_send_state(tern_engine *self, step_plan plan, output_frame *frame);
tern_status tern_engine_send_forces(tern_engine *self, step_plan plan, output_frame *frame);
tern_status tern_engine_send_energies(tern_engine *self, step_plan plan, output_frame *frame);

/* Returns to the snapshot, whose step it gives. */
tern_status tern_engine_restore(tern_engine *self, int64_t *step);

/* The same, and makes room for that step's pair list. */
tern_status tern_engine_rewind(tern_engine *self, int64_t *step);

#endif
