/* A workspace as kernels see it.
 *
 * Each atom has a slot. Until a pair search sorts them, slot and atom number are equal; after it,
 * some slots are fillers, with no atom and no charge. */
#ifndef TERN_WORKSPACE_SLOTS_H
#define TERN_WORKSPACE_SLOTS_H

#include <tern/workspace.h>

#include "pbc/cell.h"

/* A search pads each of its columns to a whole number of cells. */
enum { CELL_SLOTS = 64, IMAGE_BITS = 10, IMAGE_LIMIT = 500 };

typedef struct __attribute__((aligned(8))) tern_place {
    int32_t slot;
    uint32_t image; /* the box vectors between the caller's position and the slot's */
} tern_place;

typedef struct tern_force_sums {
    tern_sum terms[TERN_TERM_CAPACITY];
    tern_sum virial[TERN_COMPONENTS];
    tern_sum dispersion_virial; /* the part of each diagonal element that is a correction */
} tern_force_sums;

typedef struct tern_slots {
    int32_t count;     /* slots in use; a multiple of CELL_SLOTS */
    int32_t capacity;  /* slots allocated */
    tern_vec4 *xq;     /* per slot: position and charge */
    tern_sum *force;   /* three planes of `capacity` */
    int32_t *atom;     /* per slot; -1 for a filler */
    tern_place *place; /* per atom */
    const tern_lattice *lattice;
    tern_force_sums *sums;
    tern_faults *faults;
    float softening;       /* added to the squared distance of a pair */
    int32_t group_count;   /* 0 without energy groups */
    const uint8_t *groups; /* per atom */
    tern_sum *group_sums;  /* TERN_GROUP_TERMS per pair of groups */
} tern_slots;

struct tern_workspace {
    tern_pool pool;
    const tern_pbc *pbc;
    int32_t atom_count;
    int32_t max_columns; /* that the capacity has padding for */
    bool sorted_by_a_list;
    const float *charges;
    double net_charge, squared_charge, largest_charge;
    tern_slots slots;
};

static inline tern_context *workspace_context(const tern_workspace *workspace)
{
    return workspace ? workspace->pool.ctx : NULL;
}

/* Each component must be within IMAGE_LIMIT. */
TERN_INLINE uint32_t image_pack(tern_vec3 image)
{
    const uint32_t mask = (1u << IMAGE_BITS) - 1u;
    return ((uint32_t)(int32_t)image.x & mask) | ((uint32_t)(int32_t)image.y & mask) << IMAGE_BITS |
           ((uint32_t)(int32_t)image.z & mask) << 2 * IMAGE_BITS;
}

TERN_INLINE float image_component(uint32_t packed, int axis)
{
    const int32_t half = 1 << (IMAGE_BITS - 1);
    return (float)((((int32_t)(packed >> axis * IMAGE_BITS) & (2 * half - 1)) ^ half) - half);
}

TERN_INLINE void slots_set_position(const tern_slots *s, tern_place place, tern_vec3 x)
{
    if (place.image)
        x = lattice_remove(s->lattice, x,
                           vec3(image_component(place.image, 0), image_component(place.image, 1),
                                image_component(place.image, 2)));
    tern_vec4 *xq = &s->xq[place.slot];
    xq->x = x.x, xq->y = x.y, xq->z = x.z;
}

TERN_INLINE tern_vec3 slots_position(const tern_slots *s, int32_t slot)
{
    return vec3_of(s->xq[slot]);
}

TERN_INLINE tern_vec3 slots_force(const tern_slots *s, int32_t slot)
{
    const tern_sum *f = s->force + slot;
    return vec3(fixed_to_float(f[0]), fixed_to_float(f[s->capacity]),
                fixed_to_float(f[2 * (size_t)s->capacity]));
}

TERN_INLINE void slots_clear_force(const tern_slots *s, int32_t slot)
{
    tern_sum *f = s->force + slot;
    f[0] = f[s->capacity] = f[2 * (size_t)s->capacity] = 0;
}

TERN_INLINE bool slots_check_force(const tern_slots *s, tern_vec3 f)
{
    const bool fits = fixed_fits(fabsf(f.x) + fabsf(f.y) + fabsf(f.z));
    if (!fits)
        fault_raise(s->faults, FAULT_FORCE);
    return fits;
}

/* `shared` says that other items of the same kernel may add to the slot too. */
TERN_INLINE void slots_add_checked_force(const tern_slots *s, int32_t slot, tern_vec3 f,
                                         bool shared)
{
    const float components[3] = {f.x, f.y, f.z};
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        tern_sum *sum = s->force + (axis * s->capacity + slot);
        if (shared)
            fixed_add_atomic(sum, fixed_from_float(components[axis]));
        else
            fixed_add_owned(sum, fixed_from_float(components[axis]));
    }
}

TERN_INLINE void slots_add_force(const tern_slots *s, int32_t slot, tern_vec3 f)
{
    if (slots_check_force(s, f))
        slots_add_checked_force(s, slot, f, false);
}

TERN_INLINE void slots_add_shared_force(const tern_slots *s, int32_t slot, tern_vec3 f)
{
    if (slots_check_force(s, f))
        slots_add_checked_force(s, slot, f, true);
}

TERN_INLINE int32_t group_sum_count(int32_t group_count)
{
    return group_count * (group_count + 1) / 2 * TERN_GROUP_TERMS;
}

TERN_INLINE tern_sum *slots_group_sum(const tern_slots *s, int32_t a, int32_t b, int term)
{
    const int32_t low = min_int(a, b), high = max_int(a, b);
    return s->group_sums +
           ((low * (2 * s->group_count - low - 1) / 2 + high) * TERN_GROUP_TERMS + term);
}

/* A force kernel adds up a tally: the virial, then two energy terms. */
enum { TALLY_FIRST = TERN_COMPONENTS, TALLY_SECOND, TALLY_SIZE };

TERN_INLINE tern_sum *tally_target(tern_force_sums *sums, int i, tern_term first, tern_term second)
{
    return i < TALLY_FIRST ? &sums->virial[i] : &sums->terms[i == TALLY_FIRST ? first : second];
}

TERN_INLINE void tally_add(const tern_slots *s, const double *tally, tern_term first,
                           tern_term second)
{
    for (int i = 0; i < TALLY_SIZE; i++)
        sum_add(tally_target(s->sums, i, first, second), tally[i], s->faults);
}

#endif
