/* The modules and the state of one run. */
#ifndef TERN_MDRUN_ENGINE_H
#define TERN_MDRUN_ENGINE_H

#include "mdrun/clock_kernels.h"
#include "mdrun/forces.h"
#include "mdrun/frame.h"
#include "mdrun/image_kernels.h"
#include "mdrun/ledger_kernels.h"

/* Modules that the input has no use for are NULL. */
typedef struct tern_engine {
    tern_pool pool;
    const tern_run_input *given,
        *input; /* the second has the masses and constraints at its lambda */
    run_schedule schedule;
    run_model model;
    tern_verlet_schedule lists;
    double list_temperature; /* that their buffers serve; infinite if the input fixed those */
    run_timer timer;

    tern_pbc *pbc;
    run_forces *forces;
    run_steering *steering;
    tern_update *update;
    tern_motion *heat_groups, *momentum_groups;
    tern_thermostat *thermostat;
    tern_thermostat *langevin; /* the baths of sd, which give `friction` */
    tern_friction *friction;
    tern_barostat *barostat;
    tern_molecules *molecules; /* for the removal of rotation, which makes them whole in `whole` */
    tern_vec3 *whole;

    /* One block of `word_count` holds `state_size` bytes of the state, x, v, any images, and
     * from `steering_offset` bytes the state of the biases. */
    size_t word_count, state_size, steering_offset;
    run_state *state;
    tern_vec3 *x, *v;
    tern_vec3 *f;        /* for output only */
    image_args tracking; /* zero unless the engine is embedded */
    run_clock *clock;
    snapshot_args snapshot;
    ledger_args ledger;
    configuration *list_memory[LIST_STAGES];
} tern_engine;

typedef struct engine_request {
    const tern_run_input *input;
    const tern_mdrun_options *options;
    const plumed_script *script; /* or NULL */
    bool embedded;            /* keep positions continuous, and be ready for a checkpoint always */
    double least_temperature; /* for the pair list */
} engine_request;

/* Checks the input, which it borrows, and brings the state to the first step. */
tern_status tern_engine_create(tern_context *ctx, const engine_request *request, tern_engine **out);
void tern_engine_destroy(tern_engine *self);

/* Sets the list radii, intervals and temperature. */
tern_status tern_choose_lists(tern_engine *self, const engine_request *request);

/* Queues consecutive steps from the clock's, and advances it. Only a single step may write, and
 * it needs a frame. */
tern_status tern_engine_queue(tern_engine *self, const step_plan *plans, int32_t count,
                              output_frame *frame);

/* Queues the removal of drift, and of rotation if the input asks for that. */
tern_status tern_engine_remove_motion(tern_engine *self);

/* Queues the ledger for the energies that the workspace holds; it heeds PLAN_SAMPLE, PLAN_SLOPES
 * and PLAN_FOREIGN. */
tern_status tern_engine_account(tern_engine *self, step_plan plan);

/* Queue the copies that `plan` asks for: of box, positions and velocities; of the workspace's
 * forces; and of the ledger and the fault, which come last. */
tern_status tern_engine_send_state(tern_engine *self, step_plan plan, output_frame *frame);
tern_status tern_engine_send_forces(tern_engine *self, step_plan plan, output_frame *frame);
tern_status tern_engine_send_energies(tern_engine *self, step_plan plan, output_frame *frame);

/* Queues the filling of `tracking.continuous` and `tracking.box_rows`. */
tern_status tern_engine_unwrap(tern_engine *self);

/* Queues a snapshot of the state before the step that is `offset` after the clock's. */
tern_status tern_engine_snapshot(tern_engine *self, int32_t offset);

/* Returns to the snapshot, whose step it gives. */
tern_status tern_engine_restore(tern_engine *self, int64_t *step);

/* The same, and makes room for that step's pair list. */
tern_status tern_engine_rewind(tern_engine *self, int64_t *step);

#endif
