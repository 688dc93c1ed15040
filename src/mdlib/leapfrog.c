#include "mdlib/checks.h"
#include "mdlib/leapfrog_kernels.h"

TERN_CPU_MAP(leapfrog)

struct tern_leapfrog {
    tern_pool pool;
    size_t atom_count;
    leapfrog_rule rule;
};

typedef struct request {
    const tern_leapfrog_options *options;
    size_t atom_count;
    const float *masses;
    const uint8_t *groups;
} request;

tern_status tern_leapfrog_rule(tern_pool *pool, tern_pool *scratch, double time_step,
                               size_t atom_count, const float *masses, const uint8_t *groups,
                               leapfrog_rule *rule)
{
    TERN_TRY(tern_check_time_step(pool->ctx, time_step));
    TERN_TRY(tern_check_masses(pool->ctx, atom_count, masses));
    float *inverse = tern_pool_host(scratch, atom_count, sizeof *inverse);
    TERN_TRY(scratch->status);
    for (size_t i = 0; i < atom_count; i++)
        inverse[i] = masses[i] > 0 ? 1.0f / masses[i] : 0.0f;
    *rule = (leapfrog_rule){.group_count = TERN_MAX_GROUPS,
                            .time_step = (float)time_step,
                            .kick_time = (float)time_step,
                            .faults = pool->ctx->faults};
    rule->inverse_masses = tern_pool_upload(pool, inverse, atom_count, sizeof *inverse);
    rule->groups = groups ? tern_pool_upload(pool, groups, atom_count, sizeof *groups) : NULL;
    return pool->status;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_leapfrog *self = object;
    const request *r = arguments;
    tern_leapfrog_options options = TERN_LEAPFROG_OPTIONS_INIT;
    TERN_TRY(tern_read_options(scratch->ctx, &options, sizeof options, r->options));
    self->atom_count = r->atom_count;
    return tern_leapfrog_rule(&self->pool, scratch, options.time_step, r->atom_count, r->masses,
                              r->groups, &self->rule);
}

static const tern_class leapfrog_class = {sizeof(tern_leapfrog), build, NULL};

tern_status tern_leapfrog_create(tern_context *ctx, const tern_leapfrog_options *options,
                                 size_t atom_count, const float *masses, const uint8_t *groups,
                                 tern_leapfrog **out)
{
    const request r = {options, atom_count, masses, groups};
    return tern_object_create(ctx, &leapfrog_class, &r, out);
}

void tern_leapfrog_destroy(tern_leapfrog *self)
{
    tern_object_destroy(&leapfrog_class, self);
}

tern_status tern_leapfrog_step(tern_leapfrog *self, const tern_vec3 *f, tern_vec3 *v, tern_vec3 *x,
                               const tern_velocity_scaling *scaling)
{
    TERN_REQUIRE(self->pool.ctx, f && v && x, "the forces, velocities or positions are NULL");
    leapfrog_args args = {self->rule, f, v, x};
    if (scaling)
        args.rule.scaling = *scaling;
    return TERN_RUN(self->pool.ctx, leapfrog, &args, self->atom_count);
}
