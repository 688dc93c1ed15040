/** @file
 *  The density of an atomic model on the grid of a crystal's cell, and its derivatives. As in
 *  crystallography, lengths are in Å.
 *
 *  With M = 8 pi^2 U + (b + blur) I for each term (a, b) of its form factor, an atom adds
 *  occupancy a (4 pi)^(3/2) det(M)^(-1/2) exp(-4 pi^2 d M^-1 d) at the distance d, up to the radius
 *  at which that sum falls to the cut-off. Grid and radii follow gemmi's rules.
 *
 *  A map has the same bits on every back end, instruction set and thread count. */
#ifndef TERN_DENSITY_H
#define TERN_DENSITY_H

#include <tern/gpu_utils.h>
#include <tern/map.h>

TERN_BEGIN_DECLS

/** The terms of a form factor. */
#define TERN_GAUSSIANS 5

/** The sum of a exp(-b (sin theta / lambda)^2). A constant has a b of 0, and a spare term an a of
 *  0. */
typedef struct tern_form_factor {
    float a[TERN_GAUSSIANS]; /**< Electrons, or Å for electron scattering. */
    float b[TERN_GAUSSIANS]; /**< Å^2, not negative. */
} tern_form_factor;

/** What is scattered. */
typedef enum tern_radiation {
    TERN_RADIATION_X_RAY,   /**< International Tables C, 6.1.1.4. The last term is the constant. */
    TERN_RADIATION_ELECTRON /**< International Tables C, 4.3.2.2. */
} tern_radiation;

/** The heaviest element that has form factors. */
#define TERN_LAST_ELEMENT 98

/** Returns the static form factors of neutral atoms by atomic number, from 0, which scatters
 *  nothing, to #TERN_LAST_ELEMENT. NULL for an unknown radiation. */
TERN_API const tern_form_factor *tern_form_factors(tern_radiation radiation);

/** A symmetry operator, on fractional coordinates. */
typedef struct tern_symmetry {
    double translation[3];  /**< In fractions of the cell. */
    int32_t rotation[3][3]; /**< By rows; each element is -1, 0 or 1. */
} tern_symmetry;

/** Finds the least even sizes with factors of 2, 3 and 5 that suit the operators and give at most
 *  `spacing` along each edge. For a resolution d, that is usually d/3. All is in host memory. */
TERN_API tern_status tern_density_size(tern_context *ctx, const tern_unit_cell *cell,
                                       double spacing, size_t operator_count,
                                       const tern_symmetry *operators, int32_t *size);

/** Options of tern_density_create(). The arrays are in host memory, and are copied. */
typedef struct tern_density_options {
    size_t struct_size;            /**< Set by #TERN_DENSITY_OPTIONS_INIT. */
    size_t atom_count;             /**< Of every model. */
    tern_unit_cell cell;           /**< The cell. */
    int32_t size[3];               /**< Grid points along its edges, up to 4096 each. */
    int32_t form_count;            /**< The length of `forms`. */
    const tern_form_factor *forms; /**< What the atoms choose from. */
    size_t operator_count;         /**< Up to 192; 0 for no symmetry. */
    /** The whole group, with the identity and the centring. The map is summed over them. */
    const tern_symmetry *operators;
    double blur;   /**< Added to every B, Å^2. */
    double cutoff; /**< The density at which an atom ends. */
    /** Memory is reserved for atoms that all have this B. Some may have more, if others have less;
     *  the mean B of a model is nearly always enough. More costs time on a GPU. */
    double reserved_b;
} tern_density_options;

/** The defaults: no blur, a cut-off of 1e-5, and room for a B of 80. */
#define TERN_DENSITY_OPTIONS_INIT                                                                  \
    {                                                                                              \
        sizeof(tern_density_options), 0, {{0}, {0}}, {0}, 0, NULL, 0, NULL, 0.0, 1e-5, 80.0        \
    }

/** Atoms, in context memory. */
typedef struct tern_model {
    const tern_vec3 *x;     /**< Cartesian positions, in any image of the cell. */
    const int32_t *forms;   /**< The number of each one's form factor. */
    const float *b;         /**< Isotropic B, Å^2. */
    const float *occupancy; /**< NULL stands for ones. */
    /** U11, U22, U33, U12, U13 and U23 for each, in Å^2, or NULL. Unless all six are 0, they take
     *  the place of B. */
    const float *u;
} tern_model;

/** Where the derivatives by a model's arrays go, in context memory. Any may be NULL. Those by an
 *  anisotropic atom's B and an isotropic one's U are 0. */
typedef struct tern_model_gradient {
    tern_vec3 *x;     /**< By the positions. */
    float *b;         /**< By B. */
    float *occupancy; /**< By the occupancies. */
    float *u;         /**< By the six numbers of each U. */
} tern_model_gradient;

/** A grid with room for a model. Those of different contexts work side by side. */
typedef struct tern_density tern_density;

/** Gives the bytes of context memory that tern_density_create() would take, and takes none. */
TERN_API tern_status tern_density_memory(tern_context *ctx, const tern_density_options *options,
                                         size_t *bytes);

/** Reserves all memory that evaluations need. The result borrows `ctx`. */
TERN_API tern_status tern_density_create(tern_context *ctx, const tern_density_options *options,
                                         tern_density **out);

/** Waits for queued work, then frees `self`. Accepts NULL. */
TERN_API void tern_density_destroy(tern_density *self);

/** Queues the overwriting of `map`, in context memory and in the order of #tern_map. It neither
 *  allocates nor waits. tern_context_wait() then reports TERN_ERR_OVERFLOW if `reserved_b` is too
 *  low, and TERN_ERR_UNSTABLE for an atom that is not finite, has no form factor, or has an M that
 *  is not positive or is over 10000 Å^2. The map is then of no use. */
TERN_API tern_status tern_density_compute(tern_density *self, const tern_model *model, float *map);

/** Queues the derivatives of a score, given its derivatives by the map's values in `slopes`. The
 *  atoms' radii count as fixed. It needs no earlier tern_density_compute(), and reports bad atoms
 *  as that does. */
TERN_API tern_status tern_density_gradient(tern_density *self, const tern_model *model,
                                           const float *slopes,
                                           const tern_model_gradient *gradient);

TERN_END_DECLS
#endif
