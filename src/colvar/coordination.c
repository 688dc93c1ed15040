#include <string.h>

#include "colvar/member_kernels.h"

TERN_CPU_TEAMS(surround)
TERN_CPU_MAP(locate)
TERN_CPU_MAP(count_members)
TERN_CPU_TEAMS(sum_counts)
TERN_CPU_MAP(drop_members)
TERN_CPU_MAP(order_members)
TERN_CPU_TEAMS(total_contacts)
TERN_CPU_MAP(collect_slopes)

struct tern_coordination {
    tern_pool pool;
    size_t atom_count;
    bool open;
    int32_t group_count; /* of those that differ */
    member_args members;
    outcome_args outcome;
};

typedef struct request {
    size_t atom_count;
    const tern_contacts *contacts;
} request;

static tern_status check(tern_context *ctx, const request *r)
{
    const tern_contacts *c = r->contacts;
    TERN_TRY(tern_check_atom_count(ctx, r->atom_count));
    TERN_REQUIRE(ctx, c && c->first && c->first_count > 0 && (c->second || c->second_count == 0),
                 "a coordination number needs atoms in its first group");
    TERN_REQUIRE(ctx, c->first_count <= TERN_MAX_ATOMS && c->second_count <= TERN_MAX_ATOMS,
                 "a group has over %d atoms", TERN_MAX_ATOMS);
    TERN_REQUIRE(ctx, !c->one_to_one || c->first_count == c->second_count,
                 "groups that pair up in order must be equally long, and have %zu and %zu atoms",
                 c->first_count, c->second_count);
    TERN_TRY(tern_check_atoms(ctx, "first group's entry", c->first, c->first_count,
                              sizeof *c->first, 1, r->atom_count));
    return tern_check_atoms(ctx, "second group's entry", c->second, c->second_count,
                            sizeof *c->second, 1, r->atom_count);
}

/* A GPU wants some thousands of warps, each with enough rounds to be worth its start. */
static int32_t count_parts(const tern_context *ctx, int32_t warps, int32_t rounds)
{
    if (ctx->backend == TERN_BACKEND_CPU)
        return 1;
    return max_int(min_int(min_int(1200 / warps, rounds / 16), 16), 1);
}

/* Sorting pays if members have many partners, and on a GPU if the pairs outlast its launches. */
static void plan_walks(const tern_context *ctx, const tern_contacts *c, bool same, contacts_view *v)
{
    const int32_t a = (int32_t)c->first_count, b = same ? a : (int32_t)c->second_count;
    const int32_t padded = (b + MEMBER_PADDING - 1) / MEMBER_PADDING * MEMBER_PADDING;
    const double pairs = (double)a * b;
    v->member_count = same ? a : a + b;
    v->one_to_one = c->one_to_one;
    v->sorted = !c->one_to_one && isfinite(v->function.cutoff2) && a >= 400 &&
                (ctx->backend == TERN_BACKEND_CPU || pairs * (same ? 1 : 2) > 2e7);
    const bool whole = v->sorted || v->one_to_one, abreast = !whole && a <= 512 && b >= 4 * a;
    contact_group *first = &v->groups[0], *second = &v->groups[1];
    *second = *first = (contact_group){
        0, a, whole ? 1 : count_parts(ctx, a, b / 32), v->one_to_one ? padded : a, 0, 0, false};
    if (!same) {
        *second = (contact_group){a,
                                  b,
                                  1,
                                  v->one_to_one || abreast ? padded : b,
                                  walk_count(first),
                                  most_contact_bins(a) + 1,
                                  abreast};
        if (!whole)
            second->parts =
                abreast ? count_parts(ctx, padded / 32, a) : count_parts(ctx, b, a / 32);
    }
    v->scale = same && c->second_count > 0 ? 2.0f : 1.0f;
    v->sum_scale = c->second_count > 0 ? 1.0 : 0.5;
    v->walk_pitch = (size_t)(v->groups[1].first_walk + walk_count(&v->groups[1])) + MEMBER_PADDING;
    v->sum_pitch = (size_t)walk_count(&v->groups[0]) + MEMBER_PADDING;
}

static member_table make_table(tern_pool *pool, int32_t count)
{
    const size_t pitch = (size_t)count + MEMBER_PADDING;
    return (member_table){tern_pool_buffer(pool, 4 * pitch, sizeof(int32_t)), pitch};
}

static void allocate(tern_pool *pool, member_args *m)
{
    contacts_view *v = &m->view;
    const size_t members = (size_t)v->member_count;
    v->frame = tern_pool_buffer(pool, 1, sizeof *v->frame);
    m->around = tern_pool_buffer(pool, 1, sizeof *m->around);
    v->slopes = tern_pool_buffer(pool, 3 * v->walk_pitch, sizeof *v->slopes);
    v->sums = tern_pool_buffer(pool, CONTACT_SUMS * v->sum_pitch, sizeof *v->sums);
    v->placed = v->located = make_table(pool, v->member_count);
    if (!v->sorted)
        return;
    const size_t bins =
        (size_t)(v->groups[1].first_bin + most_contact_bins(v->groups[1].count)) + 1;
    v->placed = make_table(pool, v->member_count);
    v->bin_starts = tern_pool_buffer(pool, bins, sizeof *v->bin_starts);
    m->counts = tern_pool_buffer(pool, bins, sizeof *m->counts);
    v->member_at = tern_pool_buffer(pool, members, sizeof *v->member_at);
    m->bin_of = tern_pool_buffer(pool, members, sizeof *m->bin_of);
    m->rank = tern_pool_buffer(pool, members, sizeof *m->rank);
    m->unordered = tern_pool_buffer(pool, members, sizeof *m->unordered);
}

static tern_status list_members(tern_coordination *self, tern_pool *scratch, const tern_contacts *c)
{
    const size_t count = (size_t)self->members.view.member_count;
    int32_t *atoms = tern_pool_host(scratch, count, sizeof *atoms);
    int32_t *next = tern_pool_host(scratch, count, sizeof *next);
    int32_t *first = tern_pool_host(scratch, self->atom_count, sizeof *first);
    TERN_TRY(scratch->status);
    memset(first, -1, self->atom_count * sizeof *first);
    for (size_t m = 0; m < count; m++) {
        atoms[m] = m < c->first_count ? c->first[m] : c->second[m - c->first_count];
        next[m] = first[atoms[m]];
        first[atoms[m]] = (int32_t)m;
    }
    self->members.view.atoms = tern_pool_upload(&self->pool, atoms, count, sizeof *atoms);
    self->outcome.next_member = tern_pool_upload(&self->pool, next, count, sizeof *next);
    self->outcome.first_member =
        tern_pool_upload(&self->pool, first, self->atom_count, sizeof *first);
    return self->pool.status;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_coordination *self = object;
    const request *r = arguments;
    tern_context *ctx = scratch->ctx;
    TERN_TRY(check(ctx, r));
    tern_contacts ordered = *r->contacts, *c = &ordered;
    if (c->second_count > 0 && c->second_count < c->first_count) {
        c->first_count = r->contacts->second_count, c->first = r->contacts->second;
        c->second_count = r->contacts->first_count, c->second = r->contacts->first;
    }
    TERN_TRY(tern_switch_prepare(ctx, &c->function, &self->members.view.function));
    const bool same = c->second_count == 0 ||
                      (!c->one_to_one && c->first_count == c->second_count &&
                       memcmp(c->first, c->second, c->first_count * sizeof *c->first) == 0);
    self->atom_count = r->atom_count, self->open = c->open, self->group_count = same ? 1 : 2;
    self->members.faults = ctx->faults;
    self->members.binning =
        ctx->backend == TERN_BACKEND_CPU ? (bin_costs){48.0f, 0.8f} : (bin_costs){256.0f, 0.45f};
    plan_walks(ctx, c, same, &self->members.view);
    allocate(&self->pool, &self->members);
    TERN_TRY(list_members(self, scratch, c));
    self->outcome.view = self->members.view;
    return TERN_OK;
}

static const tern_class coordination_class = {sizeof(tern_coordination), build, NULL};

tern_status tern_coordination_create(tern_context *ctx, size_t atom_count,
                                     const tern_contacts *contacts, tern_coordination **out)
{
    return tern_object_create(ctx, &coordination_class, &(const request){atom_count, contacts},
                              out);
}

void tern_coordination_destroy(tern_coordination *self)
{
    tern_object_destroy(&coordination_class, self);
}

const contacts_view *tern_coordination_view(const tern_coordination *self)
{
    return &self->members.view;
}

static tern_status walk(const tern_coordination *self, const member_args *m, bool virial)
{
    tern_context *ctx = self->pool.ctx;
    const contacts_view *v = &m->view;
    TERN_TRY(m->around ? TERN_RUN(ctx, surround, m, 3) : TERN_OK);
    TERN_TRY(TERN_RUN(ctx, locate, m, v->member_count + 1));
    if (v->sorted) {
        TERN_TRY(TERN_RUN(ctx, count_members, m, v->member_count));
        TERN_TRY(TERN_RUN(ctx, sum_counts, m, self->group_count));
        TERN_TRY(TERN_RUN(ctx, drop_members, m, v->member_count));
        TERN_TRY(TERN_RUN(ctx, order_members, m, v->member_count));
    }
    const walk_args args = {*v, virial};
    if (ctx->backend == TERN_BACKEND_CUDA)
        return TERN_IF_CUDA(tern_walk_cuda(ctx, &args), tern_cuda_missing(ctx));
    SIMD_PICK(ctx, tern_walk)(&args, ctx->threads);
    return TERN_OK;
}

tern_status tern_coordination_walk(tern_coordination *self, const tern_vec3 *x,
                                   const tern_lattice *lattice, bool virial)
{
    member_args m = self->members;
    m.x = x;
    m.lattice = self->open ? NULL : lattice;
    m.around = m.lattice ? NULL : m.around;
    return walk(self, &m, virial);
}

/* Shorter vectors for the same lattice keep the fractions precise and the bins compact. */
static tern_status read_cell(tern_context *ctx, const double *cell, cell_rows *out)
{
    dvec *rows = out->rows;
    double lengths = 1.0;
    for (size_t k = 0; k < 3; k++) {
        rows[k] = dvec_load(cell + 3 * k);
        const double length = sqrt(dvec_dot(rows[k], rows[k]));
        TERN_REQUIRE(ctx, length >= 1e-6 && length <= 1e6,
                     "the length of cell vector %zu is %g, and must be in 1e-6 to 1e6", k, length);
        lengths *= length;
    }
    TERN_REQUIRE(ctx, fabs(dvec_dot(rows[0], dvec_cross(rows[1], rows[2]))) > 1e-6 * lengths,
                 "the cell vectors lie in one plane");
    for (bool changed = true; changed;) {
        changed = false;
        for (int pair = 0; pair < 6; pair++) {
            const dvec by = rows[(pair / 2 + pair % 2 + 1) % 3];
            const double share = dvec_dot(rows[pair / 2], by) / dvec_dot(by, by);
            if (fabs(share) > 0.501)
                rows[pair / 2] = dvec_add_scaled(rows[pair / 2], by, -round(share)), changed = true;
        }
    }
    return TERN_OK;
}

/* Where the host knows the cell, it can tell that all would land in one bin. */
static void skip_idle_sorting(member_args *m)
{
    contacts_view *v = &m->view;
    contact_frame frame = {0};
    lay_frame(&m->given, v->function.cutoff2, &frame);
    for (int side = 0; side < 2; side++) {
        int32_t *bins = frame.bins[side];
        choose_bins(frame.reach, v->groups[side].count, m->binning, bins);
        if (bins[0] * bins[1] * bins[2] > 1)
            return;
    }
    v->sorted = false, v->placed = v->located;
}

tern_status tern_coordination_compute(tern_coordination *self, const tern_vec3 *x,
                                      const double *cell, double *value, tern_vec3 *gradient,
                                      double *box_derivative)
{
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx, x && value, "the positions or the place for the value are NULL");
    member_args m = self->members;
    m.x = x;
    if (cell && !self->open) {
        TERN_TRY(read_cell(ctx, cell, &m.given));
        m.around = NULL;
        skip_idle_sorting(&m);
    }
    TERN_TRY(walk(self, &m, box_derivative != NULL));
    outcome_args outcome = self->outcome;
    outcome.value = value, outcome.gradient = gradient, outcome.box_derivative = box_derivative;
    TERN_TRY(TERN_RUN(ctx, total_contacts, &outcome, box_derivative ? CONTACT_SUMS : 1));
    return gradient ? TERN_RUN(ctx, collect_slopes, &outcome, self->atom_count) : TERN_OK;
}
