/* A meeting of the replicas before a step. Each runs that step on trial for its energies and goes
 * back, so the configurations that they exchange are the ones that were judged. */
#include "mdrun/loop.h"

enum { WISH_STOP = 1, WISH_CHECKPOINT = 2 };

/* What goes with a configuration: all of the state but its ledger. */
typedef struct parcel {
    tern_cell cell;
    char state[offsetof(run_state, ledger)] __attribute__((aligned(16)));
    tern_vec3 vectors[]; /* x, then v */
} parcel;

static size_t parcel_size(const md_loop *loop)
{
    return sizeof(parcel) + 2 * loop->input.system.atom_count * sizeof(tern_vec3);
}

tern_status tern_loop_prepare_exchange(md_loop *loop)
{
    TERN_REQUIRE(loop->pool.ctx, parcel_size(loop) <= INT32_MAX,
                 "a replica that exchanges must be smaller than 2 GiB");
    for (int k = 0; k < 2; k++)
        loop->parcels[k] = tern_pool_pinned(&loop->pool, 1, parcel_size(loop) + sizeof(run_state));
    loop->own_row = tern_pool_host(&loop->pool, row_length(&loop->swaps), sizeof(double));
    return loop->pool.status;
}

static tern_status read_row(md_loop *loop)
{
    tern_context *ctx = loop->pool.ctx;
    const tern_engine *e = loop->engine;
    const tern_energy_value *q = e->state->ledger.quantities;
    double *row = loop->own_row, differences[TERN_MAX_LAMBDA_STATES];
    TERN_TRY(tern_copy(ctx, row + ROW_POTENTIAL, &q[QUANTITY_POTENTIAL].value, sizeof *row));
    TERN_TRY(tern_download(ctx, row + ROW_VOLUME, &q[QUANTITY_VOLUME].value, sizeof *row));
    if (!loop->swaps.by_lambda)
        return TERN_OK;
    TERN_TRY(tern_download(ctx, differences, e->forces->perturbed->differences,
                           (size_t)loop->given->alchemy->state_count * sizeof *differences));
    for (int32_t k = 0; k < loop->swaps.count; k++)
        row[ROW_DIFFERENCES + k] = differences[loop->swaps.states[k].lambda];
    return TERN_OK;
}

/* The step's search takes the snapshot to go back to. */
static tern_status try_step(md_loop *loop)
{
    tern_engine *e = loop->engine;
    perturbation *perturbed = loop->swaps.by_lambda ? e->forces->perturbed : NULL;
    step_plan plan = tern_plan_step(&e->schedule, loop->step) | PLAN_SAMPLE;
    plan &= ~(step_plan)(PLAN_WRITE | PLAN_SITES_IN_UPDATE | PLAN_SLOPES | PLAN_FOREIGN);
    plan |= perturbed ? PLAN_SLOPES | PLAN_FOREIGN : 0;
    if (perturbed)
        perturbed->view.states = (state_range){0, loop->given->alchemy->state_count};
    for (int64_t before = -1; before != loop->rewinds;) {
        before = loop->rewinds;
        TERN_TRY(tern_engine_queue(e, &plan, 1, NULL));
        TERN_TRY(tern_loop_catch_up(loop));
    }
    if (perturbed)
        perturbed->view.states = reported_states(loop->given->alchemy);
    TERN_TRY(read_row(loop));
    return tern_engine_restore(e, &loop->step);
}

/* All that is kinetic goes to the new temperature. A Nose-Hoover bath's mass follows that anyway.
 */
static void heat(parcel *p, size_t atom_count, double ratio)
{
    run_state *state = (run_state *)p->state;
    for (size_t i = atom_count; i < 2 * atom_count; i++)
        p->vectors[i] = vec3_scale(p->vectors[i], (float)sqrt(ratio));
    for (size_t k = 0; k < TERN_COUNT_OF(state->kinetic[0]); k++)
        for (int half = 0; half < 2; half++)
            state->kinetic[half][k] = llrint(ratio * (double)state->kinetic[half][k]);
    for (int k = 0; k < TERN_COMPONENTS; k++)
        state->barostat.box_velocity[k] *= sqrt(ratio);
}

static tern_status trade(md_loop *loop)
{
    tern_context *ctx = loop->pool.ctx;
    tern_engine *e = loop->engine;
    const swap_book *b = &loop->swaps;
    const size_t n = loop->input.system.atom_count, bytes = 2 * n * sizeof *e->x;
    const int32_t source = b->sources[b->index];
    parcel *out = loop->parcels[0], *in = loop->parcels[1];
    if (source != b->index) {
        TERN_TRY(tern_copy(ctx, &out->cell, e->pbc->cell, sizeof out->cell));
        TERN_TRY(tern_copy(ctx, out->state, e->state, sizeof out->state));
        TERN_TRY(tern_download(ctx, out->vectors, e->x, bytes));
    }
    TERN_TRY(tern_loop_meet(loop, &(const company_call){out, parcel_size(loop), in, b->sources}));
    if (source == b->index)
        return TERN_OK;
    heat(in, n, b->states[b->index].temperature / b->states[source].temperature);
    TERN_TRY(tern_copy(ctx, e->pbc->cell, &in->cell, sizeof in->cell));
    TERN_TRY(tern_copy(ctx, e->state, in->state, sizeof in->state));
    TERN_TRY(tern_copy(ctx, e->x, in->vectors, bytes));
    return e->steering ? tern_steering_start(e->steering, e->x) : TERN_OK;
}

tern_status tern_loop_log_swaps(md_loop *loop, swap_news news)
{
    const tern_parameters *p = loop->given;
    tern_pool pool = tern_pool_of(loop->host);
    text_builder text = {.pool = &pool};
    TERN_TRY(tern_writer_drain(loop->writer));
    if (news == SWAPS_DECIDE)
        tern_swaps_decide(&loop->swaps, loop->step,
                          p->time_origin + p->time_step * (double)loop->step, &text);
    else if (news == SWAPS_INTRODUCE)
        tern_swaps_introduce(&loop->swaps, &text);
    else
        tern_swaps_summarise(&loop->swaps, &text);
    const tern_status status =
        pool.status == TERN_OK ? tern_log_line(&loop->files->log, text.text) : pool.status;
    tern_pool_clear(&pool);
    return loop_file_status(loop, status);
}

/* A checkpoint of this step holds the state after the exchange. Waiting for the writer first means
 * that the last checkpoint is whole in every replica before any begins the next. */
tern_status tern_loop_exchange(md_loop *loop)
{
    run_schedule *s = &loop->engine->schedule;
    swap_book *b = &loop->swaps;
    const int64_t step = loop->step, rewinds = loop->rewinds;
    TERN_TRY(tern_loop_catch_up(loop));
    if (loop->rewinds != rewinds)
        return TERN_OK;
    TERN_TRY(tern_writer_drain(loop->writer));
    const bool exchanges = step % b->interval == 0;
    TERN_TRY(exchanges ? try_step(loop) : TERN_OK);
    loop->own_row[ROW_WISHES] = (loop->stopping ? WISH_STOP : 0) |
                                (tern_loop_checkpoint_is_due(loop) ? WISH_CHECKPOINT : 0);
    timer_switch(&loop->engine->timer, ACTIVITY_WAIT_REPLICAS);
    const company_call call = {loop->own_row, row_length(b) * sizeof(double), b->rows, NULL};
    TERN_TRY(tern_loop_meet(loop, &call));
    loop->met = step;
    if (!exchanges)
        return TERN_OK;
    TERN_TRY(tern_loop_log_swaps(loop, SWAPS_DECIDE));
    TERN_TRY(trade(loop));
    timer_switch(&loop->engine->timer, ACTIVITY_REST);
    int wishes = 0;
    for (size_t k = 0; k < (size_t)b->count; k++)
        wishes |= (int)b->rows[k * row_length(b) + ROW_WISHES];
    if (wishes & WISH_CHECKPOINT && s->checkpoints)
        s->checkpoint_step = step, loop->checkpointed = loop->engine->timer.switched;
    return wishes & WISH_STOP ? tern_loop_stop_at(loop, step) : TERN_OK;
}
