/* The mesh sizes that transform quickly. */
#include "ewald/backend.h"

static bool has_only_factors_to(int32_t size, int32_t largest)
{
    for (int32_t factor = 2; factor <= largest; factor++)
        while (size % factor == 0)
            size /= factor;
    return size == 1;
}

int32_t tern_pme_fast_size(const tern_context *ctx, int32_t size)
{
    /* FFTW has direct code for factors up to 13, cuFFT up to 7; it does best without a 7. */
    if (size < 1 || size > MAX_MESH ||
        has_only_factors_to(size, ctx->backend == TERN_BACKEND_CUDA ? 7 : 13))
        return size;
    int32_t fast = size + size % 2;
    for (; fast <= size + size / 16; fast += 2)
        if (has_only_factors_to(fast, 5))
            return fast;
    for (fast = size + size % 2; !has_only_factors_to(fast, 7);)
        fast += 2;
    return fast;
}
