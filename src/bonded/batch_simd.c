/* A batch of entries on the CPU. This file is compiled once per instruction set. */
#include "core/simd.h"

#include "bonded/entry.h"

TERN_INLINE void run_entries(const tern_bonded *self, const bonded_list *list, int arity,
                             int32_t first, double *tally)
{
    const tern_lattice lattice = *self->args.slots.lattice;
    const int32_t end = min_int(first + BATCH, list->count);
    for (int32_t entry = first; entry < end; entry++) {
        int32_t slots[MAX_ARITY];
        tern_vec3 *f = self->outputs + list->first_output + (size_t)entry * (size_t)arity;
        entry_forces(&self->args, &lattice, list, arity, entry, slots, f, tally);
    }
}

void SIMD_NAME(tern_bonded_batch)(const tern_bonded *self, int32_t batch, bool energy)
{
    int32_t first;
    const bonded_list *list = batch_list(&self->args, batch, &first);
    double sums[TALLY_SIZE] = {0}, *tally = energy ? sums : NULL;
    switch (term_arity(list->term)) {
    case 1:
        run_entries(self, list, 1, first, tally);
        break;
    case 2:
        run_entries(self, list, 2, first, tally);
        break;
    case 3:
        run_entries(self, list, 3, first, tally);
        break;
    case 4:
        run_entries(self, list, 4, first, tally);
        break;
    default:
        run_entries(self, list, MAX_ARITY, first, tally);
    }
    if (energy)
        tally_add(&self->args.slots, sums, list->term, TERN_TERM_COULOMB_14);
}
