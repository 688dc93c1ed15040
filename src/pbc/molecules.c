/* Spanning trees of the molecules, for making them whole. */
#include "core/adjacency.h"
#include "pbc/pbc_kernels.h"

TERN_CPU_MAP(make_whole)

struct tern_molecules {
    tern_pool pool;
    int32_t count;
    const int32_t *first_edge;
    const molecule_edge *edges;
};

typedef struct bond_graph {
    size_t atom_count, bond_count;
    const int32_t *bonds;
} bond_graph;

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_molecules *self = object;
    const bond_graph *graph = arguments;
    const size_t n = graph->atom_count;
    TERN_TRY(tern_check_atom_count(scratch->ctx, n));
    TERN_TRY(tern_check_atoms(scratch->ctx, "bond", graph->bonds, graph->bond_count,
                              2 * sizeof(int32_t), 2, n));
    int32_t *first = tern_pool_host(scratch, n + 1, sizeof *first);
    int32_t *ends = tern_pool_host(scratch, 2 * graph->bond_count, sizeof *ends);
    int32_t *first_edge = tern_pool_host(scratch, n + 1, sizeof *first_edge);
    molecule_edge *edges = tern_pool_host(scratch, n, sizeof *edges);
    bool *seen = tern_pool_host(scratch, n, sizeof *seen);
    TERN_TRY(scratch->status);
    tern_group_by_key(2 * graph->bond_count, graph->bonds, n, first, ends);

    int32_t edge_count = 0;
    for (int32_t root = 0; root < (int32_t)n; root++) {
        if (seen[root])
            continue;
        seen[root] = true;
        /* Breadth first; the edges found so far are the queue. */
        for (int32_t atom = root, next = edge_count;; atom = edges[next++].child) {
            for (int32_t e = first[atom]; e < first[atom + 1]; e++) {
                const int32_t other = graph->bonds[ends[e] ^ 1];
                if (!seen[other])
                    edges[edge_count++] = (molecule_edge){atom, other};
                seen[other] = true;
            }
            if (next == edge_count)
                break;
        }
        first_edge[++self->count] = edge_count;
    }
    self->first_edge =
        tern_pool_upload(&self->pool, first_edge, (size_t)self->count + 1, sizeof *first_edge);
    self->edges = tern_pool_upload(&self->pool, edges, (size_t)edge_count, sizeof *edges);
    return TERN_OK;
}

static const tern_class molecules_class = {sizeof(tern_molecules), build, NULL};

tern_status tern_molecules_create(tern_context *ctx, size_t atom_count, size_t bond_count,
                                  const int32_t *bonds, tern_molecules **out)
{
    const bond_graph graph = {atom_count, bond_count, bonds};
    return tern_object_create(ctx, &molecules_class, &graph, out);
}

void tern_molecules_destroy(tern_molecules *self)
{
    tern_object_destroy(&molecules_class, self);
}

tern_status tern_molecules_make_whole(const tern_molecules *self, const tern_pbc *pbc, tern_vec3 *x)
{
    TERN_REQUIRE(self->pool.ctx, pbc && x, "the cell or the positions are NULL");
    TERN_TRY(pbc_check_context(self->pool.ctx, pbc));
    const make_whole_args args = {pbc_lattice(pbc), self->first_edge, self->edges, x};
    return TERN_RUN(self->pool.ctx, make_whole, &args, self->count);
}
