/* The mesh sizes that transform quickly. */
#include "ewald/backend.h"

static bool has_only_factors_to(int32_t size, int32_t largest)
{
    for (int32_t factor = 2; factor <= largest; factor++)
        while (size % factor == 0)
            size /= factor;
    return size == 1;
}

/* fft/plan.h takes these up to its limit, and both libraries have direct code for them. */
int32_t tern_pme_fast_size(const tern_context *ctx, int32_t size)
{
    (void)ctx;
    while (size > 0 && size < MAX_MESH && !has_only_factors_to(size, 7))
        size++;
    return size;
}
