/* The grid of a metadynamics bias. Each point holds the bias and its slope along each axis. */
#ifndef TERN_COLVAR_HILLS_H
#define TERN_COLVAR_HILLS_H

#include "colvar/layout.h"

/* The exponent at which a hill ends. */
#define HILL_END 6.25

TERN_INLINE double grid_spacing(const tern_grid_axis *axis)
{
    return (axis->high - axis->low) / axis->bins;
}

TERN_INLINE size_t grid_point(const bias_layout *b, int32_t first, int32_t second)
{
    const size_t point = (size_t)second * (size_t)grid_points(b, 0) + (size_t)first;
    return b->state + STATE_GRID + point * (size_t)(1 + b->given.hills.axis_count);
}

/* The cubic Hermite weights of a point's value and slope, and their own slopes. */
typedef struct corner_weights {
    int32_t point;
    double of_value, of_slope, value_rate, slope_rate;
} corner_weights;

TERN_INLINE corner_weights weigh_corner(const bias_layout *b, int32_t axis, double at, int upper)
{
    const corner_weights absent = {0, upper ? 0.0 : 1.0, 0.0, 0.0, 0.0};
    if (axis >= b->given.hills.axis_count)
        return absent;
    const tern_grid_axis *a = &b->given.hills.axes[axis];
    const double spacing = grid_spacing(a), bins = (at - a->low) / spacing;
    const int32_t lower = (int32_t)fmin(fmax(bins, 0.0), a->bins - 1.0);
    const double t = upper ? lower + 1.0 - bins : bins - lower, way = upper ? -1.0 : 1.0;
    const corner_weights weights = {(lower + upper) % grid_points(b, axis),
                                    (1 + 2 * t) * (1 - t) * (1 - t),
                                    way * spacing * t * (1 - t) * (1 - t),
                                    way * 6 * t * (t - 1) / spacing, (1 - t) * (1 - 3 * t)};
    return weights;
}

/* Bicubic interpolation. As in PLUMED, a point's mixed derivative is that of a product of two
 * functions, and its slopes are left out where the bias is next to nothing. */
TERN_INLINE double read_grid(const bias_layout *b, const double *state, const double *at,
                             double *slopes)
{
    double sum = slopes[0] = slopes[1] = 0.0;
    TERN_UNROLL
    for (int corner = 0; corner < 4; corner++) {
        const corner_weights p = weigh_corner(b, 0, at[0], corner % 2);
        const corner_weights q = weigh_corner(b, 1, at[1], corner / 2);
        const double *point = state + grid_point(b, p.point, q.point), value = point[0];
        const double per_value = fabs(value) < 1e-7 ? 0.0 : 1.0 / value;
        const double along_p = point[1] * per_value;
        const double along_q = b->given.hills.axis_count > 1 ? point[2] * per_value : 0.0;
        const double first = p.of_value + along_p * p.of_slope;
        const double second = q.of_value + along_q * q.of_slope;
        sum += value * first * second;
        slopes[0] += value * (p.value_rate + along_p * p.slope_rate) * second;
        slopes[1] += value * first * (q.value_rate + along_q * q.slope_rate);
    }
    return sum;
}

typedef struct hill_args {
    bias_layout bias;
    double *state;
    double centre[MAX_AXES], widths[MAX_AXES], height;
    int32_t spans[MAX_AXES]; /* grid points that it may reach */
    /* If not NULL, these give the centre and the height. */
    const tern_variable_report *variables;
    const tern_bias_report *report;
    const tern_faults *faults;
} hill_args;

/* One of the points within the spans. */
TERN_INLINE void hill_item(const hill_args *a, int32_t item)
{
    const bias_layout *b = &a->bias;
    const tern_metadynamics *m = &b->given.hills;
    if (a->faults->first != FAULT_NONE || (a->report && a->report->hills == 0))
        return;
    int32_t points[MAX_AXES] = {item % a->spans[0], item / a->spans[0]};
    double scaled[MAX_AXES] = {0.0, 0.0};
    for (int32_t k = 0; k < MAX_AXES && k < m->axis_count; k++) {
        const tern_grid_axis *axis = &m->axes[k];
        const int32_t count = grid_points(b, k);
        const double spacing = grid_spacing(axis);
        const double centre = wrapped_if(
            b->periodic[k], a->report ? a->variables[axis->variable].value : a->centre[k]);
        const int32_t nearest =
            (int32_t)fmin(fmax((centre - axis->low) / spacing, 0.0), 1.0 * count);
        if (a->spans[k] < count)
            points[k] += nearest - a->spans[k] / 2;
        if (b->periodic[k])
            points[k] = (points[k] + count) % count;
        else if (points[k] < 0 || points[k] >= count)
            return;
        scaled[k] =
            wrapped_if(b->periodic[k], axis->low + points[k] * spacing - centre) / a->widths[k];
    }
    const double exponent = 0.5 * (scaled[0] * scaled[0] + scaled[1] * scaled[1]);
    if (!(exponent < HILL_END))
        return;
    const double last = exp(-HILL_END), bell = exp(-exponent);
    const double height = (a->report ? a->report->height : a->height) / (1.0 - last);
    double *point = a->state + grid_point(b, points[0], points[1]);
    point[0] += height * (bell - last);
    for (int32_t k = 0; k < MAX_AXES && k < m->axis_count; k++)
        point[1 + k] -= height * bell * scaled[k] / a->widths[k];
}
TERN_KERNEL(hill);

#endif
