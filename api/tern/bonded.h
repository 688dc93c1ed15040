/** @file
 *  Forces from lists of atoms: bonds, angles, dihedrals, CMAP, 1-4 pairs and restraints.
 *  #tern_term gives each kind's formula and parameters.
 *
 *  Molecules need not be whole. Restraints and terms of two atoms act on the nearest image at any
 *  distance; in other terms, successive atoms must lie within half the box's least width.
 *
 *  Pairs follow tern_workspace_soften() and tern_workspace_set_groups(). */
#ifndef TERN_BONDED_H
#define TERN_BONDED_H

#include <tern/workspace.h>

TERN_BEGIN_DECLS

/** Bonded interactions in context memory. */
typedef struct tern_bonded tern_bonded;

/** Creates the module. It borrows the workspace and copies the lists, at most one of each kind,
 *  and the maps, which may be NULL where there is no CMAP. */
TERN_API tern_status tern_bonded_create(tern_workspace *workspace, size_t list_count,
                                        const tern_bonded_list *lists, const tern_cmap *cmap,
                                        tern_bonded **out);

/** Waits for queued work, then frees the module. Accepts NULL. */
TERN_API void tern_bonded_destroy(tern_bonded *self);

/** Queues the addition of forces to the workspace. `flags` holds #tern_compute values. */
TERN_API tern_status tern_bonded_compute(tern_bonded *self, uint32_t flags);

TERN_END_DECLS
#endif
