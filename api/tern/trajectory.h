/** @file
 *  Reads the positions in a trajectory, a frame at a time, into host memory. */
#ifndef TERN_TRAJECTORY_H
#define TERN_TRAJECTORY_H

#include <tern/fileio.h>

TERN_BEGIN_DECLS

/** A trajectory that is being read. Use from one thread at a time. */
typedef struct tern_trajectory tern_trajectory;

/** Opens an .xtc, .trr (either precision) or .gro file; the extension tells which. The result
 *  borrows `ctx`, which only holds the error message.
 *  @return TERN_ERR_IO; TERN_ERR_UNSUPPORTED for another extension. */
TERN_API tern_status tern_trajectory_open(tern_context *ctx, const char *path,
                                          tern_trajectory **out);

/** Reads the next frame that has positions. Its step, time, box, atom count and positions are
 *  set, and the velocities if it has them. All numbers are finite, and the box is zero if the
 *  frame has none. A .gro title without `step=` gives the frame's index, from 0, and one without
 *  `t=` a time of 0. Binary formats hold a step as 32 signed bits. Frames may differ in their atom
 * counts.
 *  `*frame` is valid until the next call, and NULL once the file has ended.
 *  @return TERN_ERR_IO; TERN_ERR_FORMAT, with the frame's index, if it is cut short or damaged.
 *  After a failure, the trajectory can only be closed. */
TERN_API tern_status tern_trajectory_next(tern_trajectory *self, const tern_frame **frame);

/** Closes the file and frees `self`. Accepts NULL. */
TERN_API void tern_trajectory_close(tern_trajectory *self);

TERN_END_DECLS
#endif
