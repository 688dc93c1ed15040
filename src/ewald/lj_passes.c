/* Lennard-Jones on a mesh, as passes in which each atom has a weight in place of its charge.
 *
 * With l = log sigma, cosh^6((l - l') / 2) is a sum over d = 0 to 3 of cosh(d (l - l')), and that
 * is cosh(d l) cosh(d l') - sinh(d l) sinh(d l'). So Lorentz and Berthelot's rule is seven products
 * of equal factors. Each is a pass that spreads and gathers with the same weights. */
#include "ewald/backend.h"
#include "topology/pairs.h"

/* l counts from its mean, which keeps the sinh terms small and so their cancellation. */
static double mean_log_sigma(const mesh_type *types, const int32_t *type_of, size_t atom_count)
{
    double sum = 0.0, total = 0.0;
    for (size_t atom = 0; atom < atom_count; atom++) {
        sum += types[type_of[atom]].root_c6 * types[type_of[atom]].log_sigma;
        total += types[type_of[atom]].root_c6;
    }
    return total > 0.0 ? sum / total : 0.0;
}

tern_status tern_pme_load_passes(tern_pme *self, tern_pool *scratch, tern_lj_mesh_kind rule,
                                 const tern_pair_topology *topology)
{
    static const double shares[] = {10.0 / 32.0, 15.0 / 32.0, 6.0 / 32.0, 1.0 / 32.0};
    const size_t n = (size_t)self->workspace->atom_count;
    const bool geometric = rule == TERN_LJ_MESH_GEOMETRIC;
    TERN_REQUIRE(scratch->ctx, geometric || rule == TERN_LJ_MESH_LORENTZ_BERTHELOT,
                 "the mesh has an unknown combination rule");
    mesh_type *types = NULL;
    TERN_TRY(tern_check_pair_topology(scratch->ctx, topology, n));
    TERN_TRY(tern_mesh_types(scratch, rule, topology, &types));
    float *weights = tern_pool_host(scratch, n, sizeof *weights);
    TERN_TRY(scratch->status);
    const double middle = mean_log_sigma(types, topology->types, n);
    self->pass_count = 0;
    for (int k = 0; k < (geometric ? 1 : MAX_PASSES); k++) {
        const int d = (k + 1) / 2;
        const bool odd = k > 0 && k % 2 == 0;
        mesh_pass pass = {NULL, 0.0, odd ? 1.0f : -1.0f};
        for (size_t atom = 0; atom < n; atom++) {
            const mesh_type type = types[topology->types[atom]];
            const double angle = d * (type.log_sigma - middle);
            weights[atom] = (float)(type.root_c6 * sqrt(geometric ? 1.0 : shares[d]) *
                                    (odd ? sinh(angle) : cosh(angle)));
            pass.largest = fmax(pass.largest, fabsf(weights[atom]));
        }
        if (k > 0 && pass.largest <= 1e-5 * self->passes[0].largest)
            continue;
        pass.weights = tern_pool_upload(&self->pool, weights, n, sizeof *weights);
        self->passes[self->pass_count++] = pass;
    }
    return tern_pme_expect_charges(self);
}
