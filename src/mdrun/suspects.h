/* What stands out in a configuration. All of it is worked out on the host. */
#ifndef TERN_MDRUN_SUSPECTS_H
#define TERN_MDRUN_SUSPECTS_H

#include <tern/fileio.h>

#include "core/inline.h"

/* In host memory. The velocities may be NULL. */
typedef struct host_state {
    int64_t step; /* the one that it comes before */
    tern_triangular box;
    tern_vec3 *x, *v;
} host_state;

typedef struct suspect {
    int32_t atom_count; /* 0 if there is none */
    int32_t atoms[5];
    const char *term;
    bool bonded;
    double size;     /* what it was chosen by */
    double distance; /* of its first two atoms */
} suspect;

/* The bonded entry or close pair with the largest force, which is `size`. Terms that cannot be
 * worked out, as for want of memory, are passed over. */
suspect tern_strongest_term(const tern_run_input *input, const host_state *state);

/* The constraint or side of a water that is furthest off, relative to its length, which is `size`.
 */
suspect tern_worst_constraint(const tern_system *system, const host_state *state);

/* The atom with the most kinetic energy, which is `size`; *mean gets the mean of all. */
suspect tern_hottest_atom(const tern_system *system, const host_state *state, double *mean);

/* The atom that is furthest from the origin, or the first whose position is not a number. */
suspect tern_furthest_atom(const tern_system *system, const host_state *state);

#endif
