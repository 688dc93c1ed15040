/* Steps with PLUMED on the host. The host waits for the device only before a step for which PLUMED
 * asks for atoms, or has a box that is out of date, and only those atoms travel.
 *
 * PLUMED must see each step once, so steps that are repeated get their forces from a record. */
#ifndef TERN_MDRUN_LINK_H
#define TERN_MDRUN_LINK_H

#include "mdrun/engine.h"
#include "plumed/kernel.h"

typedef struct plumed_link plumed_link;

/* It borrows the engine, which must stand at its first step, and takes a custom force of it. */
tern_status tern_link_create(tern_engine *engine, const kernel_request *request, plumed_link **out);
void tern_link_destroy(plumed_link *self);

/* Queues PLUMED's forces for the step that is queued next. After a fault it does nothing. */
tern_status tern_link_before_step(plumed_link *self, int64_t step, step_plan plan);

/* Queues the forces that a step had, if any. */
tern_status tern_link_repeat(plumed_link *self, int64_t step);

/* As before a step, for a frame of a rerun, whatever its step. */
tern_status tern_link_before_frame(plumed_link *self, int64_t step);

/* Whether an action has asked for the run to end. Accepts NULL. */
bool tern_link_stops(const plumed_link *self);

#endif
