/* The entry with the largest force, for explaining a fault. */
#include "bonded/entry.h"

/* Infinite where a force is not a number, or where the entry raises a fault. */
static float entry_strength(const bonded_args *a, const bonded_list *list, int32_t entry)
{
    int32_t slots[MAX_ARITY];
    tern_vec3 f[MAX_ARITY] = {{0}};
    TERN_UNROLL
    for (int arity = 1; arity <= MAX_ARITY; arity++)
        if (arity == list->arity)
            entry_forces(a, a->slots.lattice, list, arity, list->rare, entry, slots, f, NULL);
    float largest = a->slots.faults->first == FAULT_NONE ? 0.0f : INFINITY;
    for (int k = 0; k < MAX_ARITY; k++) {
        const float size = hypotf(f[k].x, hypotf(f[k].y, f[k].z));
        largest = isnan(size) ? INFINITY : fmaxf(largest, size);
    }
    return largest;
}

bonded_entry tern_bonded_strongest(const tern_bonded *self)
{
    volatile uint32_t alarm = 0;
    tern_faults faults = {FAULT_NONE, &alarm};
    bonded_args args = self->args;
    args.slots = self->workspace->slots;
    args.slots.faults = &faults;
    bonded_entry best = {TERN_TERM_BOND, NULL, 0.0f};
    for (const bonded_list *list = args.lists; list < args.lists + self->list_count; list++) {
        for (int32_t entry = 0; entry < list->count && best.force < INFINITY; entry++) {
            const float force = entry_strength(&args, list, entry);
            if (force > best.force)
                best = (bonded_entry){list->term, list->atoms + (size_t)entry * list->arity, force};
        }
    }
    return best;
}
