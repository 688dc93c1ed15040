/* Reads the files that OpenMM's XmlSerializer writes. */
#ifndef TERN_OPENMM_OPENMM_H
#define TERN_OPENMM_OPENMM_H

#include <tern/fileio.h>

#include "fileio/table.h"

/* What the readers fill. */
typedef struct openmm_model {
    tern_pool *pool;       /* for what the input points to */
    tern_pool *scratch;    /* lives until all files are read */
    tern_run_input *input; /* all but its parameters and groups */
    /* The parameters, as lines of an .mdp file; each option at most once. */
    text_builder *settings;
    text_builder *notes; /* whole lines for the user */
    void *own;           /* what one reader leaves for the next; NULL at first */
} openmm_model;

/* These are called in this order; the first and the last always. The paths must last until the
 * end, and none may follow a failure. */

/* Sets the system, with labels made up from the masses, and the default box. Particles that are
 * fixed have no mass and are frozen. */
tern_status tern_openmm_read_system(openmm_model *model, const char *path);
/* Sets positions and the box, and velocities if there are any. Its parameters may change the
 * system's charges, types and 1-4 pairs. */
tern_status tern_openmm_read_state(openmm_model *model, const char *path);
tern_status tern_openmm_read_integrator(openmm_model *model, const char *path);
/* Adds the settings that depend on several files or on the final box. */
tern_status tern_openmm_conclude(openmm_model *model);

#endif
