/* A switching function as kernels see it. */
#ifndef TERN_COLVAR_SWITCHING_H
#define TERN_COLVAR_SWITCHING_H

#include <tern/coordination.h>

#include "gpu_utils/context.h"

TERN_BEGIN_DECLS

typedef struct switch_constants {
    tern_switch_kind kind;
    int32_t n, m;
    bool usual; /* 1/(1 + (r/r0)^6), which has loops of its own */
    float d0, r0, per_r0, beta;
    float weight;         /* of y^n in SMAP */
    float stretch, shift; /* s becomes s stretch + shift */
    float cutoff2;        /* infinite for none */
} switch_constants;

tern_status tern_switch_prepare(tern_context *ctx, const tern_switch *function,
                                switch_constants *out);

TERN_END_DECLS
#endif
