#ifndef TERN_MDLIB_BAROSTAT_KERNELS_H
#define TERN_MDLIB_BAROSTAT_KERNELS_H

#include <tern/barostat.h>

#include "core/random.h"
#include "gpu_utils/kernel.h"
#include "pbc/cell.h"

typedef struct barostat_args {
    tern_barostat_options options;
    const tern_lattice *lattice;
    tern_step step;
    const tern_stress *stress;
    tern_barostat_state *state;
    tern_faults *faults;
} barostat_args;

/* False for NaN too. */
TERN_INLINE bool factor_is_sound(double factor)
{
    return fabs(factor - 1.0) <= 0.1;
}

/* Each of these returns the factor for all lengths. */
TERN_INLINE double first_order_factor(const barostat_args *a)
{
    const tern_piston *p = &a->options.piston;
    const double mobility = p->compressibility[TERN_XX] * a->options.interval / p->time_constant;
    const double strain =
        mobility * (tensor_trace(a->stress->pressure) / 3.0 - p->pressure[TERN_XX]);
    if (p->kind == TERN_BAROSTAT_BERENDSEN)
        return 1.0 + strain / 3.0;
    random_stream stream = random_open(a->options.seed, RANDOM_BAROSTAT, a->step, 0);
    const double thermal =
        TERN_BOLTZMANN * p->temperature * TERN_BAR / triangular_determinant(&a->lattice->box);
    return exp((strain + sqrt(2.0 * thermal * mobility) * random_normal(&stream)) / 3.0);
}

/* The box keeps its shape, and its diagonal is driven by the pressure on the box's faces. Its
 * mass follows GROMACS's definition of tau-p. */
TERN_INLINE double parrinello_rahman_factor(const barostat_args *a)
{
    const tern_piston *p = &a->options.piston;
    const tern_triangular *box = &a->lattice->box, *inverse = &a->lattice->inverse;
    const double *pressure = a->stress->pressure, diagonal[3] = {box->xx, box->yy, box->zz};
    const double longest = fmax(diagonal[0], fmax(diagonal[1], diagonal[2]));
    const double inverse_mass = 4.0 * TERN_PI * TERN_PI * p->compressibility[TERN_XX] /
                                (3.0 * p->time_constant * p->time_constant * longest);
    const double on_x = inverse->xx * (pressure[TERN_XX] - p->pressure[TERN_XX]) +
                        inverse->yx * pressure[TERN_XY] + inverse->zx * pressure[TERN_XZ];
    const double on_y =
        inverse->yy * (pressure[TERN_YY] - p->pressure[TERN_XX]) + inverse->zy * pressure[TERN_YZ];
    const double on_z = inverse->zz * (pressure[TERN_ZZ] - p->pressure[TERN_XX]);
    const double push = triangular_determinant(box) *
                        (on_x / diagonal[0] + on_y / diagonal[1] + on_z / diagonal[2]) / 3.0;
    const double rate =
        a->state->box_velocity[0] / diagonal[0] + a->options.interval * inverse_mass * push;
    const double factor = 1.0 + a->options.interval * rate;
    if (!factor_is_sound(factor))
        return factor;
    a->state->energy = 0.0;
    for (int axis = 0; axis < 3; axis++) {
        const double velocity = a->state->box_velocity[axis] = rate * diagonal[axis];
        if (inverse_mass > 0.0)
            a->state->energy += 0.5 * velocity * velocity / (inverse_mass * TERN_BAR);
    }
    return factor;
}

TERN_INLINE void barostat_item(const barostat_args *a, int32_t i)
{
    (void)i;
    const tern_barostat_kind kind = a->options.piston.kind;
    const bool inertial = kind == TERN_BAROSTAT_PARRINELLO_RAHMAN;
    double exact = inertial ? parrinello_rahman_factor(a) : first_order_factor(a);
    const bool sound = factor_is_sound(exact);
    if (!sound) {
        fault_raise(a->faults, FAULT_SCALING);
        exact = 1.0;
    }
    const float factor = (float)exact, drag = inertial ? (float)(exact - 1.0) : 0.0f;
    const float slowing = kind == TERN_BAROSTAT_C_RESCALE ? (float)(1.0 / factor) : 1.0f;
    a->state->positions = triangular_diagonal(factor, factor, factor);
    a->state->velocities = triangular_diagonal(slowing, slowing, slowing);
    a->state->drag = triangular_diagonal(drag, drag, drag);
    if (sound && !inertial)
        a->state->energy -= 2.0 * (factor - 1.0) * tensor_trace(a->stress->virial) +
                            2.0 * (slowing - 1.0) * tensor_trace(a->stress->kinetic);
}
TERN_KERNEL(barostat);

#endif
