/* What the modules that read a list of virtual sites share. */
#ifndef TERN_TOPOLOGY_SITES_H
#define TERN_TOPOLOGY_SITES_H

#include <tern/terms.h>

#include "gpu_utils/pool.h"

/* The atoms that one entry is built from. */
static inline int vsite_parent_count(tern_vsite_kind kind)
{
    switch (kind) {
    case TERN_VSITE_1:
    case TERN_VSITE_N:
        return 1;
    case TERN_VSITE_2:
    case TERN_VSITE_2FD:
        return 2;
    case TERN_VSITE_4FD:
    case TERN_VSITE_4FDN:
        return 4;
    default:
        return 3;
    }
}

/* Whether an entry adds an atom to the centre that the entry before it is part of. */
static inline bool vsite_continues(const tern_vsite *sites, size_t i)
{
    return i > 0 && sites[i].kind == TERN_VSITE_N && sites[i - 1].kind == TERN_VSITE_N &&
           sites[i].atoms[0] == sites[i - 1].atoms[0];
}

/* The number of sites that `count` entries build. */
static inline size_t vsite_total(const tern_vsite *sites, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += !vsite_continues(sites, i);
    return total;
}

static inline tern_status check_vsites(tern_context *ctx, size_t count, const tern_vsite *sites,
                                       size_t atom_count)
{
    TERN_TRY(tern_check_atoms(ctx, "virtual site", sites, count, sizeof *sites, 1, atom_count));
    for (size_t i = 0; i < count; i++) {
        const tern_vsite *s = &sites[i];
        TERN_REQUIRE(ctx, (unsigned)s->kind <= TERN_VSITE_N && isfinite(s->a + s->b + s->c),
                     "virtual site %zu has an unknown kind or a coefficient that is not finite", i);
        for (int k = 1; k <= vsite_parent_count(s->kind); k++)
            TERN_REQUIRE(ctx, s->atoms[k] >= 0 && (size_t)s->atoms[k] < atom_count,
                         "virtual site %zu names atom %d, which is not in 0 to %zu", i, s->atoms[k],
                         atom_count - 1);
    }
    return TERN_OK;
}

#endif
