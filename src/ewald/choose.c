/* The cheapest mesh that is as accurate as a given one. */
#include <string.h>

#include "ewald/accuracy.h"
#include "ewald/backend.h"

/* The share of the given error that a choice may use; the rest is for the model's own error. */
static const double allowance = 0.95;

/* In cut-offs. Beyond the coarsest there is little left to save, and beyond the finest the
 * rounding of floats is the larger error. */
static const double coarsest_spacing = 0.3, finest_spacing = 0.06;

enum { HIGHEST_ORDER = 6, MAX_MESHES = 512 };

typedef struct search {
    tern_context *ctx;
    const tern_triangular *box;
    double cutoff, atom_count;
    mesh_errors limit;
    double importance[MEDIA];
    int mesh_count;
    int32_t meshes[MAX_MESHES][3]; /* from coarse to fine */
    mesh_weights weights;
    tern_pme_options best;
    mesh_errors best_errors;
    double best_cost;
} search;

/* Of a step, in mesh points. The weights are measured ratios of kernel times. */
static double cost(const search *s, const int32_t *mesh, int order, bool polynomial)
{
    const bool gpu = s->ctx->backend == TERN_BACKEND_CUDA;
    const double window = (gpu ? 2.6 : 6.7) * pow(order / 4.0, 3);
    const double neighbours = s->atom_count * pow(s->cutoff, 3) / triangular_determinant(s->box);
    const double pairs = polynomial ? 0.0 : (gpu ? 0.014 : 0.08) * neighbours;
    return (double)mesh[0] * mesh[1] * mesh[2] + s->atom_count * (window + pairs);
}

/* Each mesh refines the coarsest axes of the one before it. */
static void list_meshes(search *s)
{
    const tern_triangular *box = s->box;
    const double lengths[3] = {box->xx, hypotf(box->yx, box->yy),
                               hypotf(hypotf(box->zx, box->zy), box->zz)};
    double spacing = coarsest_spacing * s->cutoff;
    while (spacing > finest_spacing * s->cutoff && s->mesh_count < MAX_MESHES) {
        int32_t *mesh = s->meshes[s->mesh_count];
        double widest = 0.0;
        for (int axis = 0; axis < 3; axis++) {
            const double least = fmin(ceil(lengths[axis] / spacing), MAX_MESH + 1);
            mesh[axis] = tern_pme_fast_size(s->ctx, max_int((int32_t)least, MAX_ORDER));
            if (mesh[axis] > MAX_MESH)
                return;
            widest = fmax(widest, lengths[axis] / mesh[axis]);
        }
        if ((int64_t)mesh[0] * mesh[1] * mesh[2] >= MAX_MESH_POINTS)
            return;
        s->mesh_count++;
        spacing = 0.99 * widest;
    }
}

static bool is_within(const mesh_errors *errors, const mesh_errors *limit)
{
    bool within = errors->own <= limit->own;
    for (int medium = 0; medium < MEDIA; medium++)
        within &= errors->medium[medium] <= allowance * allowance * limit->medium[medium];
    return within;
}

/* Bisects among the meshes that would be cheaper than the best so far. */
static tern_status try_order(search *s, int order)
{
    int low = -1, high = 0;
    while (high < s->mesh_count && cost(s, s->meshes[high], order, true) < s->best_cost)
        high++;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        tern_pme_options options = s->best;
        options.order = order;
        memcpy(options.mesh, s->meshes[middle], sizeof options.mesh);
        tern_weigh_mesh(s->box, options.mesh, s->cutoff, &s->weights);
        TERN_TRY(tern_design_mesh(s->ctx, &s->weights, s->importance, &options));
        const mesh_errors errors = tern_mesh_errors(&s->weights, &options);
        const pme_window window = tern_window_of(&options);
        if (!is_within(&errors, &s->limit) || !tern_window_is_valid(&window)) {
            low = middle;
            continue;
        }
        high = middle;
        s->best = options, s->best_errors = errors;
        s->best_cost = cost(s, options.mesh, order, true);
    }
    return TERN_OK;
}

static tern_pme_error error_of(const search *s, const mesh_errors *errors, const float *charges)
{
    double squares = 0.0, fourths = 0.0;
    for (size_t i = 0; charges && i < (size_t)s->atom_count; i++) {
        const double square = (double)charges[i] * charges[i];
        squares += square, fourths += square * square;
    }
    const double among = squares * squares * pow(s->cutoff, 3) / triangular_determinant(s->box);
    const double unit =
        coulomb_prefactor(s->best.epsilon_r) / (s->cutoff * s->cutoff * sqrt(s->atom_count));
    return (tern_pme_error){
        unit * sqrt(among * errors->medium[MEDIUM_WATER]),
        unit * sqrt(among * errors->medium[MEDIUM_RANDOM] + fourths * errors->own)};
}

static tern_status run_search(search *s, const tern_pme_options *given)
{
    s->best = (tern_pme_options)TERN_PME_OPTIONS_INIT;
    TERN_TRY(tern_read_options(s->ctx, &s->best, sizeof s->best, given));
    TERN_TRY(tern_pme_check_options(s->ctx, &s->best, false));
    TERN_REQUIRE(s->ctx, s->best.split.kind == TERN_SPLIT_GAUSSIAN,
                 "the split to match must be Gaussian");
    tern_weigh_mesh(s->box, s->best.mesh, s->cutoff, &s->weights);
    s->limit = s->best_errors = tern_mesh_errors(&s->weights, &s->best);
    for (int medium = 0; medium < MEDIA; medium++)
        s->importance[medium] = 1.0 / s->limit.medium[medium];
    s->best_cost = cost(s, s->best.mesh, s->best.order, false);
    list_meshes(s);
    for (int order = 4; order <= HIGHEST_ORDER; order++)
        TERN_TRY(try_order(s, order));
    return TERN_OK;
}

tern_status tern_pme_choose(tern_context *ctx, const tern_pme_options *given, double cutoff,
                            const tern_triangular *box, size_t atom_count, const float *charges,
                            tern_pme_choice *choice)
{
    TERN_REQUIRE(ctx, box && choice, "an argument of tern_pme_choose() is NULL");
    TERN_TRY(tern_check_atom_count(ctx, atom_count));
    TERN_REQUIRE(ctx, cutoff > 0 && isfinite(cutoff), "the cut-off %g must be positive and finite",
                 cutoff);
    TERN_REQUIRE(ctx,
                 box->xx > 0 && box->yy > 0 && box->zz > 0 &&
                     isfinite(triangular_determinant(box) + box->yx + box->zx + box->zy),
                 "the box must be finite, with a positive diagonal");
    tern_pool pool = tern_pool_of(ctx);
    search *s = tern_pool_host(&pool, 1, sizeof *s);
    TERN_TRY(pool.status);
    s->ctx = ctx, s->box = box, s->cutoff = cutoff, s->atom_count = (double)atom_count;
    const tern_status status = run_search(s, given);
    if (status == TERN_OK)
        *choice = (tern_pme_choice){s->best, error_of(s, &s->best_errors, charges),
                                    error_of(s, &s->limit, charges)};
    tern_pool_clear(&pool);
    return status;
}
