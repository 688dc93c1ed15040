#include "neighbours/walk_kernels.h"

void SIMD_NAME(tern_walk_pairs)(const walk_args *args, int32_t count, bool writes, int threads)
{
#pragma omp parallel num_threads(threads) if (count > CPU_CHUNK)
    {
        const walk_args local = *args;
#pragma omp for schedule(dynamic, CPU_CHUNK) nowait
        for (int32_t slot = 0; slot < count; slot++) {
            if (writes)
                write_pairs_item(&local, slot);
            else
                count_pairs_item(&local, slot);
        }
    }
}
