/* Masses and constraints that depend on lambda. */
#include <string.h>

#include "alchemy/alchemy.h"
#include "core/adjacency.h"

TERN_CPU_MAP(mass_slopes)
TERN_CPU_MAP(constraint_slopes)

/* A constraint's force depends on those so many further by under 1e-4. */
enum { REACH = 12 };

bool tern_inertia_is_perturbed(const tern_system *a, const tern_system *b)
{
    bool differs = false;
    for (size_t i = 0; i < a->atom_count; i++)
        differs |= a->masses[i] != b->masses[i];
    for (size_t k = 0; k < a->constraint_count; k++)
        differs |= a->constraints[k].length != b->constraints[k].length;
    return differs;
}

tern_status tern_blend_inertia(tern_pool *pool, const tern_alchemy *alchemy, tern_system *s)
{
    const tern_system *b = alchemy->b;
    const double of_masses = lambda_at(alchemy, 0, TERN_LAMBDA_MASS);
    const double of_lengths = lambda_at(alchemy, 0, TERN_LAMBDA_BONDED);
    float *masses = tern_pool_host(pool, s->atom_count, sizeof *masses);
    tern_constraint *constraints = tern_pool_host(pool, s->constraint_count, sizeof *constraints);
    TERN_TRY(pool->status);
    for (size_t i = 0; i < s->atom_count; i++)
        masses[i] = blend(s->masses[i], b->masses[i], of_masses);
    for (size_t k = 0; k < s->constraint_count; k++) {
        constraints[k] = s->constraints[k];
        constraints[k].length = blend(constraints[k].length, b->constraints[k].length, of_lengths);
    }
    s->masses = masses, s->constraints = constraints;
    return TERN_OK;
}

typedef struct walk {
    const tern_system *a, *b;
    tern_system now;
    int32_t *ends, *first_end, *atom_ends; /* a constraint has two ends */
    int32_t *queue, length;
    int32_t
        *depths; /* per constraint: 1 if it is perturbed, and 0 if none is near or it is taken */
} walk;

/* Queues the neighbours of a constraint: those not yet reached, or else those not yet taken. */
static void spread(walk *w, int32_t from, bool takes)
{
    for (int32_t end = 2 * from; end < 2 * from + 2; end++) {
        for (int32_t k = w->first_end[w->ends[end]]; k < w->first_end[w->ends[end] + 1]; k++) {
            const int32_t next = w->atom_ends[k] / 2;
            if ((w->depths[next] != 0) == takes)
                w->depths[next] = takes ? 0 : w->depths[from] + 1, w->queue[w->length++] = next;
        }
    }
}

/* Leaves the queue with the constraints near perturbed ones, by clusters. Returns their number. */
static int32_t find_clusters(walk *w, int32_t *first_bond)
{
    const int32_t count = (int32_t)w->a->constraint_count;
    for (int32_t k = 0; k < count; k++)
        if (w->a->constraints[k].length != w->b->constraints[k].length)
            w->depths[k] = 1, w->queue[w->length++] = k;
    for (int32_t next = 0; next < w->length && w->depths[w->queue[next]] <= REACH; next++)
        spread(w, w->queue[next], false);
    int32_t clusters = 0;
    w->length = 0;
    for (int32_t k = 0; k < count; k++) {
        if (w->depths[k] == 0)
            continue;
        w->depths[k] = 0, w->queue[w->length++] = k;
        for (int32_t next = first_bond[clusters]; next < w->length; next++)
            spread(w, w->queue[next], true);
        first_bond[++clusters] = w->length;
    }
    return clusters;
}

static tern_status load_constraints(perturbation *self, tern_pool *scratch, const tern_system *a)
{
    const size_t count = a->constraint_count, n = a->atom_count;
    walk w = {a,
              self->settings->b,
              *a,
              tern_pool_host(scratch, 2 * count, sizeof(int32_t)),
              tern_pool_host(scratch, n + 1, sizeof(int32_t)),
              tern_pool_host(scratch, 2 * count, sizeof(int32_t)),
              tern_pool_host(scratch, count, sizeof(int32_t)),
              0,
              tern_pool_host(scratch, count, sizeof(int32_t))};
    int32_t *first_bond = tern_pool_host(scratch, count + 1, sizeof *first_bond);
    int32_t *places = tern_pool_host(scratch, n, sizeof *places), place_count = 0;
    TERN_TRY(tern_blend_inertia(scratch, self->settings, &w.now));
    for (size_t k = 0; k < count; k++)
        memcpy(w.ends + 2 * k, a->constraints[k].atoms, sizeof a->constraints[k].atoms);
    tern_group_by_key(2 * count, w.ends, n, w.first_end, w.atom_ends);
    self->cluster_count = find_clusters(&w, first_bond);
    held_bond *bonds = tern_pool_host(scratch, (size_t)w.length, sizeof *bonds);
    TERN_TRY(scratch->status);
    for (int32_t k = 0; k < w.length; k++) {
        const int32_t c = w.queue[k];
        bonds[k].length = w.now.constraints[c].length;
        bonds[k].change = (double)w.b->constraints[c].length - a->constraints[c].length;
        for (int end = 0; end < 2; end++) {
            const int32_t atom = bonds[k].atoms[end] = a->constraints[c].atoms[end];
            places[atom] = places[atom] ? places[atom] : ++place_count;
            bonds[k].places[end] = places[atom] - 1;
            bonds[k].inverse_masses[end] = 1.0 / w.now.masses[atom];
        }
    }
    tern_pool *pool = &self->pool;
    constraint_slopes_args *c = &self->constraints;
    c->first_bond =
        tern_pool_upload(pool, first_bond, (size_t)self->cluster_count + 1, sizeof *first_bond);
    c->bonds = tern_pool_upload(pool, bonds, (size_t)w.length, sizeof *bonds);
    c->moves = tern_pool_buffer(pool, (size_t)place_count, sizeof *c->moves);
    return pool->status;
}

tern_status tern_load_inertia(perturbation *self, tern_pool *scratch, const tern_run_input *input)
{
    const tern_system *a = &input->system, *b = self->settings->b;
    if (!tern_inertia_is_perturbed(a, b))
        return TERN_OK;
    mass_change *changes = tern_pool_host(scratch, a->atom_count, sizeof *changes);
    TERN_TRY(scratch->status);
    for (size_t i = 0; i < a->atom_count; i++)
        if (a->masses[i] != b->masses[i])
            changes[self->mass_count++] = (mass_change){(int32_t)i, b->masses[i] - a->masses[i]};
    self->masses =
        tern_pool_upload(&self->pool, changes, (size_t)self->mass_count, sizeof *changes);
    self->constraints.time_step = input->parameters.time_step;
    return a->constraint_count > 0 ? load_constraints(self, scratch, a) : self->pool.status;
}

tern_status tern_perturbation_add_constraints(const perturbation *self, const tern_vec3 *v)
{
    constraint_slopes_args args = self->constraints;
    args.slots = self->workspace->slots, args.v = v;
    args.sum = self->view.sums->linear + TERN_LAMBDA_BONDED;
    return self->cluster_count
               ? TERN_RUN(self->pool.ctx, constraint_slopes, &args, self->cluster_count)
               : TERN_OK;
}

tern_status tern_perturbation_add_masses(const perturbation *self, const tern_vec3 *v,
                                         double weight)
{
    const mass_slopes_args args = {self->masses, v, weight,
                                   self->view.sums->linear + TERN_LAMBDA_MASS,
                                   self->pool.ctx->faults};
    return self->mass_count ? TERN_RUN(self->pool.ctx, mass_slopes, &args, self->mass_count)
                            : TERN_OK;
}
