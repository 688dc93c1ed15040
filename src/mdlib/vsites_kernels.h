/* An item is a family: sites that are built from one another, which it visits in turn. Most
 * families have one site. */
#ifndef TERN_MDLIB_VSITES_KERNELS_H
#define TERN_MDLIB_VSITES_KERNELS_H

#include <tern/vsites.h>

#include "gpu_utils/kernel.h"
#include "workspace/slots.h"

/* A site's offset from its first atom, by the vectors d from there to up to three others. */
typedef enum site_form {
    SITE_LINEAR,    /* the sum of w d, and the members' terms */
    SITE_DIRECTION, /* length unit(the sum of w d) */
    SITE_OUT,       /* the sum of w d, and length d0 x d1 */
    SITE_ACROSS,    /* w0 unit(d0) + w1 unit(the part of d1 - d0 across d0) */
    SITE_NORMAL     /* length unit((w1 d1 - d0) x (w2 d2 - d0)) */
} site_form;

enum { SITE_ARMS = 3 };

typedef struct __attribute__((aligned(16))) site_record {
    int32_t atom, origin, ends[SITE_ARMS];
    float w[SITE_ARMS], length;
    int32_t next;         /* in the family, or -1 */
    int32_t first_member; /* 0 for none */
    int16_t form, arm_count;
} site_record;

/* A further atom of a linear site. An atom of -1 ends the site's members. */
typedef struct __attribute__((aligned(8))) site_member {
    int32_t atom;
    float weight;
} site_member;

typedef struct vsites_args {
    tern_slots slots;
    const site_record *sites; /* the first of each family, then the rest */
    const site_member *members;
    tern_vec3 *x, *v;
    float inverse_step;
    tern_sum *sums;
} vsites_args;

typedef vsites_args construct_args, spread_sites_args;

TERN_INLINE tern_vec3 weighted_arms(const site_record *s, const tern_vec3 *d)
{
    return vec3_add_scaled(vec3_add_scaled(vec3_scale(d[0], s->w[0]), d[1], s->w[1]), d[2],
                           s->w[2]);
}

/* One of the two edges that span the plane of a SITE_NORMAL. */
TERN_INLINE tern_vec3 plane_edge(const site_record *s, const tern_vec3 *d, int arm)
{
    return vec3_sub(vec3_scale(d[arm], s->w[arm]), d[0]);
}

TERN_INLINE tern_vec3 site_offset(const site_record *s, const tern_vec3 *d)
{
    if (s->form == SITE_LINEAR)
        return weighted_arms(s, d);
    if (s->form == SITE_DIRECTION)
        return vec3_scale(vec3_unit(weighted_arms(s, d)), s->length);
    if (s->form == SITE_OUT)
        return vec3_add_scaled(weighted_arms(s, d), vec3_cross(d[0], d[1]), s->length);
    if (s->form == SITE_NORMAL)
        return vec3_scale(vec3_unit(vec3_cross(plane_edge(s, d, 1), plane_edge(s, d, 2))),
                          s->length);
    const tern_vec3 along = vec3_unit(d[0]);
    return vec3_add_scaled(vec3_scale(along, s->w[0]),
                           vec3_unit(vec3_reject(vec3_sub(d[1], d[0]), along)), s->w[1]);
}

/* The force on a vector, given the force on its direction. */
TERN_INLINE tern_vec3 through_unit(tern_vec3 vector, tern_vec3 f)
{
    const float inverse = 1.0f / sqrtf(vec3_norm2(vector));
    return vec3_scale(vec3_reject(f, vec3_scale(vector, inverse)), inverse);
}

TERN_INLINE void across_shares(const site_record *s, const tern_vec3 *d, tern_vec3 f, tern_vec3 *on)
{
    const tern_vec3 along = vec3_unit(d[0]), far = vec3_sub(d[1], d[0]);
    const tern_vec3 on_across = through_unit(vec3_reject(far, along), vec3_scale(f, s->w[1]));
    const tern_vec3 on_along =
        vec3_add_scaled(vec3_add_scaled(vec3_scale(f, s->w[0]), on_across, -vec3_dot(far, along)),
                        far, -vec3_dot(on_across, along));
    on[1] = vec3_reject(on_across, along);
    on[0] = vec3_sub(through_unit(d[0], on_along), on[1]);
    on[2] = vec3_zero();
}

TERN_INLINE void normal_shares(const site_record *s, const tern_vec3 *d, tern_vec3 f, tern_vec3 *on)
{
    const tern_vec3 u = plane_edge(s, d, 1), v = plane_edge(s, d, 2);
    const tern_vec3 on_normal = through_unit(vec3_cross(u, v), vec3_scale(f, s->length));
    const tern_vec3 on_u = vec3_cross(v, on_normal), on_v = vec3_cross(on_normal, u);
    on[0] = vec3_scale(vec3_add(on_u, on_v), -1.0f);
    on[1] = vec3_scale(on_u, s->w[1]);
    on[2] = vec3_scale(on_v, s->w[2]);
}

TERN_INLINE void weighted_shares(const site_record *s, tern_vec3 f, tern_vec3 *on)
{
    TERN_UNROLL
    for (int k = 0; k < SITE_ARMS; k++)
        on[k] = vec3_scale(f, s->w[k]);
}

/* The transpose of site_offset's derivative, for the forms that are not linear: the parts of f
 * that go to the ends of the arms. */
TERN_INLINE void site_shares(const site_record *s, const tern_vec3 *d, tern_vec3 f, tern_vec3 *on)
{
    if (s->form == SITE_DIRECTION) {
        weighted_shares(s, through_unit(weighted_arms(s, d), vec3_scale(f, s->length)), on);
    } else if (s->form == SITE_OUT) {
        weighted_shares(s, f, on);
        on[0] = vec3_add_scaled(on[0], vec3_cross(d[1], f), s->length);
        on[1] = vec3_add_scaled(on[1], vec3_cross(f, d[0]), s->length);
    } else if (s->form == SITE_ACROSS) {
        across_shares(s, d, f, on);
    } else {
        normal_shares(s, d, f, on);
    }
}

/* Puts a site at the image of `x` that is nearest to where it was. */
TERN_INLINE void place_site(const tern_slots *slots, const tern_lattice *lattice, tern_place place,
                            tern_vec3 old, tern_vec3 x, tern_vec3 *position, tern_vec3 *velocity,
                            float inverse_step)
{
    x = lattice_remove(lattice, x, lattice_nearest(lattice, vec3_sub(x, old)));
    if (!(vec3_norm2(x) < 1e12f)) {
        fault_raise(slots->faults, FAULT_POSITION);
        return;
    }
    *position = x;
    slots_set_position(slots, place, x);
    if (velocity)
        *velocity = vec3_scale(vec3_sub(x, old), inverse_step);
}

/* Arms that a site lacks end at its origin, so that all loads can be under way at once. */
TERN_INLINE void construct_site(const vsites_args *a, const tern_lattice *lattice,
                                const site_record *s)
{
    const tern_place place = a->slots.place[s->atom];
    const tern_vec3 old = a->x[s->atom], origin = a->x[s->origin];
    tern_vec3 d[SITE_ARMS];
    TERN_UNROLL
    for (int k = 0; k < SITE_ARMS; k++) {
        const tern_vec3 end = a->x[s->ends[k]];
        d[k] = TERN_ON_DEVICE || k < s->arm_count ? lattice_between(lattice, end, origin)
                                                  : vec3_zero();
    }
    tern_vec3 offset = site_offset(s, d);
    for (const site_member *m = a->members + s->first_member; s->first_member && m->atom >= 0; m++)
        offset =
            vec3_add_scaled(offset, lattice_between(lattice, a->x[m->atom], origin), m->weight);
    place_site(&a->slots, lattice, place, old, vec3_add(origin, offset), &a->x[s->atom],
               a->v ? &a->v[s->atom] : NULL, a->inverse_step);
}

TERN_INLINE void construct_item(const vsites_args *a, int32_t index)
{
    const tern_lattice lattice = *a->slots.lattice;
    do {
        const site_record s = a->sites[index];
        construct_site(a, &lattice, &s);
        index = s.next;
    } while (index >= 0);
}
TERN_KERNEL(construct);

/* A linear site needs no positions, and leaves the virial as it is. */
TERN_INLINE void spread_site(const vsites_args *a, const site_record *s, double *sums)
{
    const tern_slots *slots = &a->slots;
    const int32_t slot = slots->place[s->atom].slot, origin = slots->place[s->origin].slot;
    int32_t ends[SITE_ARMS];
    TERN_UNROLL
    for (int k = 0; k < SITE_ARMS; k++)
        ends[k] = slots->place[s->ends[k]].slot;
    const tern_vec3 f = slots_force(slots, slot);
    tern_vec3 on[SITE_ARMS], rest = f;
    if (s->form == SITE_LINEAR) {
        weighted_shares(s, f, on);
    } else {
        const tern_lattice lattice = *slots->lattice;
        tern_vec3 d[SITE_ARMS];
        TERN_UNROLL
        for (int k = 0; k < SITE_ARMS; k++)
            d[k] = lattice_between(&lattice, slots_position(slots, ends[k]),
                                   slots_position(slots, origin));
        site_shares(s, d, f, on);
        if (sums) { /* the virial so far has the force at the site_record */
            TERN_UNROLL
            for (int k = 0; k < SITE_ARMS; k++)
                virial_add(sums, d[k], on[k]);
            virial_add(sums, site_offset(s, d), vec3_scale(f, -1.0f));
        }
    }
    slots_clear_force(slots, slot);
    TERN_UNROLL
    for (int k = 0; k < SITE_ARMS; k++) {
        if (k < s->arm_count) {
            slots_add_shared_force(slots, ends[k], on[k]);
            rest = vec3_sub(rest, on[k]);
        }
    }
    for (const site_member *m = a->members + s->first_member; s->first_member && m->atom >= 0;
         m++) {
        const tern_vec3 share = vec3_scale(f, m->weight);
        slots_add_shared_force(slots, slots->place[m->atom].slot, share);
        rest = vec3_sub(rest, share);
    }
    slots_add_shared_force(slots, origin, rest);
}

/* Only its own family adds to the force on a site. */
TERN_INLINE void spread_sites_item(const vsites_args *a, int32_t index, double *sums)
{
    do {
        const site_record s = a->sites[index];
        spread_site(a, &s, sums);
        index = s.next;
    } while (index >= 0);
}
TERN_KERNEL(spread_sites);

#endif
