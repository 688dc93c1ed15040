#include <tern/ewald.h>

#include "ewald/slab_kernels.h"
#include "topology/split.h"

TERN_CPU_SUM(slab_moments, SLAB_MOMENTS)
TERN_CPU_MAP(slab_forces)
TERN_CPU_MAP(close_slab)

struct tern_slab {
    tern_pool pool;
    const tern_workspace *workspace;
    slab_args args;
};

typedef struct request {
    const tern_workspace *workspace;
    double epsilon_r;
    size_t pair_count;
    const int32_t *pairs;
} request;

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_slab *self = object;
    const request *r = arguments;
    const size_t n = (size_t)r->workspace->atom_count;
    TERN_REQUIRE(scratch->ctx, r->epsilon_r >= 0 && isfinite(r->epsilon_r),
                 "the permittivity %g must be finite and not negative", r->epsilon_r);
    TERN_TRY(
        tern_check_atoms(scratch->ctx, "pair", r->pairs, r->pair_count, 2 * sizeof(int32_t), 2, n));
    int32_t *anchors = tern_pool_host(scratch, n, sizeof *anchors);
    TERN_TRY(scratch->status);
    for (size_t atom = 0; atom < n; atom++)
        anchors[atom] = (int32_t)atom;
    for (size_t end = 0; end < 2 * r->pair_count; end++)
        anchors[r->pairs[end]] = min_int(anchors[r->pairs[end]], r->pairs[end ^ 1]);
    /* Less than this is the rounding of a neutral system's charges. */
    const double least_charge = 1e-4, charge = r->workspace->net_charge;
    self->workspace = r->workspace;
    self->args.anchors = tern_pool_upload(&self->pool, anchors, n, sizeof *anchors);
    self->args.sums = tern_pool_buffer(&self->pool, SLAB_MOMENTS, sizeof(tern_sum));
    self->args.prefactor = coulomb_prefactor(r->epsilon_r);
    self->args.net_charge = fabs(charge) > least_charge ? charge : 0.0;
    return self->pool.status;
}

static const tern_class slab_class = {sizeof(tern_slab), build, NULL};

tern_status tern_slab_create(tern_workspace *workspace, double epsilon_r, size_t pair_count,
                             const int32_t *pairs, tern_slab **out)
{
    const request r = {workspace, epsilon_r, pair_count, pairs};
    return tern_object_create(workspace_context(workspace), &slab_class, &r, out);
}

void tern_slab_destroy(tern_slab *self)
{
    tern_object_destroy(&slab_class, self);
}

tern_status tern_slab_compute(tern_slab *self, uint32_t flags)
{
    tern_context *ctx = self->pool.ctx;
    slab_args args = self->args;
    args.slots = self->workspace->slots;
    args.energy = flags & TERN_COMPUTE_ENERGY;
    TERN_TRY(TERN_RUN(ctx, slab_moments, &args, self->workspace->atom_count));
    TERN_TRY(TERN_RUN(ctx, slab_forces, &args, self->workspace->atom_count));
    return TERN_RUN(ctx, close_slab, &args, 1);
}
