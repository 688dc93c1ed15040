#include "colvar/walk.h"

void SIMD_NAME(tern_walk)(const walk_args *args, int32_t count, int threads)
{
    TERN_OMP(parallel num_threads(threads) if (count > 64))
    {
        const walk_args local = *args;
        const int32_t items = local.view.one_to_one ? (count + WIDE - 1) / WIDE : count;
        TERN_OMP(for schedule(dynamic, 16) nowait)
        for (int32_t item = 0; item < items; item++)
            local.view.one_to_one ? pair_off_item(&local, item) : walk_item(&local, item);
    }
}
