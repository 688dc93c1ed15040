/* One run, from its arguments to the input and options of tern_mdrun(). */
#ifndef TERN_MDRUN_JOB_H
#define TERN_MDRUN_JOB_H

#include <tern/prepare.h>

#include "arguments.h"

typedef struct job {
    arguments arguments;
    tern_tpr *tpr;
    tern_prepared *prepared;
    const tern_run_input *input;
    const char *notes;          /* on a text input: whole lines, or NULL */
    tern_mdrun_options options; /* without callbacks */
    char remark[32768]; /* for the log: the command, notes on the input, and why there is no GPU */
} job;

/* Takes the paths from the working folder. The message of a failure is in `host`. */
tern_status job_read(job *self, tern_context *host, int count, char **words);
void job_clear(job *self);

void job_add_remark(job *self, const char *before, const char *text);

#endif
