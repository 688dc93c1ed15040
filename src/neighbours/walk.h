/* What the two passes over the pairs are given, and the lengths of listed pairs. */
#ifndef TERN_NEIGHBOURS_WALK_H
#define TERN_NEIGHBOURS_WALK_H

#include "neighbours/bin_kernels.h"

TERN_BEGIN_DECLS

enum { WALK_BLOCK = 32 }; /* slots that are tried at once, and may be read past the last */

typedef struct walk_args {
    bin_grid grid;
    binned_atoms sorted;
    const double *reference;
    int64_t *offsets; /* per atom; the first pass leaves its counts here */
    int32_t *pairs, *shifts;
    const int64_t *strayed;
    bool full;
} walk_args;

typedef walk_args count_pairs_args, write_pairs_args;

void tern_walk_pairs_portable(const walk_args *args, int32_t count, bool writes, int threads);
void tern_walk_pairs_avx2(const walk_args *args, int32_t count, bool writes, int threads);
void tern_walk_pairs_avx512(const walk_args *args, int32_t count, bool writes, int threads);
TERN_KERNEL(count_pairs);
TERN_KERNEL(write_pairs);

/* Replaces each value by the sum of those before it. With no scratch memory, it sets `*bytes`. */
tern_status tern_scan_cuda(tern_context *ctx, int64_t *values, size_t count, void *scratch,
                           size_t *bytes);

typedef struct measure_pairs_args {
    any_vectors x;
    double cell[3][3];
    const int32_t *pairs, *shifts;
    void *vectors, *distances;
    size_t first;
} measure_pairs_args;

TERN_INLINE void any_store(void *to, bool doubles, size_t at, double value)
{
    if (doubles)
        ((double *)to)[at] = value;
    else
        ((float *)to)[at] = (float)value;
}

TERN_INLINE void measure_pairs_item(const measure_pairs_args *a, int32_t item)
{
    const size_t p = a->first + (size_t)item;
    double d[3];
    const double r2 =
        pair_vector(a->x, a->cell, a->pairs[2 * p], a->pairs[2 * p + 1], a->shifts + 3 * p, d);
    if (a->vectors) {
        TERN_UNROLL
        for (size_t k = 0; k < 3; k++)
            any_store(a->vectors, a->x.doubles, 3 * p + k, d[k]);
    }
    if (a->distances)
        any_store(a->distances, a->x.doubles, p, sqrt(r2));
}
TERN_KERNEL(measure_pairs);

TERN_END_DECLS
#endif
