/* What the engine may ask of an update beyond the public header. */
#ifndef TERN_MDLIB_UPDATE_QUERIES_H
#define TERN_MDLIB_UPDATE_QUERIES_H

#include <tern/update.h>

/* Whether any constraints are left to lincs.h, as those of all-bonds are. */
bool tern_update_has_coupled(const tern_update *self);

#endif
