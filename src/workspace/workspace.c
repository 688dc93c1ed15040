#include "workspace/workspace_kernels.h"

#include <string.h>

TERN_CPU_MAP(load_positions)
TERN_CPU_MAP(store_forces)

typedef struct request {
    const tern_pbc *pbc;
    size_t atom_count;
    const float *charges;
} request;

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_workspace *self = object;
    const request *r = arguments;
    TERN_TRY(tern_check_atom_count(scratch->ctx, r->atom_count));
    const int32_t n = self->atom_count = (int32_t)r->atom_count;
    self->pbc = r->pbc;
    /* Four times the columns of a cube, which is enough for a flat box. */
    const int32_t cells = (n + CELL_SLOTS - 1) / CELL_SLOTS;
    self->max_columns = min_int(cells, (int32_t)(4.0 * pow(cells, 2.0 / 3.0)));
    const size_t capacity = (size_t)(cells + self->max_columns) * CELL_SLOTS;

    float *charges = tern_pool_host(scratch, r->atom_count, sizeof *charges);
    tern_vec4 *xq = tern_pool_host(scratch, capacity, sizeof *xq);
    int32_t *atom = tern_pool_host(scratch, capacity, sizeof *atom);
    tern_place *place = tern_pool_host(scratch, r->atom_count, sizeof *place);
    TERN_TRY(scratch->status);
    for (int32_t i = 0; i < n; i++) {
        const float q = r->charges ? r->charges[i] : 0.0f;
        TERN_REQUIRE(scratch->ctx, isfinite(q), "the charge of atom %d is not finite", i);
        charges[i] = xq[i].w = q;
        atom[i] = place[i].slot = i;
        self->net_charge += q;
        self->squared_charge += (double)q * q;
        self->largest_charge = fmax(self->largest_charge, fabsf(q));
    }
    for (size_t slot = r->atom_count; slot < capacity; slot++)
        atom[slot] = -1;

    tern_pool *pool = &self->pool;
    tern_slots *slots = &self->slots;
    self->charges = tern_pool_upload(pool, charges, r->atom_count, sizeof *charges);
    slots->count = cells * CELL_SLOTS;
    slots->capacity = (int32_t)capacity;
    slots->xq = tern_pool_upload(pool, xq, capacity, sizeof *xq);
    slots->force = tern_pool_buffer(pool, 3 * capacity, sizeof *slots->force);
    slots->atom = tern_pool_upload(pool, atom, capacity, sizeof *atom);
    slots->place = tern_pool_upload(pool, place, r->atom_count, sizeof *place);
    slots->sums = tern_pool_buffer(pool, 1, sizeof *slots->sums);
    slots->lattice = pbc_lattice(r->pbc);
    slots->faults = pool->ctx->faults;
    return TERN_OK;
}

static const tern_class workspace_class = {sizeof(tern_workspace), build, NULL};

tern_status tern_workspace_create(const tern_pbc *pbc, size_t atom_count, const float *charges,
                                  tern_workspace **out)
{
    const request r = {pbc, atom_count, charges};
    return tern_object_create(pbc ? pbc->pool.ctx : NULL, &workspace_class, &r, out);
}

void tern_workspace_destroy(tern_workspace *self)
{
    tern_object_destroy(&workspace_class, self);
}

tern_status tern_workspace_set_positions(tern_workspace *self, const tern_vec3 *x)
{
    TERN_REQUIRE(self->pool.ctx, x, "the positions are NULL");
    const load_positions_args args = {self->slots, x};
    return TERN_RUN(self->pool.ctx, load_positions, &args, self->atom_count);
}

static tern_status store_forces(const tern_workspace *self, tern_vec3 *f, bool clear)
{
    TERN_REQUIRE(self->pool.ctx, f, "the forces are NULL");
    const store_forces_args args = {self->slots, f, clear};
    return TERN_RUN(self->pool.ctx, store_forces, &args, self->atom_count);
}

tern_status tern_workspace_get_forces(const tern_workspace *self, tern_vec3 *f)
{
    return store_forces(self, f, false);
}

tern_status tern_workspace_take_forces(tern_workspace *self, tern_vec3 *f)
{
    return store_forces(self, f, true);
}

tern_status tern_workspace_soften(tern_workspace *self, double length)
{
    TERN_REQUIRE(self->pool.ctx, length >= 0 && length <= 1,
                 "a softening of %g nm is not in 0 to 1", length);
    self->slots.softening = (float)(length * length);
    return TERN_OK;
}

tern_status tern_workspace_set_groups(tern_workspace *self, const tern_groups *groups)
{
    tern_pool *pool = &self->pool;
    tern_slots *slots = &self->slots;
    TERN_REQUIRE(pool->ctx, slots->group_count == 0, "the workspace already has energy groups");
    TERN_REQUIRE(pool->ctx, groups && groups->count > 0 && groups->count <= TERN_MAX_ENERGY_GROUPS,
                 "there must be 1 to %d energy groups", TERN_MAX_ENERGY_GROUPS);
    const size_t n = (size_t)self->atom_count;
    for (size_t i = 0; groups->of_atom && i < n; i++)
        TERN_REQUIRE(pool->ctx, groups->of_atom[i] < groups->count,
                     "atom %zu is in no energy group", i);
    slots->groups = groups->of_atom ? tern_pool_upload(pool, groups->of_atom, n, 1)
                                    : tern_pool_buffer(pool, n, 1);
    slots->group_sums =
        tern_pool_buffer(pool, (size_t)group_sum_count(groups->count), sizeof(tern_sum));
    TERN_TRY(pool->status);
    slots->group_count = groups->count;
    return TERN_OK;
}

static size_t group_sum_bytes(const tern_workspace *self)
{
    return (size_t)group_sum_count(self->slots.group_count) * sizeof(tern_sum);
}

/* Converts in place: a sum is as wide as a double. */
tern_status tern_workspace_take_group_energies(tern_workspace *self, double *energies)
{
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx, energies && self->slots.group_count > 0,
                 "there are no energy groups, or no place for their energies");
    TERN_TRY(tern_download(ctx, energies, self->slots.group_sums, group_sum_bytes(self)));
    for (int32_t k = 0; k < group_sum_count(self->slots.group_count); k++) {
        tern_sum sum;
        memcpy(&sum, &energies[k], sizeof sum);
        energies[k] = fixed_to_double(sum);
    }
    TERN_TRY(tern_zero(ctx, self->slots.group_sums, group_sum_bytes(self)));
    return tern_context_wait(ctx);
}

tern_status tern_workspace_clear_energies(tern_workspace *self)
{
    TERN_TRY(tern_zero(self->pool.ctx, self->slots.group_sums, group_sum_bytes(self)));
    return tern_zero(self->pool.ctx, self->slots.sums, sizeof *self->slots.sums);
}

tern_status tern_workspace_take_energies(tern_workspace *self, tern_energies *energies)
{
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx, energies, "the place for the energies is NULL");
    tern_force_sums sums;
    TERN_TRY(tern_download(ctx, &sums, self->slots.sums, sizeof sums));
    TERN_TRY(tern_zero(ctx, self->slots.sums, sizeof sums));
    TERN_TRY(tern_context_wait(ctx));
    for (int term = 0; term < TERN_TERM_CAPACITY; term++)
        energies->terms[term] = fixed_to_double(sums.terms[term]);
    for (int k = 0; k < TERN_COMPONENTS; k++)
        energies->virial[k] = fixed_to_double(sums.virial[k]);
    return TERN_OK;
}
