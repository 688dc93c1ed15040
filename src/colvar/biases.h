/* The energies of biases, and their forces on the variables. `state` is NULL where it must not
 * change. */
#ifndef TERN_COLVAR_BIASES_H
#define TERN_COLVAR_BIASES_H

#include "colvar/hills.h"

typedef struct bias_result {
    tern_bias_report report;
    double forces[MAX_AXES];
} bias_result;

TERN_INLINE void follow_waypoints(const bias_layout *b, int64_t step, tern_bias_report *report)
{
    const tern_waypoint *from = b->given.waypoints, *last = from + (b->given.waypoint_count - 1);
    while (from < last && from[1].step <= step && step > b->given.waypoints->step)
        from++;
    const tern_waypoint *to = from < last && step > from->step ? from + 1 : from;
    const double share =
        to == from ? 0.0 : (double)(step - from->step) / (double)(to->step - from->step);
    report->at = from->at + share * wrapped_if(b->periodic[0], to->at - from->at);
    report->strength = from->strength + share * (to->strength - from->strength);
}

TERN_INLINE void add_work(const bias_layout *b, double square, bias_result *r, double *state)
{
    double *last = state + b->state;
    if (last[STATE_BEGUN] != 0)
        last[STATE_WORK] +=
            0.5 * (last[STATE_FORCE] + r->forces[0]) *
                wrapped_if(b->periodic[0], r->report.at - last[STATE_AT]) +
            0.25 * (last[STATE_SQUARE] + square) * (r->report.strength - last[STATE_STRENGTH]);
    last[STATE_BEGUN] = 1.0;
    last[STATE_AT] = r->report.at, last[STATE_STRENGTH] = r->report.strength;
    last[STATE_FORCE] = r->forces[0], last[STATE_SQUARE] = square;
    r->report.work = last[STATE_WORK];
}

TERN_INLINE void restrain(const bias_layout *b, double value, int64_t step, bias_result *r,
                          double *state)
{
    const tern_bias *given = &b->given;
    if (given->waypoint_count > 0)
        follow_waypoints(b, step, &r->report);
    const double k = r->report.strength, off = wrapped_if(b->periodic[0], value - r->report.at);
    if (given->kind == TERN_BIAS_WALL) {
        const double depth = (given->side * off + given->offset) / given->scale;
        if (depth > 0) {
            r->report.energy = k * pow(depth, given->power);
            r->forces[0] = -given->side * given->power * r->report.energy / (depth * given->scale);
        }
        return;
    }
    const double d = given->side * off < 0 ? 0.0 : off;
    r->report.energy = (0.5 * k * d + given->slope) * d;
    r->forces[0] = given->side * off < 0 ? 0.0 : -k * d - given->slope;
    if (given->waypoint_count > 0 && state)
        add_work(b, d * d, r, state);
}

/* Returns a variable that is off the grid, or -1. */
TERN_INLINE int32_t climb_hills(const bias_layout *b, const tern_variable_report *variables,
                                int64_t step, bias_result *r, double *state)
{
    const tern_metadynamics *m = &b->given.hills;
    double at[MAX_AXES] = {0.0, 0.0}, slopes[MAX_AXES];
    for (int32_t k = 0; k < MAX_AXES && k < m->axis_count; k++) {
        const tern_grid_axis *axis = &m->axes[k];
        at[k] = variables[axis->variable].value;
        if (!b->periodic[k] && (at[k] < axis->low || at[k] > axis->high))
            return axis->variable;
    }
    if (!state)
        return -1;
    r->report.energy = read_grid(b, state, at, slopes);
    r->forces[0] = -slopes[0], r->forces[1] = -slopes[1];
    if (state[b->state + STATE_BEGUN] != 0 && step % m->interval == 0) {
        r->report.hills = 1.0;
        r->report.height =
            m->height * (m->tempering > 0 ? exp(-r->report.energy / m->tempering) : 1.0);
    }
    state[b->state + STATE_BEGUN] = 1.0;
    return -1;
}

#endif
