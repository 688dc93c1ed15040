/* The CPU back end: sorting, scanning, and sharing the clusters among threads. */
#include <string.h>

#include "nbnxm/cpu_state.h"

/* Lists each excluded pair once, and gives the tasks equal shares. */
static tern_status share_exclusions(tern_nbnxm *self, cpu_state *state)
{
    const exclusion_table table = self->exclusions;
    const int32_t atoms = self->workspace->atom_count, tasks = self->pool.ctx->threads;
    state->excluded_atoms =
        tern_pool_host(&self->pool, (size_t)table.first[atoms], sizeof(int32_t));
    state->excluded_slots =
        tern_pool_host(&self->pool, (size_t)table.first[atoms], sizeof(int32_t));
    TERN_TRY(self->pool.status);
    int64_t count = 0;
    for (int32_t atom = 0; atom < atoms; atom++) {
        for (int32_t e = table.first[atom]; e < table.first[atom + 1]; e++) {
            if (table.partners[e] < atom)
                continue;
            state->excluded_atoms[2 * count] = atom;
            state->excluded_atoms[2 * count++ + 1] = table.partners[e];
        }
    }
    const int64_t blocks = (count + EXCLUDED_BLOCK - 1) / EXCLUDED_BLOCK;
    for (int32_t t = 0, first = 0; t < tasks; t++) {
        state->tasks[t].first_excluded = first;
        first = min_int((int32_t)count, (int32_t)(blocks * (t + 1) / tasks * EXCLUDED_BLOCK));
        state->tasks[t].end_excluded = first;
    }
    return TERN_OK;
}

static tern_status prepare(tern_nbnxm *self)
{
    tern_pool *pool = &self->pool;
    const size_t slots = (size_t)self->slot_count, atoms = (size_t)self->workspace->atom_count;
    cpu_state *state = self->private_state = tern_pool_buffer(pool, 1, sizeof *state);
    TERN_TRY(pool->status);
    state->tasks = tern_pool_buffer(pool, (size_t)pool->ctx->threads, sizeof *state->tasks);
    state->axes = tern_pool_buffer(pool, slots / CLUSTER, sizeof *state->axes);
    state->lj_end = tern_pool_buffer(pool, slots / CLUSTER, sizeof *state->lj_end);
    state->spare_keys = tern_pool_buffer(pool, atoms, sizeof *state->spare_keys);
    state->spare_order = tern_pool_buffer(pool, atoms, sizeof *state->spare_order);
    for (int t = 0; pool->status == TERN_OK && t < pool->ctx->threads; t++) {
        /* From calloc, whose untouched pages cost nothing. */
        state->tasks[t].force = tern_pool_host(pool, slots, sizeof(tern_vec4));
        state->tasks[t].touches = tern_pool_buffer(pool, slots / CELL_SLOTS, sizeof(bool));
    }
    for (uint32_t bits = 0; bits < 256; bits++)
        for (int32_t atom = 0, n = 0; atom < CLUSTER; atom++)
            if (bits >> atom & 1u)
                state->picks[bits][n++] = entry_pack(atom, 0);
    TERN_TRY(pool->status);
    return share_exclusions(self, state);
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

/* Also gives each task an equal share of the outer list. */
static tern_status scan_partners(tern_nbnxm *self)
{
    const cpu_state *state = self->private_state;
    const int32_t clusters = self->slot_count / CLUSTER, tasks = self->pool.ctx->threads;
    for (int32_t cluster = 0; cluster < clusters; cluster++)
        self->starts[cluster + 1] = self->starts[cluster] + self->counts[cluster];
    for (int32_t t = 0, cluster = 0; t < tasks; t++) {
        state->tasks[t].begin = cluster;
        while (cluster < clusters &&
               self->starts[cluster] * tasks < self->starts[clusters] * (t + 1))
            cluster++;
        state->tasks[t].end = cluster;
    }
    return TERN_OK;
}

static void locate_exclusions(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task)
{
    for (size_t k = 2 * (size_t)task->first_excluded; k < 2 * (size_t)task->end_excluded; k++) {
        const int32_t slot = self->workspace->slots.place[state->excluded_atoms[k]].slot;
        state->excluded_slots[k] = slot;
        task->touches[slot / CELL_SLOTS] = true;
    }
}

static tern_status prune(tern_nbnxm *self)
{
    const cpu_state *state = self->private_state;
    const tern_vec4 *xq = self->workspace->slots.xq;
    const int threads = self->pool.ctx->threads;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(static)
        for (int32_t cluster = 0; cluster < self->slot_count / CLUSTER; cluster++) {
            for (int i = 0; i < CLUSTER; i++) {
                state->axes[cluster].axis[0][i] = xq[cluster * CLUSTER + i].x;
                state->axes[cluster].axis[1][i] = xq[cluster * CLUSTER + i].y;
                state->axes[cluster].axis[2][i] = xq[cluster * CLUSTER + i].z;
            }
        }
#pragma omp for schedule(static) nowait
        for (int t = 0; t < threads; t++) {
            memset(state->tasks[t].touches, 0,
                   (size_t)self->slot_count / CELL_SLOTS * sizeof(bool));
            SIMD_PICK(self->pool.ctx, tern_prune)(self, state, &state->tasks[t]);
            locate_exclusions(self, state, &state->tasks[t]);
        }
    }
    return TERN_OK;
}

static void collect_cell(const tern_nbnxm *self, const cpu_state *state, int32_t cell)
{
    const tern_slots slots = self->workspace->slots;
    for (int t = 0; t < self->pool.ctx->threads; t++) {
        if (!state->tasks[t].touches[cell])
            continue;
        tern_vec4 *force = state->tasks[t].force + (size_t)cell * CELL_SLOTS;
        for (int i = 0; i < CELL_SLOTS; i++)
            slots_add_force(&slots, cell * CELL_SLOTS + i, vec3_of(force[i]));
        memset(force, 0, CELL_SLOTS * sizeof *force);
    }
}

static tern_status compute(tern_nbnxm *self, uint32_t flags)
{
    const bool energy = flags & TERN_COMPUTE_ENERGY;
    const cpu_state *state = self->private_state;
    const int threads = self->pool.ctx->threads;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(static)
        for (int t = 0; t < threads; t++) {
            SIMD_PICK(self->pool.ctx, tern_pair_forces)(self, state, &state->tasks[t], energy);
            if (nbnxm_corrects_exclusions(self, energy))
                SIMD_PICK(self->pool.ctx, tern_excluded_forces)
            (self, state, &state->tasks[t], energy);
        }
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
