#include "mdrun/writer.h"

#include <pthread.h>

enum { RING_SIZE = 4 };

struct frame_writer {
    tern_pool pool;
    output_frame *frames;
    tern_event *filled[RING_SIZE];
    bool running;
    pthread_t thread;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    run_files *files;
    uint64_t submitted, written;
    bool closing;
    tern_status status; /* of the first failure, whose message is in the files' context */
};

static tern_status write_frame(const frame_writer *self, run_files *files, size_t place)
{
    if (tern_event_wait(self->filled[place]) != TERN_OK)
        return tern_fail(files->pool.ctx, TERN_ERR_DEVICE, "the GPU failed before step %lld",
                         (long long)self->frames[place].step);
    return self->frames[place].fault == FAULT_NONE ? tern_files_write(files, &self->frames[place])
                                                   : TERN_OK;
}

static void *write_frames(void *data)
{
    frame_writer *self = data;
    pthread_mutex_lock(&self->lock);
    while (self->written < self->submitted || !self->closing) {
        if (self->written == self->submitted) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        const size_t place = self->written % RING_SIZE;
        run_files *files = self->files;
        tern_status status = self->status;
        pthread_mutex_unlock(&self->lock);
        if (status == TERN_OK)
            status = write_frame(self, files, place);
        pthread_mutex_lock(&self->lock);
        self->status = status;
        self->written++;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    frame_writer *self = object;
    const tern_engine *engine = arguments;
    tern_pool *pool = &self->pool;
    const size_t n = engine->input->system.atom_count;
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    self->frames = tern_pool_pinned(pool, RING_SIZE, sizeof *self->frames);
    saved_run *saved = engine->schedule.checkpoints ? tern_saved_run_create(pool, engine) : NULL;
    for (int place = 0; place < RING_SIZE; place++) {
        tern_vec3 *arrays =
            tern_pool_pinned(pool, (engine->schedule.every.forces > 0 ? 3 : 2) * n, sizeof *arrays);
        double *report = engine->steering ? tern_pool_pinned(pool, engine->steering->report_count,
                                                             sizeof *report)
                                          : NULL;
        const tern_alchemy *alchemy = engine->input->parameters.alchemy;
        double *differences =
            alchemy ? tern_pool_pinned(pool, (size_t)alchemy->state_count + 1, sizeof *differences)
                    : NULL;
        TERN_TRY(pool->status);
        self->frames[place].differences = differences;
        self->frames[place].report = report;
        self->frames[place].saved = saved;
        self->frames[place].x = arrays;
        self->frames[place].v = arrays + n;
        self->frames[place].f = arrays + 2 * n;
        TERN_TRY(tern_event_create(scratch->ctx, &self->filled[place]));
    }
    self->running = pthread_create(&self->thread, NULL, write_frames, self) == 0;
    return self->running ? TERN_OK
                         : tern_fail(scratch->ctx, TERN_ERR_MEMORY,
                                     "cannot start the thread that writes the output");
}

static void release(void *object)
{
    frame_writer *self = object;
    if (self->running) {
        pthread_mutex_lock(&self->lock);
        self->closing = true;
        pthread_cond_broadcast(&self->changed);
        pthread_mutex_unlock(&self->lock);
        pthread_join(self->thread, NULL);
    }
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    for (int place = 0; place < RING_SIZE; place++)
        tern_event_destroy(self->filled[place]);
}

static const tern_class writer_class = {sizeof(frame_writer), build, release};

tern_status tern_writer_create(const tern_engine *engine, frame_writer **out)
{
    return tern_object_create(engine->pool.ctx, &writer_class, engine, out);
}

void tern_writer_destroy(frame_writer *self)
{
    tern_object_destroy(&writer_class, self);
}

static tern_status wait_for_backlog(frame_writer *self, uint64_t allowed)
{
    pthread_mutex_lock(&self->lock);
    while (self->submitted - self->written > allowed)
        pthread_cond_wait(&self->changed, &self->lock);
    const tern_status status = self->status;
    pthread_mutex_unlock(&self->lock);
    return status == TERN_OK ? status
                             : tern_fail(self->pool.ctx, status, "%s",
                                         tern_context_message(self->files->pool.ctx));
}

tern_status tern_writer_acquire(frame_writer *self, output_frame **frame)
{
    *frame = &self->frames[self->submitted % RING_SIZE];
    return wait_for_backlog(self, RING_SIZE - 1);
}

tern_status tern_writer_submit(frame_writer *self, run_files *files)
{
    TERN_TRY(tern_event_record(self->filled[self->submitted % RING_SIZE]));
    pthread_mutex_lock(&self->lock);
    self->files = files;
    self->submitted++;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return TERN_OK;
}

tern_status tern_writer_drain(frame_writer *self)
{
    return wait_for_backlog(self, 0);
}
