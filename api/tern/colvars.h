/** @file
 *  Collective variables and their biases, worked out without the host. A step is:
 *
 *      tern_colvars_evaluate(colvars, x, &moment, state);
 *      tern_colvars_add_forces(colvars, workspace);
 *      tern_colvars_add_hills(colvars, state);
 *
 *  All that lasts from step to step is in `state`, an array of the caller's in context memory. It
 *  starts as zeros, and a copy of it continues a run bit for bit. */
#ifndef TERN_COLVARS_H
#define TERN_COLVARS_H

#include <tern/colvar_set.h>
#include <tern/workspace.h>

TERN_BEGIN_DECLS

/** A set of variables and biases in context memory. */
typedef struct tern_colvars tern_colvars;

/** Copies the set, for a system of `atom_count` atoms. It borrows `pbc`, which is NULL for open
 *  boundaries. */
TERN_API tern_status tern_colvars_create(tern_context *ctx, const tern_pbc *pbc, size_t atom_count,
                                         const tern_colvar_set *set, tern_colvars **out);

/** Waits for queued work, then frees `self`. Accepts NULL. */
TERN_API void tern_colvars_destroy(tern_colvars *self);

/** Returns where a bias's part of the state begins, in doubles, and for the bias count the length
 *  of all. Before the first bias's come three for each centre. */
TERN_API size_t tern_colvars_state_offset(const tern_colvars *self, int32_t bias);

/** Queues the start of the centres with #TERN_IMAGING_PREVIOUS from their reference atoms. */
TERN_API tern_status tern_colvars_start(tern_colvars *self, const tern_vec3 *x, double *state);

/** When an evaluation takes place. */
typedef struct tern_moment {
    tern_step step;     /**< The step's number. */
    double time_origin; /**< The time of step 0, ps. */
    double time_step;   /**< ps. */
    uint32_t flags;     /**< Of #tern_compute, for the forces that follow. */
    int32_t term;       /**< The #tern_term that the energy is added to; -1 for none. */
} tern_moment;

/** Queues the evaluation of the variables and biases at `x`, in context memory, which stays as it
 *  is until the forces are added. After a fault, `state` is left alone. */
TERN_API tern_status tern_colvars_evaluate(tern_colvars *self, const tern_vec3 *x,
                                           const tern_moment *moment, double *state);

/** Queues the adding of the last evaluation's forces, and of its energy and virial if it asked. */
TERN_API tern_status tern_colvars_add_forces(tern_colvars *self, tern_workspace *workspace);

/** Queues the adding of the hills that the last evaluation found due. */
TERN_API tern_status tern_colvars_add_hills(tern_colvars *self, double *state);

/** Queues the adding of a hill to a metadynamics bias, as when a run starts from a list of them.
 *  `centre` and `widths` have a number for each axis, in host memory. */
TERN_API tern_status tern_colvars_put_hill(tern_colvars *self, int32_t bias, const double *centre,
                                           const double *widths, double height, double *state);

/** A variable at the last evaluation. */
typedef struct tern_variable_report {
    double value;         /**< nm, radians or a number. */
    double expected;      /**< Its expected value then. */
    double force;         /**< Minus the slope of all biases by it. */
    double vectors[3][3]; /**< Its a, b and c. */
    double base[3];       /**< The first centre, as a cylinder sees it. */
} tern_variable_report;

/** A bias at the last evaluation. */
typedef struct tern_bias_report {
    double energy;        /**< kJ/mol. */
    double squared_force; /**< Summed over its variables. */
    double at;            /**< Its centre then. */
    double strength;      /**< Its force constant then. */
    double work;          /**< That its waypoints have done so far, by the trapezoidal rule. */
    double hills;         /**< 1 if a hill is due, else 0. */
    double height;        /**< Of that hill. */
} tern_bias_report;

/** Returns the results in context memory: a #tern_variable_report for each variable, then a
 *  #tern_bias_report for each bias, and three numbers for each centre. `*count` is their length. */
TERN_API const double *tern_colvars_report(const tern_colvars *self, size_t *count);

/** Queues the evaluation of one variable, without the biases. It replaces the last evaluation.
 *  The arguments are as in tern_coordination_compute(); a centre's images follow its reference. */
TERN_API tern_status tern_colvars_differentiate(tern_colvars *self, int32_t variable,
                                                const tern_vec3 *x, double *value,
                                                tern_vec3 *gradient, double *box_derivative);

TERN_END_DECLS
#endif
