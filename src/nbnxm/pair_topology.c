/* From the caller's types, tables and excluded pairs to what kernels read. */
#include "nbnxm/pair_topology.h"

#include "core/adjacency.h"
#include "nbnxm/backend.h"
#include "topology/split.h"

enum { ROW_ALIGNMENT = 32 };

static tern_status load_table(tern_nbnxm *self, tern_pool *scratch, const tern_pair_topology *t)
{
    const int32_t n = t->type_count, stride = (n + ROW_ALIGNMENT) / ROW_ALIGNMENT * ROW_ALIGNMENT;
    const size_t rows = (size_t)n + 1, size = rows * (size_t)stride;
    lj_pair *pairs = tern_pool_host(scratch, size, sizeof *pairs);
    float *c6 = tern_pool_host(scratch, size, sizeof *c6);
    float *c12 = tern_pool_host(scratch, size, sizeof *c12);
    bool *has_lj = tern_pool_host(scratch, rows, sizeof *has_lj);
    TERN_TRY(scratch->status);
    for (int32_t i = 0; i < n; i++) {
        for (int32_t j = 0; j < n; j++) {
            const int32_t at = i * stride + j;
            c6[at] = 6.0f * t->c6[i * n + j];
            c12[at] = 12.0f * t->c12[i * n + j];
            pairs[at] = (lj_pair){c6[at], c12[at]};
            has_lj[i] |= c6[at] != 0.0f || c12[at] != 0.0f;
        }
    }
    tern_pool *pool = &self->pool;
    self->lj.type_count = n + 1;
    self->lj.stride = stride;
    self->lj.pairs = tern_pool_upload(pool, pairs, size, sizeof *pairs);
    self->lj.c6 = tern_pool_upload(pool, c6, size, sizeof *c6);
    self->lj.c12 = tern_pool_upload(pool, c12, size, sizeof *c12);
    self->type_has_lj = tern_pool_upload(pool, has_lj, rows, sizeof *has_lj);
    self->types =
        tern_pool_upload(pool, t->types, (size_t)self->workspace->atom_count, sizeof *t->types);
    return pool->status;
}

/* Uploads the C6 that the mesh takes, and points t->c6 to what it leaves. */
static tern_status load_mesh_table(tern_nbnxm *self, tern_pool *scratch, tern_pair_topology *t)
{
    const size_t n = (size_t)t->type_count, stride = (size_t)self->lj.stride;
    mesh_type *types = NULL;
    TERN_TRY(tern_mesh_types(scratch, self->options.model.lj_mesh, t, &types));
    float *taken = tern_pool_host(scratch, (n + 1) * stride, sizeof *taken);
    float *left = tern_pool_host(scratch, n * n, sizeof *left);
    TERN_TRY(scratch->status);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            taken[i * stride + j] = (float)tern_mesh_c6(types[i], types[j]);
            left[i * n + j] = t->c6[i * n + j] - taken[i * stride + j];
        }
    }
    double own = 0.0;
    for (int32_t atom = 0; atom < self->workspace->atom_count; atom++)
        own += taken[(size_t)t->types[atom] * (stride + 1)];
    self->lj_self_energy = 0.5 * own * dispersion_potential(&self->constants.mesh.split, 0.0);
    TERN_REQUIRE(scratch->ctx, self->lj_self_energy < 1e12,
                 "the Lennard-Jones self energy of %g kJ/mol exceeds 1e12", self->lj_self_energy);
    self->lj.c6_mesh = tern_pool_upload(&self->pool, taken, (n + 1) * stride, sizeof *taken);
    t->c6 = left;
    return self->pool.status;
}

tern_status tern_find_dispersion(tern_pool *scratch, const tern_pair_model *model,
                                 const tern_pair_topology *t, int32_t n, exclusion_table excluded,
                                 dispersion_terms *out)
{
    const int32_t types = t->type_count;
    double *population = tern_pool_host(scratch, (size_t)types, sizeof *population);
    TERN_TRY(scratch->status);
    /* Over ordered pairs: all of them, less each atom with itself and with those it excludes. */
    double c6 = 0.0, c12 = 0.0;
    for (int32_t atom = 0; atom < n; atom++) {
        const int32_t type = t->types[atom];
        population[type] += 1.0;
        c6 -= t->c6[type * types + type];
        c12 -= t->c12[type * types + type];
        for (int32_t e = excluded.first[atom]; e < excluded.first[atom + 1]; e++) {
            c6 -= t->c6[type * types + t->types[excluded.partners[e]]];
            c12 -= t->c12[type * types + t->types[excluded.partners[e]]];
        }
    }
    for (int32_t i = 0; i < types; i++) {
        for (int32_t j = 0; j < types; j++) {
            c6 += population[i] * population[j] * t->c6[i * types + j];
            c12 += population[i] * population[j] * t->c12[i * types + j];
        }
    }
    const double pairs = (double)n * (n - 1) - excluded.first[n];
    if (pairs > 0.0)
        *out = tern_pair_dispersion(model, n, c6 / pairs, c12 / pairs);
    return TERN_OK;
}

tern_status tern_list_exclusions(tern_pool *pool, const tern_pair_topology *t, size_t n,
                                 exclusion_table *out)
{
    int32_t *first = tern_pool_host(pool, n + 1, sizeof *first);
    int32_t *partners = tern_pool_host(pool, 2 * t->exclusion_count, sizeof *partners);
    int32_t *last_seen_by = tern_pool_host(pool, n, sizeof *last_seen_by);
    TERN_TRY(pool->status);
    tern_group_by_key(2 * t->exclusion_count, t->exclusions, n, first, partners);
    int32_t kept = 0;
    for (int32_t atom = 0, e = 0; atom < (int32_t)n; atom++) {
        first[atom] = kept;
        for (; e < first[atom + 1]; e++) {
            const int32_t partner = t->exclusions[partners[e] ^ 1];
            if (last_seen_by[partner] != atom + 1)
                partners[kept++] = partner;
            last_seen_by[partner] = atom + 1;
        }
    }
    first[n] = kept;
    *out = (exclusion_table){first, partners};
    return TERN_OK;
}

tern_status tern_nbnxm_load_topology(tern_nbnxm *self, tern_pool *scratch,
                                     const tern_pair_topology *t)
{
    const size_t n = (size_t)self->workspace->atom_count;
    TERN_TRY(tern_check_pair_topology(scratch->ctx, t, n));
    TERN_TRY(load_table(self, scratch, t));

    exclusion_table excluded;
    TERN_TRY(tern_list_exclusions(scratch, t, n, &excluded));
    const int32_t kept = excluded.first[n];
    self->excluded_count = kept;
    self->has_exclusions = kept > 0;
    self->exclusions.first = tern_pool_upload(&self->pool, excluded.first, n + 1, sizeof(int32_t));
    self->exclusions.partners =
        tern_pool_upload(&self->pool, excluded.partners, (size_t)kept, sizeof(int32_t));

    const tern_pair_model *model = &self->options.model;
    self->self_energy = 0.5 * coulomb_prefactor(model->epsilon_r) *
                        self->workspace->squared_charge * tern_pair_self_potential(model);
    TERN_REQUIRE(scratch->ctx, fabs(self->self_energy) < 1e12,
                 "the charges' self energy of %g kJ/mol exceeds 1e12", self->self_energy);
    tern_pair_topology off_mesh = *t;
    TERN_TRY(self->constants.has_lj_mesh ? load_mesh_table(self, scratch, &off_mesh) : TERN_OK);
    return tern_find_dispersion(scratch, model, &off_mesh, (int32_t)n, excluded, &self->dispersion);
}
