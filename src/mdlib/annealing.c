#include "mdlib/annealing.h"

static tern_status check_course(tern_context *ctx, const tern_annealing *course, int32_t bath)
{
    TERN_REQUIRE(ctx,
                 course->point_count == 0 ||
                     (course->point_count > 0 && course->times && course->temperatures),
                 "the annealing of bath %d lacks its points", bath);
    for (int32_t k = 0; k < course->point_count; k++)
        TERN_REQUIRE(ctx,
                     isfinite(course->times[k] + course->temperatures[k]) &&
                         course->temperatures[k] >= 0 &&
                         (k == 0 || course->times[k] >= course->times[k - 1]),
                     "annealing-time must ascend and annealing-temp must not be negative, but "
                     "bath %d has %g K at %g ps",
                     bath, course->temperatures[k], course->times[k]);
    return TERN_OK;
}

tern_status tern_annealing_table(tern_pool *pool, const tern_annealing *baths, int32_t count,
                                 double time_origin, double time_step, annealing_table *table)
{
    TERN_REQUIRE(pool->ctx, baths && isfinite(time_origin + time_step),
                 "the annealing is NULL, or its times are not finite");
    tern_annealing resident[TERN_MAX_GROUPS];
    for (int32_t bath = 0; bath < count; bath++) {
        TERN_TRY(check_course(pool->ctx, &baths[bath], bath));
        tern_annealing *course = &resident[bath];
        *course = baths[bath];
        const size_t points = (size_t)course->point_count;
        course->times = tern_pool_upload(pool, course->times, points, sizeof(double));
        course->temperatures = tern_pool_upload(pool, course->temperatures, points, sizeof(double));
    }
    const tern_annealing *courses =
        tern_pool_upload(pool, resident, (size_t)count, sizeof *resident);
    TERN_TRY(pool->status);
    *table = (annealing_table){courses, time_origin, time_step};
    return TERN_OK;
}
