/* Bonded forces on the CPU, without atomics: entries write apart, and atoms collect. */
#include <string.h>

#include "bonded/entry.h"
#include "core/adjacency.h"

tern_status tern_bonded_prepare_cpu(tern_bonded *self, tern_pool *scratch)
{
    const size_t outputs = (size_t)self->output_count, atoms = (size_t)self->workspace->atom_count;
    int32_t *owners = tern_pool_host(scratch, outputs, sizeof *owners);
    self->outputs = tern_pool_buffer(&self->pool, outputs, sizeof *self->outputs);
    self->atom_outputs = tern_pool_buffer(&self->pool, outputs, sizeof *self->atom_outputs);
    self->first_output = tern_pool_buffer(&self->pool, atoms + 1, sizeof *self->first_output);
    TERN_TRY(scratch->status);
    TERN_TRY(self->pool.status);
    for (int32_t k = 0; k < self->list_count; k++) {
        const bonded_list *list = &self->args.lists[k];
        memcpy(owners + list->first_output, list->atoms,
               (size_t)list->count * list->arity * sizeof *owners);
    }
    tern_group_by_key(outputs, owners, atoms, self->first_output, self->atom_outputs);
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
            tern_vec3 f = vec3_zero();
            for (int32_t k = self->first_output[atom]; k < self->first_output[atom + 1]; k++)
                f = vec3_add(f, self->outputs[self->atom_outputs[k]]);
            slots_add_force(slots, slots->place[atom].slot, f);
        }
    }
    return TERN_OK;
}
