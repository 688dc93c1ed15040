/** @file
 *  A whole simulation, minimisation or rerun, from a run input to GROMACS's output files. */
#ifndef TERN_MDRUN_H
#define TERN_MDRUN_H

#include <tern/fileio.h>

TERN_BEGIN_DECLS

/** How far a run has come. */
typedef struct tern_progress {
    int64_t step;        /**< The last step that was queued. */
    int64_t last_step;   /**< Where the run will end at the latest; INT64_MAX if that is open. */
    double ns_per_day;   /**< Since the timers started; 0 in a minimisation or a rerun. */
    double seconds_left; /**< An estimate; infinite if there is none. */
    double potential;    /**< In a minimisation, the lowest so far in kJ/mol; else NaN. */
    double max_force;    /**< In a minimisation, the largest force there, kJ/(mol nm); else NaN. */
    bool finished;       /**< This is the last report, and the output is complete. */
} tern_progress;

/** Where a run that continues from a checkpoint writes. */
typedef enum tern_appending {
    TERN_APPEND_AUTO, /**< As the part before it did. */
    TERN_APPEND_YES,  /**< To the same files; there must be a checkpoint. */
    TERN_APPEND_NO    /**< To files with `.part0002` and so on before their extensions. */
} tern_appending;

/** What runs a PLUMED input. */
typedef enum tern_plumed_engine {
    TERN_PLUMED_AUTO,   /**< Tern if it has all the actions, and else PLUMED. */
    TERN_PLUMED_DEVICE, /**< Tern, or the run is refused. */
    TERN_PLUMED_KERNEL  /**< PLUMED, on the host. */
} tern_plumed_engine;

/** A step count that leaves the end where the input has it. */
#define TERN_STEPS_OF_INPUT (-2)

/** Options of tern_mdrun(). A NULL path leaves its file out. Trajectories are created only if the
 *  input has an interval for them, or is a minimisation. */
typedef struct tern_mdrun_options {
    size_t struct_size;        /**< Set by #TERN_MDRUN_OPTIONS_INIT. */
    int64_t step_count;        /**< From the checkpoint if there is one; -1 is no end. */
    double checkpoint_minutes; /**< Between checkpoints; the last step always writes one. */
    const char *trajectory;    /**< The path of the .trr file. */
    const char *compressed;    /**< The path of the .xtc file. */
    const char *energies;      /**< The path of the .edr file. */
    const char *structure;     /**< The path of the final structure: .pdb, .g96, or else .gro. */
    const char *log;           /**< The path of the log. */
    const char *checkpoint;    /**< The path of the .cpt file to write. */
    const char *resume;        /**< A checkpoint to continue from, if that file exists. */
    const char *rerun;         /**< A trajectory whose frames are evaluated in place of a run. */
    const char *remark;        /**< Text for the top of the log, or NULL. */
    double max_hours;        /**< End at the first pair search after 99% of this; 0 for no limit. */
    int64_t search_interval; /**< Steps between pair searches; 0 takes the cheapest. */
    /** Called on the caller's thread every few steps. Returning true ends the run, with complete
     *  output, at the next pair search. May be NULL. */
    bool (*progress)(void *data, const tern_progress *progress);
    /** Called on the caller's thread with a line for the user, such as a backup's name. May be
     *  NULL. */
    void (*notice)(void *data, const char *line);
    void *data;                 /**< For the two callbacks. */
    tern_appending append;      /**< For a run that continues. */
    int32_t overwrite;          /**< Non-zero overwrites files that exist, without a backup. */
    int32_t keep_mesh;          /**< Non-zero keeps the input's PME; see tern_pme_choose(). */
    int32_t reset_halfway;      /**< Non-zero restarts the timers after half the steps or hours. */
    const char *last_good;      /**< The path of a .gro file for the state before an instability. */
    const char *pull_positions; /**< The path of pullx.xvg. */
    const char *pull_forces;    /**< The path of pullf.xvg. */
    const char *plumed;         /**< A PLUMED input, which names its own files; or NULL. */
    tern_plumed_engine plumed_engine; /**< What runs it. */
    const char *plumed_kernel;        /**< The libplumedKernel.so to load if need be, or NULL. */
    const char *plumed_log;           /**< The path of that one's log. */
    const char *dhdl;                 /**< The path of dhdl.xvg. */
    /** What relative paths count from, those in the input and in a PLUMED input too; NULL for the
     *  working folder. It rules out PLUMED's own kernel. */
    const char *folder;
} tern_mdrun_options;

/** The defaults: the input's steps, no files and no limits. */
#define TERN_MDRUN_OPTIONS_INIT                                                                    \
    {                                                                                              \
        sizeof(tern_mdrun_options), TERN_STEPS_OF_INPUT, 15.0, NULL, NULL, NULL, NULL, NULL, NULL, \
            NULL, NULL, NULL, 0.0, 0, NULL, NULL, NULL, TERN_APPEND_AUTO, 0, 0, 0, NULL, NULL,     \
            NULL, NULL, TERN_PLUMED_AUTO, NULL, NULL, NULL, NULL                                   \
    }

/** Runs to the end. No file is touched until the input has been accepted, and files that exist are
 *  backed up. One more thread writes the output.
 *  @return TERN_ERR_UNSTABLE if the system blew up. In dynamics the message then has the step, the
 *  term and atoms at fault, and advice; the files hold the frames before that step. */
TERN_API tern_status tern_mdrun(tern_context *ctx, const tern_run_input *input,
                                const tern_mdrun_options *options);

/** Checks that Tern itself can run a PLUMED input, and writes nothing.
 *  @return TERN_ERR_UNSUPPORTED, with the line and the reason, if it needs PLUMED. */
TERN_API tern_status tern_plumed_check(tern_context *ctx, const tern_run_input *input,
                                       const char *path);

TERN_END_DECLS
#endif
