#include "topology/pairs.h"

#include <math.h>

enum { MAX_TYPES = 4096 };

tern_status tern_check_pair_topology(tern_context *ctx, const tern_pair_topology *t,
                                     size_t atom_count)
{
    TERN_REQUIRE(ctx, t && t->types && t->c6 && t->c12, "the atom types or their tables are NULL");
    const int32_t n = t->type_count;
    TERN_REQUIRE(ctx, n > 0 && n <= MAX_TYPES, "%d atom types is not in 1 to %d", n, MAX_TYPES);
    for (size_t i = 0; i < atom_count; i++)
        TERN_REQUIRE(ctx, t->types[i] >= 0 && t->types[i] < n,
                     "atom %zu has type %d, which is not in 0 to %d", i, t->types[i], n - 1);
    for (int32_t i = 0; i < n; i++)
        for (int32_t j = 0; j <= i; j++)
            TERN_REQUIRE(
                ctx,
                isfinite(t->c6[i * n + j] + t->c12[i * n + j]) &&
                    t->c6[i * n + j] == t->c6[j * n + i] && t->c12[i * n + j] == t->c12[j * n + i],
                "the Lennard-Jones parameters of types %d and %d are not finite and symmetric", j,
                i);
    return tern_check_atoms(ctx, "exclusion", t->exclusions, t->exclusion_count,
                            2 * sizeof(int32_t), 2, atom_count);
}

tern_status tern_mesh_types(tern_pool *pool, tern_lj_mesh_kind rule, const tern_pair_topology *t,
                            mesh_type **out)
{
    const size_t n = (size_t)t->type_count;
    mesh_type *types = *out = tern_pool_host(pool, n, sizeof *types);
    TERN_TRY(pool->status);
    for (size_t i = 0; i < n; i++) {
        const double c6 = t->c6[i * n + i], c12 = t->c12[i * n + i];
        TERN_REQUIRE(pool->ctx, c6 >= 0,
                     "type %zu has a negative C6, which a mesh (vdwtype = PME) cannot take", i);
        types[i].root_c6 = sqrt(c6);
        if (rule != TERN_LJ_MESH_LORENTZ_BERTHELOT || c6 == 0)
            continue;
        TERN_REQUIRE(pool->ctx, c12 > 0,
                     "type %zu has a C6 but no positive C12, and so no sigma; use lj-pme-comb-rule "
                     "= Geometric",
                     i);
        types[i].log_sigma = log(c12 / c6) / 6.0;
    }
    return TERN_OK;
}

double tern_mesh_c6(mesh_type a, mesh_type b)
{
    return a.root_c6 * b.root_c6 * pow(cosh(0.5 * (a.log_sigma - b.log_sigma)), 6);
}
