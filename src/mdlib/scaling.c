#include <tern/scaling.h>

#include "gpu_utils/pool.h"
#include "mdlib/scaling_kernels.h"

TERN_CPU_MAP(scale)

static tern_status scale(tern_context *ctx, const tern_triangular *matrix, bool resident,
                         size_t count, tern_vec3 *x)
{
    if (count == 0)
        return TERN_OK;
    TERN_TRY(tern_check_atom_count(ctx, count));
    TERN_REQUIRE(ctx, matrix && x, "the matrix or the vectors are NULL");
    const scale_args args = {resident ? (tern_triangular){0} : *matrix, resident ? matrix : NULL, x,
                             NULL};
    return TERN_RUN(ctx, scale, &args, count);
}

tern_status tern_scale(tern_context *ctx, const tern_triangular *matrix, size_t count, tern_vec3 *x)
{
    return scale(ctx, matrix, false, count, x);
}

tern_status tern_scale_resident(tern_context *ctx, const tern_triangular *matrix, size_t count,
                                tern_vec3 *x)
{
    return scale(ctx, matrix, true, count, x);
}
