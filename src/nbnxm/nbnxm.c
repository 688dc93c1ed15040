/* The module's entry points, and the order of a search's stages. */
#include "nbnxm/backend.h"
#include "nbnxm/group_kernels.h"
#include "nbnxm/search_kernels.h"

TERN_CPU_MAP(grid_keys)
TERN_CPU_MAP(grid_columns)
TERN_CPU_SUM(excluded_mesh, MESH_SUMS)
TERN_CPU_MAP(group_energies)
TERN_CPU_MAP(close_energies)

typedef struct request {
    tern_workspace *workspace;
    const tern_nbnxm_options *options;
    const tern_pair_topology *topology;
} request;

static tern_status check_radii(tern_context *ctx, tern_nbnxm_options *o, const tern_triangular *box)
{
    const double cutoff = o->model.coulomb_cutoff;
    o->inner_radius = o->inner_radius == 0.0 ? cutoff : o->inner_radius;
    o->outer_radius = o->outer_radius == 0.0 ? o->inner_radius : o->outer_radius;
    TERN_REQUIRE(ctx, cutoff <= o->inner_radius && o->inner_radius <= o->outer_radius,
                 "the radii must satisfy cut-off (%g) <= inner (%g) <= outer (%g)", cutoff,
                 o->inner_radius, o->outer_radius);
    TERN_REQUIRE(
        ctx, (float)cutoff <= box_max_cutoff(box),
        "the cut-off of %g nm exceeds half the shortest box vector, %g nm; use a larger box",
        cutoff, box_max_cutoff(box));
    TERN_REQUIRE(ctx, (float)o->outer_radius <= box_max_list_radius(box),
                 "the pair list's radius of %g nm exceeds the %g nm that this box allows",
                 o->outer_radius, box_max_list_radius(box));
    TERN_REQUIRE(
        ctx, o->density >= 0 && isfinite(o->density) && o->list_margin >= 0 && o->list_margin <= 10,
        "the density (%g) must be finite and not negative, and the list margin (%g) in 0 to 10",
        o->density, o->list_margin);
    return TERN_OK;
}

/* Columns as wide as a cubic cell is at the atoms' density, or wider if that gives too many. */
static void lay_out_grid(tern_nbnxm *self, const tern_triangular *box)
{
    const int32_t n = self->workspace->atom_count;
    const double density =
        self->options.density > 0 ? self->options.density : n / triangular_determinant(box);
    const int32_t most = min_int(self->workspace->max_columns, MAX_COLUMNS - 1);
    double width = cbrt(CELL_SLOTS / density), x, y;
    do {
        x = fmax(1.0, round(box->xx / width));
        y = fmax(1.0, round(box->yy / width));
        width *= 1.02;
    } while (x * y > most);
    self->grid.columns_x = (int32_t)x;
    self->grid.columns_y = (int32_t)y;
    self->column_count = (int32_t)(x * y);
    self->slot_count = (n + (CELL_SLOTS - 1) * self->column_count) / CELL_SLOTS * CELL_SLOTS;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_nbnxm *self = object;
    const request *r = arguments;
    tern_context *ctx = scratch->ctx;
    TERN_REQUIRE(ctx, !r->workspace->sorted_by_a_list, "the workspace already has a pair list");
    self->list_pool = tern_pool_of(ctx);
    self->workspace = r->workspace;
    self->workspace->sorted_by_a_list = true;
    self->options = (tern_nbnxm_options)TERN_NBNXM_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, &self->options, sizeof self->options, r->options));
    TERN_TRY(tern_pair_constants(ctx, &self->options.model, &self->constants));
    tern_triangular box;
    TERN_TRY(tern_pbc_get_box(self->workspace->pbc, &box));
    TERN_TRY(check_radii(ctx, &self->options, &box));
    TERN_TRY(tern_nbnxm_load_topology(self, scratch, r->topology));
    lay_out_grid(self, &box);

    tern_pool *pool = &self->pool;
    pair_grid *grid = &self->grid;
    const size_t atoms = (size_t)self->workspace->atom_count, columns = (size_t)self->column_count;
    const size_t clusters = (size_t)self->slot_count / CLUSTER;
    self->unsorted_keys = tern_pool_buffer(pool, atoms, sizeof *self->unsorted_keys);
    self->cell_counts = tern_pool_buffer(pool, columns + 1, sizeof *self->cell_counts);
    self->counts = tern_pool_buffer(pool, clusters + 1, sizeof *self->counts);
    self->starts = tern_pool_buffer(pool, clusters + 1, sizeof *self->starts);
    self->list.runs = tern_pool_buffer(pool, clusters, sizeof *self->list.runs);
    grid->keys = tern_pool_buffer(pool, atoms, sizeof *grid->keys);
    grid->order = tern_pool_buffer(pool, atoms, sizeof *grid->order);
    grid->first_atom = tern_pool_buffer(pool, columns + 1, sizeof *grid->first_atom);
    grid->first_cell = tern_pool_buffer(pool, columns + 1, sizeof *grid->first_cell);
    grid->bounds = tern_pool_buffer(pool, clusters, sizeof *grid->bounds);
    grid->slot_type = tern_pool_buffer(pool, (size_t)self->slot_count, sizeof *grid->slot_type);
    if (self->constants.has_lj_mesh)
        self->mesh_sums = tern_pool_buffer(pool, MESH_SUMS, sizeof *self->mesh_sums);
    TERN_TRY(pool->status);
    self->backend = ctx->backend == TERN_BACKEND_CUDA
                        ? TERN_IF_CUDA(tern_nbnxm_backend_cuda(), NULL)
                        : tern_nbnxm_backend_cpu();
    return self->backend ? self->backend->prepare(self) : tern_cuda_missing(ctx);
}

static void release(void *object)
{
    tern_nbnxm *self = object;
    tern_pool_clear(&self->list_pool);
    if (self->workspace)
        self->workspace->sorted_by_a_list = false;
}

static const tern_class nbnxm_class = {sizeof(tern_nbnxm), build, release};

tern_status tern_nbnxm_create(tern_workspace *workspace, const tern_nbnxm_options *options,
                              const tern_pair_topology *topology, tern_nbnxm **out)
{
    const request r = {workspace, options, topology};
    return tern_object_create(workspace_context(workspace), &nbnxm_class, &r, out);
}

void tern_nbnxm_destroy(tern_nbnxm *self)
{
    tern_object_destroy(&nbnxm_class, self);
}

static search_args search_arguments(const tern_nbnxm *self)
{
    return (search_args){self->workspace->slots,
                         self->grid,
                         self->list,
                         self->exclusions,
                         (float)self->options.outer_radius,
                         self->counts,
                         self->starts};
}

static tern_status sort_and_count(tern_nbnxm *self, const tern_vec3 *x)
{
    tern_context *ctx = self->pool.ctx;
    tern_workspace *workspace = self->workspace;
    TERN_REQUIRE(ctx, x, "the positions are NULL");
    workspace->slots.count = self->slot_count;
    const grid_args grid = {workspace->slots,
                            self->grid,
                            x,
                            workspace->charges,
                            self->types,
                            self->type_has_lj,
                            self->lj.type_count - 1,
                            workspace->atom_count,
                            self->unsorted_keys,
                            self->cell_counts,
                            (float)self->options.model.coulomb_cutoff,
                            (float)self->options.outer_radius};
    TERN_TRY(TERN_RUN(ctx, grid_keys, &grid, workspace->atom_count));
    TERN_TRY(self->backend->sort(self));
    TERN_TRY(TERN_RUN(ctx, grid_columns, &grid, self->column_count + 1));
    TERN_TRY(self->backend->scan_cells(self));
    TERN_TRY(TERN_RUN(ctx, grid_cells, &grid, self->slot_count / HALF_CELL));
    const search_args search = search_arguments(self);
    TERN_TRY(TERN_RUN(ctx, count_partners, &search, self->slot_count / CLUSTER));
    return self->backend->scan_partners(self);
}

static tern_status list_and_prune(tern_nbnxm *self)
{
    const search_args search = search_arguments(self);
    TERN_TRY(TERN_RUN(self->pool.ctx, list_partners, &search, self->slot_count / CLUSTER));
    return self->backend->prune(self);
}

static tern_status grow(tern_nbnxm *self, int64_t needed)
{
    /* CPU kernels read and write whole vectors at the end of a run. */
    const size_t slack = 64;
    const double wanted = ceil((double)needed * (1.0 + self->options.list_margin));
    tern_pool *pool = &self->list_pool;
    pair_list *list = &self->list;
    tern_pool_clear(pool);
    list->capacity = 0;
    if (wanted > INT32_MAX)
        return tern_fail(pool->ctx, TERN_ERR_MEMORY,
                         "the pair list needs %.3g cluster pairs, over the limit of 2^31", wanted);
    const size_t capacity = (size_t)wanted;
    list->outer = tern_pool_buffer(pool, capacity, sizeof *list->outer);
    list->prunable = tern_pool_buffer(pool, capacity, sizeof *list->prunable);
    list->inner = tern_pool_buffer(pool, capacity * CLUSTER + slack, sizeof *list->inner);
    list->masks = tern_pool_buffer(pool, capacity * CLUSTER + slack, sizeof *list->masks);
    TERN_TRY(pool->status);
    list->capacity = (int32_t)capacity;
    return TERN_OK;
}

tern_status tern_nbnxm_search(tern_nbnxm *self, const tern_vec3 *x)
{
    tern_context *ctx = self->pool.ctx;
    TERN_TRY(sort_and_count(self, x));
    int64_t needed = 0;
    TERN_TRY(tern_download(ctx, &needed, self->starts + self->slot_count / CLUSTER, sizeof needed));
    if (needed > self->list.capacity)
        TERN_TRY(grow(self, needed));
    TERN_TRY(list_and_prune(self));
    return tern_context_wait(ctx);
}

static tern_status require_list(const tern_nbnxm *self)
{
    TERN_REQUIRE(self->pool.ctx, self->list.capacity > 0,
                 "there is no pair list yet; call tern_nbnxm_search() first");
    return TERN_OK;
}

tern_status tern_nbnxm_search_async(tern_nbnxm *self, const tern_vec3 *x)
{
    TERN_TRY(require_list(self));
    TERN_TRY(sort_and_count(self, x));
    return list_and_prune(self);
}

tern_status tern_nbnxm_prune(tern_nbnxm *self)
{
    TERN_TRY(require_list(self));
    return self->backend->prune(self);
}

static pair_view view_of(const tern_nbnxm *self)
{
    return (pair_view){self->workspace->slots, self->list,     self->grid.slot_type, self->lj,
                       self->exclusions,       self->constants};
}

typedef struct computation {
    tern_nbnxm *self;
    uint32_t flags;
} computation;

static tern_status add_pairs(void *data)
{
    const computation *call = data;
    return call->self->backend->compute(call->self, call->flags);
}

static tern_status add_corrections(void *data)
{
    const computation *call = data;
    const tern_nbnxm *self = call->self;
    const bool energy = call->flags & TERN_COMPUTE_ENERGY;
    if (self->constants.has_lj_mesh && self->has_exclusions) {
        const excluded_mesh_args args = {view_of(self), energy ? self->mesh_sums : NULL};
        TERN_TRY(TERN_RUN(self->pool.ctx, excluded_mesh, &args, self->slot_count));
    }
    const close_energies_args closing = {self->workspace->slots, self->self_energy,
                                         self->lj_self_energy, self->dispersion, self->mesh_sums};
    return energy ? TERN_RUN(self->pool.ctx, close_energies, &closing, 1) : TERN_OK;
}

tern_status tern_nbnxm_compute(tern_nbnxm *self, uint32_t flags)
{
    tern_context *ctx = self->pool.ctx;
    const tern_slots *slots = &self->workspace->slots;
    const bool energy = flags & TERN_COMPUTE_ENERGY;
    TERN_TRY(require_list(self));
    self->constants.least_distance2 = MIN_DISTANCE2 + slots->softening;
    computation call = {self, flags};
    TERN_TRY(tern_run_beside(ctx, add_corrections, add_pairs, &call));
    if (energy && slots->group_count > 0 && !(flags & TERN_COMPUTE_VIRIAL_ONLY)) {
        const tern_pair_model *model = &self->options.model;
        const group_energies_args args = {view_of(self), coulomb_prefactor(model->epsilon_r) *
                                                             tern_pair_self_potential(model)};
        TERN_TRY(TERN_RUN(ctx, group_energies, &args, self->slot_count));
    }
    return TERN_OK;
}
