#include "core/adjacency.h"
#include "mdlib/checks.h"
#include "mdlib/vsites_kernels.h"

TERN_CPU_MAP(construct)
TERN_CPU_SUM(spread_sites, TERN_COMPONENTS)

enum { MAX_DEPTH = 16 };

struct tern_vsites {
    tern_pool pool;
    tern_workspace *workspace;
    int32_t first[MAX_DEPTH + 1]; /* by depth */
    const tern_vsite *sites;
};

typedef struct request {
    tern_workspace *workspace;
    size_t count;
    const tern_vsite *sites;
} request;

/* `number` holds each atom's site plus one. */
static tern_status find_depths(tern_context *ctx, const request *r, const int32_t *number,
                               int32_t *depths)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < r->count; i++) {
            for (int k = 1; k < 4; k++) {
                const int32_t parent = number[r->sites[i].atoms[k]] - 1;
                if (parent < 0 || depths[parent] < depths[i])
                    continue;
                depths[i] = depths[parent] + 1;
                changed = true;
                TERN_REQUIRE(ctx, depths[i] < MAX_DEPTH,
                             "virtual site %zu is built from itself, or from sites over %d deep", i,
                             MAX_DEPTH);
            }
        }
    }
    return TERN_OK;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_vsites *self = object;
    const request *r = arguments;
    tern_context *ctx = scratch->ctx;
    const size_t atoms = (size_t)r->workspace->atom_count;
    self->workspace = r->workspace;
    TERN_TRY(tern_check_atoms(ctx, "virtual site", r->sites, r->count, sizeof *r->sites, 4, atoms));
    int32_t *number = tern_pool_host(scratch, atoms, sizeof *number);
    int32_t *depths = tern_pool_host(scratch, r->count, sizeof *depths);
    int32_t *order = tern_pool_host(scratch, r->count, sizeof *order);
    tern_vsite *sorted = tern_pool_host(scratch, r->count, sizeof *sorted);
    TERN_TRY(scratch->status);
    for (size_t i = 0; i < r->count; i++) {
        const tern_vsite *s = &r->sites[i];
        TERN_REQUIRE(ctx, (unsigned)s->kind <= TERN_VSITE_3OUT && isfinite(s->a + s->b + s->c),
                     "virtual site %zu has an unknown kind or a coefficient that is not finite", i);
        TERN_REQUIRE(ctx, !number[s->atoms[0]], "atom %d is built twice as a virtual site",
                     s->atoms[0]);
        number[s->atoms[0]] = (int32_t)i + 1;
    }
    TERN_TRY(find_depths(ctx, r, number, depths));
    tern_group_by_key(r->count, depths, MAX_DEPTH, self->first, order);
    for (size_t i = 0; i < r->count; i++)
        sorted[i] = r->sites[order[i]];
    self->sites = tern_pool_upload(&self->pool, sorted, r->count, sizeof *sorted);
    return TERN_OK;
}

static const tern_class vsites_class = {sizeof(tern_vsites), build, NULL};

tern_status tern_vsites_create(tern_workspace *workspace, size_t count, const tern_vsite *sites,
                               tern_vsites **out)
{
    const request r = {workspace, count, sites};
    return tern_object_create(workspace_context(workspace), &vsites_class, &r, out);
}

void tern_vsites_destroy(tern_vsites *self)
{
    tern_object_destroy(&vsites_class, self);
}

tern_status tern_vsites_construct(tern_vsites *self, tern_vec3 *x, tern_vec3 *v, double time_step)
{
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx, x, "the positions are NULL");
    if (v)
        TERN_TRY(tern_check_time_step(ctx, time_step));
    for (int depth = 0; depth < MAX_DEPTH && self->first[depth] < self->first[MAX_DEPTH]; depth++) {
        const vsites_args args = {self->workspace->slots,
                                  self->sites + self->first[depth],
                                  x,
                                  v,
                                  v ? (float)(1.0 / time_step) : 0.0f,
                                  NULL};
        TERN_TRY(TERN_RUN(ctx, construct, &args, self->first[depth + 1] - self->first[depth]));
    }
    return TERN_OK;
}

tern_status tern_vsites_spread(tern_vsites *self, uint32_t flags)
{
    const tern_slots *slots = &self->workspace->slots;
    for (int depth = MAX_DEPTH - 1; depth >= 0; depth--) {
        const int32_t count = self->first[depth + 1] - self->first[depth];
        const vsites_args args = {.slots = *slots,
                                  .sites = self->sites + self->first[depth],
                                  .sums = flags & TERN_COMPUTE_ENERGY ? slots->sums->virial : NULL};
        if (count > 0)
            TERN_TRY(TERN_RUN(self->pool.ctx, spread_sites, &args, count));
    }
    return TERN_OK;
}
