/* PLUMED itself, loaded at run time. It works on the host, in double precision. */
#ifndef TERN_PLUMED_KERNEL_H
#define TERN_PLUMED_KERNEL_H

#include <tern/topology.h>

#include "gpu_utils/pool.h"

typedef struct kernel_request {
    const char *library, *script, *log;
    const tern_system *system;
    double time_step;
    double temperature; /* 0 for none */
    bool restarts;
} kernel_request;

typedef struct plumed_kernel {
    tern_pool pool;
    const struct kernel_table *table;
    void *handle;
    tern_status status; /* of the first command that failed */
    double *masses, *charges;

    /* The atoms that the step needs. */
    int32_t asked_count;
    int32_t *asked;
    /* The caller sets the box and those atoms' positions, and takes and zeroes their forces. */
    double box[3][3];
    double *x, *f;
    double virial[3][3]; /* minus the sum of x (x) f */
    int stops;           /* not 0: an action asks for the run to end */
} plumed_kernel;

/* Reads the script, upon which PLUMED opens its files. */
tern_status tern_kernel_create(tern_context *ctx, const kernel_request *request,
                               plumed_kernel **out);
void tern_kernel_destroy(plumed_kernel *self);

/* A step is one call of each. Before a checkpoint, PLUMED flushes its files. */
tern_status tern_kernel_ask(plumed_kernel *self, int64_t step);
tern_status tern_kernel_compute(plumed_kernel *self, bool checkpoint);

#endif
