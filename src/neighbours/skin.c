#include "neighbours/skin.h"

#include <string.h>

TERN_CPU_MAP(find_moved)

/* Under a strain F, a pair that was beyond the radius R is beyond R (1 - |F - 1|). What is left of
 * the skin is shared between its two atoms. */
tern_status tern_skin_holds(tern_context *ctx, const listed_state *then, const listed_state *now,
                            double cutoff, double skin, volatile int32_t *flag, bool *holds)
{
    *holds = false;
    if (then->atom_count != now->atom_count ||
        memcmp(then->basis.periodic, now->basis.periodic, sizeof now->basis.periodic) != 0)
        return TERN_OK;
    find_moved_args args = {.then = then->x, .now = now->x, .moved = flag};
    double distortion2 = 0.0;
    for (int row = 0; row < 3; row++) {
        for (int k = 0; k < 3; k++) {
            args.strain[row][k] = row_times(then->basis.inverse[row], now->basis.rows, k);
            distortion2 += pow(args.strain[row][k] - (row == k), 2);
        }
    }
    const double allowed = 0.5 * (skin - (cutoff + skin) * sqrt(distortion2));
    if (!(allowed > 0))
        return TERN_OK;
    args.allowed2 = allowed * allowed;
    *flag = 0;
    TERN_TRY(TERN_RUN(ctx, find_moved, &args, now->atom_count));
    TERN_TRY(tern_context_finish(ctx));
    *holds = !*flag;
    return TERN_OK;
}
