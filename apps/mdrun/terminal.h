/* What the user sees on standard error, and the signals that stop a run. */
#ifndef TERN_MDRUN_TERMINAL_H
#define TERN_MDRUN_TERMINAL_H

#include <tern/ensemble.h>

typedef struct terminal {
    bool interactive; /* progress overwrites its own line */
    bool shows_progress, line_open;
    double shown_at;
    char greeting[512]; /* shown once the run has begun, so that a refusal stays one line */
    const char *notes;  /* likewise: whole lines, or NULL */
} terminal;

/* From here on, a first SIGINT or SIGTERM ends the run in order, and a second ends it at once. */
terminal terminal_open(bool verbose);

/* Shows the greeting and the notes, once. The callbacks do that too. */
void terminal_greet(terminal *self);

/* The callbacks of tern_mdrun(); `data` is the terminal. */
bool terminal_progress(void *data, const tern_progress *progress);
void terminal_notice(void *data, const char *line);

/* The same for an ensemble. A line about a replica may come from any thread. */
bool terminal_ensemble_progress(void *data, const tern_ensemble_progress *progress);
void terminal_tell(terminal *self, const char *start, const char *folder, const char *line);

/* Prints one line, whatever the message holds, and returns the exit status. */
int terminal_fail(terminal *self, const char *message);

#endif
