#include "mdlib/barostat_kernels.h"

TERN_CPU_MAP(barostat)

struct tern_barostat {
    tern_pool pool;
    const tern_pbc *pbc;
    tern_barostat_options options;
    annealing_table annealing;
};

typedef struct request {
    const tern_pbc *pbc;
    const tern_barostat_options *options;
} request;

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_barostat *self = object;
    const request *r = arguments;
    tern_context *ctx = scratch->ctx;
    self->pbc = r->pbc;
    self->options = (tern_barostat_options)TERN_BAROSTAT_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, &self->options, sizeof self->options, r->options));
    const tern_piston *p = &self->options.piston;
    const double interval = self->options.interval;
    TERN_REQUIRE(ctx,
                 p->kind >= TERN_BAROSTAT_BERENDSEN && p->kind <= TERN_BAROSTAT_PARRINELLO_RAHMAN,
                 "there is no barostat of kind %d", p->kind);
    TERN_REQUIRE(ctx, interval > 0 && p->time_constant > 0 && isfinite(interval + p->time_constant),
                 "the barostat's interval (%g ps) and time constant (%g ps) must be positive",
                 interval, p->time_constant);
    TERN_REQUIRE(ctx, (unsigned)p->coupling <= TERN_COUPLING_SURFACE_TENSION,
                 "there is no pcoupltype %d", p->coupling);
    if (p->kind == TERN_BAROSTAT_C_RESCALE && p->coupling == TERN_COUPLING_ANISOTROPIC)
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                         "pcoupltype = anisotropic is not supported with pcoupl = C-rescale; use "
                         "Parrinello-Rahman");
    self->options.piston = piston_in_full(*p);
    for (int k = 0; k < TERN_COMPONENTS; k++)
        TERN_REQUIRE(
            ctx,
            p->compressibility[k] >= 0 && p->temperature >= 0 &&
                isfinite(p->compressibility[k] + p->temperature + p->pressure[k]),
            "the barostat's compressibility (%g) and temperature (%g) must not be negative, "
            "and its pressure (%g) must be finite",
            p->compressibility[k], p->temperature, p->pressure[k]);
    return TERN_OK;
}

static const tern_class barostat_class = {sizeof(tern_barostat), build, NULL};

tern_status tern_barostat_create(const tern_pbc *pbc, const tern_barostat_options *options,
                                 tern_barostat **out)
{
    const request r = {pbc, options};
    return tern_object_create(pbc ? pbc->pool.ctx : NULL, &barostat_class, &r, out);
}

void tern_barostat_destroy(tern_barostat *self)
{
    tern_object_destroy(&barostat_class, self);
}

tern_status tern_barostat_anneal(tern_barostat *self, const tern_annealing *annealing,
                                 double time_origin, double time_step)
{
    return tern_annealing_table(&self->pool, annealing, 1, time_origin, time_step,
                                &self->annealing);
}

tern_status tern_barostat_apply(tern_barostat *self, tern_step step, const tern_stress *stress,
                                tern_barostat_state *state)
{
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx, stress && state, "the stress or the barostat's state are NULL");
    const barostat_args args = {
        self->options, self->annealing, pbc_lattice(self->pbc), step, stress, state, ctx->faults};
    return TERN_RUN(ctx, barostat, &args, 1);
}
