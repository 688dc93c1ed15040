/* Cutting the constraints into tiles. */
#include "mdlib/lincs_kernels.h"

typedef struct cutter {
    const bond_graph *graph;
    bool *taken;    /* per bond: an earlier tile owns it */
    int32_t *place; /* per bond: in the present tile, plus one */
    int32_t members[TILE_BONDS], count, room;
    lincs_tile *tiles;
    tile_bond *bonds; /* NULL to count them only */
    int32_t tile_count;
    int64_t bond_count;
} cutter;

static bool admit(cutter *c, int32_t bond)
{
    if (c->place[bond])
        return true;
    if (c->count == c->room)
        return false;
    c->members[c->count] = bond;
    c->place[bond] = ++c->count;
    return true;
}

static void keep_first(cutter *c, int32_t count)
{
    while (c->count > count)
        c->place[c->members[--c->count]] = 0;
}

/* Fills the tile with bonds that no tile owns, breadth first from `seed` on. */
static void gather_free(cutter *c, int32_t seed, int32_t end)
{
    const bond_graph *g = c->graph;
    for (int32_t next = 0; seed < end && c->count < c->room; seed++) {
        if (!c->taken[seed])
            (void)admit(c, seed);
        for (; next < c->count; next++)
            for (int32_t k = g->first[c->members[next]]; k < g->first[c->members[next] + 1]; k++)
                if (!c->taken[g->links[k].bond])
                    (void)admit(c, g->links[k].bond);
    }
}

/* Makes the tile of `owned` bonds and their halo, and returns whether that fits. */
static bool surround(cutter *c, const int32_t *owned, int32_t count, int32_t depth)
{
    const bond_graph *g = c->graph;
    keep_first(c, 0);
    for (int32_t k = 0; k < count; k++)
        (void)admit(c, owned[k]);
    for (int32_t level = 0, next = 0; level < depth && next < c->count; level++)
        for (const int32_t end = c->count; next < end; next++)
            for (int32_t k = g->first[c->members[next]]; k < g->first[c->members[next] + 1]; k++)
                if (!admit(c, g->links[k].bond))
                    return false;
    return true;
}

static bool has_atom(const lincs_bond *bond, int32_t atom)
{
    return bond->atoms[0] == atom || bond->atoms[1] == atom;
}

/* Returns false if an atom has too many constraints. */
static bool describe(const cutter *c, int32_t number, bool owned, tile_bond *out)
{
    const bond_graph *g = c->graph;
    const lincs_bond *bond = &g->bonds[number];
    *out = (tile_bond){.length = bond->length,
                       .reduced_mass = bond->reduced_mass,
                       .number = number,
                       .owns = owned ? OWNS_BOND | OWNS_ATOM | OWNS_ATOM << 1 : 0};
    for (int end = 0; end < 2; end++) {
        const int32_t atom = out->atoms[end] = bond->atoms[end];
        out->inverse_masses[end] = 1.0f / g->masses[atom];
        int count = 0;
        for (int32_t k = g->first[number]; k < g->first[number + 1]; k++) {
            const int32_t other = g->links[k].bond;
            if (!has_atom(&g->bonds[other], atom) || !c->place[other])
                continue;
            if (count == END_LINKS)
                return false;
            out->links[end][count++] =
                (uint16_t)(2 * (c->place[other] - 1) + (g->bonds[other].atoms[1] == atom));
            if (other < number)
                out->owns &= ~((uint32_t)OWNS_ATOM << end);
        }
        while (count < END_LINKS)
            out->links[end][count++] = NO_LINK;
    }
    return true;
}

/* Cuts off the largest tile that starts from `seed`. */
static bool cut_tile(cutter *c, const lincs_batch *batch, int32_t seed, int32_t iterations)
{
    const int32_t depth = (iterations + 1) * (batch->order + 1);
    int32_t owned[TILE_BONDS];
    keep_first(c, 0);
    gather_free(c, seed, batch->end);
    int32_t low = 0, high = c->count + 1;
    for (int32_t k = 0; k < c->count; k++)
        owned[k] = c->members[k];
    for (int32_t middle = high - 1; high - low > 1; middle = (low + high) / 2)
        *(surround(c, owned, middle, depth) ? &low : &high) = middle;
    if (low == 0 || !surround(c, owned, low, depth))
        return false;
    if (c->bonds)
        c->tiles[c->tile_count] =
            (lincs_tile){(int32_t)c->bond_count, c->count, batch->order, batch->error_limit};
    c->tile_count++;
    for (int32_t k = 0; k < c->count; k++, c->bond_count++) {
        tile_bond unused;
        if (!describe(c, c->members[k], k < low, c->bonds ? &c->bonds[c->bond_count] : &unused))
            return false;
        c->taken[c->members[k]] |= k < low;
    }
    return true;
}

/* Gives up where the halos would take several times the work of sweeping the sets whole. */
static bool cut_all(cutter *c, int32_t iterations)
{
    const bond_graph *g = c->graph;
    const int64_t most =
        (int64_t)fmin(4.0 * g->bond_count + 4 * TILE_BONDS, INT32_MAX - TILE_BONDS);
    c->tile_count = 0, c->bond_count = 0;
    for (int32_t b = 0; b < g->bond_count; b++)
        c->taken[b] = false;
    for (const lincs_batch *batch = g->batches; batch < g->batches + g->batch_count; batch++)
        for (int32_t seed = batch->begin; seed < batch->end; seed++)
            if (!c->taken[seed] && (c->bond_count > most || !cut_tile(c, batch, seed, iterations)))
                return false;
    return true;
}

tern_status tern_lincs_cut(tern_pool *pool, tern_pool *scratch, const bond_graph *graph,
                           int32_t iterations, tile_table *table)
{
    cutter c = {.graph = graph};
    c.taken = tern_pool_host(scratch, (size_t)graph->bond_count, sizeof *c.taken);
    c.place = tern_pool_host(scratch, (size_t)graph->bond_count, sizeof *c.place);
    TERN_TRY(scratch->status);
    *table = (tile_table){NULL, NULL, 0, 0, false};
    /* On a GPU a narrower tile starts sooner and sweeps faster, which outweighs its halo. */
    c.room = pool->ctx->backend == TERN_BACKEND_CUDA ? TILE_BONDS / 2 : TILE_BONDS;
    for (; !cut_all(&c, iterations); c.room *= 2)
        if (c.room == TILE_BONDS)
            return TERN_OK;
    c.tiles = tern_pool_host(scratch, (size_t)c.tile_count, sizeof *c.tiles);
    c.bonds = tern_pool_host(scratch, (size_t)c.bond_count, sizeof *c.bonds);
    TERN_TRY(scratch->status);
    (void)cut_all(&c, iterations);
    table->tiles = tern_pool_upload(pool, c.tiles, (size_t)c.tile_count, sizeof *c.tiles);
    table->bonds = tern_pool_upload(pool, c.bonds, (size_t)c.bond_count, sizeof *c.bonds);
    for (int32_t k = 0; k < c.tile_count; k++)
        table->width = max_int(table->width, c.tiles[k].count);
    table->count = c.tile_count;
    table->has_halos = c.bond_count > graph->bond_count;
    return pool->status;
}
