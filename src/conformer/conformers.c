#include "conformer/batch.h"

enum { TEAMS_PER_MULTIPROCESSOR = 6 };

struct tern_conformers {
    tern_pool pool;
    bool double_precision;
    batch_view batch;
};

typedef struct request {
    const tern_conformers_options *options;
    size_t count;
    const tern_molecule *molecules;
} request;

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_conformers *self = object;
    const request *r = arguments;
    tern_context *ctx = scratch->ctx;
    batch_view *batch = &self->batch;
    tern_conformers_options o = TERN_CONFORMERS_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, &o, sizeof o, r->options));
    self->double_precision = o.double_precision;
    TERN_TRY(tern_pack_molecules(&self->pool, scratch, o.double_precision, r->count, r->molecules,
                                 batch));
    const int32_t teams = ctx->backend == TERN_BACKEND_CUDA
                              ? TEAMS_PER_MULTIPROCESSOR * ctx->info.processor_count
                              : ctx->threads;
    batch->team_count = max_int(min_int(teams, batch->conformer_count), 1);
    batch->memory = tern_pool_buffer(
        &self->pool, (size_t)batch->team_count * FAR_VECTORS * 4 * batch->widest_pitch,
        o.double_precision ? sizeof(double) : sizeof(float));
    batch->next = tern_pool_buffer(&self->pool, 1, sizeof *batch->next);
    return self->pool.status;
}

static const tern_class conformers_class = {sizeof(tern_conformers), build, NULL};

tern_status tern_conformers_create(tern_context *ctx, const tern_conformers_options *options,
                                   size_t molecule_count, const tern_molecule *molecules,
                                   tern_conformers **out)
{
    const request r = {options, molecule_count, molecules};
    return tern_object_create(ctx, &conformers_class, &r, out);
}

void tern_conformers_destroy(tern_conformers *self)
{
    tern_object_destroy(&conformers_class, self);
}

static tern_status run(const tern_conformers *self, batch_job *job)
{
    tern_context *ctx = self->pool.ctx;
    job->batch = self->batch;
    if (ctx->backend == TERN_BACKEND_CUDA)
        return TERN_IF_CUDA(self->double_precision ? tern_double_job_cuda(ctx, job)
                                                   : tern_single_job_cuda(ctx, job),
                            tern_cuda_missing(ctx));
    if (self->double_precision)
        SIMD_PICK(ctx, tern_double_job)(job);
    else
        SIMD_PICK(ctx, tern_single_job)(job);
    return TERN_OK;
}

static tern_status run_stage(const tern_conformers *self, const tern_stage *given, batch_job *job)
{
    tern_context *ctx = self->pool.ctx;
    tern_stage *s = &job->stage;
    *s = (tern_stage)TERN_STAGE_INIT;
    TERN_TRY(tern_read_options(ctx, s, sizeof *s, given));
    TERN_REQUIRE(ctx, job->x && job->energies, "the positions or the energies are NULL");
    TERN_REQUIRE(ctx, (unsigned)s->kind <= TERN_STAGE_ETK, "the stage is of an unknown kind");
    TERN_REQUIRE(ctx,
                 s->iterations >= 0 && s->tolerance >= 0 && s->basin >= 0 &&
                     s->chiral_weight >= 0 && s->fourth_weight >= 0,
                 "a stage's iterations, tolerance, basin and weights must not be negative");
    s->basin = fmin(s->basin, ALL_PAIRS);
    return run(self, job);
}

tern_status tern_conformers_evaluate(tern_conformers *self, const tern_stage *stage, const void *x,
                                     void *energies, void *gradient)
{
    batch_job job = {.kind = gradient ? JOB_GRADIENT : JOB_ENERGY,
                     .x = x,
                     .vectors = gradient,
                     .energies = energies};
    return self ? run_stage(self, stage, &job) : TERN_ERR_ARGUMENT;
}

tern_status tern_conformers_minimise(tern_conformers *self, const tern_stage *stage, void *x,
                                     void *energies, tern_outcome *outcomes)
{
    if (!self)
        return TERN_ERR_ARGUMENT;
    TERN_REQUIRE(self->pool.ctx, outcomes, "the outcomes are NULL");
    batch_job job = {
        .kind = JOB_MINIMISE, .x = x, .vectors = x, .energies = energies, .outcomes = outcomes};
    return run_stage(self, stage, &job);
}

tern_status tern_conformers_embed(tern_conformers *self, const tern_embedding_options *options,
                                  void *x, tern_outcome *outcomes)
{
    if (!self)
        return TERN_ERR_ARGUMENT;
    tern_context *ctx = self->pool.ctx;
    batch_job job = {.kind = JOB_EMBED,
                     .embedding = TERN_EMBEDDING_OPTIONS_INIT,
                     .vectors = x,
                     .outcomes = outcomes};
    TERN_TRY(tern_read_options(ctx, &job.embedding, sizeof job.embedding, options));
    TERN_REQUIRE(ctx, x && outcomes, "the positions or the outcomes are NULL");
    TERN_REQUIRE(ctx, job.embedding.first >= 0 && job.embedding.attempts >= 0,
                 "the first number and the attempts must not be negative");
    return run(self, &job);
}
