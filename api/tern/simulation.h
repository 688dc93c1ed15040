/** @file
 *  Dynamics under the caller's control: steps, the state between them, and forces of its own.
 *
 *  A simulation stands before a step. It writes no files unasked, and ignores the input's step
 * count and output intervals. Its trajectory has the bits of tern_mdrun()'s, however the steps are
 *  divided among calls and whatever is read between them.
 *
 *  Positions are continuous: they are never wrapped, so a molecule that starts whole stays whole.
 *
 *  Every call waits, and an array may be in host or in context memory. To run several simulations
 *  at once, give each its own context and thread. */
#ifndef TERN_SIMULATION_H
#define TERN_SIMULATION_H

#include <tern/fileio.h>

TERN_BEGIN_DECLS

/** Begins an input that is built from arrays: no atoms yet, leap-frog at 2 fs without coupling, a
 *  plain cut-off at 1 nm, and GROMACS's tolerances. Set at least the atom count, masses, box and
 *  positions. A simulation or potential works out what is left as follows:
 *
 *  - Without Lennard-Jones types there is none, and without groups all atoms are in one.
 *  - A bath with negative degrees of freedom gets them counted.
 *  - With #TERN_COULOMB_EWALD, a zero split leaves 1e-5 at the cut-off, and a zero mesh has a point
 *    every 0.12 nm. */
TERN_API void tern_run_input_init(tern_run_input *input);

/** A system in motion. */
typedef struct tern_simulation tern_simulation;

/** Options of tern_simulation_create(). */
typedef struct tern_simulation_options {
    size_t struct_size;     /**< Set by #TERN_SIMULATION_OPTIONS_INIT. */
    const char *checkpoint; /**< A .cpt file to continue from, or NULL. */
    /** The pair list's buffer serves the hottest of this, the baths and the starting velocities. If
     *  it is 0 and the input has no list radius, it counts as 300 K. */
    double highest_temperature;
    int64_t keep_mesh; /**< Not 0: keep the input's PME; see tern_pme_choose(). */
} tern_simulation_options;

/** The defaults: start from the input. */
#define TERN_SIMULATION_OPTIONS_INIT                                                               \
    {                                                                                              \
        sizeof(tern_simulation_options), NULL, 0.0, 0                                              \
    }

/** Creates a simulation. It copies `*input`, and borrows the arrays that that points to.
 *  @return TERN_ERR_UNSUPPORTED for a minimiser's input. */
TERN_API tern_status tern_simulation_create(tern_context *ctx, const tern_run_input *input,
                                            const tern_simulation_options *options,
                                            tern_simulation **out);

/** The same from a .tpr file. */
TERN_API tern_status tern_simulation_open(tern_context *ctx, const char *path,
                                          const tern_simulation_options *options,
                                          tern_simulation **out);

/** Frees the simulation. Accepts NULL. */
TERN_API void tern_simulation_destroy(tern_simulation *self);

/** Returns the input as it was completed, which lives as long as `self`. */
TERN_API const tern_run_input *tern_simulation_input(const tern_simulation *self);

/** Returns the number of the step that comes next. */
TERN_API int64_t tern_simulation_next_step(const tern_simulation *self);

/** Runs that many steps.
 *  @return A force callback's failure, and the simulation then stands before that step.
 *  TERN_ERR_UNSTABLE, with the step and the atoms in the message; it has then gone back to its
 *  last pair search or change by the caller. After both it can go on. */
TERN_API tern_status tern_simulation_step(tern_simulation *self, int64_t count);

/** Gives the positions, the velocities and the box; each may be NULL, and `box` is in host memory.
 *  The velocities are half a step earlier, but with velocity Verlet they are not, and cost a step.
 */
TERN_API tern_status tern_simulation_get_state(tern_simulation *self, tern_vec3 *x, tern_vec3 *v,
                                               tern_triangular *box);

/** Replaces those of the three that are not NULL. Virtual sites are placed; constraints are not
 *  applied, and a new box does not scale the positions.
 *  @return TERN_ERR_ARGUMENT for values that are not finite, velocities half as hot again as the
 *  pair list serves, or a box that is too small for the cut-off or 10% larger than the mesh was
 * made for. TERN_ERR_UNSUPPORTED for velocity Verlet with Nose-Hoover, once it has begun. */
TERN_API tern_status tern_simulation_set_state(tern_simulation *self, const tern_vec3 *x,
                                               const tern_vec3 *v, const tern_triangular *box);

/** What an energy file would hold for a step. */
typedef struct tern_observables {
    double terms[TERN_TERM_CAPACITY]; /**< By #tern_term, kJ/mol. */
    double potential;                 /**< Their sum. */
    double kinetic;                   /**< kJ/mol. */
    double conserved;   /**< The total with what coupling took up; NaN for Langevin dynamics. */
    double temperature; /**< K. */
    double volume;      /**< nm^3. */
    double pressure;    /**< bar. It and the tensors are NaN with #TERN_VIRIAL_UNKNOWN. */
    double pressure_tensor[TERN_COMPONENTS]; /**< bar. */
    double virial[TERN_COMPONENTS];          /**< With that of the constraints, kJ/mol. */
    double slopes[TERN_LAMBDA_KINDS]; /**< dH/dlambda by #tern_lambda_kind; the first is 0. */
} tern_observables;

/** Gives the forces, without those of constraints, and the observables (in host memory) of the
 *  present state; either may be NULL. It runs the next step and takes it back. */
TERN_API tern_status tern_simulation_evaluate(tern_simulation *self, tern_vec3 *f,
                                              tern_observables *observables);

/** Writes a checkpoint as tern_checkpoint_write() does. Given the same forces, a simulation that
 *  continues from it has the same bits. */
TERN_API tern_status tern_simulation_save(tern_simulation *self, const char *path);

/** What a force callback is given. The arrays are in context memory, and at the same addresses in
 *  every call of one callback. Its own three are zero on entry. */
typedef struct tern_force_call {
    int64_t step;       /**< The step's number. */
    double time;        /**< ps. */
    size_t atom_count;  /**< The length of `x` and `f`. */
    const tern_vec3 *x; /**< The positions. */
    const float *box;   /**< Three rows of three. */
    tern_vec3 *f;       /**< For the forces. Those on virtual sites are handed on. */
    double *energy;     /**< For one value, which becomes #TERN_TERM_CUSTOM. */
    double *virial;     /**< For -1/2 sum of r (x) f, three by three; see #tern_virial_source. */
    void *stream;       /**< CUDA: queue the work on this `cudaStream_t`; do not wait for it. */
    bool needs_energy;  /**< If not, the energy and the virial may be left out. */
} tern_force_call;

/** A force. It must follow from what it is given: steps are repeated by tern_simulation_evaluate(),
 *  after a pair list has overflowed and after an instability, and calls that are thrown away may
 * see nonsense. It may use other modules of the context, but not the simulation. */
typedef tern_status (*tern_force_callback)(void *data, const tern_force_call *call);

/** Where a callback's part of the pressure comes from. */
typedef enum tern_virial_source {
    TERN_VIRIAL_UNKNOWN, /**< Nowhere, which rules out a barostat. */
    TERN_VIRIAL_GIVEN,   /**< From the callback. */
    /** From the positions and forces. That is right if the energy does not depend on the box. */
    TERN_VIRIAL_FROM_FORCES
} tern_virial_source;

/** The most force callbacks of a simulation. */
#define TERN_MAX_CUSTOM_FORCES 32

/** Has `callback` called on the caller's thread before each step from now on. */
TERN_API tern_status tern_simulation_add_force(tern_simulation *self, tern_force_callback callback,
                                               void *data, tern_virial_source virial);

/** Takes all force callbacks away. Their arrays live as long as `self`. */
TERN_API tern_status tern_simulation_remove_forces(tern_simulation *self);

TERN_END_DECLS
#endif
