/* FFTW, one plane or one sheet of lines per call, so that the thread count changes no bits.
 * Plans are estimated, because measured ones differ from run to run. */
#include <fftw3.h>

#include "fft/fft.h"

enum { PLANE_FORWARD, PLANE_BACKWARD, LINES_FORWARD, LINES_BACKWARD, PLAN_COUNT };

/* Two rows of the spectrum keep the next sheet aligned. */
static int rows_per_sheet(const tern_fft *self)
{
    return self->size[1] % 2 == 0 ? 2 : 1;
}

static tern_status plan(tern_fft *self)
{
    fftwf_plan *plans = self->plans = tern_pool_host(&self->pool, PLAN_COUNT, sizeof(fftwf_plan));
    TERN_TRY(self->pool.status);
    const int *n = self->size, kept = n[2] / 2 + 1;
    fftwf_complex *spectrum = (fftwf_complex *)self->spectrum;
    /* A plan may run on another plane only if that is aligned like the first. */
    const bool planes_align = fftwf_alignment_of(self->mesh + (size_t)n[1] * (size_t)n[2]) == 0 &&
                              fftwf_alignment_of(spectrum[(size_t)n[1] * (size_t)kept]) == 0;
    const unsigned planes = FFTW_ESTIMATE | (planes_align ? 0 : FFTW_UNALIGNED);
    const int rows = rows_per_sheet(self);
    const bool sheets_align = fftwf_alignment_of(spectrum[(size_t)rows * (size_t)kept]) == 0;
    const unsigned lines = FFTW_ESTIMATE | (sheets_align ? 0 : FFTW_UNALIGNED);
    fftwf_make_planner_thread_safe();
    plans[PLANE_FORWARD] = fftwf_plan_dft_r2c_2d(n[1], n[2], self->mesh, spectrum, planes);
    plans[PLANE_BACKWARD] = fftwf_plan_dft_c2r_2d(n[1], n[2], spectrum, self->mesh, planes);
    for (int k = LINES_FORWARD; k <= LINES_BACKWARD; k++)
        plans[k] = fftwf_plan_many_dft(1, n, rows * kept, spectrum, NULL, n[1] * kept, 1, spectrum,
                                       NULL, n[1] * kept, 1,
                                       k == LINES_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD, lines);
    for (int k = 0; k < PLAN_COUNT; k++)
        if (!plans[k])
            return tern_fail(self->pool.ctx, TERN_ERR_MEMORY,
                             "FFTW cannot plan a %d x %d x %d mesh", n[0], n[1], n[2]);
    return TERN_OK;
}

static tern_status run(tern_fft *self, bool forward)
{
    const fftwf_plan *plans = self->plans;
    const int32_t *n = self->size, rows = rows_per_sheet(self);
    const size_t kept = (size_t)n[2] / 2 + 1, plane = (size_t)n[1] * (size_t)n[2],
                 half_plane = (size_t)n[1] * kept;
    fftwf_complex *spectrum = (fftwf_complex *)self->spectrum;
#pragma omp parallel num_threads(self->pool.ctx->threads)
    {
        if (forward) {
#pragma omp for schedule(static)
            for (size_t x = 0; x < (size_t)n[0]; x++)
                fftwf_execute_dft_r2c(plans[PLANE_FORWARD], self->mesh + x * plane,
                                      spectrum + x * half_plane);
        }
#pragma omp for schedule(static)
        for (int32_t y = 0; y < n[1]; y += rows)
            fftwf_execute_dft(plans[forward ? LINES_FORWARD : LINES_BACKWARD],
                              spectrum + (size_t)y * kept, spectrum + (size_t)y * kept);
        if (!forward) {
#pragma omp for schedule(static) nowait
            for (size_t x = 0; x < (size_t)n[0]; x++)
                fftwf_execute_dft_c2r(plans[PLANE_BACKWARD], spectrum + x * half_plane,
                                      self->mesh + x * plane);
        }
    }
    return TERN_OK;
}

static void release(tern_fft *self)
{
    const fftwf_plan *plans = self->plans;
    for (int k = 0; k < PLAN_COUNT; k++)
        if (plans[k])
            fftwf_destroy_plan(plans[k]);
}

const fft_backend *tern_fft_backend_cpu(void)
{
    static const fft_backend backend = {plan, run, release};
    return &backend;
}
