/* Checks the caller's lists and puts them in the form that kernels take. */
#include <string.h>

#include "bonded/entry.h"

enum { MAX_MULTIPLICITY = 1000, MAX_MAP_SIZE = 1024 };

typedef struct request {
    tern_workspace *workspace;
    size_t list_count;
    const tern_bonded_list *lists;
    const tern_cmap *cmap;
} request;

static int32_t kernel_stride(tern_term term)
{
    if (term == TERN_TERM_PROPER || term == TERN_TERM_PERIODIC_IMPROPER)
        return 4;
    return term == TERN_TERM_FOURIER ? 6 : tern_term_describe(term)->parameter_count;
}

static bool is_whole(float value, int low, int high)
{
    return value >= (float)low && value <= (float)high && value == floorf(value);
}

/* Returns what is wrong with an entry's parameters, or NULL. */
static const char *convert(tern_term term, const float *p, int32_t map_count, float *out)
{
    const int32_t count = tern_term_describe(term)->parameter_count;
    for (int32_t k = 0; k < count; k++)
        if (!isfinite(p[k]))
            return "a parameter that is not finite";
    memcpy(out, p, (size_t)count * sizeof *p);
    if (term == TERN_TERM_CMAP && !is_whole(p[0], 0, map_count - 1))
        return "a map that does not exist";
    if ((term == TERN_TERM_PROPER || term == TERN_TERM_PERIODIC_IMPROPER) &&
        !is_whole(p[2], -MAX_MULTIPLICITY, MAX_MULTIPLICITY))
        return "a multiplicity that is not a whole number up to 1000";
    adapt_parameters(term, p, out);
    return NULL;
}

/* The two directions of an angle restraint may share an atom. */
static tern_status check_atoms(const tern_bonded *self, const tern_bonded_list *list)
{
    const tern_term_info *info = tern_term_describe(list->term);
    const int distinct = list->term == TERN_TERM_ANGLE_RESTRAINT ? 2 : info->atom_count;
    for (int first = 0; first < info->atom_count; first += distinct)
        TERN_TRY(tern_check_atoms(self->pool.ctx, info->name,
                                  list->atoms ? list->atoms + first : NULL, list->count,
                                  (size_t)info->atom_count * sizeof(int32_t), distinct,
                                  (size_t)self->workspace->atom_count));
    return TERN_OK;
}

static tern_status add_list(tern_bonded *self, tern_pool *scratch, const tern_bonded_list *list)
{
    tern_context *ctx = scratch->ctx;
    const tern_term_info *info = tern_term_describe(list->term);
    const size_t arity = (size_t)info->atom_count, stride = (size_t)kernel_stride(list->term);
    TERN_TRY(check_atoms(self, list));
    if (list->count == 0 || list->term == TERN_TERM_CONNECTION)
        return TERN_OK;
    TERN_REQUIRE(ctx, list->parameters, "the parameters of %s are NULL", info->name);
    TERN_REQUIRE(ctx, list->count * arity <= (size_t)(INT32_MAX - self->output_count),
                 "the bonded lists name over 2^31 atoms");
    float *parameters = tern_pool_host(scratch, list->count * stride, sizeof *parameters);
    TERN_TRY(scratch->status);
    for (size_t i = 0; i < list->count; i++) {
        const char *problem =
            convert(list->term, list->parameters + i * (size_t)info->parameter_count,
                    self->args.cmap.map_count, parameters + i * stride);
        TERN_REQUIRE(ctx, !problem, "%s %zu has %s", info->name, i, problem);
    }
    self->args.batch_count += (int32_t)((list->count + BATCH - 1) / BATCH);
    bonded_list *own = &self->args.lists[self->list_count++];
    *own = (bonded_list){.term = list->term,
                         .count = (int32_t)list->count,
                         .end_batch = self->args.batch_count,
                         .first_output = self->output_count,
                         .arity = (uint8_t)arity,
                         .stride = (uint8_t)stride,
                         .rare = !term_is_common(list->term)};
    self->has_rare |= own->rare;
    own->atoms =
        tern_pool_upload(&self->pool, list->atoms, list->count * arity, sizeof *list->atoms);
    own->parameters =
        tern_pool_upload(&self->pool, parameters, list->count * stride, sizeof *parameters);
    self->output_count += (int32_t)(list->count * arity);
    return self->pool.status;
}

static tern_status add_maps(tern_bonded *self, const tern_cmap *cmap)
{
    if (!cmap || cmap->map_count == 0)
        return TERN_OK;
    const double nodes = (double)cmap->map_count * cmap->size * cmap->size;
    TERN_REQUIRE(self->pool.ctx,
                 cmap->nodes && cmap->map_count > 0 && cmap->size > 1 &&
                     cmap->size <= MAX_MAP_SIZE && nodes < 1 << 24,
                 "%d maps of size %d: the size must be in 2 to %d, with under 2^24 nodes in all",
                 cmap->map_count, cmap->size, MAX_MAP_SIZE);
    self->args.cmap = *cmap;
    self->args.cmap.nodes =
        tern_pool_upload(&self->pool, cmap->nodes, 4 * (size_t)nodes, sizeof *cmap->nodes);
    return self->pool.status;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_bonded *self = object;
    const request *r = arguments;
    tern_context *ctx = scratch->ctx;
    self->workspace = r->workspace;
    TERN_REQUIRE(ctx, r->lists || r->list_count == 0, "the bonded lists are NULL");
    TERN_TRY(add_maps(self, r->cmap));
    const tern_bonded_list *by_term[MAX_LISTS] = {NULL};
    for (size_t i = 0; i < r->list_count; i++) {
        const tern_term term = r->lists[i].term;
        const tern_term_info *info = tern_term_describe(term);
        TERN_REQUIRE(ctx, info && info->atom_count > 0 && !by_term[term],
                     "bonded list %zu is of kind %d, which is unknown or given twice", i, term);
        by_term[term] = &r->lists[i];
    }
    /* The slowest kinds first, so that they do not make a launch's tail. */
    for (int arity = MAX_ARITY; arity > 0; arity--)
        for (int term = 0; term < MAX_LISTS; term++)
            if (by_term[term] && tern_term_describe((tern_term)term)->atom_count == arity)
                TERN_TRY(add_list(self, scratch, by_term[term]));
    return ctx->backend == TERN_BACKEND_CPU ? tern_bonded_prepare_cpu(self, scratch)
                                            : tern_bonded_find_targets(self, scratch, by_term);
}

static const tern_class bonded_class = {sizeof(tern_bonded), build, NULL};

tern_status tern_bonded_create(tern_workspace *workspace, size_t list_count,
                               const tern_bonded_list *lists, const tern_cmap *cmap,
                               tern_bonded **out)
{
    const request r = {workspace, list_count, lists, cmap};
    return tern_object_create(workspace_context(workspace), &bonded_class, &r, out);
}

void tern_bonded_destroy(tern_bonded *self)
{
    tern_object_destroy(&bonded_class, self);
}

tern_status tern_bonded_compute(tern_bonded *self, uint32_t flags)
{
    const bool energy = flags & TERN_COMPUTE_ENERGY;
    self->args.slots = self->workspace->slots;
    if (self->list_count == 0)
        return TERN_OK;
    if (self->pool.ctx->backend == TERN_BACKEND_CUDA)
        return TERN_IF_CUDA(tern_bonded_compute_cuda(self, energy),
                            tern_cuda_missing(self->pool.ctx));
    return tern_bonded_compute_cpu(self, energy);
}
