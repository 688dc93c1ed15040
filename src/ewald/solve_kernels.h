/* The convolution in reciprocal space, and the small kernels around it. */
#ifndef TERN_EWALD_SOLVE_KERNELS_H
#define TERN_EWALD_SOLVE_KERNELS_H

#include "fft/fft.h"
#include "gpu_utils/kernel.h"
#include "topology/split.h"
#include "workspace/slots.h"

/* The virial, then the energy. */
enum { SOLVE_ENERGY = TERN_COMPONENTS, SOLVE_SUMS };

typedef struct solve_args {
    const tern_lattice *lattice;
    tern_complex *spectrum;
    float *influence;
    /* The box that the influence function is for. Gathering, which comes later, updates it. */
    const tern_triangular *influence_box;
    const float *deconvolution[3];
    int32_t size[3];
    tern_split split;
    const tern_vec4 *shares; /* of a polynomial split */
    float prefactor, sign;
    tern_sum *sums;
} solve_args;

TERN_INLINE bool same_box(const tern_triangular *a, const tern_triangular *b)
{
    return (a->xx == b->xx) & (a->yx == b->yx) & (a->zx == b->zx) & (a->yy == b->yy) &
           (a->zy == b->zy) & (a->zz == b->zz);
}

/* The highest wave along an axis has no sign, which matters in a triclinic box. Two conjugate
 * points must take the same wave, because cuFFT is defined for Hermitian spectra only. */
TERN_INLINE void first_of_conjugates(const int32_t *size, int32_t *x, int32_t *y)
{
    const int32_t other_x = *x > 0 ? size[0] - *x : 0, other_y = *y > 0 ? size[1] - *y : 0;
    if (other_x < *x || (other_x == *x && other_y < *y))
        *x = other_x, *y = other_y;
}

/* What the convolution knows of one point of the spectrum, whatever the charges. */
typedef struct solve_wave {
    tern_vec3 m;
    float influence;
    float slope; /* of the influence's logarithm, by m^2 */
    float share; /* of the energy: signed, and half where the spectrum holds the conjugate too */
} solve_wave;

TERN_INLINE solve_wave solve_wave_at(const solve_args *a, int32_t x, int32_t y, int32_t z)
{
    const bool dispersion = a->split.kind == TERN_SPLIT_DISPERSION;
    const bool holds_conjugates = z == 0 || 2 * z == a->size[2];
    if (holds_conjugates)
        first_of_conjugates(a->size, &x, &y);
    const tern_vec3 index = vec3((float)(2 * x < a->size[0] ? x : x - a->size[0]),
                                 (float)(2 * y < a->size[1] ? y : y - a->size[1]), (float)z);
    const tern_triangular *inverse = &a->lattice->inverse;
    solve_wave wave = {vec3_transform_transposed(index, inverse), 0.0f, 0.0f,
                       holds_conjugates ? 0.5f * a->sign : a->sign};
    if ((x | y | z) == 0 && !dispersion)
        return wave;
    const float m2 = vec3_norm2(wave.m);
    const float transform = a->shares ? polynomial_transform(&a->split, a->shares, m2, &wave.slope)
                            : dispersion ? dispersion_transform(&a->split, m2, &wave.slope)
                                         : gaussian_transform(&a->split, m2, &wave.slope);
    const float window = a->deconvolution[0][x] * a->deconvolution[1][y] * a->deconvolution[2][z];
    const float influence =
        a->prefactor * inverse->xx * inverse->yy * inverse->zz * window * transform;
    /* Denormal numbers would slow a CPU's transform. */
    wave.influence = fabsf(influence) > 1e-20f ? influence : 0.0f;
    return wave;
}

/* Adds the virial and the energy of a wave with a squared amplitude to SOLVE_SUMS terms. */
TERN_INLINE void solve_wave_tally(const solve_wave *wave, float squared, float *terms)
{
    const float energy = wave->share * wave->influence * squared;
    const tern_vec3 m = wave->m, pull = vec3_scale(m, -energy * wave->slope);
    terms[TERN_XX] += pull.x * m.x - 0.5f * energy;
    terms[TERN_YY] += pull.y * m.y - 0.5f * energy;
    terms[TERN_ZZ] += pull.z * m.z - 0.5f * energy;
    terms[TERN_XY] += pull.y * m.x;
    terms[TERN_XZ] += pull.z * m.x;
    terms[TERN_YZ] += pull.z * m.y;
    terms[SOLVE_ENERGY] += energy;
}

TERN_INLINE void solve_item(const solve_args *a, int32_t point, double *sums)
{
    const tern_complex value = a->spectrum[point];
    float influence = a->influence[point];
    if (sums || !same_box(&a->lattice->box, a->influence_box)) {
        const int32_t kept = a->size[2] / 2 + 1, row = point / kept;
        const solve_wave wave = solve_wave_at(a, row / a->size[1], row % a->size[1], point % kept);
        a->influence[point] = influence = wave.influence;
        float terms[SOLVE_SUMS] = {0};
        solve_wave_tally(&wave, value.re * value.re + value.im * value.im, terms);
        for (int k = 0; sums && k < SOLVE_SUMS; k++)
            sums[k] += terms[k];
    }
    influence *= a->sign;
    const tern_complex product = {value.re * influence, value.im * influence};
    a->spectrum[point] = product;
}
TERN_KERNEL(solve);

/* A slot's position, with its atom's weight in place of the charge. */
TERN_INLINE tern_vec4 weighed_slot(const tern_slots *slots, const float *weights, int32_t slot)
{
    const int32_t atom = slots->atom[slot];
    return vec4(slots_position(slots, slot), atom < 0 ? 0.0f : weights[atom]);
}

typedef struct close_mesh_args {
    tern_slots slots;
    tern_sum *solve_sums;
    tern_term term;
    double background; /* the net-charge energy times the volume */
} close_mesh_args;

TERN_INLINE void close_mesh_item(const close_mesh_args *a, int32_t k)
{
    tern_sum *target = tally_target(a->slots.sums, k, a->term, a->term);
    const double background = a->background / triangular_determinant(&a->slots.lattice->box);
    fixed_add_atomic(target, a->solve_sums[k]);
    a->solve_sums[k] = 0;
    if (k == SOLVE_ENERGY || k <= TERN_ZZ)
        sum_add(target, k == SOLVE_ENERGY ? background : -0.5 * background, a->slots.faults);
}

#endif
