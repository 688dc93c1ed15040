/* Triangular matrices are arrays by tern_component here, with TERN_XY for yx and so on. */
#ifndef TERN_MDLIB_BAROSTAT_KERNELS_H
#define TERN_MDLIB_BAROSTAT_KERNELS_H

#include <tern/barostat.h>

#include "mdlib/annealing.h"
#include "pbc/cell.h"

typedef struct barostat_args {
    tern_barostat_options options; /* with the piston in full */
    annealing_table annealing;
    const tern_lattice *lattice;
    tern_step step;
    const tern_stress *stress;
    tern_barostat_state *state;
    tern_faults *faults;
} barostat_args;

/* Fills in the elements that the kind of coupling implies. */
TERN_INLINE tern_piston piston_in_full(tern_piston p)
{
    for (int k = TERN_YY; k < TERN_COMPONENTS && p.coupling != TERN_COUPLING_ANISOTROPIC; k++) {
        if (k == TERN_ZZ && p.coupling != TERN_COUPLING_ISOTROPIC)
            continue;
        p.pressure[k] = k <= TERN_ZZ ? p.pressure[TERN_XX] : 0.0;
        p.compressibility[k] = k <= TERN_ZZ ? p.compressibility[TERN_XX] : 0.0;
    }
    return p;
}

TERN_INLINE bool has_off_diagonal(const double *m)
{
    return m[TERN_XY] != 0.0 || m[TERN_XZ] != 0.0 || m[TERN_YZ] != 0.0;
}

TERN_INLINE bool piston_keeps_shape(const tern_piston *p)
{
    return p->coupling == TERN_COUPLING_ISOTROPIC || p->coupling == TERN_COUPLING_SEMI_ISOTROPIC;
}

TERN_INLINE void triangular_unpack(tern_triangular m, double *out)
{
    out[TERN_XX] = m.xx, out[TERN_YY] = m.yy, out[TERN_ZZ] = m.zz;
    out[TERN_XY] = m.yx, out[TERN_XZ] = m.zx, out[TERN_YZ] = m.zy;
}

/* Adds `unit` to the diagonal. */
TERN_INLINE tern_triangular triangular_pack(const double *m, double unit)
{
    const tern_triangular packed = {(float)(unit + m[TERN_XX]), (float)m[TERN_XY],
                                    (float)m[TERN_XZ],          (float)(unit + m[TERN_YY]),
                                    (float)m[TERN_YZ],          (float)(unit + m[TERN_ZZ])};
    return packed;
}

/* The pressure along an axis, averaged with the axes that it is tied to. */
TERN_INLINE double tied_mean(tern_coupling coupling, const double *diagonal, int axis)
{
    if (coupling == TERN_COUPLING_ISOTROPIC)
        return tensor_trace(diagonal) / 3.0;
    const bool in_base = coupling != TERN_COUPLING_ANISOTROPIC && axis < TERN_ZZ;
    return in_base ? 0.5 * (diagonal[TERN_XX] + diagonal[TERN_YY]) : diagonal[axis];
}

/* Each barostat gives the strain of the box: its matrix less the unit one. */
TERN_INLINE void berendsen_strain(const barostat_args *a, double *strain)
{
    const tern_piston *p = &a->options.piston;
    const double *pressure = a->stress->pressure, share = a->options.interval / p->time_constant;
    for (int k = 0; k < TERN_COMPONENTS; k++) {
        const double excess =
            (k <= TERN_ZZ ? tied_mean(p->coupling, pressure, k) : pressure[k]) - p->pressure[k];
        strain[k] = (k <= TERN_ZZ ? 1.0 : 2.0) * share * p->compressibility[k] * excess / 3.0;
    }
    if (p->coupling != TERN_COUPLING_SURFACE_TENSION)
        return;
    /* The tension is the one that is expected once the height has changed. */
    const double relief = p->compressibility[TERN_ZZ] > 0.0
                              ? share * (pressure[TERN_ZZ] - p->pressure[TERN_ZZ])
                              : 0.0;
    strain[TERN_ZZ] = p->compressibility[TERN_ZZ] * relief;
    const double height = a->lattice->box.zz * (1.0 + strain[TERN_ZZ]);
    const double target = pressure[TERN_ZZ] - relief - p->pressure[TERN_XX] / height;
    strain[TERN_XX] = strain[TERN_YY] = 0.5 * share * p->compressibility[TERN_XX] *
                                        (tied_mean(p->coupling, pressure, TERN_XX) - target);
}

/* Axes that are tied together share one random number. */
TERN_INLINE void c_rescale_strain(const barostat_args *a, double *strain)
{
    const tern_piston *p = &a->options.piston;
    const tern_triangular *box = &a->lattice->box;
    random_stream stream = random_open(a->options.seed, RANDOM_BAROSTAT, a->step, 0);
    const double thermal = TERN_BOLTZMANN *
                           annealed_temperature(&a->annealing, 0, a->step, p->temperature) *
                           TERN_BAR / triangular_determinant(box);
    for (int first = 0, tied = p->coupling == TERN_COUPLING_ISOTROPIC ? 3 : 2; first < 3;
         first += tied, tied = 1) {
        const double mobility =
            p->compressibility[first] * a->options.interval / (3.0 * p->time_constant);
        const double target = p->coupling == TERN_COUPLING_SURFACE_TENSION && first == 0
                                  ? p->pressure[TERN_ZZ] - p->pressure[TERN_XX] / box->zz
                                  : p->pressure[first];
        const double drift =
            mobility * (tied_mean(p->coupling, a->stress->pressure, first) - target);
        const double noise = sqrt(2.0 * thermal * mobility / tied) * random_normal(&stream);
        for (int axis = first; axis < first + tied; axis++)
            strain[axis] = expm1(drift + noise);
    }
}

/* The box's mass follows GROMACS's definition of tau-p. */
TERN_INLINE double box_inverse_mass(const tern_piston *p, const tern_triangular *box, int k)
{
    const double longest = fmaxf(box->xx, fmaxf(box->yy, box->zz));
    return 4.0 * TERN_PI * TERN_PI * p->compressibility[k] /
           (3.0 * p->time_constant * p->time_constant * longest);
}

/* Takes a piston in full. */
TERN_INLINE double box_kinetic_energy(const tern_piston *p, const tern_triangular *box,
                                      const double *velocity)
{
    double energy = 0.0;
    for (int k = 0; k < TERN_COMPONENTS; k++)
        if (p->compressibility[k] > 0.0)
            energy += 0.5 * velocity[k] * velocity[k] / (box_inverse_mass(p, box, k) * TERN_BAR);
    return energy;
}

/* The excess pressure on the box's faces, over their distances. What would turn the box is added
 * to the element opposite. */
TERN_INLINE void face_pressures(const barostat_args *a, const double *box, double *push)
{
    const tern_piston *p = &a->options.piston;
    const tern_triangular *inverse = &a->lattice->inverse;
    const double *pressure = a->stress->pressure;
    double e[TERN_COMPONENTS];
    for (int k = 0; k < TERN_COMPONENTS; k++)
        e[k] = pressure[k] - p->pressure[k];
    /* GROMACS divides the tension by the length along each axis here, not by the height. */
    for (int k = 0; k < TERN_ZZ && p->coupling == TERN_COUPLING_SURFACE_TENSION; k++)
        e[k] = tied_mean(p->coupling, pressure, k) - pressure[TERN_ZZ] + p->pressure[k] / box[k];
    const double on_x[3] = {
        inverse->xx * e[TERN_XX] + inverse->yx * e[TERN_XY] + inverse->zx * e[TERN_XZ],
        inverse->xx * e[TERN_XY] + inverse->yx * e[TERN_YY] + inverse->zx * e[TERN_YZ],
        inverse->xx * e[TERN_XZ] + inverse->yx * e[TERN_YZ] + inverse->zx * e[TERN_ZZ]};
    push[TERN_XX] = on_x[0];
    push[TERN_YY] = inverse->yy * e[TERN_YY] + inverse->zy * e[TERN_YZ];
    push[TERN_ZZ] = inverse->zz * e[TERN_ZZ];
    push[TERN_XY] = on_x[1] + inverse->yy * e[TERN_XY] + inverse->zy * e[TERN_XZ];
    push[TERN_XZ] = on_x[2] + inverse->zz * e[TERN_XZ];
    push[TERN_YZ] = inverse->yy * e[TERN_YZ] + inverse->zy * e[TERN_ZZ] + inverse->zz * e[TERN_YZ];
}

/* Gives the box's new velocity too. */
TERN_INLINE void parrinello_rahman_strain(const barostat_args *a, double *strain, double *v)
{
    const tern_piston *p = &a->options.piston;
    const tern_triangular *box = &a->lattice->box;
    const double interval = a->options.interval;
    double b[TERN_COMPONENTS], push[TERN_COMPONENTS];
    triangular_unpack(*box, b);
    face_pressures(a, b, push);
    const double relative[3] = {push[0] / b[0], push[1] / b[1], push[2] / b[2]};
    for (int k = 0; k < TERN_COMPONENTS; k++) {
        const double force = triangular_determinant(box) *
                             (k <= TERN_ZZ ? b[k] * tied_mean(p->coupling, relative, k) : push[k]);
        v[k] = a->state->box_velocity[k] + interval * box_inverse_mass(p, box, k) * force;
    }
    if (piston_keeps_shape(p)) {
        const double base = v[TERN_XX] / b[TERN_XX];
        for (int k = 0; k < TERN_COMPONENTS; k++) {
            const double rate =
                k == TERN_ZZ && p->coupling != TERN_COUPLING_ISOTROPIC ? v[k] / b[k] : base;
            v[k] = rate * b[k];
            strain[k] = k <= TERN_ZZ ? interval * rate : 0.0;
        }
        return;
    }
    /* The solution of box strain = interval velocity. */
    for (int axis = 0; axis < 3; axis++)
        strain[axis] = interval * v[axis] / b[axis];
    strain[TERN_XY] = (interval * v[TERN_XY] - b[TERN_XY] * strain[TERN_XX]) / b[TERN_YY];
    strain[TERN_YZ] = (interval * v[TERN_YZ] - b[TERN_YZ] * strain[TERN_YY]) / b[TERN_ZZ];
    strain[TERN_XZ] =
        (interval * v[TERN_XZ] - b[TERN_XZ] * strain[TERN_XX] - b[TERN_YZ] * strain[TERN_XY]) /
        b[TERN_ZZ];
}

/* The first-order change of an energy under a matrix, from its virial or kinetic tensor. */
TERN_INLINE double strain_work(tern_triangular matrix, const double *tensor)
{
    double m[TERN_COMPONENTS], work = 0.0;
    triangular_unpack(matrix, m);
    for (int k = 0; k < TERN_COMPONENTS; k++)
        work += 2.0 * (m[k] - (k <= TERN_ZZ ? 1.0 : 0.0)) * tensor[k];
    return work;
}

TERN_INLINE void barostat_item(const barostat_args *a, int32_t i)
{
    (void)i;
    const tern_piston *p = &a->options.piston;
    tern_barostat_state *s = a->state;
    double strain[TERN_COMPONENTS] = {0}, velocity[TERN_COMPONENTS] = {0};
    if (p->kind == TERN_BAROSTAT_BERENDSEN)
        berendsen_strain(a, strain);
    else if (p->kind == TERN_BAROSTAT_C_RESCALE)
        c_rescale_strain(a, strain);
    else
        parrinello_rahman_strain(a, strain, velocity);
    s->positions = s->box = s->velocities = triangular_diagonal(1.0f, 1.0f, 1.0f);
    s->drag = triangular_diagonal(0.0f, 0.0f, 0.0f);
    for (int k = 0; k < TERN_COMPONENTS; k++) {
        if (!(fabs(strain[k]) <= 0.1)) {
            fault_raise(a->faults, FAULT_SCALING);
            return;
        }
    }
    s->box = triangular_pack(strain, 1.0);
    if (!has_off_diagonal(p->compressibility))
        strain[TERN_XY] = strain[TERN_XZ] = strain[TERN_YZ] = 0.0;
    s->positions = triangular_pack(strain, 1.0);
    if (p->kind == TERN_BAROSTAT_C_RESCALE)
        s->velocities = triangular_diagonal(1.0f / s->box.xx, 1.0f / s->box.yy, 1.0f / s->box.zz);
    if (p->kind != TERN_BAROSTAT_PARRINELLO_RAHMAN) {
        s->energy -= strain_work(s->positions, a->stress->virial) +
                     strain_work(s->velocities, a->stress->kinetic);
        return;
    }
    s->drag = triangular_pack(strain, 0.0);
    s->energy = box_kinetic_energy(p, &a->lattice->box, velocity);
    for (int k = 0; k < TERN_COMPONENTS; k++)
        s->box_velocity[k] = velocity[k];
}
TERN_KERNEL(barostat);

#endif
