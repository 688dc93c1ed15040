/* A batch of entries on the CPU. This file is compiled once per instruction set. */
#include "core/simd.h"

#include "bonded/entry.h"

TERN_INLINE void run_entries(const tern_bonded *self, const bonded_list *list, int arity, bool rare,
                             int32_t first, double *tally)
{
    const tern_lattice lattice = *self->args.slots.lattice;
    const int32_t end = min_int(first + BATCH, list->count);
    for (int32_t entry = first; entry < end; entry++) {
        int32_t slots[MAX_ARITY];
        tern_vec3 *f = self->outputs + list->first_output + (size_t)entry * (size_t)arity;
        entry_forces(&self->args, &lattice, list, arity, rare, entry, slots, f, tally);
    }
}

TERN_INLINE void run_batch(const tern_bonded *self, const bonded_list *list, bool rare,
                           int32_t first, double *tally)
{
    if (list->arity == 1)
        run_entries(self, list, 1, rare, first, tally);
    else if (list->arity == 2)
        run_entries(self, list, 2, rare, first, tally);
    else if (list->arity == 3)
        run_entries(self, list, 3, rare, first, tally);
    else if (list->arity == 4)
        run_entries(self, list, 4, rare, first, tally);
    else if (!rare)
        run_entries(self, list, MAX_ARITY, false, first, tally);
}

void SIMD_NAME(tern_bonded_batch)(const tern_bonded *self, int32_t batch, bool energy)
{
    int32_t first;
    const bonded_list *list = batch_list(&self->args, batch, &first);
    double sums[TALLY_SIZE] = {0}, *tally = energy ? sums : NULL;
    if (list->rare)
        run_batch(self, list, true, first, tally);
    else
        run_batch(self, list, false, first, tally);
    if (energy)
        tally_add(&self->args.slots, sums, first_energy(list), second_energy(list));
}
