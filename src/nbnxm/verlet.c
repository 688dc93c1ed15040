/* The list buffers, from a model of free thermal motion.
 *
 * A pair is missed if it starts beyond a list's radius and ends within the cut-off. Its distance
 * changes by a normal variable, whose variance each atom's mass and heaviest constraint set. The
 * error is the sum of the missed pairs' absolute energies; no cancellation is assumed. The idea
 * is from Pall and Hess, Comput. Phys. Commun. 184, 2641 (2013). */
#include "nbnxm/backend.h"
#include "topology/sites.h"
#include "topology/split.h"

enum { MAX_CLASSES = 24, DEPTHS = 16, TILTS = 2, AGES = 2 };

/* Two-point Gauss-Legendre nodes on [0, 1]. */
static const double gauss_nodes[2] = {0.21132486540518713, 0.78867513459481287};

/* Atoms that move alike. */
typedef struct motion {
    float mass, partner_mass, length; /* the last two are zero without a constraint */
} motion;

typedef struct model {
    tern_verlet_options options;
    double atom_count, density, cutoff, max_radius;
    int class_count;
    motion classes[MAX_CLASSES];
    double members[MAX_CLASSES];
    /* Sums over the ordered pairs of atoms from two classes. */
    double qq[MAX_CLASSES][MAX_CLASSES], c6[MAX_CLASSES][MAX_CLASSES],
        c12[MAX_CLASSES][MAX_CLASSES];
} model;

typedef struct errors {
    double drift, pressure;
} errors;

/* The density that the mean atom finds around itself, which vacuum does not lower. */
static tern_status local_density(tern_pool *pool, const tern_triangular *box, size_t n,
                                 const tern_vec3 *x, double cutoff, double *density)
{
    const double volume = triangular_determinant(box);
    const double width = fmax(cutoff, cbrt(volume / (8.0 * (double)n + 1e6)));
    const float sizes[3] = {box->xx, box->yy, box->zz};
    int32_t bins[3];
    for (int axis = 0; axis < 3; axis++)
        bins[axis] = max_int(1, clamped_index((float)(sizes[axis] / width), 512));
    const size_t bin_count = (size_t)bins[0] * (size_t)bins[1] * (size_t)bins[2];
    int32_t *counts = tern_pool_host(pool, bin_count, sizeof *counts);
    TERN_TRY(pool->status);
    const tern_lattice lattice = {.box = *box};
    double neighbours = 0.0;
    for (size_t i = 0; i < n; i++) {
        const tern_vec3 p = lattice_remove(&lattice, x[i], lattice_image(&lattice, x[i]));
        const float at[3] = {p.x, p.y, p.z};
        int32_t bin = 0;
        for (int axis = 0; axis < 3; axis++)
            bin = bin * bins[axis] +
                  clamped_index(at[axis] / sizes[axis] * (float)bins[axis], bins[axis] - 1);
        neighbours += 2.0 * counts[bin]++;
    }
    *density = fmax((double)n, neighbours / (double)n * (double)bin_count) / volume;
    return TERN_OK;
}

static void tie(motion *motions, int32_t a, int32_t b, float length)
{
    for (int end = 0; end < 2; end++) {
        motion *own = &motions[end ? b : a];
        const float partner = motions[end ? a : b].mass;
        if (partner > own->partner_mass)
            own->partner_mass = partner, own->length = length;
    }
}

static void find_motions(const tern_system *s, motion *motions)
{
    for (size_t i = 0; i < s->atom_count; i++)
        motions[i].mass = s->masses[i];
    for (size_t i = 0; i < s->constraint_count; i++)
        tie(motions, s->constraints[i].atoms[0], s->constraints[i].atoms[1],
            s->constraints[i].length);
    for (size_t i = 0; i < s->water_count; i++)
        for (int h = 1; h <= 2; h++)
            tie(motions, s->waters[i].atoms[0], s->waters[i].atoms[h], s->waters[i].oh);
    /* A site is taken to move as the lightest atom that builds it. */
    for (size_t i = 0; i < s->vsite_count; i++) {
        motion *site = &motions[s->vsites[i].atoms[0]];
        for (int k = 1; k <= vsite_parent_count(s->vsites[i].kind); k++) {
            const motion parent = motions[s->vsites[i].atoms[k]];
            if (parent.mass > 0 && (site->mass <= 0 || parent.mass < site->mass))
                *site = parent;
        }
    }
}

/* The class that moves most like an atom; a new one while there is room and none is close. */
static int classify(model *m, motion atom)
{
    int best = 0;
    float least = INFINITY;
    for (int k = 0; k < m->class_count; k++) {
        const motion *c = &m->classes[k];
        const float difference =
            fabsf(c->mass - atom.mass) / atom.mass +
            fabsf(c->partner_mass - atom.partner_mass) / (atom.mass + atom.partner_mass) +
            fabsf(c->length - atom.length) / (atom.length + 0.1f);
        if (difference < least)
            least = difference, best = k;
    }
    if (least > 0.1f && m->class_count < MAX_CLASSES)
        m->classes[best = m->class_count++] = atom;
    return best;
}

static tern_status sum_by_class(model *m, tern_pool *pool, const tern_system *s)
{
    const size_t types = (size_t)s->pairs.type_count;
    motion *motions = tern_pool_host(pool, s->atom_count, sizeof *motions);
    double *population = tern_pool_host(pool, MAX_CLASSES * types, sizeof *population);
    TERN_TRY(pool->status);
    find_motions(s, motions);
    double charge[MAX_CLASSES] = {0};
    for (size_t i = 0; i < s->atom_count; i++) {
        if (!(motions[i].mass > 0))
            continue;
        const size_t k = (size_t)classify(m, motions[i]);
        m->members[k] += 1.0;
        charge[k] += s->charges ? fabsf(s->charges[i]) : 0.0f;
        population[k * types + (size_t)s->pairs.types[i]] += 1.0;
    }
    for (size_t a = 0; a < (size_t)m->class_count; a++) {
        for (size_t b = 0; b <= a; b++) {
            m->qq[a][b] = coulomb_prefactor(m->options.model.epsilon_r) * charge[a] * charge[b];
            for (size_t i = 0; i < types; i++) {
                for (size_t j = 0; j < types && population[a * types + i] > 0; j++) {
                    const double pairs = population[a * types + i] * population[b * types + j];
                    m->c6[a][b] += pairs * fabsf(s->pairs.c6[i * types + j]);
                    m->c12[a][b] += pairs * fabsf(s->pairs.c12[i * types + j]);
                }
            }
        }
    }
    return TERN_OK;
}

/* The variance of an atom's move along one direction. A constrained atom goes with the pair's
 * centre of mass and turns about it; `cosine` is between its bond and the direction. */
static double variance(const motion *atom, double kT, double time, double cosine)
{
    const double total = atom->mass + atom->partner_mass;
    const double translation = kT * time * time / total;
    if (atom->partner_mass == 0)
        return translation;
    const double arm = atom->length * atom->partner_mass / total;
    const double memory = exp(-translation * atom->partner_mass / atom->mass / (arm * arm));
    const double tilt = 1.0 + memory * (0.5 - 1.5 * cosine * cosine);
    return translation + 2.0 / 3.0 * arm * arm * (1.0 - memory) * tilt;
}

/* The potentials on a grid of depths below their cut-offs, zero at the cut-off. */
enum { SAMPLES = 256 };
typedef struct potentials {
    double spacing;
    double coulomb[SAMPLES + 1], six[SAMPLES + 1], twelve[SAMPLES + 1];
} potentials;

static void tabulate(const tern_pair_model *pair, potentials *p)
{
    p->spacing = 0.6 * pair->lj_cutoff / SAMPLES;
    for (int i = 0; i <= SAMPLES; i++) {
        const double rq = pair->coulomb_cutoff, r = pair->lj_cutoff, depth = i * p->spacing;
        p->coulomb[i] = tern_pair_coulomb(pair, rq - depth) - tern_pair_coulomb(pair, rq);
        p->six[i] = tern_pair_power(pair, 6, r - depth) - tern_pair_power(pair, 6, r);
        p->twelve[i] = tern_pair_power(pair, 12, r - depth) - tern_pair_power(pair, 12, r);
    }
}

/* Adds the missed energy and Lennard-Jones force of two classes, per unit of surface density. */
static void add_missed(const model *m, const potentials *p, int a, int b, double sigma,
                       double buffer, double weight, errors *sum)
{
    if (!(buffer < 6.0 * sigma))
        return;
    const double step = 4.5 * sigma * sigma / (sigma + 0.7 * buffer) / DEPTHS;
    const double lj_buffer = buffer + m->cutoff - m->options.model.lj_cutoff;
    for (int k = 0; k < DEPTHS; k++) {
        const double depth = (k + 0.5) * step, at = fmin(depth / p->spacing, SAMPLES - 1e-9);
        const int i = (int)at;
        const double low = m->c12[a][b] * p->twelve[i] - m->c6[a][b] * p->six[i];
        const double rise = m->c12[a][b] * p->twelve[i + 1] - m->c6[a][b] * p->six[i + 1] - low;
        const double coulomb =
            m->qq[a][b] * (p->coulomb[i] + (at - i) * (p->coulomb[i + 1] - p->coulomb[i]));
        const double share = 0.5 * erfc((buffer + depth) / (sigma * sqrt(2.0)));
        const double lj_share =
            lj_buffer == buffer ? share : 0.5 * erfc((lj_buffer + depth) / (sigma * sqrt(2.0)));
        sum->drift +=
            weight * step * (share * fabs(coulomb) + lj_share * fabs(low + (at - i) * rise));
        sum->pressure += weight * step * lj_share * fabs(rise) / p->spacing;
    }
}

/* The same over all pairs of classes, for a list of a given age. */
static errors missed_at(const model *m, const potentials *p, double time, double buffer)
{
    const double kT = TERN_BOLTZMANN * m->options.temperature;
    double variances[MAX_CLASSES][TILTS];
    for (int a = 0; a < m->class_count; a++)
        for (int t = 0; t < TILTS; t++)
            variances[a][t] = variance(&m->classes[a], kT, time, gauss_nodes[t]);
    errors sum = {0.0, 0.0};
    for (int a = 0; a < m->class_count; a++)
        for (int b = 0; b <= a; b++)
            for (int t = 0; t < TILTS * TILTS; t++)
                add_missed(m, p, a, b, sqrt(variances[a][t / TILTS] + variances[b][t % TILTS]),
                           buffer, (a == b ? 0.5 : 1.0) / (TILTS * TILTS), &sum);
    return sum;
}

/* How far a cluster reaches beyond a point, on average over directions. */
static double cluster_reach(const model *m)
{
    return 0.4 * cbrt(CLUSTER / m->density);
}

/* How many more pairs the inner list misses, on average between two searches, than with fresh
 * clusters. They spread, and the atoms at their front are those that move outwards. The slope is
 * fitted to counts of missed pairs in gases of atoms and of rotors. */
static double ageing(const model *m, int32_t search_interval)
{
    const double kT = TERN_BOLTZMANN * m->options.temperature;
    const double life = (search_interval - 1) * m->options.time_step;
    double sum = 0.0;
    for (int a = 0; a < m->class_count; a++)
        sum += m->members[a] * variance(&m->classes[a], kT, life, sqrt(1.0 / 3.0));
    return 1.0 + 1.3 * sqrt(sum / m->atom_count) / cluster_reach(m);
}

/* `sides` of a list's pairs are clusters: two in the outer list and one in the inner. */
typedef struct list_use {
    int sides;
    int32_t interval;
    double ageing;
} list_use;

static list_use outer_use(int32_t search_interval)
{
    return (list_use){2, search_interval, 1.0};
}

static list_use inner_use(const model *m, int32_t search_interval, int32_t prune_interval)
{
    return (list_use){1, prune_interval, ageing(m, search_interval)};
}

/* A pair just beyond the radius is missed only if it is the closest of its clusters. */
static errors list_errors(const model *m, const potentials *p, list_use use, double radius)
{
    const int32_t sides = use.sides, interval = use.interval;
    const double dt = m->options.time_step, life = (interval - 1) * dt, buffer = radius - m->cutoff;
    const double unlisted = fmin(1.0, use.ageing * pow(1.0 + sides * cluster_reach(m) / radius, 2) /
                                          pow(CLUSTER, sides));
    const double pairs =
        unlisted * 4.0 * TERN_PI * radius * radius * m->density / (m->atom_count * m->atom_count);
    errors e = {pairs * missed_at(m, p, life, buffer).drift / (interval * dt), 0.0};
    /* A missed force f adds r f / (3 V) to the pressure. Most of that comes late in the life. */
    for (int age = 0; age < AGES; age++)
        e.pressure += missed_at(m, p, life * sqrt(gauss_nodes[age]), buffer).pressure /
                      (2.0 * AGES * sqrt(gauss_nodes[age]));
    e.pressure *= pairs * m->density * m->options.model.lj_cutoff / 3.0 * TERN_BAR;
    return e;
}

/* The least radius, to 1 pm, that uses no more than a share of the tolerances; 0 if the box has
 * no room for it. */
static double least_radius(const model *m, const potentials *p, list_use use, double share)
{
    const double resolution = 0.001, pressure_tolerance = m->options.pressure_tolerance;
    const int32_t most = (int32_t)fmax(0.0, fmin(m->max_radius - m->cutoff, 4.0) / resolution);
    int32_t low = -1, high = most + 1;
    while (high - low > 1) {
        const int32_t middle = (low + high) / 2;
        const errors e = list_errors(m, p, use, m->cutoff + middle * resolution);
        const bool enough = e.drift <= share * m->options.drift_tolerance &&
                            (pressure_tolerance <= 0 || e.pressure <= share * pressure_tolerance);
        *(enough ? &high : &low) = middle;
    }
    return high > most ? 0.0 : m->cutoff + high * resolution;
}

/* In pair evaluations per atom and step. The weights are measured ratios of kernel times. */
static double cost(const model *m, const tern_verlet_schedule *s)
{
    const double per_volume = 2.0 / 3.0 * TERN_PI * m->density;
    const double inner = per_volume * pow(s->inner_radius + cluster_reach(m), 3);
    const double outer = per_volume * pow(s->outer_radius + 3.0 * cluster_reach(m), 3);
    const int32_t prunes = (s->search_interval + s->prune_interval - 1) / s->prune_interval;
    return inner + (0.25 * outer * prunes + 0.6 * outer + 800.0) / s->search_interval;
}

static bool cheaper(const model *m, const tern_verlet_schedule *s, const tern_verlet_schedule *best)
{
    return best->search_interval == 0 || cost(m, s) < cost(m, best);
}

static bool choose(const model *m, tern_verlet_schedule *best)
{
    static const int32_t searches[] = {1, 2, 5, 10, 20, 25, 50, 100, 200};
    static const int32_t prunes[] = {1, 2, 4, 5, 10, 20, 25, 50};
    const double inner_share = 0.7;
    potentials p;
    tabulate(&m->options.model, &p);
    double inner[TERN_COUNT_OF(prunes)]; /* it grows with the search interval */
    for (size_t k = 0; k < TERN_COUNT_OF(prunes); k++)
        inner[k] = m->cutoff;
    const bool given = m->options.search_interval > 0;
    *best = (tern_verlet_schedule){0};
    for (size_t i = 0; i < (given ? 1 : TERN_COUNT_OF(searches)); i++) {
        const int32_t interval = given ? (int32_t)m->options.search_interval : searches[i];
        const double outer = least_radius(m, &p, outer_use(interval), 1.0 - inner_share);
        for (size_t k = 0;
             k < TERN_COUNT_OF(prunes) && outer > 0 && inner[k] > 0 && prunes[k] <= interval; k++) {
            tern_verlet_schedule s = {interval, prunes[k], outer, inner[k], m->density, 0.0, 0.0};
            if (!cheaper(m, &s, best))
                continue;
            inner[k] = least_radius(m, &p, inner_use(m, interval, prunes[k]), inner_share);
            s.inner_radius = inner[k];
            s.outer_radius = fmax(outer, inner[k]);
            if (inner[k] > 0 && cheaper(m, &s, best))
                *best = s;
        }
    }
    if (best->search_interval == 0)
        return false;
    const errors a = list_errors(m, &p, outer_use(best->search_interval), best->outer_radius);
    const errors b = list_errors(m, &p, inner_use(m, best->search_interval, best->prune_interval),
                                 best->inner_radius);
    best->drift = a.drift + b.drift;
    best->pressure_error = a.pressure + b.pressure;
    return true;
}

/* The model would take any of these for an atom that needs no buffer. */
static tern_status check_values(tern_context *ctx, const tern_system *s)
{
    for (size_t i = 0; i < s->atom_count; i++)
        TERN_REQUIRE(
            ctx, s->masses[i] >= 0 && isfinite(s->masses[i] + (s->charges ? s->charges[i] : 0.0f)),
            "atom %zu has a negative mass, or a mass or charge that is not finite", i);
    for (size_t i = 0; i < s->constraint_count; i++)
        TERN_REQUIRE(ctx, s->constraints[i].length > 0 && isfinite(s->constraints[i].length),
                     "constraint %zu has a length of %g nm, which is not positive and finite", i,
                     s->constraints[i].length);
    for (size_t i = 0; i < s->water_count; i++)
        TERN_REQUIRE(ctx, s->waters[i].oh > 0 && isfinite(s->waters[i].oh),
                     "water %zu has an O-H distance of %g nm, which is not positive and finite", i,
                     s->waters[i].oh);
    return TERN_OK;
}

static tern_status check_input(tern_context *ctx, const tern_verlet_options *o,
                               const tern_system *s)
{
    pair_constants unused;
    TERN_TRY(tern_pair_constants(ctx, &o->model, &unused));
    TERN_REQUIRE(ctx,
                 o->time_step > 0 && o->temperature > 0 && o->drift_tolerance > 0 &&
                     isfinite(o->time_step + o->temperature),
                 "the time step (%g), temperature (%g) and drift tolerance (%g) must be positive",
                 o->time_step, o->temperature, o->drift_tolerance);
    TERN_REQUIRE(ctx, !isnan(o->pressure_tolerance), "the pressure tolerance is not a number");
    TERN_REQUIRE(ctx, o->search_interval >= 0 && o->search_interval <= 1000000,
                 "the search interval is not in 0 to 1000000");
    TERN_TRY(tern_check_atom_count(ctx, s->atom_count));
    TERN_TRY(tern_check_atoms(ctx, "constraint", s->constraints, s->constraint_count,
                              sizeof *s->constraints, 2, s->atom_count));
    TERN_TRY(tern_check_atoms(ctx, "water", s->waters, s->water_count, sizeof *s->waters, 3,
                              s->atom_count));
    TERN_TRY(check_vsites(ctx, s->vsite_count, s->vsites, s->atom_count));
    TERN_TRY(check_values(ctx, s));
    return tern_check_pair_topology(ctx, &s->pairs, s->atom_count);
}

static tern_status run_model(tern_pool *pool, const tern_verlet_options *options,
                             const tern_system *system, const tern_triangular *box,
                             const tern_vec3 *x, tern_verlet_schedule *schedule)
{
    tern_context *ctx = pool->ctx;
    model *m = tern_pool_host(pool, 1, sizeof *m);
    TERN_TRY(pool->status);
    m->options = (tern_verlet_options)TERN_VERLET_OPTIONS_INIT;
    TERN_TRY(tern_read_options(ctx, &m->options, sizeof m->options, options));
    TERN_TRY(check_input(ctx, &m->options, system));
    TERN_REQUIRE(ctx, box->xx > 0 && box->yy > 0 && box->zz > 0,
                 "the box's diagonal must be positive");
    m->atom_count = (double)system->atom_count;
    m->cutoff = m->options.model.coulomb_cutoff;
    m->max_radius = 0.9 * box_max_list_radius(box); /* the box may shrink */
    TERN_TRY(local_density(pool, box, system->atom_count, x, m->cutoff, &m->density));
    TERN_TRY(sum_by_class(m, pool, system));
    tern_verlet_schedule best;
    TERN_REQUIRE(ctx, choose(m, &best),
                 "the box has no room for the buffer of a pair list that lasts %d steps; search "
                 "more often (-nstlist)",
                 (int)m->options.search_interval);
    *schedule = best;
    return TERN_OK;
}

tern_status tern_verlet_choose(tern_context *ctx, const tern_verlet_options *options,
                               const tern_system *system, const tern_triangular *box,
                               const tern_vec3 *x, tern_verlet_schedule *schedule)
{
    TERN_REQUIRE(ctx, system && system->masses && box && x && schedule,
                 "an argument of tern_verlet_choose() is NULL");
    tern_pool pool = tern_pool_of(ctx);
    const tern_status status = run_model(&pool, options, system, box, x, schedule);
    tern_pool_clear(&pool);
    return status;
}
