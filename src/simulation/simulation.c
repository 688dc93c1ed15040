/* A simulation's life and its steps. */
#include "simulation/simulation.h"

#include <string.h>

#include "mdrun/autopsy.h"
#include "mdrun/resume.h"
#include "mdrun/verdict.h"
#include "simulation/completion.h"

typedef struct request {
    const tern_run_input *input;
    const char *path;
    const tern_simulation_options *options;
} request;

static tern_status create_engine(tern_simulation *self, const tern_simulation_options *options)
{
    tern_context *ctx = self->pool.ctx;
    tern_parameters *p = &self->input.parameters;
    if (p->integrator == TERN_INTEGRATOR_STEEPEST_DESCENT ||
        p->integrator == TERN_INTEGRATOR_CONJUGATE_GRADIENT)
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                         "a simulation runs dynamics, and the input's integrator is a minimiser "
                         "(steep or cg); give it to mdrun");
    const double room = 300.0, asked = options->highest_temperature;
    TERN_REQUIRE(ctx, asked >= 0 && asked <= 1e6, "highest_temperature is %g, not in 0 to 1e6 K",
                 asked);
    if (p->alchemy && p->alchemy->rate != 0)
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                         "a simulation cannot take delta-lambda; give it to mdrun");
    p->step_count = -1;
    p->every.sample = p->every.energies = p->every.log = 0;
    tern_mdrun_options run = TERN_MDRUN_OPTIONS_INIT;
    run.keep_mesh = options->keep_mesh != 0;
    const engine_request r = {&self->input, &run, NULL, true,
                              asked == 0 && !(p->list_radius > 0) ? room : asked};
    const tern_status status = tern_engine_create(ctx, &r, &self->engine);
    if (status == TERN_ERR_UNSTABLE)
        tern_blame_start(ctx, &self->input, false);
    return status;
}

static tern_status resume(tern_simulation *self, const char *path)
{
    tern_context *ctx = self->pool.ctx;
    tern_cpt *cpt = NULL;
    TERN_TRY(tern_cpt_read(ctx, path, &cpt));
    tern_status status = tern_check_checkpoint(ctx, cpt, path, &self->input);
    if (status == TERN_OK)
        status = tern_resume(self->engine, cpt, NULL);
    tern_cpt_destroy(cpt);
    return status;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_simulation *self = object;
    const request *r = arguments;
    tern_context *ctx = scratch->ctx;
    tern_pool *pool = &self->pool;
    tern_simulation_options options = TERN_SIMULATION_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, &options, sizeof options, r->options));
    TERN_TRY(r->path ? tern_tpr_read(ctx, r->path, &self->tpr) : TERN_OK);
    TERN_TRY(
        tern_complete_input(pool, r->path ? tern_tpr_input(self->tpr) : r->input, &self->input));
    TERN_TRY(create_engine(self, &options));
    TERN_TRY(options.checkpoint ? resume(self, options.checkpoint) : TERN_OK);
    self->step = self->engine->schedule.first_step;
    self->input_step = options.checkpoint ? -1 : self->step;
    TERN_TRY(tern_pace_open(ctx, &self->pace));
    self->frame = tern_pool_pinned(pool, 1, sizeof *self->frame);
    self->spare = tern_pool_buffer(pool, self->engine->word_count, sizeof *self->spare);
    self->spare_cell = tern_pool_buffer(pool, 1, sizeof *self->spare_cell);
    tern_vec3 *results = tern_pool_buffer(pool, 2, vector_bytes(self));
    TERN_TRY(pool->status);
    self->frame->v = results;
    self->frame->f = results + self->input.system.atom_count;
    TERN_TRY(tern_engine_snapshot(self->engine, 0));
    return tern_context_wait(ctx);
}

static void release(void *object)
{
    tern_simulation *self = object;
    tern_replay_clear(&self->replay);
    tern_pace_close(&self->pace);
    tern_engine_destroy(self->engine);
    tern_tpr_destroy(self->tpr);
}

static const tern_class simulation_class = {sizeof(tern_simulation), build, release};

tern_status tern_simulation_create(tern_context *ctx, const tern_run_input *input,
                                   const tern_simulation_options *options, tern_simulation **out)
{
    return tern_object_create(ctx, &simulation_class, &(const request){input, NULL, options}, out);
}

tern_status tern_simulation_open(tern_context *ctx, const char *path,
                                 const tern_simulation_options *options, tern_simulation **out)
{
    return tern_object_create(ctx, &simulation_class, &(const request){NULL, path, options}, out);
}

void tern_simulation_destroy(tern_simulation *self)
{
    tern_object_destroy(&simulation_class, self);
}

const tern_run_input *tern_simulation_input(const tern_simulation *self)
{
    return &self->input;
}

int64_t tern_simulation_next_step(const tern_simulation *self)
{
    return self->step;
}

tern_status tern_simulation_rewind(tern_simulation *self)
{
    tern_replay_clear(&self->replay);
    return tern_engine_rewind(self->engine, &self->step);
}

/* The lists are lost, so the snapshot's step must search. */
static tern_status go_back(void *simulation, int64_t *step)
{
    tern_engine *e = ((tern_simulation *)simulation)->engine;
    TERN_TRY(tern_engine_restore(e, step));
    if (!(tern_plan_step(&e->schedule, *step) & PLAN_SEARCH))
        e->schedule.list_origin = *step;
    return TERN_OK;
}

static tern_status recover(tern_simulation *self)
{
    tern_context *ctx = self->pool.ctx;
    TERN_TRY(tern_context_finish(ctx));
    const tern_status status = tern_explain(&(const autopsy_request){
        self->engine, self->input_step, self, go_back, tern_call_forces, NULL});
    tern_mention_callbacks(self);
    TERN_TRY(go_back(self, &self->step));
    TERN_TRY(tern_context_finish(ctx));
    return status;
}

static tern_status catch_up(tern_simulation *self)
{
    const tern_status status = tern_context_wait(self->pool.ctx);
    return status == TERN_ERR_UNSTABLE   ? recover(self)
           : status == TERN_ERR_OVERFLOW ? tern_simulation_rewind(self)
                                         : status;
}

/* Chunks begin at multiples of their length, so that few kinds occur. */
static tern_status queue_chunk(tern_simulation *self, int64_t end)
{
    tern_engine *e = self->engine;
    step_chunk chunk = {e->forces->custom_count ? 1 : CHUNK_STEPS, {0}};
    while (chunk.count > 1 && (self->step % chunk.count != 0 || self->step + chunk.count > end))
        chunk.count = chunk.count % 2 == 0 ? chunk.count / 2 : 1;
    for (int32_t k = 0; k < chunk.count; k++)
        chunk.plans[k] = tern_plan_step(&e->schedule, self->step + k);
    TERN_TRY(tern_call_forces(self, self->step, chunk.plans[0]));
    TERN_TRY(tern_replay_queue(&self->replay, e, &chunk));
    self->step += chunk.count;
    return self->step % CHUNK_STEPS == 0 ? tern_pace_keep(self->pool.ctx, &self->pace, self->step)
                                         : TERN_OK;
}

/* A callback may have failed on the nonsense that follows a fault, which then counts instead. */
static tern_status weigh_failure(tern_simulation *self, tern_status status)
{
    TERN_TRY(tern_context_finish(self->pool.ctx));
    return tern_context_alarmed(self->pool.ctx) ? TERN_OK : status;
}

tern_status tern_simulation_step(tern_simulation *self, int64_t count)
{
    tern_context *ctx = self->pool.ctx;
    TERN_TRY(require_idle(self));
    TERN_REQUIRE(ctx, count >= 0 && count <= INT64_MAX / 4 - self->step,
                 "the step count must not be negative, nor lead past step 2^61");
    TERN_TRY(tern_context_wait(ctx)); /* another module's fault is none of ours */
    for (const int64_t end = self->step + count; self->step < end;) {
        const tern_status status = queue_chunk(self, end);
        TERN_TRY(status == TERN_OK ? TERN_OK : weigh_failure(self, status));
        if (self->step == end || tern_context_alarmed(ctx))
            TERN_TRY(catch_up(self));
    }
    return TERN_OK;
}
