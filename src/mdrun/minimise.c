/* Energy minimisation: the rounds of descent_kernels.h, and what comes before and after them. */
#include <inttypes.h>

#include "mdrun/descent_kernels.h"
#include "mdrun/loop.h"
#include "mdrun/verdict.h"

TERN_CPU_MAP(propose)
TERN_CPU_MAP(summarise)
TERN_CPU_MAP(size_probe)
TERN_CPU_MAP(probe)
TERN_CPU_MAP(project)
TERN_CPU_MAP(decide)
TERN_CPU_MAP(keep)

typedef struct minimiser {
    tern_pool pool;
    md_loop *loop;
    tern_engine *engine;
    descent_args args;
    const tern_vec3 *no_forces;
    bool constrained;
    descent_state *reports; /* pinned, one per round in flight */
} minimiser;

tern_status tern_minimiser_input(tern_pool *pool, tern_run_input *input)
{
    tern_system *s = &input->system;
    tern_parameters *p = &input->parameters;
    TERN_REQUIRE(pool->ctx, p->minimiser.first_move > 0 && p->minimiser.force_tolerance >= 0,
                 "emstep (%g) must be positive and emtol (%g) not negative",
                 p->minimiser.first_move, p->minimiser.force_tolerance);
    /* With equal masses, constraints project forces without turning them. */
    float *masses = tern_pool_host(pool, s->atom_count, sizeof *masses);
    TERN_TRY(pool->status);
    for (size_t i = 0; s->masses && i < s->atom_count; i++)
        masses[i] = s->masses[i] > 0 ? 1.0f : 0.0f;
    s->masses = masses;
    if (p->alchemy) {
        tern_alchemy *alchemy = tern_pool_host(pool, 1, sizeof *alchemy);
        tern_system *b = tern_pool_host(pool, 1, sizeof *b);
        TERN_TRY(pool->status);
        *alchemy = *p->alchemy, *b = *alchemy->b;
        b->masses = masses, alchemy->b = b, p->alchemy = alchemy;
    }
    p->time_step = 1.0 / 512; /* short, so that the probes' virial is well resolved */
    p->first_step = 0;
    p->lincs_iterations = max_int(p->lincs_iterations, 2);
    p->every.velocities = p->every.compressed = 0;
    return TERN_OK;
}

static tern_status prepare(minimiser *m)
{
    tern_pool *pool = &m->pool;
    tern_engine *e = m->engine;
    const tern_system *s = &e->input->system;
    const tern_parameters *p = &e->input->parameters;
    const size_t n = s->atom_count;
    m->constrained = s->constraint_count > 0 || s->water_count > 0 || s->frozen;
    m->args = (descent_args){
        .state = tern_pool_buffer(pool, 1, sizeof(descent_state)),
        .shares = tern_pool_buffer(pool, DESCENT_SHARES, sizeof(force_summary)),
        .run = e->state,
        .faults = pool->ctx->faults,
        .atom_count = (int32_t)n,
        .conjugate = m->loop->given->integrator == TERN_INTEGRATOR_CONJUGATE_GRADIENT,
        .settings = p->minimiser,
        .every = e->schedule.every,
        .max_steps = p->step_count,
        .time_step = (float)p->time_step,
        .x = e->x,
        .v = e->v,
        .probe_sums = tern_pool_buffer(pool, 2, sizeof(tern_constraint_sums))};
    descent_args *a = &m->args;
    tern_vec3 **arrays[] = {&a->f,       &a->best_x,     &a->best_f,    &a->direction,
                            &a->probe_x, &a->probe_v[0], &a->probe_v[1]};
    for (size_t i = 0; i < TERN_COUNT_OF(arrays); i++)
        *arrays[i] = tern_pool_buffer(pool, n, sizeof(tern_vec3));
    m->no_forces = tern_pool_buffer(pool, n, sizeof(tern_vec3));
    m->reports = tern_pool_pinned(pool, CHUNKS_AHEAD, sizeof *m->reports);
    return pool->status;
}

static tern_status project_forces(const minimiser *m)
{
    tern_context *ctx = m->pool.ctx;
    descent_args a = m->args;
    TERN_TRY(TERN_RUN(ctx, summarise, &a, DESCENT_SHARES));
    TERN_TRY(TERN_RUN(ctx, size_probe, &a, 1));
    TERN_TRY(tern_zero(ctx, a.probe_sums, 2 * sizeof *a.probe_sums));
    for (int side = 0; side < 2; side++) {
        a.sign = side == 0 ? 1.0f : -1.0f;
        TERN_TRY(TERN_RUN(ctx, probe, &a, a.atom_count));
        TERN_TRY(tern_update_integrate(m->engine->update, m->no_forces, a.probe_v[side], a.probe_x,
                                       NULL, &a.probe_sums[side]));
    }
    return TERN_RUN(ctx, project, &a, a.atom_count);
}

/* With `blocking`, the pair list grows as needed, and a fault up to the search is returned. */
static tern_status queue_round(const minimiser *m, const descent_args *a, bool blocking)
{
    tern_context *ctx = m->pool.ctx;
    tern_engine *e = m->engine;
    run_forces *forces = e->forces;
    begin_stage(ctx, &e->timer, ACTIVITY_UPDATE);
    TERN_TRY(TERN_RUN(ctx, propose, a, a->atom_count));
    TERN_TRY(
        tern_update_integrate(e->update, m->no_forces, e->v, e->x, NULL, &e->state->constraints));
    if (forces->vsites)
        TERN_TRY(tern_vsites_construct(forces->vsites, e->x, NULL, 0.0));
    begin_stage(ctx, &e->timer, ACTIVITY_SEARCH);
    TERN_TRY(tern_forces_search(forces, e->x, blocking));
    TERN_TRY(tern_forces_add(forces, PLAN_ENERGY, (tern_step){NULL, 0}, e->x, &e->timer));
    TERN_TRY(tern_workspace_take_forces(forces->workspace, a->f));
    if (m->constrained)
        TERN_TRY(project_forces(m));
    TERN_TRY(tern_engine_account(e, 0));
    TERN_TRY(TERN_RUN(ctx, summarise, a, DESCENT_SHARES));
    TERN_TRY(TERN_RUN(ctx, decide, a, 1));
    return TERN_RUN(ctx, keep, a, a->atom_count);
}

/* The solvers converge on a distorted molecule when they are applied again and again. */
static tern_status constrain_start(const minimiser *m, bool continuation)
{
    enum { MAX_PASSES = 50 };
    tern_context *ctx = m->pool.ctx;
    tern_engine *e = m->engine;
    const size_t bytes = (size_t)m->args.atom_count * sizeof(tern_vec3);
    tern_status status = m->constrained && !continuation ? TERN_ERR_UNSTABLE : TERN_OK;
    for (int pass = 0; pass < MAX_PASSES && status == TERN_ERR_UNSTABLE; pass++) {
        TERN_TRY(tern_zero(ctx, e->v, bytes));
        TERN_TRY(tern_update_integrate(e->update, m->no_forces, e->v, e->x, NULL, NULL));
        status = tern_context_wait(ctx);
    }
    TERN_TRY(status);
    return tern_copy(ctx, m->args.best_x, e->x, bytes);
}

/* Runs the first rounds of a fresh descent from the best point, with softened interactions. */
static tern_status try_rounds(const minimiser *m, const descent_args *a, double softening,
                              int count)
{
    tern_context *ctx = m->pool.ctx;
    TERN_TRY(tern_workspace_soften(m->engine->forces->workspace, softening));
    TERN_TRY(tern_zero(ctx, a->state, sizeof *a->state));
    tern_status status = TERN_OK;
    for (int round = 0; round < count && status == TERN_OK; round++) {
        status = queue_round(m, a, true);
        status = status == TERN_OK ? tern_context_wait(ctx) : status;
        if (round > 0 && status == TERN_ERR_UNSTABLE)
            return TERN_OK;
    }
    return status;
}

/* Atoms on top of each other exert no force, so all get a small push. The constraints of the next
 * round undo what it does to them, and frozen atoms are left out. */
static tern_status shake_up(minimiser *m)
{
    const tern_system *s = &m->engine->input->system;
    tern_vec3 *x = tern_pool_host(&m->pool, s->atom_count, sizeof *x);
    TERN_TRY(m->pool.status);
    TERN_TRY(tern_download(m->pool.ctx, x, m->args.best_x, s->atom_count * sizeof *x));
    for (size_t i = 0; i < s->atom_count; i++) {
        const double k = (double)i;
        if (!s->frozen || !s->frozen[i])
            x[i] = vec3_add_scaled(
                x[i], vec3((float)sin(2.1 * k), (float)sin(3.7 * k + 1), (float)sin(5.3 * k + 2)),
                5e-4f);
    }
    return tern_copy(m->pool.ctx, m->args.best_x, x, s->atom_count * sizeof *x);
}

/* Leaves the first round done. While its forces are out of range, atoms are pushed apart under
 * the least softening that brings them within it. */
static tern_status begin_descent(minimiser *m)
{
    enum { MAX_ATTEMPTS = 100, SOFT_ROUNDS = 8 };
    static const double softenings[] = {0.05, 0.08, 0.12, 0.2, 0.3, 0.5};
    descent_args soft = m->args;
    soft.conjugate = false, soft.max_steps = -1, soft.force_cap = 1e6f;
    soft.settings = (tern_minimiser){0.0, 0.01, 0};
    tern_status status = try_rounds(m, &m->args, 0.0, 1);
    if (status != TERN_ERR_UNSTABLE)
        return status;
    TERN_TRY(loop_file_status(
        m->loop,
        tern_files_notice(
            m->loop->files,
            "Atoms overlap; pushing them apart with softened interactions before step 0.")));
    TERN_TRY(shake_up(m));
    for (int attempt = 0; attempt < MAX_ATTEMPTS && status == TERN_ERR_UNSTABLE; attempt++) {
        for (size_t k = 0; k < TERN_COUNT_OF(softenings) && status == TERN_ERR_UNSTABLE; k++)
            status = try_rounds(m, &soft, softenings[k], SOFT_ROUNDS);
        TERN_TRY(status);
        status = try_rounds(m, &m->args, 0.0, 1);
    }
    return status;
}

static tern_status start(minimiser *m)
{
    tern_status status = constrain_start(m, m->loop->given->continuation);
    if (status == TERN_OK)
        status = begin_descent(m);
    if (status == TERN_ERR_UNSTABLE)
        tern_blame_start(m->pool.ctx, m->engine->input, true);
    return status;
}

/* The device says what the frame is, and whether any of it is to be written. */
static tern_status send_frame(const minimiser *m, step_plan parts, const step_plan *plan)
{
    tern_context *ctx = m->pool.ctx;
    tern_engine *e = m->engine;
    const descent_args *a = &m->args;
    const size_t bytes = (size_t)a->atom_count * sizeof(tern_vec3);
    output_frame *frame = NULL;
    timer_switch(&e->timer, ACTIVITY_WAIT_OUTPUT);
    TERN_TRY(tern_writer_acquire(m->loop->writer, &frame));
    frame->box = e->input->box;
    TERN_TRY(tern_copy(ctx, &frame->step, &a->state->step, sizeof frame->step));
    TERN_TRY(tern_copy(ctx, &frame->time, &a->state->time, sizeof frame->time));
    TERN_TRY(tern_copy(ctx, &frame->plan, plan, sizeof frame->plan));
    TERN_TRY(tern_copy(ctx, frame->x, a->best_x, parts & PLAN_WRITE_X ? bytes : 0));
    TERN_TRY(tern_copy(ctx, frame->f, a->best_f, parts & PLAN_WRITE_F ? bytes : 0));
    TERN_TRY(tern_engine_send_energies(e, PLAN_WRITE_LOG, frame));
    return tern_writer_submit(m->loop->writer, m->loop->files);
}

static tern_progress progress_of(const minimiser *m, const descent_state *s, bool finished)
{
    return (tern_progress){s->step,   m->engine->schedule.last_step, 0.0,     INFINITY,
                           s->energy, sqrt(s->best.largest),         finished};
}

/* The host learns of the end a few rounds late; those rounds change nothing. */
static tern_status descend(minimiser *m)
{
    tern_context *ctx = m->pool.ctx;
    md_loop *loop = m->loop;
    const tern_intervals *every = &m->args.every;
    const step_plan parts =
        (every->positions > 0 ? PLAN_WRITE_X : 0) | (every->forces > 0 ? PLAN_WRITE_F : 0);
    const uint64_t lag = ctx->backend == TERN_BACKEND_CPU ? 1 : CHUNKS_AHEAD;
    for (int64_t rounds_seen = 0;;) {
        TERN_TRY(send_frame(m, parts, &m->args.state->plan));
        TERN_TRY(tern_copy(ctx, &m->reports[loop->pace.chunk_count % CHUNKS_AHEAD], m->args.state,
                           sizeof *m->reports));
        TERN_TRY(tern_loop_keep_pace(loop));
        const descent_state known = m->reports[(loop->pace.chunk_count - lag) % CHUNKS_AHEAD];
        const tern_progress progress = progress_of(m, &known, false);
        if (known.outcome != DESCENT_RUNNING ||
            (known.rounds > 0 && tern_loop_must_stop(loop, &progress)))
            return TERN_OK;
        const bool stuck = known.rounds > 0 && known.rounds == rounds_seen;
        const tern_status status = stuck ? tern_context_wait(ctx) : TERN_OK;
        if (status == TERN_ERR_OVERFLOW) {
            TERN_TRY(tern_forces_search(m->engine->forces, m->args.x, true));
        } else {
            TERN_TRY(status);
        }
        rounds_seen = known.rounds;
        timer_switch(&m->engine->timer, ACTIVITY_LAUNCH);
        TERN_TRY(queue_round(m, &m->args, false));
    }
}

/* In GROMACS's words, which scripts look for. */
static tern_status conclude(const minimiser *m, const descent_state *s)
{
    run_files *files = m->loop->files;
    const char *name =
        m->args.conjugate ? "Polak-Ribiere Conjugate Gradients" : "Steepest Descents";
    const double tolerance = m->args.settings.force_tolerance;
    const int64_t steps = s->step + !m->args.conjugate;
    TERN_TRY(tern_files_notice(files, "%s", ""));
    if (s->outcome == DESCENT_CONVERGED) {
        TERN_TRY(tern_files_notice(files, "%s converged to Fmax < %g in %" PRId64 " steps", name,
                                   tolerance, steps));
    } else if (s->outcome == DESCENT_STALLED) {
        TERN_TRY(tern_files_notice(files, "%s converged to machine precision in %" PRId64 " steps,",
                                   name, steps));
        TERN_TRY(tern_files_notice(files, "but did not reach the requested Fmax < %g.", tolerance));
    } else {
        TERN_TRY(tern_files_notice(files, "%s did not converge to Fmax < %g in %" PRId64 " steps.",
                                   name, tolerance, steps));
    }
    TERN_TRY(tern_files_notice(files, "Potential Energy  = %14.7e", s->energy));
    TERN_TRY(tern_files_notice(files, "Maximum force     = %14.7e on atom %d",
                               sqrt(s->best.largest), s->best.atom + 1));
    TERN_TRY(tern_files_notice(files, "Norm of force     = %14.7e",
                               sqrt(s->best.squares / m->args.atom_count)));
    return tern_files_notice(files, "%s", "");
}

static tern_status minimise(minimiser *m)
{
    tern_context *ctx = m->pool.ctx;
    md_loop *loop = m->loop;
    TERN_TRY(prepare(m));
    m->engine->timer = timer_start();
    TERN_TRY(start(m));
    TERN_TRY(descend(m));
    const tern_status status = tern_context_wait(ctx);
    TERN_TRY(status == TERN_ERR_OVERFLOW ? TERN_OK : status); /* of a round after the end */

    descent_state *last = m->reports;
    const step_plan parts = PLAN_WRITE_X | (m->args.every.forces > 0 ? PLAN_WRITE_F : 0);
    TERN_TRY(tern_download(ctx, last, m->args.state, sizeof *last));
    last->plan = parts | PLAN_WRITE_STRUCTURE;
    last->step += !m->args.conjugate; /* GROMACS numbers the last frame so */
    last->time = (double)last->step;
    TERN_TRY(tern_copy(ctx, m->args.state, last, sizeof *last));
    TERN_TRY(send_frame(m, parts, &m->args.state->plan));
    timer_switch(&m->engine->timer, ACTIVITY_REST);
    TERN_TRY(tern_writer_drain(loop->writer));
    last->step -= !m->args.conjugate;
    TERN_TRY(loop_file_status(loop, conclude(m, last)));
    const tern_progress progress = progress_of(m, last, true);
    return tern_loop_finish(loop, last->rounds, &progress);
}

tern_status tern_loop_minimise(md_loop *loop)
{
    minimiser m = {.pool = tern_pool_of(loop->pool.ctx), .loop = loop, .engine = loop->engine};
    const tern_status status = minimise(&m);
    tern_pool_clear(&m.pool);
    return status;
}
