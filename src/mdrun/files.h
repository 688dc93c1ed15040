/* A run's output files. One thread uses them at a time. */
#ifndef TERN_MDRUN_FILES_H
#define TERN_MDRUN_FILES_H

#include "mdrun/log.h"

enum { FILE_LOG, FILE_ENERGIES, FILE_TRAJECTORY, FILE_COMPRESSED, FILE_STRUCTURE, FILE_COUNT };

/* The pool's context is a CPU one that no other thread uses; it holds the files' messages. */
typedef struct run_files {
    tern_pool pool;
    const tern_run_input *input;
    const tern_mdrun_options *options;
    const char *paths[FILE_COUNT]; /* NULL for one that is not written */
    tern_output *files[FILE_COUNT];
    run_log log;
    energy_columns columns;
    int64_t last_energy_step, sample_count;
    double sums[MAX_COLUMNS];
    tern_vec3 *selection; /* for a compressed trajectory of some atoms */
    tern_molecules *molecules;
} run_files;

/* Opens the files only when it knows that all can be opened. It borrows the options. */
tern_status tern_files_create(tern_context *host, const tern_engine *engine,
                              const tern_mdrun_options *options, run_files **out);
void tern_files_destroy(run_files *self);

/* Writes what the frame's plan asks for, and may change its positions. */
tern_status tern_files_write(run_files *self, output_frame *frame);

/* Tells the user and the log, on the caller's thread. */
tern_status tern_files_notice(run_files *self, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Ends the log, and closes the files. */
tern_status tern_files_finish(run_files *self, const tern_engine *engine, int64_t timed_steps);

#endif
