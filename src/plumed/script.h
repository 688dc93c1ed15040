/* A PLUMED input whose actions Tern has itself. */
#ifndef TERN_PLUMED_SCRIPT_H
#define TERN_PLUMED_SCRIPT_H

#include <tern/colvars.h>

#include "fileio/table.h"

/* Its columns are places in tern_colvars_report(). */
typedef struct script_file {
    number_table table;
    bool restarts; /* it goes on from what it holds */
    int32_t bias;  /* whose hills it lists, or -1 */
} script_file;

typedef struct plumed_script {
    tern_pool pool;
    tern_colvar_set set;      /* it may have no variables */
    const char **names;       /* per variable */
    const char **state_names; /* per bias: the same only if the state means the same */
    size_t file_count;
    script_file *files;
    bool skips_lists; /* NLIST was asked for, and all pairs count instead */
    bool is_open;     /* a variable has NOPBC */
} plumed_script;

typedef struct script_request {
    const char *path;
    const tern_system *system;
    double temperature; /* of the baths; 0 if they have no single one */
    bool restarts;      /* the run continues from a checkpoint */
    const char *folder; /* that its paths count from, or NULL */
} script_request;

/* @return TERN_ERR_UNSUPPORTED, with the line and the reason, for all that is better left to
 * PLUMED; that includes mistakes. */
tern_status tern_script_read(tern_context *ctx, const script_request *request, plumed_script **out);
void tern_script_destroy(plumed_script *self);

/* Adds the hills in the first `size` bytes of a file to its bias. */
tern_status tern_script_read_hills(const plumed_script *self, const script_file *file,
                                   uint64_t size, tern_colvars *colvars, double *state);

#endif
