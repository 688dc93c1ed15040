#include "mdlib/checks.h"
#include "mdlib/settle_kernels.h"

TERN_CPU_SUM(settle, TERN_COMPONENTS)

struct tern_settle {
    tern_pool pool;
    size_t water_count;
    water_table waters;
    float inverse_step;
};

typedef struct request {
    const tern_settle_options *options;
    size_t atom_count;
    const float *masses;
    size_t water_count;
    const tern_water *waters;
} request;

static water_shape shape_of(const tern_water *water, double oxygen, double hydrogen)
{
    const double share = hydrogen / (oxygen + 2.0 * hydrogen), rc = 0.5 * water->hh;
    const double height = sqrt((double)water->oh * water->oh - rc * rc), ra = 2.0 * share * height;
    return (water_shape){(float)share, (float)(hydrogen / oxygen), (float)hydrogen,
                         (float)ra,    (float)(height - ra),       (float)rc};
}

tern_status tern_water_table(tern_pool *pool, tern_pool *scratch, size_t atom_count,
                             const float *masses, size_t water_count, const tern_water *waters,
                             water_table *table)
{
    tern_context *ctx = pool->ctx;
    TERN_TRY(tern_check_atoms(ctx, "water", waters, water_count, sizeof *waters, 3, atom_count));
    water_unit *units = tern_pool_host(scratch, water_count, sizeof *units);
    water_shape *shapes = tern_pool_host(scratch, water_count, sizeof *shapes);
    bool *taken = tern_pool_host(scratch, atom_count, sizeof *taken);
    TERN_TRY(scratch->status);
    int32_t shape_count = 0;
    for (size_t i = 0; i < water_count; i++) {
        const tern_water *w = &waters[i], *before = i > 0 ? w - 1 : NULL;
        const float oxygen = masses[w->atoms[0]], hydrogen = masses[w->atoms[1]];
        TERN_REQUIRE(ctx, oxygen > 0 && hydrogen > 0 && hydrogen == masses[w->atoms[2]],
                     "water %zu needs positive masses, the same for both hydrogens", i);
        TERN_REQUIRE(ctx, w->hh > 0 && w->hh < 2 * w->oh && isfinite(w->oh),
                     "water %zu is no triangle: O-H is %g and H-H is %g", i, w->oh, w->hh);
        for (int k = 0; k < 3; k++) {
            TERN_REQUIRE(ctx, !taken[w->atoms[k]], "atom %d is in two waters", w->atoms[k]);
            taken[w->atoms[k]] = true;
        }
        if (!before || before->oh != w->oh || before->hh != w->hh ||
            masses[before->atoms[0]] != oxygen || masses[before->atoms[1]] != hydrogen)
            shapes[shape_count++] = shape_of(w, oxygen, hydrogen);
        units[i] = (water_unit){{w->atoms[0], w->atoms[1], w->atoms[2]}, shape_count - 1};
    }
    table->units = tern_pool_upload(pool, units, water_count, sizeof *units);
    table->shapes = tern_pool_upload(pool, shapes, (size_t)shape_count, sizeof *shapes);
    return pool->status;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_settle *self = object;
    const request *r = arguments;
    tern_settle_options options = TERN_SETTLE_OPTIONS_INIT;
    TERN_TRY(tern_read_options(scratch->ctx, &options, sizeof options, r->options));
    TERN_TRY(tern_check_time_step(scratch->ctx, options.time_step));
    TERN_TRY(tern_check_masses(scratch->ctx, r->atom_count, r->masses));
    self->water_count = r->water_count;
    self->inverse_step = (float)(1.0 / options.time_step);
    return tern_water_table(&self->pool, scratch, r->atom_count, r->masses, r->water_count,
                            r->waters, &self->waters);
}

static const tern_class settle_class = {sizeof(tern_settle), build, NULL};

tern_status tern_settle_create(tern_context *ctx, const tern_settle_options *options,
                               size_t atom_count, const float *masses, size_t water_count,
                               const tern_water *waters, tern_settle **out)
{
    const request r = {options, atom_count, masses, water_count, waters};
    return tern_object_create(ctx, &settle_class, &r, out);
}

void tern_settle_destroy(tern_settle *self)
{
    tern_object_destroy(&settle_class, self);
}

tern_status tern_settle_apply(tern_settle *self, const tern_pbc *pbc, const tern_vec3 *reference,
                              tern_vec3 *x, tern_vec3 *v, tern_constraint_sums *sums)
{
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx, reference && x, "the positions are NULL");
    TERN_TRY(pbc_check_context(ctx, pbc));
    const settle_args args = {self->waters,       pbc_lattice(pbc), reference,       x, v,
                              self->inverse_step, ctx->faults,      (tern_sum *)sums};
    return TERN_RUN(ctx, settle, &args, self->water_count);
}
