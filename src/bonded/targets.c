/* Which atoms each batch acts on, so that a GPU adds to each of them once. */
#include "bonded/entry.h"

typedef struct planner {
    batch_target *targets;
    int32_t count;
    int32_t *latest; /* per atom: its last target, plus one */
} planner;

static void plan_batch(planner *p, const int32_t *atoms, int32_t corners, uint16_t *places)
{
    const int32_t first = p->count;
    for (int32_t c = 0; c < corners; c++) {
        if (p->latest[atoms[c]] <= first) {
            p->targets[p->count] = (batch_target){atoms[c], 0, 0};
            p->latest[atoms[c]] = ++p->count;
        }
        places[c] = p->targets[p->latest[atoms[c]] - 1].count++;
    }
    for (int32_t t = first + 1; t < p->count; t++)
        p->targets[t].first = p->targets[t - 1].first + p->targets[t - 1].count;
    for (int32_t c = 0; c < corners; c++)
        places[c] += p->targets[p->latest[atoms[c]] - 1].first;
}

tern_status tern_bonded_find_targets(tern_bonded *self, tern_pool *scratch,
                                     const tern_bonded_list *const *by_term)
{
    bonded_args *a = &self->args;
    const size_t corners = (size_t)self->output_count, batches = (size_t)a->batch_count;
    planner p = {tern_pool_host(scratch, corners, sizeof *p.targets), 0,
                 tern_pool_host(scratch, (size_t)self->workspace->atom_count, sizeof *p.latest)};
    uint16_t *places = tern_pool_host(scratch, corners, sizeof *places);
    int32_t *first_target = tern_pool_host(scratch, batches + 1, sizeof *first_target);
    TERN_TRY(scratch->status);
    for (int32_t batch = 0; batch < a->batch_count; batch++) {
        int32_t entry;
        const bonded_list *list = batch_list(a, batch, &entry);
        const int32_t start = entry * list->arity;
        plan_batch(&p, by_term[list->term]->atoms + start,
                   min_int(list->count - entry, BATCH) * list->arity,
                   places + list->first_output + start);
        first_target[batch + 1] = p.count;
    }
    a->targets = tern_pool_upload(&self->pool, p.targets, (size_t)p.count, sizeof *p.targets);
    a->places = tern_pool_upload(&self->pool, places, corners, sizeof *places);
    a->first_target =
        tern_pool_upload(&self->pool, first_target, batches + 1, sizeof *first_target);
    return self->pool.status;
}
