#include "fft/vectors.h"

TERN_INLINE void run_pass(int radix, fft_pass pass, const tern_complex *roots, fft_buffers buffers)
{
    const int32_t run = pass.run.value;
    fft_butterfly b = {buffers.values, buffers.spare, pass.count, run, roots, 0};
    for (; b.from < buffers.values + pass.count; b.turn += pass.step) {
        for (int32_t q = 0; q < run; q++, b.from++, b.to++)
            fft_run_butterfly(radix, b, b.turn > 0);
        b.to += (ptrdiff_t)run * (radix - 1);
    }
}

fft_buffers SIMD_NAME(tern_fft_vectors)(const fft_plan *plan, fft_buffers buffers)
{
    for (int32_t i = 0; i < plan->pass_count; i++, buffers = fft_exchange(buffers)) {
#define RUN_RADIX(n)                                                                               \
    if (plan->passes[i].radix == (n))                                                              \
        run_pass(n, plan->passes[i], plan->roots, buffers);
        FFT_RADICES(RUN_RADIX)
#undef RUN_RADIX
    }
    return buffers;
}
