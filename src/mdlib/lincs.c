#include "core/adjacency.h"
#include "mdlib/checks.h"
#include "mdlib/lincs_kernels.h"

TERN_CPU_TEAMS(lincs_solve)
TERN_CPU_TEAMS(shake)
TERN_CPU_MAP(lincs_sweep)
TERN_CPU_MAP(lincs_move)
TERN_CPU_SUM(lincs_sums, CONSTRAINT_SUMS)

struct tern_lincs {
    tern_pool pool;
    int32_t batch_count, bond_count, atom_count;
    int32_t highest_order;
    lincs_args args;
};

typedef struct request {
    const tern_lincs_options *options;
    size_t atom_count;
    const float *masses;
    size_t count;
    const tern_constraint *constraints;
} request;

/* An end is twice a constraint's number, plus 0 or 1. */
typedef struct graph {
    const request *r;
    int32_t *end_atom;
    int32_t *first_end, *ends; /* by atom */
    lincs_batch *batches;
    int32_t *sequence; /* the constraints, set by set */
    int32_t *position; /* in that sequence, plus one; zero until reached */
} graph;

static bool joined(const graph *g, int32_t a, int32_t b)
{
    for (int32_t e = g->first_end[a]; e < g->first_end[a + 1]; e++)
        if (g->end_atom[g->ends[e] ^ 1] == b)
            return true;
    return false;
}

/* A second constraint on the same atoms would make the matrix singular. */
static tern_status reject_repeats(tern_context *ctx, const graph *g)
{
    for (size_t atom = 0; atom < g->r->atom_count; atom++)
        for (int32_t e = g->first_end[atom]; e < g->first_end[atom + 1]; e++)
            for (int32_t before = g->first_end[atom]; before < e; before++) {
                const int32_t other = g->end_atom[g->ends[e] ^ 1];
                TERN_REQUIRE(ctx, other != g->end_atom[g->ends[before] ^ 1],
                             "atoms %zu and %d are constrained twice", atom, other);
            }
    return TERN_OK;
}

/* Appends the set of `root` to the sequence, breadth first. Returns the sequence's new length. */
static int32_t collect_set(const graph *g, int32_t root, int32_t length, bool *has_triangle)
{
    int32_t next = length;
    g->sequence[length] = root;
    g->position[root] = ++length;
    for (; next < length; next++) {
        for (int32_t end = 2 * g->sequence[next]; end < 2 * g->sequence[next] + 2; end++) {
            const int32_t atom = g->end_atom[end];
            for (int32_t e = g->first_end[atom]; e < g->first_end[atom + 1]; e++) {
                const int32_t other = g->ends[e] / 2;
                *has_triangle |= joined(g, g->end_atom[g->ends[e] ^ 1], g->end_atom[end ^ 1]);
                if (!g->position[other]) {
                    g->sequence[length] = other;
                    g->position[other] = ++length;
                }
            }
        }
    }
    return length;
}

/* Gives each bond of a batch the lowest colour that none of its neighbours has. Colours count
 * from 1 in `colours` until all are chosen. */
static void colour_batch(const graph *g, lincs_batch *batch, int32_t *colours)
{
    for (int32_t b = batch->begin; b < batch->end; b++) {
        for (bool taken = true; taken;) {
            taken = false;
            colours[b]++;
            for (int32_t end = 2 * g->sequence[b]; end < 2 * g->sequence[b] + 2; end++) {
                const int32_t atom = g->end_atom[end];
                for (int32_t e = g->first_end[atom]; e < g->first_end[atom + 1]; e++)
                    taken |=
                        g->ends[e] != end && colours[g->position[g->ends[e] / 2] - 1] == colours[b];
            }
        }
        batch->colour_count = max_int(batch->colour_count, colours[b]);
    }
    for (int32_t b = batch->begin; b < batch->end; b++)
        colours[b]--;
}

static tern_status make_batches(tern_lincs *self, tern_pool *scratch, const graph *g, int32_t order)
{
    lincs_batch *batches = g->batches;
    int32_t *batch_of = tern_pool_host(scratch, g->r->count, sizeof *batch_of);
    int32_t *colours = tern_pool_host(scratch, g->r->count, sizeof *colours);
    TERN_TRY(scratch->status);
    for (int32_t root = 0, length = 0; root < self->bond_count; root++) {
        if (g->position[root])
            continue;
        bool has_triangle = false;
        const int32_t begin = length;
        length = collect_set(g, root, length, &has_triangle);
        const lincs_batch set = {begin, length, has_triangle ? 2 * order : order, 0,
                                 has_triangle ? 0.01f : 0.1f};
        lincs_batch *last = &batches[max_int(self->batch_count - 1, 0)];
        if (self->batch_count > 0 && last->error_limit == set.error_limit &&
            set.end - last->begin <= BATCH_BONDS)
            last->end = set.end;
        else
            batches[self->batch_count++] = set;
        self->highest_order = max_int(self->highest_order, set.order);
        for (int32_t b = begin; b < length; b++)
            batch_of[b] = self->batch_count - 1;
    }
    for (int32_t k = 0; k < self->batch_count && self->args.goal.tolerance > 0; k++)
        colour_batch(g, &batches[k], colours);
    self->args.batch_of = tern_pool_upload(&self->pool, batch_of, g->r->count, sizeof *batch_of);
    self->args.colours = tern_pool_upload(&self->pool, colours, g->r->count, sizeof *colours);
    self->args.batches =
        tern_pool_upload(&self->pool, batches, (size_t)self->batch_count, sizeof *batches);
    return self->pool.status;
}

/* Appends an atom's links, but for one end. `sign` is that of the atom in what they move. */
static int32_t add_links(const graph *g, int32_t atom, int32_t skipped_end, float sign,
                         lincs_link *links, int32_t count)
{
    for (int32_t e = g->first_end[atom]; e < g->first_end[atom + 1]; e++)
        if (g->ends[e] != skipped_end)
            links[count++] = (lincs_link){g->position[g->ends[e] / 2] - 1,
                                          (g->ends[e] % 2 ? -sign : sign) / g->r->masses[atom]};
    return count;
}

static tern_status link_bonds(tern_lincs *self, tern_pool *scratch, const graph *g)
{
    const request *r = g->r;
    size_t total = 0;
    for (size_t atom = 0; atom < r->atom_count; atom++) {
        const size_t degree = (size_t)(g->first_end[atom + 1] - g->first_end[atom]);
        total += degree * degree - degree;
    }
    TERN_REQUIRE(scratch->ctx, total <= INT32_MAX, "the constraints have over 2^31 couplings");
    lincs_bond *bonds = tern_pool_host(scratch, r->count, sizeof *bonds);
    int32_t *first = tern_pool_host(scratch, r->count + 1, sizeof *first);
    lincs_link *links = tern_pool_host(scratch, total, sizeof *links);
    TERN_TRY(scratch->status);
    for (int32_t b = 0; b < self->bond_count; b++) {
        const int32_t number = g->sequence[b];
        const tern_constraint *c = &r->constraints[number];
        const float m0 = r->masses[c->atoms[0]], m1 = r->masses[c->atoms[1]];
        bonds[b] = (lincs_bond){{c->atoms[0], c->atoms[1]}, c->length, m0 * m1 / (m0 + m1)};
        first[b + 1] = add_links(g, c->atoms[0], 2 * number, 1.0f, links, first[b]);
        first[b + 1] = add_links(g, c->atoms[1], 2 * number + 1, -1.0f, links, first[b + 1]);
    }
    tern_pool *pool = &self->pool;
    lincs_args *a = &self->args;
    a->bonds = tern_pool_upload(pool, bonds, r->count, sizeof *bonds);
    a->first_coupling = tern_pool_upload(pool, first, r->count + 1, sizeof *first);
    a->couplings = tern_pool_upload(pool, links, total, sizeof *links);
    a->matrix = tern_pool_buffer(pool, total, sizeof *a->matrix);
    a->direction = tern_pool_buffer(pool, r->count, sizeof *a->direction);
    a->unconstrained = tern_pool_buffer(pool, r->count, sizeof *a->unconstrained);
    a->pull = tern_pool_buffer(pool, r->count, sizeof *a->pull);
    for (int k = 0; k < 2; k++)
        a->terms[k] = tern_pool_buffer(pool, r->count, sizeof(float));
    TERN_TRY(pool->status);
    const bond_graph linked = {r->masses,        bonds, first, links, g->batches, self->bond_count,
                               self->batch_count};
    return a->goal.tolerance > 0
               ? TERN_OK
               : tern_lincs_cut(pool, scratch, &linked, a->goal.iterations, &a->table);
}

static tern_status link_atoms(tern_lincs *self, tern_pool *scratch, const graph *g)
{
    const size_t ends = 2 * g->r->count;
    int32_t *atoms = tern_pool_host(scratch, ends, sizeof *atoms);
    int32_t *first = tern_pool_host(scratch, ends + 1, sizeof *first);
    lincs_link *links = tern_pool_host(scratch, ends, sizeof *links);
    TERN_TRY(scratch->status);
    int32_t n = 0;
    for (int32_t atom = 0; atom < (int32_t)g->r->atom_count; atom++) {
        if (g->first_end[atom] == g->first_end[atom + 1])
            continue;
        first[n + 1] = add_links(g, atom, -1, 1.0f, links, first[n]);
        atoms[n++] = atom;
    }
    self->atom_count = n;
    self->args.atoms = tern_pool_upload(&self->pool, atoms, (size_t)n, sizeof *atoms);
    self->args.first_attachment =
        tern_pool_upload(&self->pool, first, (size_t)n + 1, sizeof *first);
    self->args.attachments = tern_pool_upload(&self->pool, links, ends, sizeof *links);
    return self->pool.status;
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_lincs *self = object;
    const request *r = arguments;
    tern_context *ctx = scratch->ctx;
    tern_lincs_options options = TERN_LINCS_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, &options, sizeof options, r->options));
    TERN_TRY(tern_check_time_step(ctx, options.time_step));
    TERN_TRY(tern_check_lincs(ctx, options.order, options.iterations, options.tolerance));
    TERN_TRY(tern_check_masses(ctx, r->atom_count, r->masses));
    TERN_TRY(tern_check_constraints(ctx, r->atom_count, r->masses, r->count, r->constraints));
    self->bond_count = (int32_t)r->count;
    self->args =
        (lincs_args){.goal = {options.iterations, reachable_tolerance(options.tolerance), false},
                     .inverse_step = (float)(1.0 / options.time_step),
                     .faults = ctx->faults};

    graph g = {.r = r};
    g.end_atom = tern_pool_host(scratch, 2 * r->count, sizeof(int32_t));
    g.first_end = tern_pool_host(scratch, r->atom_count + 1, sizeof(int32_t));
    g.ends = tern_pool_host(scratch, 2 * r->count, sizeof(int32_t));
    g.sequence = tern_pool_host(scratch, r->count, sizeof(int32_t));
    g.batches = tern_pool_host(scratch, r->count, sizeof *g.batches);
    g.position = tern_pool_host(scratch, r->count, sizeof(int32_t));
    TERN_TRY(scratch->status);
    for (size_t end = 0; end < 2 * r->count; end++)
        g.end_atom[end] = r->constraints[end / 2].atoms[end % 2];
    tern_group_by_key(2 * r->count, g.end_atom, r->atom_count, g.first_end, g.ends);
    TERN_TRY(reject_repeats(ctx, &g));
    TERN_TRY(make_batches(self, scratch, &g, options.order));
    TERN_TRY(link_bonds(self, scratch, &g));
    return link_atoms(self, scratch, &g);
}

static const tern_class lincs_class = {sizeof(tern_lincs), build, NULL};

tern_status tern_lincs_create(tern_context *ctx, const tern_lincs_options *options,
                              size_t atom_count, const float *masses, size_t constraint_count,
                              const tern_constraint *constraints, tern_lincs **out)
{
    const request r = {options, atom_count, masses, constraint_count, constraints};
    return tern_object_create(ctx, &lincs_class, &r, out);
}

void tern_lincs_destroy(tern_lincs *self)
{
    tern_object_destroy(&lincs_class, self);
}

tile_table tern_lincs_tiles(const tern_lincs *self)
{
    return self->args.table;
}

static tern_status sweep(const tern_lincs *self, lincs_args *args, int32_t which)
{
    args->sweep = which;
    return TERN_RUN(self->pool.ctx, lincs_sweep, args, self->bond_count);
}

static tern_status solve(const tern_lincs *self, lincs_args *args)
{
    if (args->goal.tolerance > 0)
        return TERN_RUN(self->pool.ctx, shake, args, self->batch_count);
    if (args->table.count > 0)
        return TERN_RUN(self->pool.ctx, lincs_solve, args, args->table.count);
    TERN_TRY(sweep(self, args, SWEEP_PREPARE));
    for (args->pass = 0; args->pass <= args->goal.iterations; args->pass++)
        for (int32_t which = SWEEP_MEASURE; which < max_int(self->highest_order, 1); which++)
            TERN_TRY(sweep(self, args, which));
    return sweep(self, args, SWEEP_CHECK);
}

tern_status tern_lincs_run(tern_lincs *self, const tern_lattice *lattice,
                           const tern_vec3 *reference, tern_vec3 *x, tern_vec3 *v,
                           float inverse_step, tern_sum *sums)
{
    tern_context *ctx = self->pool.ctx;
    lincs_args args = self->args;
    args.lattice = lattice, args.reference = reference, args.x = x, args.v = v;
    args.inverse_step = inverse_step, args.sums = sums;
    args.goal.linear = !x;
    TERN_TRY(solve(self, &args));
    TERN_TRY(TERN_RUN(ctx, lincs_move, &args, self->atom_count));
    return sums ? TERN_RUN(ctx, lincs_sums, &args, self->bond_count) : TERN_OK;
}

tern_status tern_lincs_apply(tern_lincs *self, const tern_pbc *pbc, const tern_vec3 *reference,
                             tern_vec3 *x, tern_vec3 *v, tern_constraint_sums *sums)
{
    TERN_REQUIRE(self->pool.ctx, reference && x, "the positions are NULL");
    TERN_TRY(pbc_check_context(self->pool.ctx, pbc));
    return tern_lincs_run(self, pbc_lattice(pbc), reference, x, v, self->args.inverse_step,
                          (tern_sum *)sums);
}
