/** @file
 *  Checkpoints in GROMACS's format, followed by arrays of the caller's own.
 *
 *  All arrays are in host memory. The context, of either back end, only holds the error message,
 *  which names the file. */
#ifndef TERN_CHECKPOINT_H
#define TERN_CHECKPOINT_H

#include <tern/fileio.h>

TERN_BEGIN_DECLS

/** The longest name of a #tern_named_array, in bytes. */
#define TERN_MAX_ARRAY_NAME 255

/** What a #tern_named_array holds. Files store these numbers. */
typedef enum tern_element {
    TERN_ELEMENT_INT32 = 0, /**< int32_t */
    TERN_ELEMENT_INT64 = 1, /**< int64_t */
    TERN_ELEMENT_FLOAT = 2, /**< float */
    TERN_ELEMENT_DOUBLE = 3 /**< double */
} tern_element;

/** State that GROMACS has no place for. Its bits are kept exactly. */
typedef struct tern_named_array {
    const char *name;     /**< Not empty, and unique in the checkpoint. */
    tern_element element; /**< The type of the values. */
    size_t count;         /**< The number of values. */
    const void *values;   /**< May be NULL if there are none. */
} tern_named_array;

/** The running statistics of an energy file's columns, without the checkpoint's own step. */
typedef struct tern_energy_history {
    size_t column_count;      /**< 0: there is no history. */
    int64_t step_count;       /**< Steps since the last energy frame. */
    int64_t sample_count;     /**< Samples since then. */
    const double *sums;       /**< Per column, of those samples. */
    const double *squares;    /**< Per column, their squared deviations from their mean. */
    int64_t run_step_count;   /**< Steps in the whole run. */
    int64_t run_sample_count; /**< Samples in the whole run. */
    const double *run_sums;   /**< Per column, of those samples. GROMACS keeps no deviations. */
} tern_energy_history;

/** A run at the start of a step, before that step's forces, output and coupling.
 *
 *  Writing stores the parts that `gmx mdrun` expects of a run with `parameters`, and takes a NULL
 *  coupling variable for zeros. After reading, a pointer is NULL if the file lacks that part.
 *  Tensors have #TERN_COMPONENTS values. */
typedef struct tern_checkpoint {
    const tern_parameters *parameters; /**< The run's settings. NULL after reading. */
    tern_integrator integrator;        /**< Set by reading; writing takes it from `parameters`. */
    int32_t part;                      /**< The part of the simulation that wrote it, from 1. */
    int64_t step;                      /**< The step's number. */
    double time;                       /**< ps. */
    size_t atom_count;                 /**< The length of `x` and `v`. */
    tern_triangular box;               /**< The cell. */
    const tern_vec3 *x;                /**< Positions. */
    const tern_vec3 *v;                /**< Velocities, half a step earlier. */
    /** md-vv only: the step's first half is done, so `v` and the thermostat belong to `time`
     * itself. GROMACS's legacy simulator writes and needs this form; its default one, the other. */
    bool half_done;

    const tern_triangular *box_velocity; /**< Parrinello-Rahman: nm/ps. */
    const double *previous_pressure;     /**< Likewise, bar; with md-vv, only if `half_done`. */
    const double *barostat_integral;     /**< Berendsen and C-rescale: one value, kJ/mol. */

    int32_t group_count;                /**< The number of temperature groups. */
    int32_t chain_length;               /**< Links per group in the next two arrays. */
    const double *chain_positions;      /**< Nose-Hoover: group by group. */
    const double *chain_velocities;     /**< Nose-Hoover: group by group, 1/ps. */
    const double *thermostat_integrals; /**< Berendsen and v-rescale: per group, kJ/mol. */
    const double
        *half_step_kinetic; /**< Optional, md and sd: per group, the tensor m v v / 2 of `v`. */

    size_t pull_group_count; /**< With the empty first group. */
    /** With pull-pbc-ref-prev-step-com, three per group; not finite where there is none. */
    const double *pull_centres;

    /** With a #tern_guide, in single precision: the factor on its constant, where 0 stands for 1,
     *  and the weighted sum and count of its similarities. */
    const double *guide_scaling;

    tern_energy_history energies;   /**< Optional. */
    size_t file_count;              /**< The number of output files. */
    const tern_file_mark *files;    /**< GROMACS appends only if the log comes first. */
    size_t array_count;             /**< 0 if GROMACS wrote the file. */
    const tern_named_array *arrays; /**< The caller's own state. */
} tern_checkpoint;

/** Writes a checkpoint under a temporary name, flushes it to the disk and renames it. An earlier
 *  `NAME.cpt` becomes `NAME_prev.cpt`. At every moment, and after a failure, `path` is a whole
 *  checkpoint if it was one before.
 *  @return TERN_ERR_IO; TERN_ERR_UNSTABLE if the state is not finite. */
TERN_API tern_status tern_checkpoint_write(tern_context *ctx, const char *path,
                                           const tern_checkpoint *checkpoint);

/** The contents of a .cpt file. */
typedef struct tern_cpt tern_cpt;

/** Reads a whole checkpoint of Tern or of GROMACS 2018 to 2026, in either precision. The result
 *  borrows `ctx`.
 *  @return TERN_ERR_IO; TERN_ERR_FORMAT for a damaged file; TERN_ERR_UNSUPPORTED for a newer
 *  format, or for state that #tern_checkpoint cannot express, which the message names. */
TERN_API tern_status tern_cpt_read(tern_context *ctx, const char *path, tern_cpt **out);

/** Returns the contents, which live as long as `self`. */
TERN_API const tern_checkpoint *tern_cpt_contents(const tern_cpt *self);

/** Checks that a run can continue from the checkpoint: it has the same atom and group counts and
 *  the same integrator, and the file has the velocities and exactly the coupling variables that
 *  the run's thermostat and barostat need (`previous_pressure` may be absent with md-vv).
 *  @return TERN_ERR_ARGUMENT, with the difference and the remedy. */
TERN_API tern_status tern_cpt_match(const tern_cpt *self, const tern_parameters *parameters,
                                    size_t atom_count, int32_t group_count);

/** Returns the array of that name, or NULL. */
TERN_API const tern_named_array *tern_cpt_find(const tern_cpt *self, const char *name);

/** Frees the contents. Accepts NULL. */
TERN_API void tern_cpt_destroy(tern_cpt *self);

TERN_END_DECLS
#endif
