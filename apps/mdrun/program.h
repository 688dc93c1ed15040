/* What a single run and an ensemble share. */
#ifndef TERN_MDRUN_PROGRAM_H
#define TERN_MDRUN_PROGRAM_H

#include "job.h"
#include "terminal.h"

typedef struct program {
    int count;
    char **words;
    job job; /* of an ensemble, only the arguments */
    terminal terminal;
    tern_context *host;
} program;

/* Says why there is no GPU. Returns false if the arguments demand one. */
bool program_falls_back(program *self, const char *cause);

/* Runs -multidir, and returns the exit status. */
int run_replicas(program *self, const tern_ranks *ranks);

/* Returns NULL for a single process, or else what ranks_leave() must end. A build without MPI that
 * is one of several ranks becomes mdrun_mpi, or sets `problem`. */
const tern_ranks *ranks_join(char **words, const char **problem);
void ranks_leave(void);

#endif
