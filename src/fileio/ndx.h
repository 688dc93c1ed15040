/* Reads GROMACS's index files. */
#ifndef TERN_FILEIO_NDX_H
#define TERN_FILEIO_NDX_H

#include "gpu_utils/pool.h"

typedef struct index_group {
    const char *name;
    size_t count;
    const int32_t *atoms; /* from 0; the caller checks their range */
    int32_t line;
} index_group;

typedef struct index_file {
    size_t count;
    index_group *groups;
} index_file;

/* The result lives in the pool, and is empty after a failure. */
tern_status tern_ndx_read(tern_pool *pool, const char *path, index_file *out);

#endif
