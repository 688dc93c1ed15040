/** @file
 *  Barostats. They choose matrices; scaling.h and tern_pbc_scale() apply them. */
#ifndef TERN_BAROSTAT_H
#define TERN_BAROSTAT_H

#include <tern/pbc.h>
#include <tern/topology.h>

TERN_BEGIN_DECLS

/** A barostat. */
typedef struct tern_barostat tern_barostat;

/** Options of tern_barostat_create(). */
typedef struct tern_barostat_options {
    size_t struct_size; /**< Set by #TERN_BAROSTAT_OPTIONS_INIT. */
    double interval;    /**< The time between applications, ps. */
    uint64_t seed;      /**< Of the noise. */
    tern_piston piston; /**< The method and the bath. */
} tern_barostat_options;

/** The defaults: C-rescale for water at 1 bar and 300 K, every 0.2 ps. */
#define TERN_BAROSTAT_OPTIONS_INIT                                                                 \
    {                                                                                              \
        sizeof(tern_barostat_options), 0.2, 0,                                                     \
        {                                                                                          \
            TERN_BAROSTAT_C_RESCALE, {1.0}, {4.5e-5}, 5.0, 300.0, TERN_COUPLING_ISOTROPIC          \
        }                                                                                          \
    }

/** What a barostat acts on, in context memory. */
typedef struct tern_stress {
    double kinetic[TERN_COMPONENTS];  /**< The kinetic-energy tensor, kJ/mol. */
    double virial[TERN_COMPONENTS];   /**< Constraints included, kJ/mol. */
    double pressure[TERN_COMPONENTS]; /**< 2 (kinetic - virial) / volume, in bar. */
} tern_stress;

/** What a barostat keeps for the caller, in context memory. It starts as zeros. */
typedef struct tern_barostat_state {
    tern_triangular positions;  /**< Scale the positions by this after the step. */
    tern_triangular box;        /**< And the box by this. As in GROMACS, it differs only where
                                   Parrinello-Rahman holds the tilts of a box but not its shape. */
    tern_triangular velocities; /**< C-rescale: scale the velocities by this with them. */
    tern_triangular drag;       /**< Parrinello-Rahman: for that step's #tern_velocity_scaling. */
    double box_velocity[TERN_COMPONENTS]; /**< Parrinello-Rahman: of xx, yy, zz, yx, zx and zy,
                                             nm/ps. */
    double energy; /**< The work that the bath has taken up, or the box's kinetic energy without
                        pV for Parrinello-Rahman; kJ/mol. */
} tern_barostat_state;

/** Creates a barostat in the context of `pbc`, which it borrows. C-rescale cannot be
 *  anisotropic. */
TERN_API tern_status tern_barostat_create(const tern_pbc *pbc, const tern_barostat_options *options,
                                          tern_barostat **out);

/** Waits for queued work, then frees the barostat. Accepts NULL. */
TERN_API void tern_barostat_destroy(tern_barostat *self);

/** Makes the temperature follow a course, as tern_thermostat_anneal() does. */
TERN_API tern_status tern_barostat_anneal(tern_barostat *self, const tern_annealing *annealing,
                                          double time_origin, double time_step);

/** Queues the choice of matrices. A change of over 10% in length is a fault, and is not made. */
TERN_API tern_status tern_barostat_apply(tern_barostat *self, tern_step step,
                                         const tern_stress *stress, tern_barostat_state *state);

TERN_END_DECLS
#endif
