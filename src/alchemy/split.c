/* Divides a system into what depends on lambda and what does not. */
#include <stdlib.h>
#include <string.h>

#include "alchemy/alchemy.h"
#include "nbnxm/pair_topology.h"

/* GROMACS also softens an unchanged 1-4 pair that has a perturbed atom, unless the pair has its own
 * charges, as those of a coupled molecule do. That shows only where it lacks repulsion. */
static bool softens_anyway(const tern_system *a, const tern_system *b, const int32_t *atoms,
                           const float *parameters)
{
    const size_t i = (size_t)atoms[0], j = (size_t)atoms[1];
    const float product = a->charges[i] * a->charges[j];
    return parameters[1] == 0 && product != 0 && product == b->charges[i] * b->charges[j] &&
           (atom_is_perturbed(a, b, i) || atom_is_perturbed(a, b, j));
}

bool tern_term_is_perturbed(const tern_system *a, const tern_system *b, size_t list, size_t entry)
{
    const tern_bonded_list *own = &a->bonded[list];
    const size_t width = (size_t)tern_term_describe(own->term)->parameter_count;
    for (size_t k = entry * width; k < (entry + 1) * width; k++)
        if (own->parameters[k] != b->bonded[list].parameters[k])
            return true;
    return own->term == TERN_TERM_PAIR_14 &&
           softens_anyway(a, b, own->atoms + 2 * entry, own->parameters + entry * width);
}

static tern_status drop_terms(tern_pool *pool, const tern_system *b, tern_system *s)
{
    tern_bonded_list *lists = tern_pool_host(pool, s->bonded_count, sizeof *lists);
    for (size_t k = 0; k < s->bonded_count; k++) {
        const tern_bonded_list *all = &s->bonded[k];
        const size_t arity = (size_t)tern_term_describe(all->term)->atom_count;
        const size_t width = (size_t)tern_term_describe(all->term)->parameter_count;
        int32_t *atoms = tern_pool_host(pool, all->count * arity, sizeof *atoms);
        float *parameters = tern_pool_host(pool, all->count * width, sizeof *parameters);
        TERN_TRY(pool->status);
        size_t count = 0;
        for (size_t entry = 0; entry < all->count; entry++) {
            if (tern_term_is_perturbed(s, b, k, entry))
                continue;
            memcpy(atoms + count * arity, all->atoms + entry * arity, arity * sizeof *atoms);
            for (size_t i = 0; i < width; i++)
                parameters[count * width + i] = all->parameters[entry * width + i];
            count++;
        }
        lists[k] = (tern_bonded_list){all->term, count, atoms, parameters};
    }
    s->bonded = lists;
    return pool->status;
}

/* Perturbed atoms get one more type, which has no interactions. */
tern_status tern_drop_perturbed(tern_pool *pool, const tern_alchemy *alchemy, tern_system *s)
{
    const size_t old = (size_t)s->pairs.type_count, side = old + 1;
    float *charges = tern_pool_host(pool, s->atom_count, sizeof *charges);
    int32_t *types = tern_pool_host(pool, s->atom_count, sizeof *types);
    float *c6 = tern_pool_host(pool, side * side, sizeof *c6);
    float *c12 = tern_pool_host(pool, side * side, sizeof *c12);
    TERN_TRY(drop_terms(pool, alchemy->b, s));
    for (size_t i = 0; i < s->atom_count; i++) {
        const bool perturbed = atom_is_perturbed(s, alchemy->b, i);
        charges[i] = perturbed ? 0.0f : s->charges[i];
        types[i] = perturbed ? (int32_t)old : s->pairs.types[i];
    }
    for (size_t row = 0; row < old; row++) {
        memcpy(c6 + row * side, s->pairs.c6 + row * old, old * sizeof *c6);
        memcpy(c12 + row * side, s->pairs.c12 + row * old, old * sizeof *c12);
    }
    s->charges = charges, s->pairs.types = types, s->pairs.type_count = (int32_t)side;
    s->pairs.c6 = c6, s->pairs.c12 = c12;
    return TERN_OK;
}

tern_status tern_take_stronger(tern_pool *pool, const tern_alchemy *alchemy, tern_system *s)
{
    const tern_system *b = alchemy->b;
    const size_t diagonal = (size_t)s->pairs.type_count + 1;
    float *charges = tern_pool_host(pool, s->atom_count, sizeof *charges);
    int32_t *types = tern_pool_host(pool, s->atom_count, sizeof *types);
    TERN_TRY(pool->status);
    for (size_t i = 0; i < s->atom_count; i++) {
        const int32_t own = s->pairs.types[i], other = b->pairs.types[i];
        charges[i] = fabsf(b->charges[i]) > fabsf(s->charges[i]) ? b->charges[i] : s->charges[i];
        types[i] = s->pairs.c6[(size_t)other * diagonal] > s->pairs.c6[(size_t)own * diagonal]
                       ? other
                       : own;
    }
    s->charges = charges, s->pairs.types = types;
    return TERN_OK;
}

static tern_lambda_kind kind_of(tern_term term)
{
    return term == TERN_TERM_BOND_RESTRAINT || term >= TERN_TERM_POSITION_RESTRAINT
               ? TERN_LAMBDA_RESTRAINT
               : TERN_LAMBDA_BONDED;
}

static perturbed_term term_at(const tern_system *a, const tern_system *b, size_t list, size_t entry)
{
    const tern_term term = a->bonded[list].term;
    const size_t arity = (size_t)tern_term_describe(term)->atom_count;
    const size_t width = (size_t)tern_term_describe(term)->parameter_count;
    perturbed_term t = {term, kind_of(term), (int32_t)arity, .rare = !term_is_common(term)};
    memcpy(t.atoms, a->bonded[list].atoms + entry * arity, arity * sizeof *t.atoms);
    for (int state = 0; state < END_STATES; state++)
        memcpy(t.parameters[state],
               (state == STATE_A ? a : b)->bonded[list].parameters + entry * width,
               width * sizeof(float));
    return t;
}

tern_status tern_load_perturbed_terms(perturbation *self, tern_pool *scratch, const tern_system *a)
{
    const tern_system *b = self->settings->b;
    perturbed_term *terms = NULL;
    size_t count = 0;
    for (int pass = 0; pass < 2; pass++) {
        terms = pass ? tern_pool_host(scratch, count, sizeof *terms) : NULL;
        TERN_TRY(scratch->status);
        count = 0;
        for (size_t list = 0; list < a->bonded_count; list++) {
            for (size_t entry = 0; entry < a->bonded[list].count; entry++) {
                if (!tern_term_is_perturbed(a, b, list, entry))
                    continue;
                if (terms)
                    terms[count] = term_at(a, b, list, entry);
                count++;
            }
        }
    }
    const int32_t states = self->settings->state_count;
    TERN_REQUIRE(scratch->ctx, count <= (size_t)(INT32_MAX / (1 + states)),
                 "%zu perturbed terms are too many for %d lambda states", count, states);
    self->term_count = (int32_t)count;
    self->terms = tern_pool_upload(&self->pool, terms, count, sizeof *terms);
    return self->pool.status;
}

static int compare_ranks(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

static tern_status load_exclusions(perturbation *self, tern_pool *scratch, const atom_ends *atoms,
                                   exclusion_table all)
{
    const size_t n = (size_t)self->workspace->atom_count;
    int32_t *first = tern_pool_host(scratch, n + 1, sizeof *first);
    int32_t *ranks = tern_pool_host(scratch, (size_t)all.first[n], sizeof *ranks);
    int32_t *pairs = tern_pool_host(scratch, (size_t)all.first[n] + 2 * n, sizeof *pairs);
    TERN_TRY(scratch->status);
    int32_t count = 0, *next = pairs;
    for (int32_t i = 0; i < (int32_t)n; first[++i] = count) {
        if (atoms[i].rank >= 0)
            *next++ = i, *next++ = i;
        for (int32_t k = all.first[i]; k < all.first[i + 1]; k++) {
            const int32_t j = all.partners[k];
            if (atoms[j].rank >= 0 && (atoms[i].rank < 0 || j < i))
                ranks[count++] = atoms[j].rank, *next++ = i, *next++ = j;
        }
        if (count - first[i] > 1)
            qsort(ranks + first[i], (size_t)(count - first[i]), sizeof *ranks, compare_ranks);
    }
    tern_pool *pool = &self->pool;
    self->pairs.first_excluded = tern_pool_upload(pool, first, n + 1, sizeof *first);
    self->pairs.excluded = tern_pool_upload(pool, ranks, (size_t)count, sizeof *ranks);
    self->pairs.excluded_count = (int32_t)((next - pairs) / 2);
    self->pairs.excluded_pairs =
        tern_pool_upload(pool, pairs, (size_t)(next - pairs), sizeof *pairs);
    return pool->status;
}

tern_status tern_load_perturbed_pairs(perturbation *self, tern_pool *scratch, const tern_system *a,
                                      const tern_pair_model *model)
{
    const tern_system *b = self->settings->b;
    const size_t n = a->atom_count, side = (size_t)a->pairs.type_count;
    atom_ends *atoms = tern_pool_host(scratch, n, sizeof *atoms);
    int32_t *perturbed = tern_pool_host(scratch, n, sizeof *perturbed), count = 0;
    lj_pair *table = tern_pool_host(scratch, side * side, sizeof *table);
    exclusion_table excluded;
    TERN_TRY(tern_list_exclusions(scratch, &a->pairs, n, &excluded));
    for (size_t i = 0; i < n; i++) {
        atoms[i] = (atom_ends){{a->charges[i], b->charges[i]},
                               {a->pairs.types[i], b->pairs.types[i]},
                               atom_is_perturbed(a, b, i) ? count : -1};
        if (atoms[i].rank >= 0)
            perturbed[count++] = (int32_t)i;
    }
    for (size_t k = 0; k < side * side; k++)
        table[k] = (lj_pair){6.0f * a->pairs.c6[k], 12.0f * a->pairs.c12[k]};
    for (int state = 0; state < END_STATES; state++) {
        tern_pair_topology pairs = a->pairs;
        pairs.types = (state == STATE_A ? a : b)->pairs.types;
        TERN_TRY(tern_find_dispersion(scratch, model, &pairs, (int32_t)n, excluded,
                                      &self->pairs.bulk.dispersion[state]));
    }
    tern_pool *pool = &self->pool;
    const int32_t tiles = (count + TILE_ATOMS - 1) / TILE_ATOMS;
    self->view.atoms = tern_pool_upload(pool, atoms, n, sizeof *atoms);
    self->pairs.table = tern_pool_upload(pool, table, side * side, sizeof *table);
    self->pairs.type_count = (int32_t)side;
    /* About as many as a compact group has neighbours. */
    self->pairs.near_items = min_int(1024 + TILE_ATOMS * min_int(count, 512), (int32_t)n);
    self->pairs.list =
        (near_list){count,
                    tiles,
                    (tiles + TILE_GROUPS - 1) / TILE_GROUPS,
                    tern_pool_upload(pool, perturbed, (size_t)count, sizeof *perturbed),
                    tern_pool_buffer(pool, (size_t)count, sizeof(int32_t)),
                    tern_pool_buffer(pool, (size_t)count, sizeof(tern_vec3)),
                    tern_pool_buffer(pool, (size_t)tiles, sizeof(tern_vec4)),
                    tern_pool_buffer(pool, 1, sizeof(tern_sum)),
                    tern_pool_buffer(pool, n, sizeof(near_entry))};
    return load_exclusions(self, scratch, atoms, excluded);
}
