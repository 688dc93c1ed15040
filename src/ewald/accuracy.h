/* The mean squared force error of a mesh, as an integral over waves.
 *
 * A wave beyond the mesh is lost. One within it is mixed with its aliases, once in spreading and
 * once in gathering (Hockney and Eastwood, Computer Simulation Using Particles, ch. 8). Each term
 * is weighted here by the charges' structure factor, which in a liquid is a thousand times smaller
 * for long waves than for their aliases. Aliases along two axes at once are left out.
 *
 * Lengths are in cut-offs. Errors are for a unit charge among a unit density of squared charges. */
#ifndef TERN_EWALD_ACCURACY_H
#define TERN_EWALD_ACCURACY_H

#include <tern/ewald.h>

#include "ewald/moments.h"
#include "ewald/window.h"

/* Uncorrelated charges, water, and molten salts of small and of large ions. */
enum { MEDIUM_RANDOM, MEDIUM_WATER, MEDIA = 4 };

/* The integral's nodes: lengths of the wave vector, and frequencies along an axis. */
enum { SHELLS = 256, MESH_SHELLS = SHELLS / 2, BINS = 32 };

static inline double shell_wave(int shell)
{
    return (shell + 0.5) * SHARE_REACH / MESH_SHELLS;
}

/* In cycles per mesh point. */
static inline double bin_frequency(int bin)
{
    return (bin + 0.5) / (2 * BINS);
}

/* What the error takes from the box and the mesh. */
typedef struct mesh_weights {
    double cutoff;
    double period[3]; /* 2 pi over the spacing along a box vector */
    double alias[3];  /* the distance between aliases, which is more in a skewed box */
    int shell_count;  /* of those that reach into the mesh */
    double structure[MEDIA][SHELLS];
    double lost[SHELLS];                /* the part of a shell that lies beyond the mesh */
    double parts[3][MESH_SHELLS][BINS]; /* and those in each bin of each axis */
    float mixing[MEDIA][MESH_SHELLS][BINS][ALIASES];
} mesh_weights;

/* A window's transform at each bin and its aliases, and the factor that undoes it. */
typedef struct window_spectrum {
    double value[BINS][ALIASES];
    double deconvolution[BINS];
} window_spectrum;

typedef struct mesh_errors {
    double medium[MEDIA];
    double own; /* from the force of a charge on itself */
} mesh_errors;

void tern_weigh_mesh(const tern_triangular *box, const int32_t *mesh, double cutoff,
                     mesh_weights *weights);

/* Per shell, the error in a medium over the squared share that the split gives the mesh. */
void tern_mesh_losses(const mesh_weights *weights, const window_spectrum *window, int medium,
                      double *losses);

/* With the pairs' error.  The weights must be for the same mesh. */
mesh_errors tern_mesh_errors(const mesh_weights *weights, const tern_pme_options *options);

/* Sets the window and the polynomial split that give the least sum of the media's errors times
 * their `importance`, for the options' order. */
tern_status tern_design_mesh(tern_context *ctx, const mesh_weights *weights,
                             const double *importance, tern_pme_options *options);

#endif
