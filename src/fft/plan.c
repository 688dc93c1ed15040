#include "fft/plan.h"

#include "core/units.h"

static bool is_radix(int32_t factor)
{
#define IS_FACTOR(radix) || factor == (radix)
    return false FFT_RADICES(IS_FACTOR);
#undef IS_FACTOR
}

/* The least radix that leaves a product of `passes - 1` radices no larger than itself, or 0. */
static int32_t largest_radix(int32_t size, int32_t passes, int32_t limit)
{
    if (passes == 1)
        return size <= limit && is_radix(size) ? size : 0;
    for (int32_t radix = 2; radix <= limit; radix++)
        if (is_radix(radix) && size % radix == 0 && largest_radix(size / radix, passes - 1, radix))
            return radix;
    return 0;
}

/* For the fewest passes, with radices as equal as they can be; 0 if there are none. */
static int32_t next_radix(int32_t size)
{
    int32_t radix = 0;
    for (int32_t passes = 1; passes <= MAX_FFT_PASSES && radix == 0; passes++)
        radix = largest_radix(size, passes, MAX_RADIX);
    return radix;
}

bool tern_fft_can_plan(int32_t size)
{
    return size <= MAX_FFT_SIZE && next_radix(size) > 0;
}

fft_plan tern_fft_plan(tern_pool *pool, int32_t size, int32_t lines)
{
    tern_complex roots[MAX_FFT_SIZE];
    for (int32_t k = 0; k < size; k++) {
        const double angle = -2.0 * TERN_PI * k / size;
        roots[k] = (tern_complex){(float)cos(angle), (float)sin(angle)};
    }
    fft_plan plan = {.roots = tern_pool_upload(pool, roots, (size_t)size, sizeof *roots),
                     .size = (int16_t)size,
                     .lines = lines};
    for (int32_t done = 1; done < size;) {
        const int32_t radix = next_radix(size / done);
        plan.passes[plan.pass_count++] = (fft_pass){
            (int16_t)radix, (int16_t)done, size / radix * lines, fft_divisor_of(done * lines)};
        done *= radix;
    }
    return plan;
}
