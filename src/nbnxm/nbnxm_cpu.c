/* The CPU back end: sorting, scanning, and sharing the clusters among threads. */
#include <string.h>

#include "nbnxm/cpu_state.h"

/* Tasks come in rounds of one per thread. These are the percentages of the work done after each. */
enum { MAX_ROUNDS = 3 };
static const int32_t round_ends[MAX_ROUNDS][MAX_ROUNDS + 1] = {
    {0, 100}, {0, 82, 100}, {0, 75, 92, 100}};

/* More rounds even out threads of unequal speed, but each has forces to be collected. */
static int32_t round_count(size_t atoms, int threads)
{
    return threads == 1 ? 1 : atoms < 5000 * (size_t)threads ? 2 : MAX_ROUNDS;
}

static tern_status prepare(tern_nbnxm *self)
{
    tern_pool *pool = &self->pool;
    const size_t slots = (size_t)self->slot_count, atoms = (size_t)self->workspace->atom_count;
    cpu_state *state = self->private_state = tern_pool_buffer(pool, 1, sizeof *state);
    TERN_TRY(pool->status);
    state->task_count = round_count(atoms, pool->ctx->threads) * pool->ctx->threads;
    state->tasks = tern_pool_buffer(pool, (size_t)state->task_count, sizeof *state->tasks);
    state->axes = tern_pool_buffer(pool, slots / CLUSTER, sizeof *state->axes);
    state->lj_end = tern_pool_buffer(pool, slots / CLUSTER, sizeof *state->lj_end);
    state->lj_atoms = tern_pool_buffer(pool, slots / CLUSTER, sizeof *state->lj_atoms);
    for (int end = 0; end < 2; end++)
        state->excluded[end] = tern_pool_buffer(
            pool, (size_t)self->exclusions.first[atoms] / 2 + EXCLUDED_BLOCK, sizeof(uint32_t));
    state->first_excluded = tern_pool_buffer(pool, slots / CELL_SLOTS + 1, sizeof(int32_t));
    state->spare_keys = tern_pool_buffer(pool, atoms, sizeof *state->spare_keys);
    state->spare_order = tern_pool_buffer(pool, atoms, sizeof *state->spare_order);
    for (int t = 0; pool->status == TERN_OK && t < state->task_count; t++) {
        /* From calloc, whose untouched pages cost nothing. */
        state->tasks[t].force = tern_pool_host(pool, slots, sizeof(tern_vec4));
        state->tasks[t].touches = tern_pool_buffer(pool, slots / CELL_SLOTS, sizeof(bool));
    }
    for (uint32_t bits = 0; bits < 256; bits++)
        for (int32_t atom = 0, n = 0; atom < CLUSTER; atom++)
            if (bits >> atom & 1u)
                state->picks[bits][n++] = entry_pack(atom, 0);
    return pool->status;
}

/* Deals the atoms into columns. The counts are the grid's first_atom, which is rewritten later. */
static void sort_by_column(const tern_nbnxm *self)
{
    int32_t *first = self->grid.first_atom;
    memset(first, 0, ((size_t)self->column_count + 1) * sizeof *first);
    for (int32_t atom = 0; atom < self->workspace->atom_count; atom++)
        first[self->unsorted_keys[atom] >> HEIGHT_BITS]++;
    for (int32_t column = 0; column < self->column_count; column++)
        first[column + 1] += first[column];
    for (int32_t atom = self->workspace->atom_count; atom-- > 0;) {
        const int32_t at = --first[self->unsorted_keys[atom] >> HEIGHT_BITS];
        self->grid.keys[at] = self->unsorted_keys[atom];
        self->grid.order[at] = atom;
    }
}

enum { DIGIT_BITS = HEIGHT_BITS / 2, DIGITS = 1 << DIGIT_BITS };

static void sort_by_digit(int32_t begin, int32_t end, int bit, const uint32_t *keys,
                          const int32_t *order, uint32_t *keys_out, int32_t *order_out)
{
    int32_t next[DIGITS + 1] = {begin};
    for (int32_t i = begin; i < end; i++)
        next[(keys[i] >> bit) % DIGITS + 1]++;
    for (int digit = 0; digit < DIGITS; digit++)
        next[digit + 1] += next[digit];
    for (int32_t i = begin; i < end; i++) {
        const int32_t at = next[(keys[i] >> bit) % DIGITS]++;
        keys_out[at] = keys[i];
        order_out[at] = order[i];
    }
}

static tern_status sort(tern_nbnxm *self)
{
    const cpu_state *state = self->private_state;
    const pair_grid *grid = &self->grid;
    sort_by_column(self);
#pragma omp parallel for num_threads(self->pool.ctx->threads) schedule(static)
    for (int32_t column = 0; column < self->column_count; column++) {
        const int32_t begin = grid->first_atom[column], end = grid->first_atom[column + 1];
        sort_by_digit(begin, end, 0, grid->keys, grid->order, state->spare_keys,
                      state->spare_order);
        sort_by_digit(begin, end, DIGIT_BITS, state->spare_keys, state->spare_order, grid->keys,
                      grid->order);
    }
    return TERN_OK;
}

static tern_status scan_cells(tern_nbnxm *self)
{
    for (int32_t column = 0; column < self->column_count; column++)
        self->grid.first_cell[column + 1] =
            self->grid.first_cell[column] + self->cell_counts[column];
    return TERN_OK;
}

tern_status tern_grid_cells_cpu(tern_context *ctx, const grid_args *args, int32_t count)
{
#pragma omp parallel for num_threads(ctx->threads) schedule(guided)
    for (int32_t half = 0; half < count; half++)
        SIMD_PICK(ctx, tern_grid_half_cell)(args, half);
    return TERN_OK;
}

static tern_status search_cells(tern_context *ctx, const search_args *args, int32_t clusters,
                                bool listing)
{
#pragma omp parallel for num_threads(ctx->threads) schedule(dynamic, 4)
    for (int32_t cell = 0; cell < clusters / CELL_CLUSTERS; cell++)
        SIMD_PICK(ctx, tern_search_cell)(args, cell, listing);
    return TERN_OK;
}

tern_status tern_count_partners_cpu(tern_context *ctx, const search_args *args, int32_t count)
{
    return search_cells(ctx, args, count, false);
}

tern_status tern_list_partners_cpu(tern_context *ctx, const search_args *args, int32_t count)
{
    if (args->starts[count] <= args->list.capacity)
        return search_cells(ctx, args, count, true);
    fault_raise(args->slots.faults, FAULT_LIST_OVERFLOW);
    memset(args->list.runs, 0, (size_t)count * sizeof *args->list.runs);
    return TERN_OK;
}

static tern_status scan_partners(tern_nbnxm *self)
{
    cpu_state *state = self->private_state;
    for (int32_t cluster = 0; cluster < self->slot_count / CLUSTER; cluster++)
        self->starts[cluster + 1] = self->starts[cluster] + self->counts[cluster];
    state->fresh = true;
    return TERN_OK;
}

/* Counts the excluded pairs whose lower slot is in a cell, and may list them. */
static int32_t walk_exclusions(const tern_nbnxm *self, const cpu_state *state, int32_t cell,
                               bool listing)
{
    const tern_slots slots = self->workspace->slots;
    const exclusion_table table = self->exclusions;
    const int32_t first = listing ? state->first_excluded[cell] : 0;
    int32_t count = 0;
    for (int32_t slot = cell * CELL_SLOTS; slot < (cell + 1) * CELL_SLOTS; slot++) {
        const int32_t atom = slots.atom[slot];
        if (atom < 0)
            continue;
        for (int32_t e = table.first[atom]; e < table.first[atom + 1]; e++) {
            const int32_t other = slots.place[table.partners[e]].slot;
            if (listing && other > slot) {
                state->excluded[0][first + count] = (uint32_t)slot * sizeof(quad);
                state->excluded[1][first + count] = (uint32_t)other * sizeof(quad);
            }
            count += other > slot;
        }
    }
    return count;
}

/* Lennard-Jones on all of a cluster's atoms adds about a third. */
static int64_t cluster_cost(const tern_nbnxm *self, int32_t cluster)
{
    return (int64_t)self->list.runs[cluster].outer_count *
           (3 * CLUSTER + self->grid.bounds[cluster].lj_count);
}

/* Gives each task its share of the clusters, and the blocks of excluded pairs that begin there. */
static void divide_work(const tern_nbnxm *self, const cpu_state *state)
{
    const int32_t clusters = self->slot_count / CLUSTER, threads = self->pool.ctx->threads;
    const int32_t *ends = round_ends[state->task_count / threads - 1];
    const int32_t excluded = state->first_excluded[clusters / CELL_CLUSTERS];
    int64_t total = 0, done = 0;
    for (int32_t cluster = 0; cluster < clusters; cluster++)
        total += cluster_cost(self, cluster);
    for (int32_t t = 0, cluster = 0, pair = 0; t < state->task_count; t++) {
        const int32_t round = t / threads, taken = t % threads + 1;
        const int64_t goal =
            total * (ends[round] * (threads - taken) + ends[round + 1] * taken) / (100 * threads);
        cpu_task *task = &state->tasks[t];
        task->begin = cluster, task->first_excluded = pair;
        while (cluster < clusters && (t == state->task_count - 1 || done < goal))
            done += cluster_cost(self, cluster++);
        while (pair < state->first_excluded[cluster / CELL_CLUSTERS])
            pair += min_int(EXCLUDED_BLOCK, excluded - pair);
        task->end = cluster, task->end_excluded = pair;
    }
}

static void mark_cells(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task)
{
    bool *touches = task->touches;
    memset(touches, 0, (size_t)self->slot_count / CELL_SLOTS * sizeof *touches);
    for (int32_t cluster = task->begin; cluster < task->end; cluster++) {
        const cluster_run run = self->list.runs[cluster];
        const uint32_t *outer = self->list.outer + run.start;
        touches[cluster / CELL_CLUSTERS] |= run.outer_count > 0;
        for (int32_t k = 0; k < run.outer_count; k++)
            touches[(uint32_t)entry_index(outer[k]) / CELL_CLUSTERS] = true;
    }
    for (int end = 0; end < 2; end++)
        for (int32_t k = task->first_excluded; k < task->end_excluded; k++)
            touches[state->excluded[end][k] / (CELL_SLOTS * sizeof(quad))] = true;
}

static void share_out(const tern_nbnxm *self, const cpu_state *state)
{
    const int32_t cells = self->slot_count / CELL_SLOTS;
#pragma omp parallel num_threads(self->pool.ctx->threads)
    {
#pragma omp for schedule(guided)
        for (int32_t cell = 0; cell < cells; cell++)
            state->first_excluded[cell + 1] = walk_exclusions(self, state, cell, false);
#pragma omp single
        {
            for (int32_t cell = 0; cell < cells; cell++)
                state->first_excluded[cell + 1] += state->first_excluded[cell];
            divide_work(self, state);
        }
#pragma omp for schedule(guided)
        for (int32_t cell = 0; cell < cells; cell++)
            (void)walk_exclusions(self, state, cell, true);
#pragma omp for schedule(dynamic) nowait
        for (int32_t t = 0; t < state->task_count; t++)
            mark_cells(self, state, &state->tasks[t]);
    }
}

static void describe_cluster(const tern_nbnxm *self, const cpu_state *state, int32_t cluster)
{
    const tern_vec4 *xq = self->workspace->slots.xq + (size_t)cluster * CLUSTER;
    cluster_axes axes;
    for (int i = 0; i < CLUSTER; i++)
        axes.axis[0][i] = xq[i].x, axes.axis[1][i] = xq[i].y, axes.axis[2][i] = xq[i].z;
    state->axes[cluster] = axes;
    state->lj_atoms[cluster] = (uint8_t)((1u << self->grid.bounds[cluster].lj_count) - 1u);
}

static tern_status prune(tern_nbnxm *self)
{
    cpu_state *state = self->private_state;
    if (state->fresh)
        share_out(self, state);
#pragma omp parallel num_threads(self->pool.ctx->threads)
    {
#pragma omp for schedule(static)
        for (int32_t cluster = 0; cluster < self->slot_count / CLUSTER; cluster++)
            describe_cluster(self, state, cluster);
#pragma omp for schedule(dynamic) nowait
        for (int t = 0; t < state->task_count; t++)
            SIMD_PICK(self->pool.ctx, tern_prune)(self, state, &state->tasks[t]);
    }
    state->fresh = false;
    return TERN_OK;
}

static void run_task(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task,
                     bool energy)
{
    for (int32_t cell = 0; cell < self->slot_count / CELL_SLOTS; cell++)
        if (task->touches[cell])
            memset(task->force + (size_t)cell * CELL_SLOTS, 0, CELL_SLOTS * sizeof *task->force);
    SIMD_PICK(self->pool.ctx, tern_pair_forces)(self, state, task, energy);
    if (nbnxm_corrects_exclusions(self, energy))
        SIMD_PICK(self->pool.ctx, tern_excluded_forces)(self, state, task, energy);
}

static void collect_cell(const tern_nbnxm *self, const cpu_state *state, int32_t cell)
{
    const tern_slots slots = self->workspace->slots;
    quad sums[CELL_SLOTS] = {0};
    for (int t = 0; t < state->task_count; t++) {
        const tern_vec4 *force = state->tasks[t].force + (size_t)cell * CELL_SLOTS;
        if (state->tasks[t].touches[cell])
            for (int i = 0; i < CELL_SLOTS; i++)
                sums[i] += quad_load(force + i);
    }
    for (int i = 0; i < CELL_SLOTS; i++)
        slots_add_force(&slots, cell * CELL_SLOTS + i, vec3(sums[i][0], sums[i][1], sums[i][2]));
}

static tern_status compute(tern_nbnxm *self, uint32_t flags)
{
    const cpu_state *state = self->private_state;
    const int threads = self->pool.ctx->threads;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(static) nowait
        for (int t = 0; t < threads; t++)
            run_task(self, state, &state->tasks[t], flags & TERN_COMPUTE_ENERGY);
#pragma omp for schedule(dynamic)
        for (int t = threads; t < state->task_count; t++)
            run_task(self, state, &state->tasks[t], flags & TERN_COMPUTE_ENERGY);
#pragma omp for schedule(static) nowait
        for (int32_t cell = 0; cell < self->slot_count / CELL_SLOTS; cell++)
            collect_cell(self, state, cell);
    }
    return TERN_OK;
}

const nbnxm_backend *tern_nbnxm_backend_cpu(void)
{
    static const nbnxm_backend backend = {prepare, sort, scan_cells, scan_partners, prune, compute};
    return &backend;
}
