#include "core/adjacency.h"
#include "mdlib/checks.h"
#include "mdlib/vsites_kernels.h"
#include "topology/sites.h"

TERN_CPU_MAP(construct)
TERN_CPU_SUM(spread_sites, TERN_COMPONENTS)

enum { MAX_DEPTH = 16 };

struct tern_vsites {
    tern_pool pool;
    tern_workspace *workspace;
    int32_t family_count;
    const site_record *upward,
        *downward; /* each family from its shallowest site, and from its deepest */
    const site_member *members;
};

typedef struct request {
    tern_workspace *workspace;
    size_t count;
    const tern_vsite *sites;
} request;

/* The sites in the caller's order, on the host. */
typedef struct draft {
    int32_t site_count, member_count;
    site_record *sites;
    site_member *members;
    int32_t *number;    /* per atom: its site plus one */
    int32_t *depths;    /* per site_record */
    int32_t *relatives; /* per site: one of its family, which leads on to the family's root */
} draft;

static void set_shape(site_record *s, site_form form, float w0, float w1, float w2, float length)
{
    s->form = (int16_t)form;
    s->w[0] = w0, s->w[1] = w1, s->w[2] = w2;
    s->length = length;
}

static site_record site_of(const tern_vsite *v)
{
    site_record s = {.atom = v->atoms[0], .origin = v->atoms[1], .form = SITE_LINEAR};
    s.arm_count = (int16_t)(vsite_parent_count(v->kind) - 1);
    for (int k = 0; k < SITE_ARMS; k++)
        s.ends[k] = k < s.arm_count ? v->atoms[2 + k] : s.origin;
    switch (v->kind) {
    case TERN_VSITE_2:
        set_shape(&s, SITE_LINEAR, v->a, 0.0f, 0.0f, 0.0f);
        break;
    case TERN_VSITE_2FD:
        set_shape(&s, SITE_DIRECTION, 1.0f, 0.0f, 0.0f, v->a);
        break;
    case TERN_VSITE_3:
        set_shape(&s, SITE_LINEAR, v->a, v->b, 0.0f, 0.0f);
        break;
    case TERN_VSITE_3FD:
        set_shape(&s, SITE_DIRECTION, 1.0f - v->a, v->a, 0.0f, v->b);
        break;
    case TERN_VSITE_3FAD:
        set_shape(&s, SITE_ACROSS, v->a, v->b, 0.0f, 0.0f);
        break;
    case TERN_VSITE_3OUT:
        set_shape(&s, SITE_OUT, v->a, v->b, 0.0f, v->c);
        break;
    case TERN_VSITE_4FD:
        set_shape(&s, SITE_DIRECTION, 1.0f - v->a - v->b, v->a, v->b, v->c);
        break;
    case TERN_VSITE_4FDN:
        set_shape(&s, SITE_NORMAL, 0.0f, v->a, v->b, v->c);
        break;
    default:
        break;
    }
    return s;
}

/* Gives a centre the atoms after its first: as arms, and beyond those as members. */
static tern_status add_weights(tern_context *ctx, draft *d, site_record *s, const tern_vsite *parts,
                               size_t count)
{
    double total = 0.0;
    for (size_t k = 0; k < count; k++)
        total += parts[k].a;
    TERN_REQUIRE(ctx, total != 0.0, "the weights of virtual site %d add up to zero", s->atom);
    if (count > 1 + SITE_ARMS)
        s->first_member = d->member_count;
    for (size_t k = 1; k < count; k++) {
        const site_member member = {parts[k].atoms[1], (float)(parts[k].a / total)};
        if (k <= SITE_ARMS) {
            s->ends[s->arm_count] = member.atom;
            s->w[s->arm_count++] = member.weight;
        } else {
            d->members[d->member_count++] = member;
        }
    }
    if (s->first_member)
        d->members[d->member_count++].atom = -1;
    return TERN_OK;
}

static tern_status convert(tern_context *ctx, const request *r, draft *d)
{
    for (size_t i = 0, end; i < r->count; i = end) {
        const tern_vsite *v = &r->sites[i];
        TERN_REQUIRE(ctx, !d->number[v->atoms[0]], "atom %d is built twice as a virtual site",
                     v->atoms[0]);
        for (end = i + 1; end < r->count && vsite_continues(r->sites, end);)
            end++;
        site_record *s = &d->sites[d->site_count];
        *s = site_of(v);
        if (v->kind == TERN_VSITE_N)
            TERN_TRY(add_weights(ctx, d, s, v, end - i));
        d->relatives[d->site_count] = d->site_count;
        d->number[s->atom] = ++d->site_count;
    }
    return TERN_OK;
}

static int32_t family_root(draft *d, int32_t index)
{
    while (d->relatives[index] != index)
        index = d->relatives[index] = d->relatives[d->relatives[index]];
    return index;
}

/* Finds the depths and the families. */
static tern_status relate(tern_context *ctx, const request *r, draft *d)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (const tern_vsite *v = r->sites; v && v < r->sites + r->count; v++) {
            const int32_t own = d->number[v->atoms[0]] - 1;
            for (int k = 1; k <= vsite_parent_count(v->kind); k++) {
                const int32_t parent = d->number[v->atoms[k]] - 1;
                if (parent < 0)
                    continue;
                const int32_t root = family_root(d, parent);
                d->relatives[family_root(d, own)] = root;
                if (d->depths[parent] < d->depths[own])
                    continue;
                d->depths[own] = d->depths[parent] + 1;
                changed = true;
                TERN_REQUIRE(ctx, d->depths[own] < MAX_DEPTH,
                             "virtual site %d is built from itself, or from sites over %d deep",
                             v->atoms[0], MAX_DEPTH);
            }
        }
    }
    return TERN_OK;
}

/* Links the sites of each family as `order` has them, or in reverse, and uploads them. */
static tern_status link_families(tern_vsites *self, tern_pool *scratch, draft *d,
                                 const int32_t *order, bool reverse, const site_record **out)
{
    const size_t count = (size_t)d->site_count;
    site_record *linked = tern_pool_host(scratch, count, sizeof *linked);
    int32_t *heads = tern_pool_host(scratch, count, sizeof *heads); /* by root */
    int32_t *tails = tern_pool_host(scratch, count, sizeof *tails); /* by root, plus one */
    TERN_TRY(scratch->status);
    int32_t families = 0;
    for (int32_t i = 0; i < d->site_count; i++)
        if (d->relatives[i] == i)
            heads[i] = families++;
    for (int32_t i = 0, spare = families; i < d->site_count; i++) {
        const int32_t index = order[reverse ? d->site_count - 1 - i : i];
        const int32_t root = family_root(d, index), place = tails[root] ? spare++ : heads[root];
        if (tails[root])
            linked[tails[root] - 1].next = place;
        tails[root] = place + 1;
        linked[place] = d->sites[index];
        linked[place].next = -1;
    }
    self->family_count = families;
    *out = tern_pool_upload(&self->pool, linked, count, sizeof *linked);
    return self->pool.status;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_vsites *self = object;
    const request *r = arguments;
    tern_context *ctx = scratch->ctx;
    const size_t atoms = (size_t)r->workspace->atom_count;
    self->workspace = r->workspace;
    TERN_TRY(check_vsites(ctx, r->count, r->sites, atoms));
    draft d = {.member_count = 1};
    d.sites = tern_pool_host(scratch, r->count, sizeof *d.sites);
    d.members = tern_pool_host(scratch, r->count + 1, sizeof *d.members);
    d.number = tern_pool_host(scratch, atoms, sizeof *d.number);
    d.depths = tern_pool_host(scratch, r->count, sizeof *d.depths);
    d.relatives = tern_pool_host(scratch, r->count, sizeof *d.relatives);
    int32_t *order = tern_pool_host(scratch, r->count, sizeof *order);
    TERN_TRY(scratch->status);
    TERN_TRY(convert(ctx, r, &d));
    TERN_TRY(relate(ctx, r, &d));
    int32_t first[MAX_DEPTH + 1] = {0};
    tern_group_by_key((size_t)d.site_count, d.depths, MAX_DEPTH, first, order);
    self->members =
        tern_pool_upload(&self->pool, d.members, (size_t)d.member_count, sizeof *d.members);
    TERN_TRY(link_families(self, scratch, &d, order, false, &self->upward));
    self->downward = self->upward;
    return self->family_count < d.site_count
               ? link_families(self, scratch, &d, order, true, &self->downward)
               : TERN_OK;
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
    const vsites_args args = {.slots = self->workspace->slots,
                              .sites = self->upward,
                              .members = self->members,
                              .x = x,
                              .v = v,
                              .inverse_step = v ? (float)(1.0 / time_step) : 0.0f};
    return TERN_RUN(ctx, construct, &args, self->family_count);
}

tern_status tern_vsites_spread(tern_vsites *self, uint32_t flags)
{
    const tern_slots *slots = &self->workspace->slots;
    const vsites_args args = {.slots = *slots,
                              .sites = self->downward,
                              .members = self->members,
                              .sums = flags & TERN_COMPUTE_ENERGY ? slots->sums->virial : NULL};
    return TERN_RUN(self->pool.ctx, spread_sites, &args, self->family_count);
}
