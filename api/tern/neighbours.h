/** @file
 *  A general neighbour list: pairs of atoms with their cell shifts, in the caller's arrays.
 *
 *  Atoms i and j are a pair with the integer shifts S if x_j - x_i + S cell is shorter than the
 *  radius, as worked out in double precision. An atom is no pair with itself unless S is not zero.
 *  The radius may be longer than the cell, and atoms may lie outside it. Any unit of length will
 * do.
 *
 *      tern_neighbours_find(search, atom_count, x, &domain, &found);
 *      ... make room for found.pair_count pairs ...
 *      tern_neighbours_write(search, pairs, shifts, NULL);
 *
 *  Pairs are sorted by their first atom, and their order is the same on every run and back end. */
#ifndef TERN_NEIGHBOURS_H
#define TERN_NEIGHBOURS_H

#include <stdbool.h>

#include <tern/core.h>

TERN_BEGIN_DECLS

/** A neighbour search and its work memory, which grows with the atom count. */
typedef struct tern_neighbours tern_neighbours;

/** Options of tern_neighbours_create(). */
typedef struct tern_neighbours_options {
    size_t struct_size; /**< Set by #TERN_NEIGHBOURS_OPTIONS_INIT. */
    double cutoff;      /**< 1e-6 to 1e6. */
    /** The radius is `cutoff + skin`, and a list is kept while it is sure to hold all pairs within
     *  the cut-off: in a fixed cell, until an atom has moved by half the skin. */
    double skin;
    /** Not 0: each pair comes in both directions. Else i <= j, and of an atom's images those are
     *  kept for which the first non-zero of Sx + Sy + Sz, Sz and Sy is positive. */
    int32_t full;
    int32_t double_precision; /**< Not 0: positions, vectors and distances are doubles. */
} tern_neighbours_options;

/** The defaults: a half list within 1, from floats, without a skin. */
#define TERN_NEIGHBOURS_OPTIONS_INIT                                                               \
    {                                                                                              \
        sizeof(tern_neighbours_options), 1.0, 0.0, 0, 0                                            \
    }

/** The space that the atoms are in. */
typedef struct tern_domain {
    double cell[3][3]; /**< Rows are the cell's vectors, in any orientation. */
    bool periodic[3];  /**< Per vector; one that is not periodic is ignored. */
} tern_domain;

/** The result of tern_neighbours_find(). */
typedef struct tern_found_pairs {
    size_t pair_count; /**< The length of the list. */
    bool renewed;      /**< False: what was written for the last list still holds. */
} tern_found_pairs;

/** Creates a search. */
TERN_API tern_status tern_neighbours_create(tern_context *ctx,
                                            const tern_neighbours_options *options,
                                            tern_neighbours **out);

/** Waits for queued work, then frees the search. Accepts NULL. */
TERN_API void tern_neighbours_destroy(tern_neighbours *self);

/** Counts the pairs, and waits. `x` has three numbers per atom, in context memory; the rest is in
 *  host memory. After a failure there is no list.
 *  @return TERN_ERR_ARGUMENT if the periodic vectors are not independent, the radius reaches over a
 *  million cells, or a position is not finite or lies over a million cells or 1e8 radii away. */
TERN_API tern_status tern_neighbours_find(tern_neighbours *self, size_t atom_count, const void *x,
                                          const tern_domain *domain, tern_found_pairs *found);

/** Queues the writing of the list to context memory: per pair, i and j to `pairs` and three
 *  `shifts`; and to `offsets`, where each atom's pairs begin and then the pair count. Each may be
 *  NULL. */
TERN_API tern_status tern_neighbours_write(const tern_neighbours *self, int32_t *pairs,
                                           int32_t *shifts, int64_t *offsets);

/** Queues the writing of x_j - x_i + S cell, and of its length, for the list that
 *  tern_neighbours_write() gave. The arrays are in context memory, and either result may be NULL.
 */
TERN_API tern_status tern_neighbours_measure(const tern_neighbours *self, const void *x,
                                             const tern_domain *domain, const int32_t *pairs,
                                             const int32_t *shifts, void *vectors, void *distances);

TERN_END_DECLS
#endif
