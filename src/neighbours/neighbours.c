#include "gpu_utils/pool.h"
#include "neighbours/skin.h"
#include "neighbours/walk.h"

TERN_CPU_MAP(count_bins)
TERN_CPU_MAP(scatter_bins)
TERN_CPU_MAP(order_bins)
TERN_CPU_MAP(measure_pairs)

tern_status tern_count_pairs_cpu(tern_context *ctx, const walk_args *args, int32_t count)
{
    SIMD_PICK(ctx, tern_walk_pairs)(args, count, false, ctx->threads);
    return TERN_OK;
}

tern_status tern_write_pairs_cpu(tern_context *ctx, const walk_args *args, int32_t count)
{
    SIMD_PICK(ctx, tern_walk_pairs)(args, count, true, ctx->threads);
    return TERN_OK;
}

typedef struct host_report {
    int64_t pair_count, strayed;
    int32_t moved;
} host_report;

struct tern_neighbours {
    tern_pool pool;
    tern_neighbours_options options;
    host_report *report; /* pinned */
    tern_pool work;      /* all that is sized by the atom count */
    size_t capacity;
    binning_args binning;
    int64_t *offsets; /* per atom, then the first two of the report */
    void *scan_scratch;
    size_t scan_bytes;
    bool has_list;
    listed_state listed;
    size_t pair_count;
};

static tern_status build(void *object, tern_pool *scratch, const void *options)
{
    tern_neighbours *self = object;
    tern_context *ctx = scratch->ctx;
    tern_neighbours_options *o = &self->options;
    self->work = tern_pool_of(ctx);
    *o = (tern_neighbours_options)TERN_NEIGHBOURS_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, o, sizeof *o, options));
    TERN_REQUIRE(ctx, o->cutoff >= 1e-6 && o->cutoff <= 1e6,
                 "a cut-off of %g is not in 1e-6 to 1e6", o->cutoff);
    TERN_REQUIRE(ctx, o->skin >= 0 && o->skin <= 1e6, "a skin of %g is not in 0 to 1e6", o->skin);
    self->report = tern_pool_pinned(&self->pool, 1, sizeof *self->report);
    return TERN_OK;
}

static void release(void *object)
{
    tern_pool_clear(&((tern_neighbours *)object)->work);
}

static const tern_class neighbours_class = {sizeof(tern_neighbours), build, release};

tern_status tern_neighbours_create(tern_context *ctx, const tern_neighbours_options *options,
                                   tern_neighbours **out)
{
    return tern_object_create(ctx, &neighbours_class, options, out);
}

void tern_neighbours_destroy(tern_neighbours *self)
{
    tern_object_destroy(&neighbours_class, self);
}

static tern_status scan(tern_neighbours *self, int64_t *values, size_t count)
{
    tern_context *ctx = self->pool.ctx;
    if (ctx->backend == TERN_BACKEND_CUDA)
        return TERN_IF_CUDA(
            tern_scan_cuda(ctx, values, count, self->scan_scratch, &self->scan_bytes),
            tern_cuda_missing(ctx));
    int64_t sum = 0;
    for (size_t k = 0; k < count; k++) {
        sum += values[k];
        values[k] = sum - values[k];
    }
    return TERN_OK;
}

static tern_status reserve(tern_neighbours *self, size_t atom_count)
{
    if (atom_count < self->capacity)
        return TERN_OK;
    tern_pool *pool = &self->work;
    tern_pool_clear(pool);
    self->capacity = 0, self->scan_scratch = NULL;
    const size_t n = atom_count + atom_count / 8 + 1;
    binning_args *b = &self->binning;
    binned_atoms *s = &b->sorted;
    for (int k = 0; k < 3; k++)
        s->x[k] = tern_pool_buffer(pool, n + WALK_BLOCK, sizeof(float));
    s->ranks = tern_pool_buffer(pool, n + WALK_BLOCK, sizeof *s->ranks);
    s->tags = tern_pool_buffer(pool, 4 * n, sizeof *s->tags);
    s->ranges = tern_pool_buffer(pool, 3 * n, sizeof *s->ranges);
    s->bin_starts = tern_pool_buffer(pool, most_bins(n) + 1, sizeof *s->bin_starts);
    b->reference = tern_pool_buffer(pool, 3 * n, sizeof *b->reference);
    b->bins = tern_pool_buffer(pool, n, sizeof *b->bins);
    b->arrivals = tern_pool_buffer(pool, n, sizeof *b->arrivals);
    b->arrived = tern_pool_buffer(pool, n, sizeof *b->arrived);
    self->offsets = tern_pool_buffer(pool, n + 2, sizeof *self->offsets);
    TERN_TRY(pool->status);
    if (pool->ctx->backend == TERN_BACKEND_CUDA) {
        TERN_TRY(scan(self, s->bin_starts, most_bins(n) + 1));
        self->scan_scratch = tern_pool_buffer(pool, self->scan_bytes, 1);
        TERN_TRY(pool->status);
    }
    self->capacity = n;
    return TERN_OK;
}

static walk_args walk_arguments(const tern_neighbours *self, int32_t *pairs, int32_t *shifts)
{
    const binning_args *b = &self->binning;
    return (walk_args){b->grid, b->sorted, b->reference, self->offsets,
                       pairs,   shifts,    b->strayed,   self->options.full != 0};
}

static tern_status search(tern_neighbours *self, const listed_state *now)
{
    tern_context *ctx = self->pool.ctx;
    const size_t n = now->atom_count;
    binning_args *b = &self->binning;
    TERN_TRY(
        tern_plan_bins(ctx, &now->basis, self->options.cutoff + self->options.skin, n, &b->grid));
    TERN_TRY(reserve(self, n));
    const bin_axis *axes = b->grid.axes;
    const size_t bins = (size_t)axes[0].stored * (size_t)axes[1].stored * (size_t)axes[2].stored;
    b->given = now->x;
    b->strayed = self->offsets + n + 1;
    TERN_TRY(tern_zero(ctx, b->sorted.bin_starts, (bins + 1) * sizeof(int64_t)));
    TERN_TRY(tern_zero(ctx, self->offsets + n, 2 * sizeof(int64_t)));
    TERN_TRY(TERN_RUN(ctx, count_bins, b, n));
    TERN_TRY(scan(self, b->sorted.bin_starts, bins + 1));
    TERN_TRY(TERN_RUN(ctx, scatter_bins, b, n));
    TERN_TRY(TERN_RUN(ctx, order_bins, b, n));
    const walk_args counting = walk_arguments(self, NULL, NULL);
    TERN_TRY(TERN_RUN(ctx, count_pairs, &counting, n));
    TERN_TRY(scan(self, self->offsets, n + 1));
    TERN_TRY(tern_download(ctx, self->report, self->offsets + n, 2 * sizeof(int64_t)));
    TERN_REQUIRE(ctx, !self->report->strayed,
                 "%lld of the positions are not finite, or lie over a million cells or 1e8 radii "
                 "away",
                 (long long)self->report->strayed);
    self->pair_count = (size_t)self->report->pair_count;
    self->listed = (listed_state){{b->reference, true}, n, now->basis};
    return TERN_OK;
}

tern_status tern_neighbours_find(tern_neighbours *self, size_t atom_count, const void *x,
                                 const tern_domain *domain, tern_found_pairs *found)
{
    tern_context *ctx = self->pool.ctx;
    const tern_neighbours_options *o = &self->options;
    bool holds = self->has_list && o->skin > 0;
    self->has_list = false;
    TERN_REQUIRE(ctx, found && (x || atom_count == 0), "the positions or the result are NULL");
    TERN_TRY(atom_count ? tern_check_atom_count(ctx, atom_count) : TERN_OK);
    listed_state now = {.x = {x, o->double_precision != 0}, .atom_count = atom_count};
    TERN_TRY(tern_basis_of(ctx, domain, &now.basis));
    if (holds)
        TERN_TRY(tern_skin_holds(ctx, &self->listed, &now, o->cutoff, o->skin, &self->report->moved,
                                 &holds));
    TERN_TRY(holds ? TERN_OK : search(self, &now));
    self->has_list = true;
    *found = (tern_found_pairs){self->pair_count, !holds};
    return TERN_OK;
}

static tern_status require_list(const tern_neighbours *self)
{
    TERN_REQUIRE(self->pool.ctx, self->has_list,
                 "there is no list; call tern_neighbours_find() first");
    return TERN_OK;
}

tern_status tern_neighbours_write(const tern_neighbours *self, int32_t *pairs, int32_t *shifts,
                                  int64_t *offsets)
{
    tern_context *ctx = self->pool.ctx;
    TERN_TRY(require_list(self));
    const size_t n = self->listed.atom_count;
    if (offsets)
        TERN_TRY(tern_copy(ctx, offsets, self->offsets, (n + 1) * sizeof *offsets));
    const walk_args writing = walk_arguments(self, pairs, shifts);
    return pairs || shifts ? TERN_RUN(ctx, write_pairs, &writing, n) : TERN_OK;
}

tern_status tern_neighbours_measure(const tern_neighbours *self, const void *x,
                                    const tern_domain *domain, const int32_t *pairs,
                                    const int32_t *shifts, void *vectors, void *distances)
{
    tern_context *ctx = self->pool.ctx;
    const size_t batch = 1u << 30;
    TERN_TRY(require_list(self));
    TERN_REQUIRE(ctx, self->pair_count == 0 || (x && pairs && shifts),
                 "the positions, pairs or shifts are NULL");
    cell_basis basis;
    TERN_TRY(tern_basis_of(ctx, domain, &basis));
    measure_pairs_args args = {
        {x, self->options.double_precision != 0}, {{0}}, pairs, shifts, vectors, distances, 0};
    memcpy(args.cell, basis.rows, sizeof args.cell);
    for (; args.first < self->pair_count; args.first += batch) {
        const size_t left = self->pair_count - args.first;
        TERN_TRY(TERN_RUN(ctx, measure_pairs, &args, left < batch ? left : batch));
    }
    return TERN_OK;
}
