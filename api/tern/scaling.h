/** @file
 *  Scaling of positions or velocities by a triangular matrix. The host never waits. */
#ifndef TERN_SCALING_H
#define TERN_SCALING_H

#include <tern/core.h>

TERN_BEGIN_DECLS

/** Queues x <- (xx x + yx y + zx z, yy y + zy z, zz z) for vectors in context memory. The matrix
 *  is in host memory, and free to change on return. */
TERN_API tern_status tern_scale(tern_context *ctx, const tern_triangular *matrix, size_t count,
                                tern_vec3 *x);

/** The same with the matrix in context memory, where queued work may still be computing it. */
TERN_API tern_status tern_scale_resident(tern_context *ctx, const tern_triangular *matrix,
                                         size_t count, tern_vec3 *x);

TERN_END_DECLS
#endif
