#include "colvar/walk.h"

void SIMD_NAME(tern_walk)(const walk_args *args, int threads)
{
    const int32_t items = walk_items(&args->view);
    TERN_OMP(parallel num_threads(threads) if (items > 32))
    {
        const walk_args local = *args;
        TERN_OMP(for schedule(dynamic, 16) nowait)
        for (int32_t item = 0; item < items; item++)
            if (local.view.one_to_one)
                pair_off_item(&local, item);
            else if (!walk_usual_item(&local, item))
                walk_general_item(&local, item);
    }
}
