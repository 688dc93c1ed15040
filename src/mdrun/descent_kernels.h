/* The two minimisers as one state machine on the device. Every round is the same: move from the
 * best point along a direction, compute the forces, sum over them, decide, and keep the point if
 * it is taken. So the host queues rounds without knowing their results. */
#ifndef TERN_MDRUN_DESCENT_KERNELS_H
#define TERN_MDRUN_DESCENT_KERNELS_H

#include "core/vec.h"
#include "gpu_utils/kernel.h"
#include "mdrun/plan.h"
#include "mdrun/state.h"

/* Sums go over fixed shares of the atoms and then over the shares, so their bits repeat. */
enum { DESCENT_SHARES = 1024, MAX_LINE_TRIES = 12 };

/* Constrained forces are probed with moves of up to this length, nm. */
#define PROBE_LENGTH 0.002f

typedef enum descent_outcome {
    DESCENT_RUNNING,
    DESCENT_CONVERGED,
    DESCENT_STALLED,
    DESCENT_OUT_OF_STEPS
} descent_outcome;

typedef struct force_summary {
    double squares, along_direction, along_best; /* sums of f.f, f.direction and f.best f */
    double largest, longest_direction;           /* squared */
    int32_t atom;                                /* with the largest force */
} force_summary;

/* A point on the line, as a multiple of the direction, and the energy's slope there. */
typedef struct line_point {
    double at, slope;
} line_point;

typedef struct descent_state {
    /* For the host. */
    int64_t step;
    double time;
    step_plan plan; /* the output of this round */
    descent_outcome outcome;
    double energy; /* at the best point */
    force_summary best;

    int64_t rounds, taken_count;
    bool taken;                /* in this round */
    double at;                 /* where the next round goes */
    double move;               /* steepest descent: that of the atom with the largest force, nm */
    double memory;             /* the share of the old direction in the new */
    double first_slope, reach; /* the line's slope at its start, and how far it may be followed */
    line_point low, high;      /* that enclose the minimum; `high` is at 0 until there is one */
    int32_t tries;
    float probe; /* the move per force with which constraints are probed */
} descent_state;

typedef struct descent_args {
    descent_state *state;
    force_summary *shares;
    run_state *run;
    tern_faults *faults;
    int32_t atom_count;
    bool conjugate;
    tern_minimiser settings;
    tern_intervals every;
    int64_t max_steps; /* negative: no limit */
    float force_cap;   /* if positive, larger forces give a direction of this length */
    float time_step;   /* of the constraint solver: a move is a velocity times this */
    float sign;        /* of the probe */
    tern_vec3 *x, *v, *f, *best_x, *best_f, *direction;
    tern_vec3 *probe_x, *probe_v[2];
    tern_constraint_sums *probe_sums; /* two */
} descent_args;

typedef descent_args propose_args, summarise_args, size_probe_args, probe_args, project_args,
    decide_args, keep_args;

TERN_INLINE void propose_item(const descent_args *a, int32_t atom)
{
    a->x[atom] = a->best_x[atom];
    a->v[atom] = vec3_scale(a->direction[atom], (float)a->state->at / a->time_step);
}
TERN_KERNEL(propose);

TERN_INLINE double wide_dot(tern_vec3 a, tern_vec3 b)
{
    return (double)a.x * b.x + (double)a.y * b.y + (double)a.z * b.z;
}

TERN_INLINE void summary_add(force_summary *sum, const force_summary *term)
{
    sum->squares += term->squares;
    sum->along_direction += term->along_direction;
    sum->along_best += term->along_best;
    sum->longest_direction = fmax(sum->longest_direction, term->longest_direction);
    if (term->largest > sum->largest)
        sum->largest = term->largest, sum->atom = term->atom;
}

TERN_INLINE void summarise_item(const descent_args *a, int32_t share)
{
    force_summary sum = {0.0, 0.0, 0.0, 0.0, 0.0, 0};
    for (int32_t atom = share; atom < a->atom_count; atom += DESCENT_SHARES) {
        const tern_vec3 f = a->f[atom], d = a->direction[atom];
        const force_summary term = {wide_dot(f, f), wide_dot(f, d), wide_dot(f, a->best_f[atom]),
                                    wide_dot(f, f), wide_dot(d, d), atom};
        summary_add(&sum, &term);
    }
    a->shares[share] = sum;
}
TERN_KERNEL(summarise);

TERN_INLINE force_summary summary_total(const descent_args *a)
{
    force_summary sum = a->shares[0];
    for (int32_t share = 1; share < DESCENT_SHARES; share++)
        summary_add(&sum, &a->shares[share]);
    return sum;
}

/* The force that constraints leave is the move that they let through. The difference of a move
 * forwards and one backwards is free of their curvature and of the error that they had before. */
TERN_INLINE void size_probe_item(const descent_args *a, int32_t i)
{
    (void)i;
    a->state->probe = (float)(PROBE_LENGTH / fmax(sqrt(summary_total(a).largest), 1e-6));
}
TERN_KERNEL(size_probe);

TERN_INLINE void probe_item(const descent_args *a, int32_t atom)
{
    a->probe_x[atom] = a->x[atom];
    (a->sign > 0 ? a->probe_v[0] : a->probe_v[1])[atom] =
        vec3_scale(a->f[atom], a->sign * a->state->probe / a->time_step);
}
TERN_KERNEL(probe);

TERN_INLINE void project_item(const descent_args *a, int32_t atom)
{
    const float scale = 0.5f * a->time_step / a->state->probe;
    a->f[atom] = vec3_scale(vec3_sub(a->probe_v[0][atom], a->probe_v[1][atom]), scale);
    for (int k = 0; atom == 0 && k < TERN_COMPONENTS; k++) {
        const double difference =
            fixed_to_double(a->probe_sums[0].virial[k] - a->probe_sums[1].virial[k]);
        a->run->constraints.virial[k] = 0;
        sum_add(&a->run->constraints.virial[k], difference * scale * a->time_step, a->faults);
    }
}
TERN_KERNEL(project);

/* Moves that lower the energy grow by a fifth, and others are halved, as in GROMACS. */
TERN_INLINE void steepest_decide(const descent_args *a, descent_state *s, double energy,
                                 const force_summary *found)
{
    s->step = s->rounds;
    s->taken = s->rounds == 0 || energy < s->energy;
    s->move = s->rounds == 0 ? a->settings.first_move : fmin(s->move * (s->taken ? 1.2 : 0.5), 0.5);
    const double largest = sqrt(s->taken ? found->largest : s->best.largest);
    s->at = s->move / fmax(a->force_cap > 0 ? fmin(largest, (double)a->force_cap) : largest, 1e-30);
    if (s->move < 1e-6)
        s->outcome = DESCENT_STALLED;
}

/* Polak and Ribiere's direction, with a first step that expects as much gain as the last. */
TERN_INLINE void begin_line(const descent_args *a, descent_state *s, const force_summary *found,
                            bool restart)
{
    const int32_t interval = a->settings.restart_interval;
    const double gain = s->at * s->first_slope, largest = fmax(sqrt(found->largest), 1e-30);
    s->memory = restart || (interval > 0 && s->step % interval == 0)
                    ? 0.0
                    : fmax((found->squares - found->along_best) / s->best.squares, 0.0);
    if (s->memory * found->along_direction < -0.5 * found->squares)
        s->memory = 0.0;
    s->first_slope = -fmax(found->squares + s->memory * found->along_direction, 1e-60);
    s->reach = 0.2 / (largest + s->memory * sqrt(found->longest_direction));
    s->at = fmin(restart ? a->settings.first_move / largest : gain / s->first_slope, s->reach);
    s->low.at = s->high.at = 0.0;
    s->low.slope = s->first_slope;
    s->tries = 0;
}

/* A secant step on the slope, kept well inside what is known to hold the minimum. */
TERN_INLINE void narrow_line(descent_state *s, line_point here, bool lower)
{
    const line_point before = s->low;
    if (lower && here.slope < 0.0)
        s->low = here;
    else
        s->high = here;
    if (s->high.at == 0.0) {
        const double ahead = here.slope > before.slope
                                 ? here.slope * (before.at - here.at) / (here.slope - before.slope)
                                 : here.at;
        s->at = fmin(here.at + fmin(ahead, 3.0 * here.at), s->reach);
        return;
    }
    const double share = s->high.slope > 0.0 ? s->low.slope / (s->low.slope - s->high.slope) : 0.3;
    s->at = s->low.at + fmin(fmax(share, 0.1), 0.9) * (s->high.at - s->low.at);
}

TERN_INLINE void conjugate_decide(const descent_args *a, descent_state *s, double energy,
                                  const force_summary *found)
{
    /* Slopes are still good where the energy's changes drown in its rounding. */
    const bool lower = energy < s->energy + 2e-7 * fabs(s->energy);
    const line_point here = {s->at, isfinite(energy) ? -found->along_direction : 0.0};
    const bool flat = fabs(here.slope) <= -0.2 * s->first_slope;
    const bool far = here.slope < 0.0 && here.at >= s->reach;
    s->taken = s->rounds == 0 || (lower && (flat || far)) ||
               (energy < s->energy && s->tries >= MAX_LINE_TRIES / 2);
    if (s->taken) {
        s->step = s->taken_count;
        begin_line(a, s, found, s->rounds == 0);
    } else if (++s->tries < MAX_LINE_TRIES) {
        narrow_line(s, here, lower);
    } else if (s->memory > 0.0) {
        begin_line(a, s, &s->best, true);
    } else {
        s->outcome = DESCENT_STALLED;
    }
}

TERN_INLINE step_plan descent_output(const descent_args *a, const descent_state *s)
{
    const tern_intervals *every = &a->every;
    const bool edge = s->step == 0 || s->outcome != DESCENT_RUNNING;
    const int64_t count = a->conjugate ? s->step : s->taken_count;
    step_plan plan = 0;
    if (!a->conjugate || edge || (every->energies > 0 && count % every->energies == 0))
        plan |= PLAN_WRITE_ENERGIES;
    if (!a->conjugate || edge || (every->log > 0 && count % every->log == 0))
        plan |= PLAN_WRITE_LOG;
    if (every->positions > 0 && count % every->positions == 0)
        plan |= PLAN_WRITE_X;
    if (every->forces > 0 && count % every->forces == 0)
        plan |= PLAN_WRITE_F;
    return plan;
}

/* A move that ends out of the forces' or the constraints' range only counts as a bad one. Other
 * faults, and any at the start, stop the machine for the host. */
TERN_INLINE void decide_item(const descent_args *a, int32_t i)
{
    (void)i;
    descent_state s = *a->state;
    const uint32_t fault = a->faults->first;
    const bool bad = fault != FAULT_NONE;
    a->state->taken = false, a->state->plan = 0;
    if (bad && (s.rounds == 0 || fault == FAULT_LIST_OVERFLOW || fault == FAULT_BOX))
        return;
    a->faults->first = FAULT_NONE;
    if (bad)
        *a->faults->alarm = 0;
    if (s.outcome != DESCENT_RUNNING)
        return;
    const double energy =
        bad ? (double)INFINITY : a->run->ledger.quantities[QUANTITY_POTENTIAL].value;
    const force_summary found = summary_total(a);
    if (a->conjugate)
        conjugate_decide(a, &s, energy, &found);
    else
        steepest_decide(a, &s, energy, &found);
    s.rounds++;
    s.time = (double)s.step;
    if (s.taken)
        s.energy = energy, s.best = found, s.taken_count++;
    if (sqrt(s.best.largest) < a->settings.force_tolerance)
        s.outcome = DESCENT_CONVERGED;
    else if (a->max_steps >= 0 && s.step >= a->max_steps)
        s.outcome = DESCENT_OUT_OF_STEPS;
    s.plan = s.taken ? descent_output(a, &s) : 0;
    *a->state = s;
}
TERN_KERNEL(decide);

TERN_INLINE void keep_item(const descent_args *a, int32_t atom)
{
    const descent_state *s = a->state;
    if (s->taken) {
        a->best_x[atom] = a->x[atom];
        a->best_f[atom] = a->f[atom];
    } else if (s->tries > 0 || s->memory > 0.0) { /* else the line was begun again */
        return;
    }
    const tern_vec3 f = a->best_f[atom];
    const float size = sqrtf(vec3_norm2(f));
    const float scale = a->force_cap > 0 && size > a->force_cap ? a->force_cap / size : 1.0f;
    a->direction[atom] =
        vec3_add_scaled(vec3_scale(f, scale), a->direction[atom], (float)s->memory);
}
TERN_KERNEL(keep);

#endif
