/* A launch covers the sites of one depth, so none of them is built from another. */
#ifndef TERN_MDLIB_VSITES_KERNELS_H
#define TERN_MDLIB_VSITES_KERNELS_H

#include <tern/vsites.h>

#include "gpu_utils/kernel.h"
#include "workspace/slots.h"

typedef struct vsites_args {
    tern_slots slots;
    const tern_vsite *sites;
    tern_vec3 *x, *v;
    float inverse_step;
    tern_sum *sums;
} vsites_args;

typedef vsites_args construct_args, spread_sites_args;

/* The site from atom i, given the vectors from i to j and k. */
TERN_INLINE tern_vec3 site_offset(const tern_vsite *s, tern_vec3 ij, tern_vec3 ik)
{
    const tern_vec3 jk = vec3_sub(ik, ij);
    if (s->kind == TERN_VSITE_3FD)
        return vec3_scale(vec3_unit(vec3_add_scaled(ij, jk, s->a)), s->b);
    if (s->kind == TERN_VSITE_3FAD) {
        const tern_vec3 along = vec3_unit(ij);
        return vec3_add_scaled(vec3_scale(along, s->a), vec3_unit(vec3_reject(jk, along)), s->b);
    }
    const tern_vec3 in_plane = vec3_add_scaled(vec3_scale(ij, s->a), ik, s->b);
    return s->kind == TERN_VSITE_3OUT ? vec3_add_scaled(in_plane, vec3_cross(ij, ik), s->c)
                                      : in_plane;
}

/* The force on a vector, given the force on its direction. */
TERN_INLINE tern_vec3 through_unit(tern_vec3 vector, tern_vec3 f)
{
    const float inverse = 1.0f / sqrtf(vec3_norm2(vector));
    return vec3_scale(vec3_reject(f, vec3_scale(vector, inverse)), inverse);
}

/* The transpose of site_offset's derivative: the parts of f that go to j and k. */
TERN_INLINE void site_shares(const tern_vsite *s, tern_vec3 ij, tern_vec3 ik, tern_vec3 f,
                             tern_vec3 *on_j, tern_vec3 *on_k)
{
    const tern_vec3 jk = vec3_sub(ik, ij);
    if (s->kind == TERN_VSITE_3FD) {
        const tern_vec3 on_line = through_unit(vec3_add_scaled(ij, jk, s->a), vec3_scale(f, s->b));
        *on_k = vec3_scale(on_line, s->a);
        *on_j = vec3_sub(on_line, *on_k);
    } else if (s->kind == TERN_VSITE_3FAD) {
        const tern_vec3 along = vec3_unit(ij);
        const tern_vec3 on_across = through_unit(vec3_reject(jk, along), vec3_scale(f, s->b));
        const tern_vec3 on_along =
            vec3_add_scaled(vec3_add_scaled(vec3_scale(f, s->a), on_across, -vec3_dot(jk, along)),
                            jk, -vec3_dot(on_across, along));
        *on_k = vec3_reject(on_across, along);
        *on_j = vec3_sub(through_unit(ij, on_along), *on_k);
    } else {
        const float c = s->kind == TERN_VSITE_3OUT ? s->c : 0.0f;
        *on_j = vec3_add_scaled(vec3_scale(f, s->a), vec3_cross(ik, f), c);
        *on_k = vec3_add_scaled(vec3_scale(f, s->b), vec3_cross(f, ij), c);
    }
}

TERN_INLINE void construct_item(const vsites_args *a, int32_t index)
{
    const tern_lattice lattice = *a->slots.lattice;
    const tern_vsite s = a->sites[index];
    const tern_vec3 old = a->x[s.atoms[0]], i = a->x[s.atoms[1]];
    tern_vec3 x = vec3_add(i, site_offset(&s, lattice_between(&lattice, a->x[s.atoms[2]], i),
                                          lattice_between(&lattice, a->x[s.atoms[3]], i)));
    x = lattice_remove(&lattice, x, lattice_nearest(&lattice, vec3_sub(x, old)));
    if (!(vec3_norm2(x) < 1e12f)) {
        fault_raise(a->slots.faults, FAULT_POSITION);
        return;
    }
    a->x[s.atoms[0]] = x;
    slots_set_position(&a->slots, a->slots.place[s.atoms[0]], x);
    if (a->v)
        a->v[s.atoms[0]] = vec3_scale(vec3_sub(x, old), a->inverse_step);
}
TERN_KERNEL(construct);

TERN_INLINE void spread_sites_item(const vsites_args *a, int32_t index, double *sums)
{
    const tern_lattice lattice = *a->slots.lattice;
    const tern_vsite s = a->sites[index];
    int32_t slot[4];
    TERN_UNROLL
    for (int k = 0; k < 4; k++)
        slot[k] = a->slots.place[s.atoms[k]].slot;
    const tern_vec3 f = slots_force(&a->slots, slot[0]), i = slots_position(&a->slots, slot[1]);
    const tern_vec3 ij = lattice_between(&lattice, slots_position(&a->slots, slot[2]), i);
    const tern_vec3 ik = lattice_between(&lattice, slots_position(&a->slots, slot[3]), i);
    tern_vec3 on_j, on_k;
    site_shares(&s, ij, ik, f, &on_j, &on_k);
    slots_clear_force(&a->slots, slot[0]);
    slots_add_shared_force(&a->slots, slot[1], vec3_sub(f, vec3_add(on_j, on_k)));
    slots_add_shared_force(&a->slots, slot[2], on_j);
    slots_add_shared_force(&a->slots, slot[3], on_k);
    if (sums) { /* the virial so far has the force at the site */
        virial_add(sums, ij, on_j);
        virial_add(sums, ik, on_k);
        virial_add(sums, site_offset(&s, ij, ik), vec3_scale(f, -1.0f));
    }
}
TERN_KERNEL(spread_sites);

#endif
