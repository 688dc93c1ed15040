/** @file
 *  Virtual sites: massless particles that follow from the positions of other atoms.
 *
 *  The atoms that build a site must lie within half the box's least width of the first of them.
 *  Placing and spreading take one launch each, however the sites are nested. */
#ifndef TERN_VSITES_H
#define TERN_VSITES_H

#include <tern/workspace.h>

TERN_BEGIN_DECLS

/** Virtual sites in context memory. */
typedef struct tern_vsites tern_vsites;

/** Creates the module. It borrows the workspace and copies the sites from host memory. Sites may
 *  be built from sites, in any order and up to 16 deep. */
TERN_API tern_status tern_vsites_create(tern_workspace *workspace, size_t count,
                                        const tern_vsite *sites, tern_vsites **out);

/** Waits for queued work, then frees the module. Accepts NULL. */
TERN_API void tern_vsites_destroy(tern_vsites *self);

/** Queues the placing of the sites, in `x` and in the workspace, each at the image nearest to
 *  where it was. If `v` is not NULL, a site's velocity becomes its move over `time_step`. */
TERN_API tern_status tern_vsites_construct(tern_vsites *self, tern_vec3 *x, tern_vec3 *v,
                                           double time_step);

/** Queues the handing of the workspace's forces on sites to the atoms that build them. With
 *  #TERN_COMPUTE_ENERGY in `flags`, it corrects the virial for that. */
TERN_API tern_status tern_vsites_spread(tern_vsites *self, uint32_t flags);

TERN_END_DECLS
#endif
