/* A run's output files. One thread uses them at a time. */
#ifndef TERN_MDRUN_FILES_H
#define TERN_MDRUN_FILES_H

#include <string.h>
#include <strings.h>

#include "mdrun/log.h"
#include "mdrun/resume.h"
#include "mdrun/tables.h"

/* Those before the structure grow as the run goes, and a checkpoint marks them in this order. */
enum { FILE_LOG, FILE_ENERGIES, FILE_TRAJECTORY, FILE_COMPRESSED, FILE_STRUCTURE, FILE_COUNT };

typedef enum run_kind { RUN_DYNAMICS, RUN_MINIMISATION, RUN_RERUN } run_kind;

/* All of it is borrowed. */
typedef struct files_request {
    run_kind kind;
    const tern_engine *engine;
    const tern_mdrun_options *options;
    const tern_checkpoint *earlier; /* that the run continues from, or NULL */
    tern_barostat_kind barostat;    /* that the user gave, which a rerun's engine lacks */
    const tern_cpt *cpt;            /* the file of `earlier` */
} files_request;

/* The pool's context is a CPU one that no other thread uses; it holds the files' messages. */
typedef struct run_files {
    tern_pool pool;
    files_request run;
    const tern_run_input *input;
    int32_t part;
    bool numbered;                    /* the paths have the part's number */
    const char *paths[FILE_COUNT];    /* NULL for one that is not written */
    tern_file_mark marks[FILE_COUNT]; /* with a path for one that is appended to */
    tern_output *files[FILE_COUNT];
    size_t table_count;
    run_table *tables;
    const char *lock_path; /* stands in for the checkpoint, which is replaced and cannot be held */
    tern_output *lock;
    run_log log;
    energy_columns columns;
    int64_t last_energy_step, sample_count; /* of the frames written */
    double sums[MAX_COLUMNS];
    tern_energy_value values[MAX_COLUMNS];
    tern_vec3 *selection; /* for a compressed trajectory of some atoms */
    tern_molecules *molecules;
} run_files;

/* Checks that all files can be written, and touches none. */
tern_status tern_files_create(tern_context *host, const files_request *request, run_files **out);
tern_status tern_files_open(run_files *self);
void tern_files_destroy(run_files *self);

/* Writes what the frame's plan asks for, and may change its positions. */
tern_status tern_files_write(run_files *self, output_frame *frame);

/* Tells the user and the log, on the caller's thread. */
tern_status tern_files_notice(run_files *self, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Ends the log, and closes the files. */
tern_status tern_files_finish(run_files *self, int64_t timed_steps);

/* In opening.c: chooses the paths and marks and checks them; opens one file; reports its backup. */
tern_status tern_files_choose(run_files *self);
tern_status tern_files_open_one(run_files *self, int file);
tern_status tern_files_report_backup(run_files *self, int file);
/* The path with the part's number; and the opening of any path, at its mark if that has a path. */
const char *tern_files_numbered(run_files *self, const char *path);
tern_status tern_files_open_path(run_files *self, const char *path, const tern_file_mark *mark,
                                 tern_output **out);

static inline bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

#endif
