/* A coordination number as kernels see it.
 *
 * Its members are the entries of the smaller group, and then those of the other unless that is the
 * same. Each member walks over all its partners, so a pair is met from both ends and nothing is
 * added to by two threads. A walk may be cut into parts, to keep a GPU busy. */
#ifndef TERN_COLVAR_CONTACTS_H
#define TERN_COLVAR_CONTACTS_H

#include "colvar/frame.h"
#include "colvar/switching.h"

TERN_BEGIN_DECLS

/* Arrays that are read a vector at a time have this many more entries. */
enum { MEMBER_PADDING = 32 };

/* Lets a GPU thread wait for several rounds' loads together. */
#if TERN_ON_DEVICE
#define SOME_AT_ONCE _Pragma("unroll 4")
#else
#define SOME_AT_ONCE
#endif

/* Three fractions and the atom. A GPU keeps the four together, and a CPU in planes. */
typedef struct member_table {
    int32_t *words;
    size_t pitch;
} member_table;

TERN_INLINE int32_t *member_word(member_table table, int32_t member, int word)
{
    return table.words + (TERN_ON_DEVICE ? 4 * (size_t)member + (size_t)word
                                         : (size_t)word * table.pitch + (size_t)member);
}

typedef struct contact_group {
    int32_t first, count; /* of its members */
    int32_t parts;        /* of each one's walk */
    int32_t pitch;        /* from a walk to its member's next part */
    int32_t first_walk;
    int32_t first_bin; /* in `bin_starts` */
    bool abreast;      /* the lanes take a member each, since those have few partners */
} contact_group;

/* The value, and then the box derivative by #tern_component. */
enum { CONTACT_SUMS = 1 + TERN_COMPONENTS };

typedef struct contacts_view {
    switch_constants function;
    contact_group groups[2]; /* the same twice, if the group meets itself */
    int32_t member_count;
    bool one_to_one;
    bool sorted;          /* into bins */
    float scale;          /* of the gradient */
    double sum_scale;     /* of the sums over the first group's walks */
    const int32_t *atoms; /* per member */
    contact_frame *frame;
    member_table located, placed; /* as given, and in the order of the bins */
    int32_t *member_at;           /* per place */
    int32_t *bin_starts;
    size_t walk_pitch, sum_pitch;
    float *slopes; /* three planes, by walk */
    float *sums;   /* CONTACT_SUMS planes, by walk of the first group */
} contacts_view;

TERN_INLINE int32_t walk_count(const contact_group *g)
{
    return g->pitch * g->parts;
}

TERN_INLINE tern_vec3 contacts_gradient(const contacts_view *v, int32_t member)
{
    const contact_group *g = &v->groups[member >= v->groups[0].count];
    const float *slope = v->slopes + g->first_walk + (member - g->first);
    tern_vec3 sum = vec3_zero();
    SOME_AT_ONCE
    for (int32_t part = 0; part < g->parts; part++, slope += g->pitch)
        sum = vec3_add(sum, vec3(slope[0], slope[v->walk_pitch], slope[2 * v->walk_pitch]));
    return vec3_scale(sum, v->scale);
}

/* For a whole team. */
TERN_INLINE double contacts_total(const contacts_view *v, int which)
{
    const float *terms = v->sums + (size_t)which * v->sum_pitch;
    double sum = 0.0;
    SOME_AT_ONCE
    for (int32_t walk = team_member(); walk < walk_count(&v->groups[0]); walk += team_size())
        sum += terms[walk];
    return v->sum_scale * team_total(sum);
}

typedef struct walk_args {
    contacts_view view;
    bool virial; /* the sums after the value */
} walk_args;

tern_status tern_walk_cuda(tern_context *ctx, const walk_args *args);
void tern_walk_portable(const walk_args *args, int threads);
void tern_walk_avx2(const walk_args *args, int threads);
void tern_walk_avx512(const walk_args *args, int threads);

/* Queues all but the last sums, in the cell at `lattice`, which may be NULL. */
tern_status tern_coordination_walk(tern_coordination *self, const tern_vec3 *x,
                                   const tern_lattice *lattice, bool virial);
const contacts_view *tern_coordination_view(const tern_coordination *self);

TERN_END_DECLS
#endif
