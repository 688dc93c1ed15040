/* Whether a list with a skin still holds every pair within the cut-off. */
#ifndef TERN_NEIGHBOURS_SKIN_H
#define TERN_NEIGHBOURS_SKIN_H

#include "gpu_utils/kernel.h"
#include "neighbours/domain.h"

TERN_BEGIN_DECLS

typedef struct listed_state {
    any_vectors x; /* in context memory */
    size_t atom_count;
    cell_basis basis;
} listed_state;

/* Waits. `flag` is a word of pinned memory. */
tern_status tern_skin_holds(tern_context *ctx, const listed_state *then, const listed_state *now,
                            double cutoff, double skin, volatile int32_t *flag, bool *holds);

typedef struct find_moved_args {
    any_vectors then, now;
    double strain[3][3]; /* from the old cell to the new */
    double allowed2;
    volatile int32_t *moved;
} find_moved_args;

TERN_INLINE void find_moved_item(const find_moved_args *a, int32_t atom)
{
    double then[3], now[3], moved2 = 0.0;
    any_load(a->then, atom, then);
    any_load(a->now, atom, now);
    TERN_UNROLL
    for (int k = 0; k < 3; k++) {
        const double d = now[k] - row_times(then, a->strain, k);
        moved2 += d * d;
    }
    if (!(moved2 < a->allowed2))
        *a->moved = 1;
}
TERN_KERNEL(find_moved);

TERN_END_DECLS
#endif
