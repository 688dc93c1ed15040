#include "gpu_utils/pool.h"
#include "mdlib/thermostat_kernels.h"

TERN_CPU_MAP(thermostat)
TERN_CPU_MAP(friction)

struct tern_thermostat {
    tern_pool pool;
    tern_thermostat_options options;
    const tern_bath *baths;
    annealing_table annealing;
};

typedef struct request {
    const tern_thermostat_options *options;
    const tern_bath *baths;
} request;

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_thermostat *self = object;
    const request *r = arguments;
    tern_context *ctx = scratch->ctx;
    tern_thermostat_options *o = &self->options;
    *o = (tern_thermostat_options)TERN_THERMOSTAT_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, o, sizeof *o, r->options));
    TERN_REQUIRE(ctx, (unsigned)o->kind <= TERN_THERMOSTAT_NOSE_HOOVER,
                 "there is no thermostat of kind %d", o->kind);
    TERN_REQUIRE(ctx, o->interval > 0 && isfinite(o->interval),
                 "the thermostat's interval of %g ps is not positive", o->interval);
    TERN_REQUIRE(ctx, r->baths && o->group_count > 0 && o->group_count <= TERN_MAX_GROUPS,
                 "there must be 1 to %d baths", TERN_MAX_GROUPS);
    TERN_REQUIRE(ctx,
                 o->chain_length >= 0 && o->chain_length <= TERN_MAX_CHAIN &&
                     o->chain_length * o->group_count <= TERN_MAX_LINKS,
                 "nh-chain-length is %lld; it may be up to %d, and %d over all groups",
                 (long long)o->chain_length, TERN_MAX_CHAIN, TERN_MAX_LINKS);
    for (int32_t g = 0; g < o->group_count; g++) {
        const tern_bath *b = &r->baths[g];
        TERN_REQUIRE(
            ctx,
            b->degrees_of_freedom >= 0 && (b->temperature >= 0 || b->time_constant < 0) &&
                isfinite(b->degrees_of_freedom + b->temperature + b->time_constant),
            "bath %d has %g degrees of freedom at %g K; both must be finite and not negative", g,
            b->degrees_of_freedom, b->temperature);
    }
    self->baths = tern_pool_upload(&self->pool, r->baths, (size_t)o->group_count, sizeof *r->baths);
    return TERN_OK;
}

static const tern_class thermostat_class = {sizeof(tern_thermostat), build, NULL};

tern_status tern_thermostat_create(tern_context *ctx, const tern_thermostat_options *options,
                                   const tern_bath *baths, tern_thermostat **out)
{
    const request r = {options, baths};
    return tern_object_create(ctx, &thermostat_class, &r, out);
}

void tern_thermostat_destroy(tern_thermostat *self)
{
    tern_object_destroy(&thermostat_class, self);
}

tern_status tern_thermostat_anneal(tern_thermostat *self, const tern_annealing *annealing,
                                   double time_origin, double time_step)
{
    return tern_annealing_table(&self->pool, annealing, self->options.group_count, time_origin,
                                time_step, &self->annealing);
}

tern_status tern_thermostat_friction(tern_thermostat *self, tern_step step, tern_friction *friction)
{
    TERN_REQUIRE(self->pool.ctx, friction, "the place for the friction is NULL");
    const friction_args args = {self->options, self->baths, self->annealing, step,
                                NULL,          NULL,        friction};
    return TERN_RUN(self->pool.ctx, friction, &args, self->options.group_count);
}

tern_status tern_thermostat_apply(tern_thermostat *self, tern_step step, const tern_sum *kinetic,
                                  tern_thermostat_state *state)
{
    TERN_REQUIRE(self->pool.ctx, kinetic && state,
                 "the kinetic energies or the thermostat's state are NULL");
    const thermostat_args args = {self->options, self->baths, self->annealing, step, kinetic,
                                  state,         NULL};
    return TERN_RUN(self->pool.ctx, thermostat, &args, self->options.group_count);
}
