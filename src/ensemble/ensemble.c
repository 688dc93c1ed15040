/* Which replica runs when and where. */
#include "ensemble/ensemble.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "mdrun/timer.h"
#include "simulation/completion.h"

/* More at once would not keep a card any busier, and would only take its memory. */
enum { MOST_ON_A_GPU = 16, MOST_ATOMS_ON_A_GPU = 2000000 };

typedef struct request {
    const tern_ensemble_options *options;
    size_t count;
    tern_replica *replicas;
} request;

static bool note_progress(void *data, const tern_progress *p)
{
    member *m = data;
    const int64_t first = m->replica->input->parameters.first_step;
    pthread_mutex_lock(&m->ensemble->lock);
    m->replica->ns_per_day = p->ns_per_day;
    m->done =
        fmin(fmax((double)(p->step - first) / ((double)(p->last_step - first) + 1.0), 0.0), 1.0);
    const bool stopping = m->ensemble->stopping;
    pthread_mutex_unlock(&m->ensemble->lock);
    return (m->given.progress && m->given.progress(m->given.data, p)) || stopping;
}

static void pass_notice(void *data, const char *line)
{
    const member *m = data;
    if (m->given.notice)
        m->given.notice(m->given.data, line);
}

static void fail(tern_replica *r, tern_status status, const char *message)
{
    r->status = status;
    (void)snprintf(r->message, sizeof r->message, "%s", message);
}

static double hours_gone(const ensemble *e)
{
    return (wall_seconds() - e->started) / 3600.0;
}

static tern_status run_in(tern_context *ctx, const member *m, const tern_mdrun_options *options)
{
    tern_pool pool = tern_pool_of(ctx);
    tern_run_input input;
    tern_status status = tern_complete_input(&pool, m->replica->input, &input);
    if (status == TERN_OK)
        status = tern_mdrun_among(ctx, &input, options,
                                  m->ensemble->options.exchange_interval > 0 ? &m->company : NULL);
    tern_pool_clear(&pool);
    return status;
}

static void *run_member(void *data)
{
    member *m = data;
    ensemble *e = m->ensemble;
    tern_replica *r = m->replica;
    const tern_context_options where = {
        sizeof where,          r->device < 0 ? TERN_BACKEND_CPU : TERN_BACKEND_CUDA,
        max_int(r->device, 0), e->options.thread_count,
        e->options.simd,       NULL};
    tern_mdrun_options options = m->given;
    options.progress = note_progress, options.notice = pass_notice, options.data = m;
    if (options.max_hours > 0)
        options.max_hours = fmax(options.max_hours - hours_gone(e), 1e-9);
    tern_context *ctx = NULL;
    tern_device_info info;
    tern_status status = tern_context_create(&where, &ctx);
    if (status == TERN_OK)
        status = run_in(ctx, m, &options);
    if (status != TERN_OK)
        fail(r, status,
             ctx ? tern_context_message(ctx)
             : r->device >= 0 && tern_device_probe(r->device, &info) != TERN_OK
                 ? info.problem
                 : tern_status_string(status));
    tern_context_destroy(ctx);
    pthread_mutex_lock(&e->lock);
    m->phase = PHASE_ENDED;
    pthread_cond_signal(&e->arrived);
    pthread_mutex_unlock(&e->lock);
    return NULL;
}

static bool is_at_work(const member *m)
{
    return m->phase == PHASE_RUNNING || m->phase == PHASE_WAITING;
}

/* The place with the least work left among those with room, or -1. Ranks that see the same GPUs
 * begin at different ones. */
static int32_t find_place(const ensemble *e, const member *next)
{
    const tern_ensemble_options *o = &e->options;
    const int32_t places = max_int(o->gpu_count, 1);
    int32_t best = -1;
    double least = INFINITY;
    for (int32_t turn = 0; turn < places; turn++) {
        const int32_t place = (e->first + turn) % places;
        size_t atoms = next->replica->input->system.atom_count;
        int32_t count = 1;
        double work = 0.0;
        for (const member *m = e->members; m < e->members + e->count; m++)
            if (is_at_work(m) && m->place == place)
                count++, atoms += m->replica->input->system.atom_count,
                    work += m->cost * (1.0 - m->done);
        const bool fits = o->gpu_count > 0 ? count <= MOST_ON_A_GPU && atoms <= MOST_ATOMS_ON_A_GPU
                                           : count * o->thread_count <= o->core_count;
        if ((fits || count == 1 || o->exchange_interval > 0) && work < least)
            best = place, least = work;
    }
    return best;
}

/* Returns false if it has to wait for room. */
static bool start(ensemble *e, member *m)
{
    const bool late = m->given.max_hours > 0 && hours_gone(e) >= 0.99 * m->given.max_hours;
    if (m->replica->status != TERN_OK ||
        ((e->stopping || late) && e->options.exchange_interval == 0)) {
        m->phase = PHASE_ENDED;
        return true;
    }
    m->place = find_place(e, m);
    if (m->place < 0)
        return false;
    m->replica->device = e->options.gpu_count > 0 ? e->options.gpus[m->place] : -1;
    m->replica->started = pthread_create(&m->thread, NULL, run_member, m) == 0;
    m->phase = m->replica->started ? PHASE_RUNNING : PHASE_ENDED;
    if (!m->replica->started)
        fail(m->replica, TERN_ERR_MEMORY, "there is no memory for the replica's thread");
    return true;
}

static tern_ensemble_progress progress_of(const ensemble *e)
{
    tern_ensemble_progress p = {.count = (size_t)e->count};
    double cost = 0.0;
    for (const member *m = e->members; m < e->members + e->count; m++) {
        p.running += is_at_work(m), p.ended += m->phase == PHASE_ENDED;
        p.ns_per_day += is_at_work(m) ? m->replica->ns_per_day : 0.0;
        p.done += m->cost * (m->phase == PHASE_ENDED ? 1.0 : m->done), cost += m->cost;
    }
    p.done = cost > 0 ? p.done / cost : 1.0;
    return p;
}

static void report(ensemble *e)
{
    const tern_ensemble_progress progress = progress_of(e);
    pthread_mutex_unlock(&e->lock);
    const bool stop = e->options.progress && e->options.progress(e->options.data, &progress);
    pthread_mutex_lock(&e->lock);
    e->stopping |= stop;
}

static bool any_in(const ensemble *e, member_phase phase)
{
    for (int32_t k = 0; k < e->count; k++)
        if (e->members[k].phase == phase)
            return true;
    return false;
}

static void direct(ensemble *e)
{
    const double period = 0.25;
    bool meets = e->options.exchange_interval > 0;
    double due = wall_seconds() + period;
    pthread_mutex_lock(&e->lock);
    for (int32_t next = 0;;) {
        while (next < e->count && start(e, e->queue[next]))
            next++;
        const bool quiet = !any_in(e, PHASE_RUNNING);
        if (quiet && !meets)
            break;
        if (quiet)
            meets = tern_hold_meeting(e);
        else
            (void)pthread_cond_timedwait(
                &e->arrived, &e->lock,
                &(const struct timespec){(time_t)due, (long)(1e9 * (due - floor(due)))});
        if (wall_seconds() >= due)
            report(e), due = wall_seconds() + period;
    }
    pthread_mutex_unlock(&e->lock);
    for (const member *m = e->members; m < e->members + e->count; m++)
        if (m->replica->started)
            pthread_join(m->thread, NULL);
}

static int longest_first(const void *a, const void *b)
{
    const member *one = *(member *const *)a, *other = *(member *const *)b;
    return one->cost != other->cost ? (one->cost < other->cost ? 1 : -1) : one < other ? -1 : 1;
}

static tern_status check_options(tern_context *ctx, const ensemble *e, const request *r)
{
    const tern_ensemble_options *o = &e->options;
    const bool exchanges = o->exchange_interval > 0;
    TERN_REQUIRE(ctx, r->replicas && r->count > 0 && r->count <= TERN_MAX_REPLICAS,
                 "there must be 1 to %d replicas", TERN_MAX_REPLICAS);
    TERN_REQUIRE(ctx, o->gpu_count >= 0 && (o->gpus || o->gpu_count == 0), "the GPUs are NULL");
    for (int32_t k = 0; k < o->gpu_count; k++)
        TERN_REQUIRE(ctx, o->gpus[k] >= 0, "there is no GPU %d", o->gpus[k]);
    TERN_REQUIRE(ctx, o->thread_count > 0 && o->thread_count <= 1024 && o->core_count >= 0,
                 "a replica needs 1 to 1024 threads, and the cores must not be negative");
    TERN_REQUIRE(ctx, o->exchange_interval >= 0 && o->exchange_trials >= 0,
                 "the exchange's interval and trials must not be negative");
    TERN_REQUIRE(ctx, !exchanges || r->count > 1, "replica exchange needs two replicas or more");
    TERN_REQUIRE(ctx, e->ranks.rank >= 0 && e->ranks.rank < e->ranks.count,
                 "rank %d is not one of %d", e->ranks.rank, e->ranks.count);
    TERN_REQUIRE(ctx, (size_t)e->ranks.count <= r->count,
                 "%d ranks are more than the %zu replicas, and a replica runs on one",
                 e->ranks.count, r->count);
    TERN_REQUIRE(ctx, !exchanges || e->ranks.count == 1 || (e->ranks.merge && e->ranks.transfer),
                 "ranks that exchange need both callbacks");
    return TERN_OK;
}

/* Whatever is wrong with one replica is its own failure. */
static void enrol(ensemble *e, member *m, tern_replica *r, int32_t index)
{
    tern_context *ctx = e->pool.ctx;
    *m = (member){e, r, TERN_MDRUN_OPTIONS_INIT,
                  .company = {&e->options, index, e->total, tern_member_meet, m}};
    r->started = false, r->device = -1, r->ns_per_day = 0.0;
    if (!r->input) {
        if (r->status == TERN_OK)
            fail(r, TERN_ERR_ARGUMENT, "the run input is NULL");
        return;
    }
    fail(r, TERN_OK, "");
    if (tern_read_options(ctx, &m->given, sizeof m->given, r->options) != TERN_OK) {
        fail(r, TERN_ERR_ARGUMENT, tern_context_message(ctx));
        return;
    }
    const int64_t asked = m->given.step_count;
    const int64_t steps = asked == TERN_STEPS_OF_INPUT ? r->input->parameters.step_count : asked;
    m->cost = (double)r->input->system.atom_count * (steps < 0 ? 1e12 : (double)steps + 1.0);
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    ensemble *e = object;
    const request *r = arguments;
    e->started = wall_seconds();
    e->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    e->released = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&e->arrived, &steady);
    pthread_condattr_destroy(&steady);
    e->options = (tern_ensemble_options)TERN_ENSEMBLE_OPTIONS_INIT;
    TERN_TRY(tern_read_options(scratch->ctx, &e->options, sizeof e->options, r->options));
    e->ranks = e->options.ranks ? *e->options.ranks : (tern_ranks){.count = 1};
    TERN_TRY(check_options(scratch->ctx, e, r));
    e->options.core_count = e->options.core_count ? e->options.core_count : omp_get_max_threads();
    e->total = (int32_t)r->count;
    e->members = tern_pool_host(&e->pool, r->count, sizeof *e->members);
    e->queue = tern_pool_host(&e->pool, r->count, sizeof *e->queue);
    e->transfers = tern_pool_host(&e->pool, r->count, sizeof *e->transfers);
    TERN_TRY(e->pool.status);
    for (int32_t k = 0; k < e->total; k++) {
        const int32_t rank = tern_replica_rank((size_t)k, r->count, e->ranks.count);
        e->first += rank < e->ranks.rank;
        if (rank == e->ranks.rank)
            enrol(e, e->queue[e->count] = e->members + e->count, r->replicas + k, k), e->count++;
    }
    qsort(e->queue, (size_t)e->count, sizeof *e->queue, longest_first);
    return TERN_OK;
}

static void release(void *object)
{
    ensemble *e = object;
    pthread_cond_destroy(&e->released);
    pthread_cond_destroy(&e->arrived);
    pthread_mutex_destroy(&e->lock);
}

static const tern_class ensemble_class = {sizeof(ensemble), build, release};

tern_status tern_ensemble_run(tern_context *ctx, const tern_ensemble_options *options,
                              size_t replica_count, tern_replica *replicas)
{
    ensemble *e = NULL;
    const request r = {options, replica_count, replicas};
    TERN_TRY(tern_object_create(ctx, &ensemble_class, &r, &e));
    direct(e);
    const member *blamed = NULL;
    for (const member *m = e->members; m < e->members + e->count; m++)
        if (m->replica->status != TERN_OK && (!blamed || (blamed->abandoned && !m->abandoned)))
            blamed = m;
    const tern_status status = blamed
                                   ? tern_fail(ctx, blamed->replica->status, "replica %d: %.1000s",
                                               blamed->company.index, blamed->replica->message)
                                   : TERN_OK;
    tern_object_destroy(&ensemble_class, e);
    return status;
}
