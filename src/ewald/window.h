/* How a charge is shared among mesh points: one polynomial per point. */
#ifndef TERN_EWALD_WINDOW_H
#define TERN_EWALD_WINDOW_H

#include <tern/ewald.h>

#include "pbc/cell.h"

TERN_BEGIN_DECLS

enum { MIN_ORDER = 3, MAX_ORDER = 8, MAX_WINDOW_DEGREE = MAX_ORDER };

/* The degree of a window's polynomials. A B-spline leaves the last coefficient zero. */
TERN_INLINE int window_degree(int order)
{
    return order;
}

/* An atom at mesh coordinate base + t, with t in [0, 1], gives point base + k the weight
 * sum over p of coefficients[p][k] t^p. Points beyond the order have zeros. */
typedef struct pme_window {
    int32_t order;
    float coefficients[MAX_WINDOW_DEGREE + 1][MAX_ORDER];
    bool is_b_spline;
} pme_window;

pme_window tern_window_b_spline(int32_t order);
pme_window tern_window_of(const tern_pme_options *options);
bool tern_window_is_valid(const pme_window *window);

/* Frequencies are in cycles per mesh point. The aliases of f are f + a - MAIN_ALIAS. */
enum { MAIN_ALIAS = 7, ALIASES = 2 * MAIN_ALIAS + 1 };

/* What each coefficient of a symmetric window adds to its Fourier transform. */
void tern_window_unit_transforms(int order, double frequency, double (*transforms)[MAX_ORDER]);

/* The transform at all aliases of a frequency. */
void tern_window_transform(const pme_window *window, double frequency, double *values);

/* The factor that undoes the window, applied twice. A B-spline gets that of smooth PME, which is
 * exact for charges on mesh points; the others get the one with the least mean squared error. */
double tern_window_undo(const pme_window *window, double frequency);

TERN_INLINE double least_squares_undo(const double *values)
{
    double power = 0.0;
    for (int a = 0; a < ALIASES; a++)
        power += values[a] * values[a];
    return values[MAIN_ALIAS] * values[MAIN_ALIAS] / (power * power);
}

/* For each of `size` wave numbers, that factor. */
void tern_window_deconvolution(const pme_window *window, int32_t size, float *factors);

TERN_INLINE float window_weight(const pme_window *window, int order, int k, float t)
{
    float weight = window->coefficients[window_degree(order)][k];
    TERN_UNROLL
    for (int p = window_degree(order) - 1; p >= 0; p--)
        weight = multiply_add(weight, t, window->coefficients[p][k]);
    return weight;
}

TERN_INLINE float window_slope(const pme_window *window, int order, int k, float t)
{
    float weight = window->coefficients[window_degree(order)][k], slope = weight;
    TERN_UNROLL
    for (int p = window_degree(order) - 1; p >= 1; p--) {
        weight = multiply_add(weight, t, window->coefficients[p][k]);
        slope = multiply_add(slope, t, weight);
    }
    return slope;
}

typedef struct mesh_place {
    int32_t base[3];  /* within the mesh */
    int32_t turns[3]; /* whole boxes that were taken off */
    float t[3];
} mesh_place;

TERN_INLINE mesh_place mesh_locate(const tern_triangular *inverse_box, const int32_t *size,
                                   tern_vec3 x)
{
    const tern_vec3 s = vec3_transform(x, inverse_box);
    const float fractions[3] = {s.x, s.y, s.z};
    const int32_t most_turns = 1024;
    mesh_place place;
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const float turns = round_small(fractions[axis] - 0.5f);
        const float u = (fractions[axis] - turns) * (float)size[axis];
        place.base[axis] = clamped_index(u, size[axis] - 1);
        place.turns[axis] = clamped_index(turns + (float)most_turns, 2 * most_turns) - most_turns;
        place.t[axis] = u - (float)place.base[axis];
    }
    return place;
}

/* For an index below twice the size. */
TERN_INLINE int32_t mesh_wrap(int32_t index, int32_t size)
{
    return index < size ? index : index - size;
}

/* The force on a charge, from the potential's gradient in mesh coordinates. */
TERN_INLINE tern_vec3 mesh_force(const tern_triangular *inverse_box, const int32_t *size,
                                 tern_vec3 gradient, float charge)
{
    const tern_vec3 scaled =
        vec3(gradient.x * (float)size[0], gradient.y * (float)size[1], gradient.z * (float)size[2]);
    return vec3_scale(vec3_transform_transposed(scaled, inverse_box), -charge);
}

TERN_END_DECLS
#endif
