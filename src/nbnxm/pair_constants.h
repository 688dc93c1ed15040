/* The pair interaction, reduced to the numbers that kernels need.
 *
 * Every Coulomb form is 1/r plus a polynomial in r^2: a Gaussian split by a fit to its long-range
 * part, and the others exactly. Excluded pairs get the polynomial alone. */
#ifndef TERN_NBNXM_PAIR_CONSTANTS_H
#define TERN_NBNXM_PAIR_CONSTANTS_H

#include <tern/topology.h>

#include "gpu_utils/context.h"

TERN_BEGIN_DECLS

/* The degrees that kernels are compiled for. The short one is in r^2 itself: its centre is zero.
 * Its energy and the flat one's take one degree more, and the others' the highest. Unused
 * coefficients are zero. */
enum { DEGREE_FLAT = 0, DEGREE_SHORT = TERN_SPLIT_TERMS - 2, DEGREE_LOW = 12, DEGREE_HIGH = 18 };

/* A CPU has a divider to spare. Where it is accurate enough, its pair kernel takes the force from
 * the ratio of two polynomials of this degree in place of one of DEGREE_LOW. */
enum { DEGREE_RATIO = 4 };

/* Keeps coinciding atoms finite, so that those without charge and Lennard-Jones do no harm. */
#define MIN_DISTANCE2 1e-12f

/* 6 C6 and 12 C12. */
typedef struct __attribute__((aligned(8))) lj_pair {
    float c6, c12;
} lj_pair;

/* The table has a row per type. Rows are padded with zeros to `stride`, so that a vector can load
 * a whole short row. */
typedef struct lj_table {
    int32_t type_count; /* with the fillers' */
    int32_t stride;
    const lj_pair *pairs;
    const float *c6, *c12; /* the same, apart */
    const float *c6_mesh;  /* what a mesh takes for C6, without the 6; else NULL */
} lj_table;

/* The forms that kernels are compiled for. The second has a force switch or its own cut-off. The
 * third takes a potential switch or a mesh, and is compiled for the highest degree only. */
enum { LJ_PLAIN, LJ_SWITCHED, LJ_GENERAL };

/* The mesh's part of r^-6, which pairs give back, as polynomials in r^2 - centre. */
typedef struct lj_mesh_constants {
    float centre, shift;
    float force[DEGREE_HIGH + 1];
    float energy[DEGREE_HIGH + 1];
    tern_split split;
} lj_mesh_constants;

/* With s = max(r - switch, 0), r^-p over p gets the force a s^2 + b s^3 added, and the energy
 * a s^3 / 3 + b s^4 / 4 + shift taken off. */
typedef struct lj_ending {
    float a, b, shift;
} lj_ending;

typedef struct pair_constants {
    int32_t degree;
    int32_t lj_form;
    bool has_mesh, has_lj_mesh;
    float prefactor;
    float least_distance2; /* MIN_DISTANCE2 and the workspace's softening */
    float cutoff2;
    float centre; /* the polynomials are in r^2 - centre */
    float force[DEGREE_HIGH + 1];
    float energy[DEGREE_HIGH + 1];
    bool has_ratio;
    float numerator[DEGREE_RATIO + 1], denominator[DEGREE_RATIO]; /* in r^2; the last is 1 */
    float coulomb_shift;
    float lj_cutoff2, lj_switch;
    lj_ending six, twelve;
    tern_split split;
    float inverse_switch_width; /* of a potential switch */
    lj_mesh_constants mesh;
} pair_constants;

tern_status tern_pair_constants(tern_context *ctx, const tern_pair_model *model,
                                pair_constants *constants);

/* The energy of two unit charges, without the prefactor and up to a constant, and that of unit
 * C6 or C12 (power 6 or 12; both positive here), at a distance within the cut-off. A mesh is
 * taken to have the same C6. */
double tern_pair_coulomb(const tern_pair_model *model, double r);
double tern_pair_power(const tern_pair_model *model, int power, double r);

/* The potential that a charge feels from itself, through the polynomial. */
double tern_pair_self_potential(const tern_pair_model *model);

/* The dispersion correction adds energy + energy_volume / V to the energy, and
 * virial_volume / V to each diagonal element of the virial. */
typedef struct dispersion_terms {
    double energy, energy_volume, virial_volume;
} dispersion_terms;

/* c6 and c12 are the means over all pairs that are not excluded, less what a mesh takes. */
dispersion_terms tern_pair_dispersion(const tern_pair_model *model, double atom_count, double c6,
                                      double c12);

TERN_END_DECLS
#endif
