#include "mdrun/suspects.h"

#include <string.h>

#include <tern/nbnxm.h>

#include "alchemy/alchemy.h"
#include "core/units.h"
#include "pbc/pbc_kernels.h"

/* No pair further apart than this, in nm, has a force that could break a step. */
static const double pair_reach = 0.5;

typedef struct inquiry {
    tern_pool pool;
    tern_run_input *input;
    const tern_vec3 *x;
    tern_lattice lattice;
    suspect best;
    tern_context *ctx;
    tern_pbc *pbc;
    tern_workspace *workspace;
    tern_bonded *bonded;
    tern_nbnxm *pairs;
} inquiry;

static tern_lattice lattice_of(const tern_triangular *box)
{
    tern_cell cell = {0};
    change_box_item(&(const change_box_args){.cell = &cell, .box = *box}, 0);
    return cell.lattice;
}

static double distance_of(const tern_lattice *lattice, const tern_vec3 *x, int32_t a, int32_t b)
{
    return sqrtf(vec3_norm2(shortest_between(lattice, x[a], x[b])));
}

static void weigh_pair(void *data, int32_t a, int32_t b)
{
    inquiry *q = data;
    const tern_system *s = &q->input->system;
    const double epsilon = q->input->parameters.pair_model.epsilon_r;
    const size_t type =
        (size_t)s->pairs.types[a] * (size_t)s->pairs.type_count + (size_t)s->pairs.types[b];
    const double distance = distance_of(&q->lattice, q->x, a, b), r = fmax(distance, 1e-4);
    const double r6 = r * r * r * r * r * r;
    const double lj = (12.0 * s->pairs.c12[type] / r6 - 6.0 * s->pairs.c6[type]) / (r6 * r);
    const double qq = s->charges && epsilon > 0 ? s->charges[a] * s->charges[b] / epsilon : 0.0;
    const double coulomb = TERN_COULOMB * qq / (r * r);
    if (fabs(lj + coulomb) > q->best.size)
        q->best = (suspect){2,
                            {min_int(a, b), max_int(a, b)},
                            fabs(lj) > fabs(coulomb) ? "Lennard-Jones" : "Coulomb",
                            false,
                            fabs(lj + coulomb),
                            distance};
}

static tern_status weigh_bonded(inquiry *q)
{
    const tern_system *s = &q->input->system;
    TERN_TRY(tern_bonded_create(q->workspace, s->bonded_count, s->bonded, &s->cmap, &q->bonded));
    const bonded_entry entry = tern_bonded_strongest(q->bonded);
    if (!entry.atoms)
        return TERN_OK;
    const tern_term_info *info = tern_term_describe(entry.term);
    q->best = (suspect){info->atom_count, {0}, info->name, true, entry.force, 0.0};
    memcpy(q->best.atoms, entry.atoms, (size_t)info->atom_count * sizeof *entry.atoms);
    if (info->atom_count > 1)
        q->best.distance = distance_of(&q->lattice, q->x, entry.atoms[0], entry.atoms[1]);
    return TERN_OK;
}

static tern_status weigh_pairs(inquiry *q)
{
    tern_nbnxm_options options = TERN_NBNXM_OPTIONS_INIT;
    options.model.coulomb_cutoff = options.model.lj_cutoff =
        fmin(pair_reach, q->input->parameters.pair_model.lj_cutoff);
    TERN_TRY(tern_nbnxm_create(q->workspace, &options, &q->input->system.pairs, &q->pairs));
    TERN_TRY(tern_nbnxm_search(q->pairs, q->x));
    return tern_nbnxm_visit_pairs(q->pairs, weigh_pair, q);
}

static tern_status weigh_all(inquiry *q)
{
    tern_system *s = &q->input->system;
    const tern_context_options host = TERN_CONTEXT_OPTIONS_INIT;
    TERN_TRY(tern_context_create(&host, &q->ctx));
    q->pool = tern_pool_of(q->ctx);
    if (q->input->parameters.alchemy) /* its atoms may well overlap */
        TERN_TRY(tern_drop_perturbed(&q->pool, q->input->parameters.alchemy, s));
    TERN_TRY(tern_pbc_create(q->ctx, &q->lattice.box, &q->pbc));
    TERN_TRY(tern_workspace_create(q->pbc, s->atom_count, s->charges, &q->workspace));
    TERN_TRY(tern_workspace_set_positions(q->workspace, q->x));
    TERN_TRY(weigh_bonded(q));
    return weigh_pairs(q);
}

suspect tern_strongest_term(const tern_run_input *input, const host_state *state)
{
    tern_run_input copy = *input;
    inquiry q = {.input = &copy, .x = state->x, .lattice = lattice_of(&state->box)};
    (void)weigh_all(&q);
    tern_nbnxm_destroy(q.pairs);
    tern_bonded_destroy(q.bonded);
    tern_workspace_destroy(q.workspace);
    tern_pbc_destroy(q.pbc);
    if (q.ctx)
        tern_pool_clear(&q.pool);
    tern_context_destroy(q.ctx);
    return q.best;
}

suspect tern_worst_constraint(const tern_system *s, const host_state *state)
{
    const tern_lattice lattice = lattice_of(&state->box);
    suspect worst = {0};
    double largest = 0.0;
    for (size_t i = 0; i < s->constraint_count + 3 * s->water_count; i++) {
        const bool of_water = i >= s->constraint_count;
        const size_t side = (i - s->constraint_count) % 3;
        const tern_water *w = of_water ? &s->waters[(i - s->constraint_count) / 3] : NULL;
        const tern_constraint c =
            of_water ? (tern_constraint){{w->atoms[side / 2], w->atoms[side > 0 ? 2 : 1]},
                                         side < 2 ? w->oh : w->hh}
                     : s->constraints[i];
        const double distance = distance_of(&lattice, state->x, c.atoms[0], c.atoms[1]);
        const double error = isnan(distance) ? INFINITY : fabs(distance / c.length - 1.0);
        if (error > largest) {
            largest = error;
            worst = (suspect){2, {c.atoms[0], c.atoms[1]}, "constraint", true, c.length, distance};
        }
    }
    return worst;
}

suspect tern_hottest_atom(const tern_system *s, const host_state *state, double *mean)
{
    suspect hottest = {0};
    *mean = 0.0;
    for (size_t i = 0; state->v && i < s->atom_count; i++) {
        const double energy = 0.5 * s->masses[i] * vec3_norm2(state->v[i]);
        *mean += energy / (double)s->atom_count;
        if (energy > hottest.size)
            hottest = (suspect){.atom_count = 1, .atoms = {(int32_t)i}, .size = energy};
    }
    return hottest;
}

suspect tern_furthest_atom(const tern_system *s, const host_state *state)
{
    suspect furthest = {.atom_count = 1};
    for (size_t i = 0; i < s->atom_count && !isnan(furthest.size); i++) {
        const double distance = sqrtf(vec3_norm2(state->x[i]));
        if (!(distance <= furthest.size))
            furthest.atoms[0] = (int32_t)i, furthest.size = distance;
    }
    return furthest;
}
