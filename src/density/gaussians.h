/* An atom's density at a grid point.
 *
 * All back ends must round alike here. So there are only operations that IEEE 754 defines, every
 * fused one is an fmaf(), and the exponential is our own. */
#ifndef TERN_DENSITY_GAUSSIANS_H
#define TERN_DENSITY_GAUSSIANS_H

#include <string.h>

#include <tern/density.h>

#include "core/units.h"
#include "core/vec.h"

#define LOG2_E 1.44269504088896340736

/* The sum of height 2^(decay r^2) around a place that is given in grid spacings. */
typedef struct __attribute__((aligned(16))) blob {
    float nearest[3]; /* grid point */
    float radius;     /* negative for an atom that is left out */
    float offset[3];  /* from that point */
    float occupancy;
    float heights[TERN_GAUSSIANS], decays[TERN_GAUSSIANS];
    float radius2;
    int32_t is_anisotropic;
} blob;

/* In place of decay r^2, factors of xx, yy, zz, xy, xz and yz. */
typedef struct __attribute__((aligned(16))) blob_shape {
    float factors[TERN_GAUSSIANS][6];
} blob_shape;

/* To within 2e-7, from 2^-60 to 1. */
TERN_INLINE float power_of_two(float exponent)
{
    const float magic = 12582912.0f, t = exponent > -60.0f ? exponent : -60.0f;
    const float shifted = t + magic, f = t - (shifted - magic);
    float p = fmaf(1.327647245e-3f, f, 9.675540961e-3f);
    p = fmaf(fmaf(fmaf(fmaf(p, f, 5.550713092e-2f), f, 2.402212024e-1f), f, 6.931469440e-1f), f,
             1.000000119f);
    uint32_t bits, whole;
    memcpy(&bits, &p, sizeof bits);
    memcpy(&whole, &shifted, sizeof whole);
    bits += whole << 23;
    memcpy(&p, &bits, sizeof p);
    return p;
}

TERN_INLINE float round_density(const blob *b, float r2)
{
    float sum = 0.0f;
    TERN_UNROLL
    for (int k = 0; k < TERN_GAUSSIANS; k++)
        sum = fmaf(b->heights[k], power_of_two(b->decays[k] * r2), sum);
    return sum;
}

TERN_INLINE float shaped_exponent(const float *f, tern_vec3 d)
{
    return fmaf(fmaf(f[0], d.x, fmaf(f[3], d.y, f[4] * d.z)), d.x,
                fmaf(fmaf(f[1], d.y, f[5] * d.z), d.y, f[2] * d.z * d.z));
}

TERN_INLINE float shaped_density(const blob *b, const blob_shape *shape, tern_vec3 d)
{
    float sum = 0.0f;
    TERN_UNROLL
    for (int k = 0; k < TERN_GAUSSIANS; k++)
        sum = fmaf(b->heights[k], power_of_two(shaped_exponent(shape->factors[k], d)), sum);
    return sum;
}

/* A row of points along the first axis, as an atom sees it. */
typedef struct grid_row {
    tern_vec3 foot; /* from the atom to the row, at the atom's place along that axis */
    float distance2;
} grid_row;

/* `v` and `w` count from the atom's nearest point. The rows of `steps` are the grid's spacings. */
TERN_INLINE grid_row row_at(const tern_triangular *steps, const blob *b, float v, float w)
{
    const float dv = v - b->offset[1], dw = w - b->offset[2];
    const tern_vec3 foot = vec3(fmaf(steps->yx, dv, steps->zx * dw),
                                fmaf(steps->yy, dv, steps->zy * dw), steps->zz * dw);
    const grid_row row = {foot, fmaf(foot.y, foot.y, foot.z * foot.z)};
    return row;
}

TERN_INLINE tern_vec3 point_at(const tern_triangular *steps, const blob *b, const grid_row *row,
                               float u)
{
    return vec3(fmaf(steps->xx, u - b->offset[0], row->foot.x), row->foot.y, row->foot.z);
}

TERN_INLINE float distance2_at(const grid_row *row, tern_vec3 d)
{
    return fmaf(d.x, d.x, row->distance2);
}

/* Narrows a range of points to those of a row that may be within the radius. */
TERN_INLINE void narrow_to_chord(float points_per_x, const blob *b, const grid_row *row,
                                 int32_t *low, int32_t *high)
{
    const float room = b->radius2 * 1.0001f - row->distance2;
    const float half = room < 0 ? -1.0f : sqrtf(room) * points_per_x + 0.01f;
    const float middle = b->nearest[0] + b->offset[0] - row->foot.x * points_per_x;
    *low = max_int(*low, (int32_t)ceilf(middle - half));
    *high = min_int(*high, (int32_t)floorf(middle + half));
}

#define MAX_B 1e4f

/* Sets the Gaussians of an isotropic atom. Returns false if one has no positive width. */
TERN_INLINE bool make_round(const tern_form_factor *form, float b_factor, blob *b)
{
    bool sound = fabsf(b_factor) <= MAX_B;
    for (int k = 0; k < TERN_GAUSSIANS; k++) {
        const float t = form->a[k] == 0 ? 0.0f : (float)(4 * TERN_PI) / (form->b[k] + b_factor);
        sound &= t >= 0 && t < 1e12f;
        b->heights[k] = form->a[k] * t * sqrtf(t);
        b->decays[k] = (float)(-TERN_PI * LOG2_E) * t;
    }
    return sound;
}

/* The same for a tensor B, in the order of #tern_model's U. */
TERN_INLINE bool make_shaped(const tern_form_factor *form, const double *tensor, blob *b,
                             blob_shape *shape)
{
    const double xy = tensor[3], xz = tensor[4], yz = tensor[5];
    bool sound = true;
    for (int k = 0; k < TERN_GAUSSIANS; k++) {
        const double xx = tensor[0] + form->b[k], yy = tensor[1] + form->b[k];
        const double zz = tensor[2] + form->b[k];
        const double minors[6] = {yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy,
                                  xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz};
        const double determinant = xx * minors[0] + xy * minors[3] + xz * minors[4];
        const bool positive = xx > 0 && minors[2] > 0 && determinant > 1e-24;
        const double inverse = positive ? 1.0 / determinant : 0.0;
        sound &= positive || form->a[k] == 0;
        b->heights[k] = (float)(form->a[k] * (8 * TERN_PI * TERN_SQRT_PI) * sqrt(inverse));
        for (int i = 0; i < 6; i++)
            shape->factors[k][i] =
                (float)((i < 3 ? -4 : -8) * (TERN_PI * TERN_PI * LOG2_E) * inverse * minors[i]);
    }
    return sound;
}

TERN_INLINE float magnitude_at(const blob *b, float r)
{
    return fabsf(round_density(b, r * r));
}

/* Where an isotropic atom's density falls to the cut-off, between steps of 0.5 from a guess. With
 * negative terms it may pass through zero first, so the guess moves beyond any rise. */
TERN_INLINE float find_radius(const blob *b, float b_factor, float cutoff)
{
    const float step = 0.5f, furthest = 200.0f, positive_b = b_factor > 0 ? b_factor : 0.0f;
    float inner = (8.5f + 0.075f * positive_b) / (2.4f + 0.0045f * positive_b);
    while (inner < furthest && magnitude_at(b, inner + 0.01f) > magnitude_at(b, inner))
        inner += 2 * step;
    float outer = inner, at_inner = magnitude_at(b, inner), at_outer = at_inner;
    while (at_inner < cutoff && inner > 0) {
        outer = inner, at_outer = at_inner;
        inner = inner > step ? inner - step : 0.0f;
        at_inner = magnitude_at(b, inner);
    }
    while (at_outer > cutoff && outer < furthest) {
        inner = outer, at_inner = at_outer;
        outer += step;
        at_outer = magnitude_at(b, outer);
    }
    if (at_inner <= cutoff || at_outer > cutoff)
        return inner;
    return inner + (outer - inner) * (at_inner - cutoff) / (at_inner - at_outer);
}

#endif
