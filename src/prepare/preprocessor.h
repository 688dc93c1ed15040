/* The lines of a topology, after #include, #define and #ifdef. */
#ifndef TERN_PREPARE_PREPROCESSOR_H
#define TERN_PREPARE_PREPROCESSOR_H

#include "prepare/preparer.h"

typedef struct preprocessor preprocessor;

/* Takes `define` and `include` from the options, and opens the topology. NULL after a failure. */
preprocessor *tern_preprocessor_open(preparer *p);

/* Returns the next line that is not blank, without its comment, and makes it the place of
 * messages. It lasts until the next call. NULL at the end or after a failure. */
char *tern_preprocessor_line(preprocessor *self);

bool tern_is_defined(preprocessor *self, const char *name);

#endif
