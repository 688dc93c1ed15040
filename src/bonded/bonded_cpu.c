/* Bonded forces on the CPU, without atomics: entries write apart, and atoms collect. */
#include "bonded/entry.h"
#include "core/adjacency.h"
#include "core/quad.h"

tern_status tern_bonded_prepare_cpu(tern_bonded *self, tern_pool *scratch)
{
    const size_t atoms = (size_t)self->workspace->atom_count;
    const size_t outputs =
        (size_t)self->output_count + (size_t)self->list_count * BATCH * MAX_ARITY;
    TERN_REQUIRE(scratch->ctx, outputs <= INT32_MAX, "the bonded lists name over 2^31 atoms");
    int32_t *owners = tern_pool_host(scratch, outputs, sizeof *owners);
    self->outputs = tern_pool_buffer(&self->pool, outputs, sizeof *self->outputs);
    self->atom_outputs = tern_pool_buffer(&self->pool, outputs, sizeof *self->atom_outputs);
    self->first_output = tern_pool_buffer(&self->pool, atoms + 2, sizeof *self->first_output);
    TERN_TRY(scratch->status);
    TERN_TRY(self->pool.status);
    for (size_t k = 0; k < outputs; k++)
        owners[k] = (int32_t)atoms; /* the padding of a list's last batch */
    for (int32_t k = 0; k < self->list_count; k++) {
        const bonded_list *list = &self->args.lists[k];
        for (int32_t entry = 0; entry < list->count; entry++)
            for (size_t i = 0; i < list->arity; i++)
                owners[entry_output(&self->args, list, entry) + i * BATCH] =
                    list->atoms[(size_t)entry * list->arity + i];
    }
    tern_group_by_key(outputs, owners, atoms + 1, self->first_output, self->atom_outputs);
    return TERN_OK;
}

tern_status tern_bonded_compute_cpu(tern_bonded *self, bool energy)
{
    const tern_slots *slots = &self->args.slots;
#pragma omp parallel num_threads(self->pool.ctx->threads) if (self->args.batch_count > 4)
    {
#pragma omp for schedule(static, 4)
        for (int32_t batch = 0; batch < self->args.batch_count; batch++)
            SIMD_PICK(self->pool.ctx, tern_bonded_batch)(self, batch, energy);
#pragma omp for schedule(static, 256) nowait
        for (int32_t atom = 0; atom < self->workspace->atom_count; atom++) {
            if (self->first_output[atom] == self->first_output[atom + 1])
                continue;
            quad f = {0};
            for (int32_t k = self->first_output[atom]; k < self->first_output[atom + 1]; k++)
                f += quad_load(&self->outputs[self->atom_outputs[k]]);
            slots_add_force(slots, slots->place[atom].slot, vec3(f[0], f[1], f[2]));
        }
    }
    return TERN_OK;
}
