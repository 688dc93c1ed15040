#include "mdrun/link.h"

#include <inttypes.h>
#include <stdlib.h>

#include "mdrun/steering_kernels.h"

TERN_CPU_MAP(pack)
TERN_CPU_MAP(unpack)

/* The forces of a step that had any. The latest comes first. */
typedef struct force_record {
    struct force_record *earlier;
    int64_t step;
    custom_totals totals;
    int32_t count;
    parcel parcels[];
} force_record;

struct plumed_link {
    tern_pool pool;
    plumed_kernel *kernel;
    parcel_args parcels;
    force_record *records;
    int64_t asked_step,
        next_step;       /* PLUMED has been asked about one, and has yet to see the other */
    int64_t search_step; /* the last that was queued */
    bool box_changed;    /* or there are records to forget, which takes a wait too */
};

typedef struct link_request {
    tern_engine *engine;
    const kernel_request *kernel;
} link_request;

/* Forgets the steps before one. */
static void forget(plumed_link *self, int64_t step)
{
    force_record **place = &self->records;
    while (*place && (*place)->step >= step)
        place = &(*place)->earlier;
    while (*place) {
        force_record *old = *place;
        *place = old->earlier;
        free(old);
    }
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    plumed_link *self = object;
    const link_request *r = arguments;
    tern_pool *pool = &self->pool;
    const size_t n = r->engine->input->system.atom_count;
    self->box_changed = true;
    self->parcels = (parcel_args){.outward = tern_pool_pinned(pool, n, sizeof(parcel)),
                                  .inward = tern_pool_pinned(pool, n, sizeof(parcel)),
                                  .x = r->engine->x,
                                  .lattice = pbc_lattice(r->engine->pbc),
                                  .box = tern_pool_pinned(pool, 1, sizeof(tern_triangular)),
                                  .f = tern_pool_buffer(pool, n, sizeof(tern_vec3)),
                                  .totals = tern_pool_buffer(pool, 1, sizeof(custom_totals))};
    TERN_TRY(pool->status);
    TERN_TRY(tern_kernel_create(scratch->ctx, r->kernel, &self->kernel));
    run_forces *forces = r->engine->forces;
    forces->custom[forces->custom_count++] = (custom_force_args){
        .f = self->parcels.f, .totals = self->parcels.totals, .gives_virial = true};
    self->asked_step = self->next_step = self->search_step = r->engine->schedule.first_step;
    return tern_kernel_ask(self->kernel, self->asked_step);
}

static void release(void *object)
{
    plumed_link *self = object;
    forget(self, INT64_MAX);
    tern_kernel_destroy(self->kernel);
}

static const tern_class link_class = {sizeof(plumed_link), build, release};

tern_status tern_link_create(tern_engine *engine, const kernel_request *request, plumed_link **out)
{
    const link_request r = {engine, request};
    return tern_object_create(engine->pool.ctx, &link_class, &r, out);
}

void tern_link_destroy(plumed_link *self)
{
    tern_object_destroy(&link_class, self);
}

bool tern_link_stops(const plumed_link *self)
{
    return self && self->kernel->stops;
}

static tern_status fetch(plumed_link *self)
{
    tern_context *ctx = self->pool.ctx;
    plumed_kernel *k = self->kernel;
    parcel_args *p = &self->parcels;
    p->count = k->asked_count;
    for (int32_t i = 0; i < p->count; i++)
        p->outward[i].atom = k->asked[i];
    TERN_TRY(TERN_RUN(ctx, pack, p, p->count + 1));
    TERN_TRY(tern_context_finish(ctx));
    for (int32_t i = 0; i < p->count; i++) {
        double *x = k->x + 3 * (size_t)k->asked[i];
        const tern_vec3 at = p->outward[i].vector;
        x[0] = at.x, x[1] = at.y, x[2] = at.z;
    }
    const tern_triangular b = *p->box;
    memcpy(k->box, (const double[9]){b.xx, 0, 0, b.yx, b.yy, 0, b.zx, b.zy, b.zz}, sizeof k->box);
    return TERN_OK;
}

static tern_status record(plumed_link *self, int64_t step)
{
    tern_context *ctx = self->pool.ctx;
    const plumed_kernel *k = self->kernel;
    force_record *r = malloc(sizeof *r + (size_t)k->asked_count * sizeof(parcel));
    if (!r)
        return tern_fail(ctx, TERN_ERR_MEMORY, "out of host memory for PLUMED's forces");
    *r = (force_record){.earlier = self->records, .step = step};
    double largest = 0.0;
    for (int c = 0; c < 9; c++) {
        r->totals.virial[c / 3][c % 3] = 0.5 * k->virial[c / 3][c % 3];
        largest += fabs(k->virial[c / 3][c % 3]);
    }
    for (int32_t i = 0; i < k->asked_count; i++) {
        double *f = k->f + 3 * (size_t)k->asked[i];
        const double size = fabs(f[0]) + fabs(f[1]) + fabs(f[2]);
        if (size != 0)
            r->parcels[r->count++] =
                (parcel){vec3((float)f[0], (float)f[1], (float)f[2]), k->asked[i]};
        largest = size > largest || isnan(size) ? size : largest;
        f[0] = f[1] = f[2] = 0.0;
    }
    if (largest != 0)
        self->records = r;
    else
        free(r);
    return fixed_fits((float)largest)
               ? TERN_OK
               : tern_fail(ctx, TERN_ERR_UNSTABLE,
                           "PLUMED's forces at step %" PRId64 " are not finite or exceed 8e9",
                           step);
}

tern_status tern_link_repeat(plumed_link *self, int64_t step)
{
    tern_context *ctx = self->pool.ctx;
    const force_record *r = self->records;
    while (r && r->step > step)
        r = r->earlier;
    if (!r || r->step != step)
        return TERN_OK;
    parcel_args *p = &self->parcels;
    TERN_TRY(tern_context_finish(ctx)); /* it may still be reading the last ones */
    memcpy(p->inward, r->parcels, (size_t)r->count * sizeof(parcel));
    p->count = r->count, p->given = r->totals;
    return TERN_RUN(ctx, unpack, p, p->count + 1);
}

/* A wait that finds no fault shows that the run will not go back beyond the last search. */
static tern_status show_step(plumed_link *self, int64_t step, bool checkpoint)
{
    TERN_TRY(step == self->asked_step ? TERN_OK : tern_kernel_ask(self->kernel, step));
    self->asked_step = step;
    if (self->kernel->asked_count > 0 || self->box_changed) {
        TERN_TRY(fetch(self));
        if (tern_context_alarmed(self->pool.ctx))
            return TERN_OK;
        self->box_changed = false;
        forget(self, self->search_step);
    }
    TERN_TRY(tern_kernel_compute(self->kernel, checkpoint));
    self->next_step = step + 1, self->asked_step = INT64_MIN;
    return record(self, step);
}

tern_status tern_link_before_step(plumed_link *self, int64_t step, step_plan plan)
{
    if (step == self->next_step)
        TERN_TRY(show_step(self, step, plan & PLAN_WRITE_CHECKPOINT));
    self->search_step = plan & PLAN_SEARCH ? step : self->search_step;
    self->box_changed |= plan & (PLAN_BAROSTAT_BEFORE | PLAN_BAROSTAT_AFTER) ||
                         (plan & PLAN_SEARCH && self->records);
    return tern_link_repeat(self, step);
}

tern_status tern_link_before_frame(plumed_link *self, int64_t step)
{
    self->box_changed = true, self->search_step = INT64_MAX;
    TERN_TRY(show_step(self, step, false));
    return tern_link_repeat(self, step);
}
