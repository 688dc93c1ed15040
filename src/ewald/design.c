/* The split and the window that give a mesh the least error. With one held, the error is a sum of
 * squares that are linear in the other, so the two are fitted in turn. */
#include <string.h>

#include "ewald/accuracy.h"

enum {
    MAX_UNKNOWNS = (MAX_ORDER - 1) * MAX_WINDOW_DEGREE / 2,
    SPLITS = TERN_SPLIT_TERMS - 2,
    ROUNDS = 4
};

/* The triangle R of a sum of squares |R x|^2. Normal equations would lose twice the digits. */
typedef struct squares {
    int count;
    double triangle[MAX_UNKNOWNS][MAX_UNKNOWNS];
} squares;

/* Adds weight (given . x)^2, by Givens rotations. */
static void add_square(squares *s, const double *given, double weight)
{
    double row[MAX_UNKNOWNS];
    for (int i = 0; i < s->count; i++)
        row[i] = sqrt(weight) * given[i];
    for (int i = 0; i < s->count; i++) {
        double *upper = s->triangle[i];
        const double length = sqrt(upper[i] * upper[i] + row[i] * row[i]);
        if (length == 0.0)
            continue;
        const double cosine = upper[i] / length, sine = row[i] / length;
        for (int j = i; j < s->count; j++) {
            const double turned = cosine * upper[j] + sine * row[j];
            row[j] = cosine * row[j] - sine * upper[j];
            upper[j] = turned;
        }
    }
}

/* Replaces g by a multiple of the x that has the least sum among those with the same g . x. */
static void minimise(const squares *s, double *g)
{
    for (int i = 0; i < s->count; i++) {
        for (int j = 0; j < i; j++)
            g[i] -= s->triangle[j][i] * g[j];
        g[i] /= s->triangle[i][i];
    }
    for (int i = s->count - 1; i >= 0; i--) {
        for (int j = i + 1; j < s->count; j++)
            g[i] -= s->triangle[i][j] * g[j];
        g[i] /= s->triangle[i][i];
    }
}

typedef double window_shape[MAX_WINDOW_DEGREE + 1][MAX_ORDER];

typedef struct design {
    const mesh_weights *weights;
    const double *importance;
    int order, window_count;
    /* The functions that the split and the window are sums of, and their transforms. */
    double splits[SPLITS][TERN_SPLIT_TERMS];
    double split_shares[SHELLS][SPLITS];
    window_shape windows[MAX_UNKNOWNS];
    double areas[MAX_UNKNOWNS];
    double window_values[BINS][ALIASES][MAX_UNKNOWNS];
    /* The present sums. */
    double split[MAX_UNKNOWNS], window[MAX_UNKNOWNS];
    window_spectrum spectrum;
} design;

static double dot(const double *a, const double *b, int count)
{
    double sum = 0.0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* The pairs' potential and force end at zero. So is the potential a little way in, which keeps it
 * small where a pair list misses pairs: the narrower list saves more than the finer mesh costs.
 * The first function meets 1/r in these three ways, and the others do not disturb that. */
static void list_splits(design *d)
{
    const double root = 0.965, z = root * root;
    const double bend = (1.0 / root - 1.5 + 0.5 * z) / ((1.0 - z) * (1.0 - z));
    const double first[] = {1.5 + bend, -0.5 - 2.0 * bend, bend};
    const double other[] = {z, -1.0 - 2.0 * z, 2.0 + z, -1.0}; /* (1 - r^2)^2 (z - r^2) */
    memcpy(d->splits[0], first, sizeof first);
    for (int i = 1; i < SPLITS; i++)
        memcpy(&d->splits[i][i - 1], other, sizeof other);
    for (int shell = 0; shell < SHELLS; shell++) {
        const double k = shell_wave(shell);
        const wave_moments moments = moments_at(k);
        for (int i = 0; i < SPLITS; i++) /* only the first has the part beyond */
            d->split_shares[shell][i] =
                polynomial_share(d->splits[i], k, &moments) - (i ? cos(k) : 0.0);
    }
}

/* Adds the running mean, over one spacing, of sign (2t - 1)^power on one piece. Any such mean is
 * continuous and its weights have a constant sum, so a uniform potential exerts no force. */
static double add_running_mean(window_shape shape, int order, int piece, int power, double sign)
{
    const int n = power + 1, rising = order - 1 - piece;
    const double area = n % 2 ? sign / n : 0.0;
    double coefficient = (n % 2 ? -sign : sign) / (2 * n);
    for (int p = 1; p <= n; p++) {
        coefficient *= -2.0 * (n + 1 - p) / p;
        shape[p][rising] += coefficient;
        shape[p][rising - 1] -= coefficient;
    }
    shape[0][rising - 1] += area;
    return area;
}

static void list_windows(design *d)
{
    for (int piece = 0, mirror = d->order - 2; piece <= mirror; piece++, mirror--) {
        for (int power = 0; power < window_degree(d->order); power += piece == mirror ? 2 : 1) {
            const int i = d->window_count++;
            d->areas[i] = add_running_mean(d->windows[i], d->order, piece, power, 1.0);
            d->areas[i] +=
                add_running_mean(d->windows[i], d->order, mirror, power, power % 2 ? -1.0 : 1.0);
        }
    }
    for (int bin = 0; bin < BINS; bin++) {
        for (int a = 0; a < ALIASES; a++) {
            window_shape unit = {{0}};
            tern_window_unit_transforms(d->order, bin_frequency(bin) + a - MAIN_ALIAS, unit);
            for (int i = 0; i < d->window_count; i++)
                for (int p = 0; p <= window_degree(d->order); p++)
                    d->window_values[bin][a][i] += dot(unit[p], d->windows[i][p], d->order);
        }
    }
}

static void fit_split(design *d)
{
    double losses[MEDIA][SHELLS];
    for (int bin = 0; bin < BINS; bin++)
        d->spectrum.deconvolution[bin] = least_squares_undo(d->spectrum.value[bin]);
    for (int medium = 0; medium < MEDIA; medium++)
        tern_mesh_losses(d->weights, &d->spectrum, medium, losses[medium]);
    squares s = {.count = SPLITS};
    for (int shell = 0; shell < SHELLS; shell++) {
        double weight = 0.0;
        for (int medium = 0; medium < MEDIA; medium++)
            weight += d->importance[medium] * losses[medium][shell];
        add_square(&s, d->split_shares[shell], weight);
    }
    for (int i = 0; i < SPLITS; i++)
        d->split[i] = i == 0;
    minimise(&s, d->split);
    for (int i = SPLITS - 1; i >= 0; i--)
        d->split[i] /= d->split[0];
}

/* The error goes with the aliases over the main value. That is taken from the last round, and its
 * change enters to first order, through the constraint. */
static void fit_window(design *d)
{
    const mesh_weights *w = d->weights;
    double weights[BINS][ALIASES] = {{0}};
    for (int shell = 0; shell < w->shell_count; shell++) {
        const double share = dot(d->split_shares[shell], d->split, SPLITS);
        for (int medium = 0; medium < MEDIA; medium++)
            for (int bin = 0; bin < BINS; bin++)
                for (int a = 0; a < ALIASES; a++)
                    weights[bin][a] +=
                        d->importance[medium] * share * share * w->mixing[medium][shell][bin][a];
    }
    squares s = {.count = d->window_count};
    memset(d->window, 0, sizeof d->window);
    for (int bin = 0; bin < BINS; bin++) {
        const double *value = d->spectrum.value[bin];
        const double gain = d->spectrum.deconvolution[bin] * value[MAIN_ALIAS];
        double error = 0.0;
        for (int a = 0; a < ALIASES; a++) {
            add_square(&s, d->window_values[bin][a], weights[bin][a] * gain * gain);
            error += weights[bin][a] * pow(gain * value[a], 2);
        }
        for (int i = 0; i < d->window_count; i++)
            d->window[i] += error * gain * d->window_values[bin][MAIN_ALIAS][i];
    }
    minimise(&s, d->window);
    const double area = dot(d->window, d->areas, d->window_count);
    for (int i = 0; i < d->window_count; i++)
        d->window[i] /= area;
    for (int bin = 0; bin < BINS; bin++)
        for (int a = 0; a < ALIASES; a++)
            d->spectrum.value[bin][a] = dot(d->window_values[bin][a], d->window, d->window_count);
}

static void write_options(const design *d, tern_pme_options *options)
{
    options->split = (tern_split){TERN_SPLIT_POLYNOMIAL, 1.0 / d->weights->cutoff, {0}};
    for (int i = 0; i < SPLITS; i++)
        for (int n = 0; n < TERN_SPLIT_TERMS; n++)
            options->split.terms[n] += d->split[i] * d->splits[i][n];
    for (int p = 0; p <= MAX_WINDOW_DEGREE; p++) {
        for (int k = 0; k < MAX_ORDER; k++) {
            double sum = 0.0;
            for (int i = 0; i < d->window_count; i++)
                sum += d->window[i] * d->windows[i][p][k];
            options->window[p][k] = (float)sum;
        }
    }
}

tern_status tern_design_mesh(tern_context *ctx, const mesh_weights *weights,
                             const double *importance, tern_pme_options *options)
{
    tern_pool pool = tern_pool_of(ctx);
    design *d = tern_pool_host(&pool, 1, sizeof *d);
    TERN_TRY(pool.status);
    d->weights = weights, d->importance = importance;
    d->order = options->order;
    list_splits(d);
    list_windows(d);
    const pme_window start = tern_window_b_spline(d->order);
    for (int bin = 0; bin < BINS; bin++)
        tern_window_transform(&start, bin_frequency(bin), d->spectrum.value[bin]);
    fit_split(d);
    for (int round = 0; round < ROUNDS; round++) {
        fit_window(d);
        fit_split(d);
    }
    write_options(d, options);
    tern_pool_clear(&pool);
    return TERN_OK;
}
