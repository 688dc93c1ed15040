/* Setting a run up and taking it down. */
#include <inttypes.h>

#include "mdrun/loop.h"
#include "mdrun/verdict.h"

typedef struct request {
    const tern_run_input *input;
    const tern_mdrun_options *options;
    const run_company *company;
} request;

static tern_status enter_folder(md_loop *loop)
{
    tern_mdrun_options *o = &loop->options;
    tern_parameters *p = &loop->input.parameters;
    const char **paths[] = {&o->trajectory, &o->compressed,     &o->energies,    &o->structure,
                            &o->log,        &o->checkpoint,     &o->resume,      &o->rerun,
                            &o->last_good,  &o->pull_positions, &o->pull_forces, &o->plumed,
                            &o->dhdl};
    for (size_t k = 0; k < TERN_COUNT_OF(paths); k++)
        *paths[k] = tern_path_in(&loop->pool, o->folder, *paths[k]);
    tern_guide *guide = p->guide ? tern_pool_host(&loop->pool, 1, sizeof *guide) : NULL;
    if (guide) {
        *guide = *p->guide, p->guide = guide;
        guide->map = tern_path_in(&loop->pool, o->folder, guide->map);
    }
    return loop->pool.status;
}

static tern_status read_options(md_loop *loop, const request *r)
{
    tern_context *ctx = loop->pool.ctx;
    tern_mdrun_options *o = &loop->options;
    *o = (tern_mdrun_options)TERN_MDRUN_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, o, sizeof *o, r->options));
    TERN_REQUIRE(ctx, r->input, "the run input is NULL");
    TERN_REQUIRE(
        ctx, o->max_hours >= 0 && o->checkpoint_minutes >= 0,
        "the time limit (%g h) and the time between checkpoints (%g min) must not be negative",
        o->max_hours, o->checkpoint_minutes);
    TERN_REQUIRE(ctx, o->step_count >= TERN_STEPS_OF_INPUT && o->step_count <= INT64_MAX / 4,
                 "the step count is not in -2 to 2^61");
    TERN_REQUIRE(ctx, (unsigned)o->append <= TERN_APPEND_NO,
                 "there is no way of appending with number %d", o->append);
    loop->input = *r->input;
    loop->given = &r->input->parameters;
    const bool minimises = loop->given->integrator == TERN_INTEGRATOR_STEEPEST_DESCENT ||
                           loop->given->integrator == TERN_INTEGRATOR_CONJUGATE_GRADIENT;
    loop->kind = o->rerun ? RUN_RERUN : minimises ? RUN_MINIMISATION : RUN_DYNAMICS;
    if (o->step_count != TERN_STEPS_OF_INPUT)
        loop->input.parameters.step_count = o->step_count;
    loop->company = r->company;
    return enter_folder(loop);
}

/* Leaves of the dynamics what the forces of single configurations need. */
static void drop_dynamics(md_loop *loop)
{
    tern_parameters *p = &loop->input.parameters;
    p->integrator = TERN_INTEGRATOR_LEAPFROG;
    p->thermostat = TERN_THERMOSTAT_NONE;
    p->piston.kind = TERN_BAROSTAT_NONE;
    p->annealing = NULL;
    p->continuation = true;
    p->drift_tolerance = p->list_radius = 0.0;
    p->every.search = 1;
    p->every.momentum = 0;
    loop->input.v = NULL;
    loop->options.search_interval = 0;
    loop->options.checkpoint = NULL;
}

static tern_status adapt_input(md_loop *loop)
{
    if (loop->kind == RUN_DYNAMICS)
        return TERN_OK;
    const tern_guide *guide = loop->given->guide;
    if (guide && (guide->interval > 1 || (guide->adapts && loop->kind == RUN_MINIMISATION)))
        return tern_fail(loop->pool.ctx, TERN_ERR_UNSUPPORTED,
                         "a minimisation or a rerun needs density-guided-simulation-nst = 1, and a "
                         "minimisation no adaptive-force-scaling");
    const tern_alchemy *alchemy = loop->given->alchemy;
    TERN_TRY(alchemy ? tern_check_alchemy(loop->pool.ctx, &loop->input) : TERN_OK);
    if (alchemy && loop->kind == RUN_RERUN &&
        (alchemy->rate != 0 || tern_inertia_is_perturbed(&loop->input.system, alchemy->b)))
        return tern_fail(loop->pool.ctx, TERN_ERR_UNSUPPORTED,
                         "a rerun cannot take delta-lambda, nor perturbed masses or constraints");
    drop_dynamics(loop);
    if (loop->kind == RUN_MINIMISATION)
        return tern_minimiser_input(&loop->pool, &loop->input);
    loop->input.parameters.every.velocities = 0;
    if (!(loop->input.parameters.time_step > 0)) /* a minimiser's input need not have one */
        loop->input.parameters.time_step = 1.0;
    TERN_TRY(tern_trajectory_open(loop->pool.ctx, loop->options.rerun, &loop->trajectory));
    return tern_rerun_next(loop);
}

static tern_status create_engine(md_loop *loop)
{
    tern_context *ctx = loop->pool.ctx;
    const tern_run_input *input = &loop->input;
    const engine_request r = {.input = input, .options = &loop->options, .script = loop->script};
    const tern_status status = tern_engine_create(ctx, &r, &loop->engine);
    if (status == TERN_ERR_UNSTABLE)
        tern_blame_start(ctx, input, loop->kind == RUN_MINIMISATION);
    if (status == TERN_OK && loop->company)
        loop->engine->schedule.exchange_interval = loop->company->options->exchange_interval;
    return status;
}

static tern_status open_files(md_loop *loop, tern_pool *scratch)
{
    tern_context_options host = TERN_CONTEXT_OPTIONS_INIT;
    host.thread_count = 1;
    if (tern_context_create(&host, &loop->host) != TERN_OK)
        return tern_fail(loop->pool.ctx, TERN_ERR_MEMORY, "out of host memory for the output");
    const tern_checkpoint *earlier = loop->earlier ? tern_cpt_contents(loop->earlier) : NULL;
    const files_request files = {
        loop->kind, loop->engine, &loop->options, earlier, loop->given->piston.kind, loop->earlier};
    TERN_TRY(loop_file_status(loop, tern_files_create(loop->host, &files, &loop->files)));
    if (earlier) {
        loop->engine->schedule.last_step = loop->last_step;
        TERN_TRY(tern_resume(loop->engine, loop->earlier, &loop->files->columns));
    }
    if (loop->kind == RUN_DYNAMICS)
        TERN_TRY(tern_check_growth(loop->pool.ctx, loop->given->alchemy,
                                   loop->engine->schedule.last_step));
    TERN_TRY(tern_loop_start_plumed(loop));
    TERN_TRY(loop->company ? tern_loop_agree_on_system(loop, scratch) : TERN_OK);
    tern_status status = tern_files_open(loop->files);
    if (status == TERN_OK)
        status = tern_loop_drop_unmatched(loop);
    if (status == TERN_OK)
        status = tern_loop_announce_plumed(loop);
    if (status == TERN_OK && earlier)
        status = tern_files_notice(loop->files, "Continuing from step %" PRId64 " of %s",
                                   earlier->step, loop->options.resume);
    else if (status == TERN_OK && loop->options.resume)
        status = tern_files_notice(loop->files,
                                   "There is no checkpoint %s, so the run starts from its input",
                                   loop->options.resume);
    return loop_file_status(loop, status);
}

/* The files come last, so that whatever is refused leaves them untouched. */
static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    md_loop *loop = object;
    tern_context *ctx = scratch->ctx;
    loop->started = loop->checkpointed = wall_seconds();
    TERN_TRY(read_options(loop, arguments));
    TERN_TRY(loop->company ? tern_loop_agree_on_checkpoint(loop, scratch) : TERN_OK);
    TERN_TRY(tern_loop_read_checkpoint(loop, scratch));
    TERN_TRY(tern_loop_read_plumed(loop));
    TERN_TRY(adapt_input(loop));
    TERN_TRY(create_engine(loop));
    TERN_TRY(tern_pace_open(ctx, &loop->pace));
    TERN_TRY(tern_writer_create(loop->engine, &loop->writer));
    return open_files(loop, scratch);
}

static void release(void *object)
{
    md_loop *loop = object;
    tern_writer_destroy(loop->writer);
    tern_files_destroy(loop->files);
    tern_context_destroy(loop->host);
    tern_replay_clear(&loop->replay);
    tern_pace_close(&loop->pace);
    tern_link_destroy(loop->link);
    tern_engine_destroy(loop->engine);
    tern_script_destroy(loop->script);
    tern_trajectory_close(loop->trajectory);
    tern_cpt_destroy(loop->earlier);
}

static const tern_class loop_class = {sizeof(md_loop), build, release};

tern_status tern_mdrun(tern_context *ctx, const tern_run_input *input,
                       const tern_mdrun_options *options)
{
    return tern_mdrun_among(ctx, input, options, NULL);
}

tern_status tern_mdrun_among(tern_context *ctx, const tern_run_input *input,
                             const tern_mdrun_options *options, const run_company *company)
{
    static tern_status (*const loops[])(md_loop *) = {[RUN_DYNAMICS] = tern_loop_run,
                                                      [RUN_MINIMISATION] = tern_loop_minimise,
                                                      [RUN_RERUN] = tern_loop_rerun};
    const request r = {input, options, company};
    md_loop *loop = NULL;
    TERN_TRY(tern_object_create(ctx, &loop_class, &r, &loop));
    const tern_status status = loops[loop->kind](loop);
    if (status != TERN_OK) {
        tern_writer_destroy(loop->writer);
        loop->writer = NULL;
        (void)tern_log_line(&loop->files->log, "The run failed:");
        (void)tern_log_line(&loop->files->log, tern_context_message(ctx));
    }
    tern_object_destroy(&loop_class, loop);
    return status;
}
