#include "mdrun/resume.h"

tern_status tern_remember_list(tern_engine *e, step_plan plan)
{
    tern_context *ctx = e->pool.ctx;
    for (int k = plan & PLAN_SEARCH ? AT_SEARCH : AT_PRUNING; k < LIST_STAGES; k++) {
        TERN_TRY(tern_copy(ctx, &e->list_memory[k]->cell, e->pbc->cell, sizeof(tern_cell)));
        TERN_TRY(
            tern_copy(ctx, e->list_memory[k]->x, e->x, e->input->system.atom_count * sizeof *e->x));
    }
    return TERN_OK;
}

tern_status tern_save_run(const tern_engine *e, saved_run *saved)
{
    tern_context *ctx = e->pool.ctx;
    for (int k = 0; k < LIST_STAGES; k++)
        TERN_TRY(tern_copy(ctx, saved->list_memory[k], e->list_memory[k],
                           configuration_size(e->input->system.atom_count)));
    TERN_TRY(tern_copy(ctx, &saved->cell, e->pbc->cell, sizeof saved->cell));
    return tern_copy(ctx, saved->state, e->state, e->word_count * sizeof(state_word));
}
