/** @file
 *  Periodic boundaries in rectangular and triclinic cells.
 *
 *  The box lies in context memory, so a barostat can change it without the host. */
#ifndef TERN_PBC_H
#define TERN_PBC_H

#include <tern/core.h>

TERN_BEGIN_DECLS

/** A periodic cell. */
typedef struct tern_pbc tern_pbc;

/** Creates a cell from a box in host memory. Its diagonal must be in 0 to 10000 nm. A box is
 * reduced if |yx| and |zx| are at most xx/2 and |zy| at most yy/2, each give or take 0.1%. Tilts up
 * to 3/4 are accepted, as a sheared box has between searches, and the cell then gets the reduced
 * box of the same lattice. */
TERN_API tern_status tern_pbc_create(tern_context *ctx, const tern_triangular *box, tern_pbc **out);

/** Waits for queued work, then frees the cell. Accepts NULL. */
TERN_API void tern_pbc_destroy(tern_pbc *self);

/** Queues the replacement of the box by one from host memory, which is free on return. */
TERN_API tern_status tern_pbc_set_box(tern_pbc *self, const tern_triangular *box);

/** Waits, and copies the box to host memory. */
TERN_API tern_status tern_pbc_get_box(const tern_pbc *self, tern_triangular *box);

/** Queues the multiplication of the box by a matrix in context memory. */
TERN_API tern_status tern_pbc_scale(tern_pbc *self, const tern_triangular *matrix);

/** Queues the choice of other vectors for the same lattice, if shear has left the box unreduced. */
TERN_API tern_status tern_pbc_reduce(tern_pbc *self);

/** Queues the move of each position to its image in [0, xx] x [0, yy] x [0, zz], which is a
 *  unit cell of a triclinic box too. `x` is in context memory. */
TERN_API tern_status tern_pbc_wrap(const tern_pbc *self, size_t count, tern_vec3 *x);

/** Queues the replacement of each vector by its shortest image. That is exact for every result
 *  shorter than the box's least width. `d` is in context memory. */
TERN_API tern_status tern_pbc_minimum_image(const tern_pbc *self, size_t count, tern_vec3 *d);

/** Returns the longest cut-off within which no atom has two images. `box` is in host memory. */
TERN_API double tern_box_max_cutoff(const tern_triangular *box);

/** The connected sets of atoms. */
typedef struct tern_molecules tern_molecules;

/** Finds the molecules. `bonds` holds two atoms per bond, in host memory. */
TERN_API tern_status tern_molecules_create(tern_context *ctx, size_t atom_count, size_t bond_count,
                                           const int32_t *bonds, tern_molecules **out);

/** Waits for queued work, then frees the molecules. Accepts NULL. */
TERN_API void tern_molecules_destroy(tern_molecules *self);

/** Queues the move of atoms by box vectors so that no bond crosses the boundary. A molecule's
 *  first atom stays. Bonds must be shorter than half the box's least width. */
TERN_API tern_status tern_molecules_make_whole(const tern_molecules *self, const tern_pbc *pbc,
                                               tern_vec3 *x);

TERN_END_DECLS
#endif
