/* The slopes that come from masses and from the lengths of constraints. */
#ifndef TERN_ALCHEMY_INERTIA_KERNELS_H
#define TERN_ALCHEMY_INERTIA_KERNELS_H

#include "alchemy/view.h"

typedef struct mass_change {
    int32_t atom;
    float change;
} mass_change;

typedef struct mass_slopes_args {
    const mass_change *changes;
    const tern_vec3 *v;
    double weight;
    tern_sum *sum;
    tern_faults *faults;
} mass_slopes_args;

TERN_INLINE void mass_slopes_item(const mass_slopes_args *a, int32_t item)
{
    const mass_change m = a->changes[item];
    sum_add(a->sum, 0.5 * a->weight * m.change * vec3_norm2(a->v[m.atom]), a->faults);
}
TERN_KERNEL(mass_slopes);

/* A perturbed constraint, or one near it. Its last members are room to work in. */
typedef struct held_bond {
    int32_t atoms[2], places[2];
    double inverse_masses[2], length, change;
    double along[3], pushed;
} held_bond;

typedef struct constraint_slopes_args {
    tern_slots slots;
    const int32_t *first_bond; /* per cluster, and one more */
    held_bond *bonds;
    double (*moves)[3]; /* per place */
    const tern_vec3 *v;
    double time_step;
    tern_sum *sum;
} constraint_slopes_args;

TERN_INLINE void begin_bond(const constraint_slopes_args *a, held_bond *b)
{
    const double dt = a->time_step;
    tern_vec3 x[2];
    for (int end = 0; end < 2; end++) {
        const int32_t slot = a->slots.place[b->atoms[end]].slot;
        const tern_vec3 v = a->v[b->atoms[end]], f = slots_force(&a->slots, slot);
        const double kick = dt * b->inverse_masses[end];
        double *move = a->moves[b->places[end]];
        move[0] = dt * (v.x + kick * f.x), move[1] = dt * (v.y + kick * f.y);
        move[2] = dt * (v.z + kick * f.z), x[end] = slots_position(&a->slots, slot);
    }
    const tern_vec3 d = lattice_between(a->slots.lattice, x[0], x[1]);
    b->along[0] = d.x, b->along[1] = d.y, b->along[2] = d.z, b->pushed = 0.0;
}

/* Returns the relative error of the squared length that it has corrected. */
TERN_INLINE double shake_bond(const constraint_slopes_args *a, held_bond *b)
{
    double *first = a->moves[b->places[0]], *second = a->moves[b->places[1]];
    double length2 = 0.0, overlap = 0.0;
    for (int k = 0; k < 3; k++) {
        const double d = b->along[k] + first[k] - second[k];
        length2 += d * d, overlap += d * b->along[k];
    }
    const double lack = b->length * b->length - length2;
    const double push = lack / (2.0 * overlap * (b->inverse_masses[0] + b->inverse_masses[1]));
    for (int k = 0; k < 3; k++) {
        first[k] += push * b->inverse_masses[0] * b->along[k];
        second[k] -= push * b->inverse_masses[1] * b->along[k];
    }
    b->pushed += push;
    return fabs(lack) / (b->length * b->length);
}

/* A slope is the constraint's force times its change of length. The update keeps no such forces, so
 * an item finds those of one cluster by SHAKE, from the step's forces and the last half step. */
TERN_INLINE void constraint_slopes_item(const constraint_slopes_args *a, int32_t cluster)
{
    held_bond *const first = a->bonds + a->first_bond[cluster];
    held_bond *const end = a->bonds + a->first_bond[cluster + 1];
    for (held_bond *b = first; b < end; b++)
        begin_bond(a, b);
    double error = 1.0, slope = 0.0;
    for (int sweep = 0; sweep < 1000 && error > 1e-8; sweep++) {
        error = 0.0;
        for (held_bond *b = first; b < end; b++)
            error = fmax(error, shake_bond(a, b));
    }
    for (const held_bond *b = first; b < end; b++)
        slope += b->pushed * b->length * b->change;
    sum_add(a->sum, slope / (a->time_step * a->time_step), a->slots.faults);
}
TERN_KERNEL(constraint_slopes);

#endif
