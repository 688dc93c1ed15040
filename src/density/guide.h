/* The forces of a #tern_guide. */
#ifndef TERN_DENSITY_GUIDE_H
#define TERN_DENSITY_GUIDE_H

#include <tern/guide.h>
#include <tern/map.h>
#include <tern/workspace.h>

/* What lasts from step to step, as doubles in context memory. It starts as zeros. */
enum { GUIDE_SCALE, GUIDE_SUM, GUIDE_COUNT, GUIDE_STATE };

typedef struct map_guide map_guide;

/* Copies what it needs. `time_step` is in ps. */
tern_status tern_guide_create(tern_context *ctx, const tern_guide *guide, const tern_map *reference,
                              const tern_system *system, double time_step, map_guide **out);
void tern_guide_destroy(map_guide *self);

/* Queues the forces at `x`, and the energy if `flags` ask for it. */
tern_status tern_guide_add(map_guide *self, tern_workspace *workspace, const tern_vec3 *x,
                           uint32_t flags, double *state);

#endif
