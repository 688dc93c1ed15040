/* Bath temperatures that follow the step number. */
#ifndef TERN_MDLIB_ANNEALING_H
#define TERN_MDLIB_ANNEALING_H

#include <tern/parameters.h>

#include "core/random.h"
#include "gpu_utils/kernel.h"
#include "gpu_utils/pool.h"

typedef struct annealing_table {
    const tern_annealing *baths; /* in context memory, as are their points; NULL for none */
    double time_origin, time_step;
} annealing_table;

/* Checks the courses of `count` baths and uploads them into `pool`. */
TERN_C_LINKAGE tern_status tern_annealing_table(tern_pool *pool, const tern_annealing *baths,
                                                int32_t count, double time_origin, double time_step,
                                                annealing_table *table);

TERN_INLINE double annealing_interpolate(const tern_annealing *course, double time)
{
    const double *times = course->times, *values = course->temperatures;
    const int32_t last = course->point_count - 1;
    if (course->periodic && times[last] > 0.0) {
        time = fmod(time, times[last]);
        if (times[last] - time < 1e-5) /* a rounding short of the next period */
            time = 0.0;
    }
    for (int32_t k = 0; k < last; k++) {
        const double span = times[k + 1] - times[k];
        if (time <= times[k + 1])
            return span > 0.0 ? values[k] + (values[k + 1] - values[k]) * (time - times[k]) / span
                              : values[k + 1];
    }
    return values[last];
}

/* `constant` is the temperature of a bath that is not annealed. */
TERN_INLINE double annealed_temperature(const annealing_table *table, int32_t bath, tern_step step,
                                        double constant)
{
    if (!table->baths || table->baths[bath].point_count == 0)
        return constant;
    const double time = table->time_origin + table->time_step * (double)step_number(step);
    return fmax(annealing_interpolate(&table->baths[bath], time), 0.0);
}

#endif
