/** @file
 *  GROMACS's files: reading run inputs, and writing trajectories, energies and structures.
 *
 *  All arrays are in host memory. The context, of either back end, only holds the error message,
 *  which names the file. */
#ifndef TERN_FILEIO_H
#define TERN_FILEIO_H

#include <tern/topology.h>

TERN_BEGIN_DECLS

/** A system, its starting state and the settings of a run. */
typedef struct tern_run_input {
    tern_system system;           /**< The molecules. */
    tern_parameters parameters;   /**< The settings. */
    tern_triangular box;          /**< The cell. */
    const tern_vec3 *x;           /**< Per atom. */
    const tern_vec3 *v;           /**< Per atom, half a step earlier; NULL for rest. */
    tern_triangular box_velocity; /**< For Parrinello-Rahman, nm/ps. */
} tern_run_input;

/** The contents of a .tpr file. */
typedef struct tern_tpr tern_tpr;

/** Reads a whole .tpr file of GROMACS 2018 to 2026, in either precision. The result borrows `ctx`.
 *  Its indices are in range; the modules judge whether its values make sense.
 *  @return TERN_ERR_IO; TERN_ERR_FORMAT for a damaged file; TERN_ERR_UNSUPPORTED, with the setting
 *  named as in an .mdp file, if it asks for anything that #tern_run_input cannot express. */
TERN_API tern_status tern_tpr_read(tern_context *ctx, const char *path, tern_tpr **out);

/** Returns the contents, which live as long as `self`. */
TERN_API const tern_run_input *tern_tpr_input(const tern_tpr *self);

/** Frees the contents. Accepts NULL. */
TERN_API void tern_tpr_destroy(tern_tpr *self);

/** A file that is being written. Each call hands a whole record to the operating system, or fails
 *  and leaves a regular file as it was. Use from one thread at a time.
 *
 *  A regular file is locked until it is closed, where the file system has locks. Opening one that
 *  another run has locked, of GROMACS too, returns TERN_ERR_IO and leaves it unchanged. */
typedef struct tern_output tern_output;

/** Checks that tern_output_open() could create the file, and changes nothing. */
TERN_API tern_status tern_output_check(tern_context *ctx, const char *path);

/** Creates a file. One that exists is first renamed to `#name.N#`, with the lowest free N.
 *  A device or a pipe is only opened. The result borrows `ctx`. */
TERN_API tern_status tern_output_open(tern_context *ctx, const char *path, tern_output **out);

/** As tern_output_open(), but a file that exists is overwritten. */
TERN_API tern_status tern_output_overwrite(tern_context *ctx, const char *path, tern_output **out);

/** How far a file had been written, as a checkpoint records it. */
typedef struct tern_file_mark {
    const char *path;     /**< As the file was opened. */
    int64_t size;         /**< Bytes. */
    int32_t checked_size; /**< The checksum covers these last bytes, up to 1 MiB; -1: none. */
    uint8_t checksum[16]; /**< MD5. */
} tern_file_mark;

/** Flushes the file to the disk and describes it. The path lives as long as `self`.
 *  A device or a pipe gets a size of 0 and no checksum. */
TERN_API tern_status tern_output_mark(tern_output *self, tern_file_mark *mark);

/** Checks that the file at `mark->path` begins with what was marked, that it can be written and
 *  that no other run has locked it. Changes nothing.
 *  @return TERN_ERR_IO, or TERN_ERR_FORMAT if it is shorter or differs. */
TERN_API tern_status tern_output_verify(tern_context *ctx, const tern_file_mark *mark);

/** Checks as tern_output_verify() does, cuts the file back to the mark and opens it there.
 *  The result borrows `ctx`. */
TERN_API tern_status tern_output_append(tern_context *ctx, const tern_file_mark *mark,
                                        tern_output **out);

/** Returns the path that the earlier file was renamed to, or NULL if there was none. */
TERN_API const char *tern_output_backup(const tern_output *self);

/** Closes the file and frees `self`, whatever the result. Accepts NULL. */
TERN_API tern_status tern_output_close(tern_output *self);

/** Appends bytes as they are. */
TERN_API tern_status tern_output_write(tern_output *self, const void *bytes, size_t size);

/** A state to write. */
typedef struct tern_frame {
    int64_t step;        /**< The step's number; trajectories keep its low 32 bits. */
    double time;         /**< ps. */
    tern_triangular box; /**< The cell. */
    size_t atom_count;   /**< The length of the arrays. */
    const tern_vec3 *x;  /**< Positions, or NULL. */
    const tern_vec3 *v;  /**< Velocities, or NULL. */
    const tern_vec3 *f;  /**< Forces, or NULL. */
    double lambda;       /**< Written to a .trr file, and not read. */
} tern_frame;

/** Appends the positions as an .xtc frame, rounded to 1/`precision` nm.
 *  @return TERN_ERR_UNSTABLE if a coordinate is not finite or not within 2^29/`precision` nm. */
TERN_API tern_status tern_write_xtc(tern_output *file, const tern_frame *frame, float precision);

/** Appends the arrays that are present as a single-precision .trr frame. */
TERN_API tern_status tern_write_trr(tern_output *file, const tern_frame *frame);

/** Appends the positions, and the velocities if present, as a .gro frame of the whole system.
 *  @return TERN_ERR_UNSTABLE if a number is not finite or does not fit its column. */
TERN_API tern_status tern_write_gro(tern_output *file, const tern_system *system,
                                    const tern_frame *frame);

/** Appends the positions as a .pdb model of the whole system.
 *  @return TERN_ERR_UNSTABLE if a number is not finite or does not fit its column. */
TERN_API tern_status tern_write_pdb(tern_output *file, const tern_system *system,
                                    const tern_frame *frame);

/** Appends the positions, and the velocities if present, as a .g96 frame of the whole system.
 *  @return TERN_ERR_UNSTABLE if a number is not finite or does not fit its column. */
TERN_API tern_status tern_write_g96(tern_output *file, const tern_system *system,
                                    const tern_frame *frame);

/** What a column of an energy file is called. */
typedef struct tern_energy_label {
    const char *name; /**< Such as "Potential". */
    const char *unit; /**< Such as "kJ/mol". */
} tern_energy_label;

/** One column's value at a step, and its statistics over the samples since the last frame. */
typedef struct tern_energy_value {
    double value;   /**< At the frame's step. */
    double sum;     /**< Of the samples. */
    double squares; /**< The sum of their squared deviations from their mean. */
} tern_energy_value;

/** A frame of an energy file. */
typedef struct tern_energy_frame {
    int64_t step;                    /**< The step's number. */
    double time;                     /**< ps. */
    double time_step;                /**< ps. */
    int64_t step_count;              /**< Steps since the last frame. */
    int64_t sample_count;            /**< Samples in the sums; under 2, no sums are written. */
    size_t column_count;             /**< As in the header. */
    const tern_energy_value *values; /**< Per column. */
} tern_energy_frame;

/** Begins an .edr file. */
TERN_API tern_status tern_write_edr_header(tern_output *file, size_t column_count,
                                           const tern_energy_label *labels);

/** Checks that frames with these columns can be appended to an .edr file: it has the same names
 *  in the same order, and is in single precision. Changes nothing.
 *  @return TERN_ERR_IO; TERN_ERR_FORMAT, with the first difference. */
TERN_API tern_status tern_edr_verify(tern_context *ctx, const char *path, size_t column_count,
                                     const tern_energy_label *labels);

/** Appends an .edr frame. */
TERN_API tern_status tern_write_edr_frame(tern_output *file, const tern_energy_frame *frame);

TERN_END_DECLS
#endif
