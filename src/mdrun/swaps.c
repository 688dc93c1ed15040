#include "mdrun/swaps.h"

#include <inttypes.h>

#include "core/random.h"

tern_status tern_swaps_open(tern_pool *pool, swap_book *b)
{
    const size_t n = (size_t)b->count;
    b->states = tern_pool_host(pool, n, sizeof *b->states);
    b->rows = tern_pool_host(pool, n * row_length(b), sizeof *b->rows);
    b->sources = tern_pool_host(pool, n, sizeof *b->sources);
    b->order = tern_pool_host(pool, 2 * n, sizeof *b->order);
    b->exchanges = tern_pool_host(pool, n, sizeof *b->exchanges);
    b->moves = tern_pool_host(pool, n * n, sizeof *b->moves);
    b->chances = tern_pool_host(pool, n, sizeof *b->chances);
    b->chance_sums = tern_pool_host(pool, n, sizeof *b->chance_sums);
    for (int32_t k = 0; b->order && k < b->count; k++)
        b->order[k] = k;
    return pool->status;
}

/* In kT. */
typedef struct swap_cost {
    double energy, work;
} swap_cost;

/* Of exchanging what two replicas hold now. */
static swap_cost cost_of(const swap_book *b, int32_t first, int32_t second)
{
    swap_cost cost = {0.0, 0.0};
    for (int side = 0; side < 2; side++) {
        const int32_t k = side ? second : first, other = side ? first : second;
        const double *had = b->rows + (size_t)b->sources[k] * row_length(b);
        const double *gets = b->rows + (size_t)b->sources[other] * row_length(b);
        const double kt = TERN_BOLTZMANN * b->states[k].temperature;
        cost.energy += (gets[ROW_POTENTIAL] - had[ROW_POTENTIAL] + gets[ROW_DIFFERENCES + k] -
                        had[ROW_DIFFERENCES + k]) /
                       kt;
        cost.work += b->states[k].pressure * (gets[ROW_VOLUME] - had[ROW_VOLUME]) / (TERN_BAR * kt);
    }
    return cost;
}

/* Metropolis's rule. Returns the chance. */
static double try_swap(swap_book *b, int32_t first, int32_t second, double uniform)
{
    const swap_cost cost = cost_of(b, first, second);
    const double total = cost.energy + cost.work, chance = total <= 0 ? 1.0 : exp(-total);
    if (uniform < chance) {
        const int32_t held = b->sources[first];
        b->sources[first] = b->sources[second], b->sources[second] = held;
    }
    return chance;
}

static void add_indices(const swap_book *b, bool marked, text_builder *log)
{
    tern_text_add(log, "Repl %s  0", marked ? "ex" : "  ");
    for (int32_t k = 1; k < b->count; k++)
        tern_text_add(log, " %c %2d", marked && b->sources[k] == k - 1 ? 'x' : ' ', k);
    tern_text_add(log, "\n");
}

/* A negative one is left out. */
static void add_chances(const swap_book *b, const char *label, text_builder *log)
{
    tern_text_add(log, "Repl %2s ", label);
    for (int32_t k = 1; k < b->count; k++) {
        const long percent = lrint(100.0 * b->chances[k]);
        if (percent < 0 || percent >= 100)
            tern_text_add(log, "  %s", percent < 0 ? "   " : "1.0");
        else
            tern_text_add(log, "  .%02ld", percent);
    }
    tern_text_add(log, "\n");
}

static void swap_neighbours(swap_book *b, int64_t step, random_stream *stream, text_builder *log)
{
    const int parity = (int)(step / b->interval % 2);
    for (int32_t k = 1; k < b->count; k++) {
        b->chances[k] = -1.0;
        if (k % 2 != parity)
            continue;
        const swap_cost cost = cost_of(b, k - 1, k);
        const bool own = b->index == k || b->index == k - 1;
        if (own)
            tern_text_add(log, "Repl %d <-> %d  dE_term = %10.3e (kT)\n", k - 1, k, cost.energy);
        if (own && b->isobaric)
            tern_text_add(log, "  dpV = %10.3e  d = %10.3e\n", cost.work, cost.energy + cost.work);
        double uniform[2];
        random_uniform_pair(stream, uniform);
        b->chance_sums[k] += b->chances[k] = try_swap(b, k - 1, k, uniform[0]);
        b->exchanges[k] += b->sources[k] != k;
    }
    b->attempts[parity]++;
    add_indices(b, true, log);
    add_chances(b, "pr", log);
}

static void swap_any(swap_book *b, random_stream *stream, text_builder *log)
{
    const int32_t n = b->count;
    for (int32_t trial = 0; trial < b->trials; trial++) {
        double uniform[2];
        random_uniform_pair(stream, uniform);
        const int32_t pair = min_int((int32_t)(uniform[0] * n * (n - 1)), n * (n - 1) - 1);
        (void)try_swap(b, pair % n, (pair % n + 1 + pair / n) % n, uniform[1]);
    }
    b->attempts[0]++;
    tern_text_add(log, "\nAccepted Exchanges:   ");
    for (int32_t k = 0; k < n; k++) {
        tern_text_add(log, "%d ", b->sources[k]);
        b->order[n + k] = b->order[b->sources[k]];
    }
    tern_text_add(log, "\nOrder After Exchange: ");
    for (int32_t k = 0; k < n; k++)
        tern_text_add(log, "%d ", b->order[k] = b->order[n + k]);
    tern_text_add(log, "\n");
}

void tern_swaps_decide(swap_book *b, int64_t step, double time, text_builder *log)
{
    random_stream stream = random_open(b->seed, RANDOM_EXCHANGE, (tern_step){NULL, step}, 0);
    for (int32_t k = 0; k < b->count; k++)
        b->sources[k] = k;
    tern_text_add(log, "Replica exchange at step %" PRId64 " time %.5f\n", step, time);
    if (b->trials > 1)
        swap_any(b, &stream, log);
    else
        swap_neighbours(b, step, &stream, log);
    for (int32_t k = 0; k < b->count; k++)
        b->moves[k * b->count + b->sources[k]]++;
}

void tern_swaps_introduce(const swap_book *b, text_builder *log)
{
    tern_text_add(log, "\nRepl  There are %d replicas:\n\nReplica exchange in %s\n", b->count,
                  !b->by_lambda       ? "temperature"
                  : b->by_temperature ? "temperature and lambda state"
                                      : "lambda");
    for (int32_t k = 0; k < b->count && (b->by_temperature || !b->by_lambda); k++)
        tern_text_add(log, " %5.1f%s", b->states[k].temperature, k + 1 < b->count ? "" : "\n");
    for (int32_t k = 0; k < b->count && b->by_lambda; k++)
        tern_text_add(log, " %*d%s", b->by_temperature ? 5 : 3, b->states[k].lambda,
                      k + 1 < b->count ? "" : "\n");
    for (int32_t k = 0; k < b->count && b->isobaric; k++)
        tern_text_add(log, "%s %5.2f", k ? "" : "\nRepl  p", b->states[k].pressure);
    tern_text_add(log, "\nReplica exchange interval: %d\n\nReplica random seed: %" PRId64 "\n",
                  b->interval, (int64_t)b->seed);
}

static void summarise_neighbours(swap_book *b, text_builder *log)
{
    tern_text_add(log, "Repl  %" PRId64 " attempts, %" PRId64 " odd, %" PRId64 " even\n",
                  b->attempts[0] + b->attempts[1], b->attempts[1], b->attempts[0]);
    tern_text_add(log, "Repl  average probabilities:\n");
    for (int32_t k = 1; k < b->count; k++)
        b->chances[k] = b->chance_sums[k] / fmax((double)b->attempts[k % 2], 1.0);
    add_indices(b, false, log);
    add_chances(b, "", log);
    tern_text_add(log, "Repl  number of exchanges:\n");
    add_indices(b, false, log);
    tern_text_add(log, "Repl    ");
    for (int32_t k = 1; k < b->count; k++) {
        tern_text_add(log, " %4" PRId64, b->exchanges[k]);
        b->chances[k] = (double)b->exchanges[k] / fmax((double)b->attempts[k % 2], 1.0);
    }
    tern_text_add(log, "\nRepl  average number of exchanges:\n");
    add_indices(b, false, log);
    add_chances(b, "", log);
    tern_text_add(log, "\n");
}

void tern_swaps_summarise(swap_book *b, text_builder *log)
{
    const int32_t n = b->count;
    const double attempts = fmax((double)(b->attempts[0] + b->attempts[1]), 1.0);
    tern_text_add(log, "\nReplica exchange statistics\n");
    if (b->trials <= 1)
        summarise_neighbours(b, log);
    tern_text_add(log, "\nRepl%*sEmpirical Transition Matrix\nRepl", 4 * n, "");
    for (int32_t k = 0; k < n; k++)
        tern_text_add(log, "%8d", k + 1);
    for (int32_t i = 0; i < n; i++) {
        tern_text_add(log, "\nRepl");
        for (int32_t j = 0; j < n; j++)
            tern_text_add(log, "%8.4f",
                          (double)(b->moves[i * n + j] + b->moves[j * n + i]) / (2.0 * attempts));
        tern_text_add(log, "%3d", i);
    }
    tern_text_add(log, "\n");
}
