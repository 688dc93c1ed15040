/* What an excluded pair needs beside the polynomial. A reaction field ends at the cut-off, but the
 * mesh acts at any distance and must be taken off there too. */
#ifndef TERN_NBNXM_EXCLUDED_PAIR_H
#define TERN_NBNXM_EXCLUDED_PAIR_H

#include "nbnxm/pair_constants.h"
#include "pbc/cell.h"
#include "topology/split.h"

/* Makes d the shortest image, and returns whether that is within the cut-off. */
TERN_INLINE bool excluded_pair_is_near(const pair_constants *c, const tern_lattice *lattice,
                                       tern_vec3 *d)
{
    if (vec3_norm2(*d) < c->cutoff2)
        return true;
    *d = lattice_remove(lattice, *d, lattice_nearest(lattice, *d));
    if (vec3_norm2(*d) < c->cutoff2)
        return true;
    *d = lattice_shortest(lattice, *d);
    return vec3_norm2(*d) < c->cutoff2;
}

TERN_INLINE void excluded_pair_far(const pair_constants *c, float r2, float *force, float *energy)
{
    *force = c->has_mesh ? (float)-split_force(&c->split, r2) : 0.0f;
    *energy = c->has_mesh ? (float)-split_potential(&c->split, r2) : 0.0f;
}

#endif
