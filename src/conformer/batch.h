/* A batch as the kernels see it, in either precision. */
#ifndef TERN_CONFORMER_BATCH_H
#define TERN_CONFORMER_BATCH_H

#include <tern/conformer.h>

#include "gpu_utils/kernel.h"
#include "gpu_utils/pool.h"

enum {
    ROW_UNIT = 16,    /* a molecule's `pitch` is its atoms, rounded up to this */
    HISTORY = 6,      /* steps that L-BFGS remembers */
    NEAR_VECTORS = 4, /* of four rows each, in a team's fastest memory */
    FAR_VECTORS = 2 + 2 * HISTORY
};

/* A pair that has no bounds at all is this far from them. */
#define NO_UPPER_BOUND 1e9
#define ALL_PAIRS 1e8

typedef enum term_kind { TERM_VOLUME, TERM_TORSION, TERM_PLANAR, TERM_LINEAR } term_kind;

/* Terms of one colour share no atom. A shape's centre comes last, and twice if it is linear. */
typedef struct quad_term {
    int16_t atoms[4];
    int32_t kind, colour;
    double values[7]; /* the limits; the factors of two polynomials; or a force constant */
} quad_term;

/* A stiff pair of ETK, which is listed at both atoms. */
typedef struct stiff_pair {
    int32_t partner;
    int32_t keeps_start; /* in place of its bounds */
} stiff_pair;

typedef enum check_kind {
    CHECK_SPREAD,   /* of four atoms around the fifth, by `low` */
    CHECK_INSIDE,   /* the fifth is `low` within each face of the four */
    CHECK_HAND,     /* their volume over `low` is at least 1 */
    CHECK_DISTANCE, /* from `low` to `high` */
    CHECK_ANGLE,    /* is not straight */
    CHECK_SIDE      /* the dihedral's cosine has the sign of `low` */
} check_kind;

typedef struct geometry_check {
    int16_t atoms[5];
    int16_t kind;
    float low, high;
} geometry_check;

typedef struct index_range {
    int32_t begin, end;
} index_range;

typedef struct packed_molecule {
    int32_t atom_count, pitch;
    /* In `bounds`: a symmetric table of lower ones, and one of upper ones. A negative lower bound
     * counts by its size in DG, and leaves the pair out of ETK's soft pairs. */
    int64_t tables;
    int32_t first_atom;   /* in `stiff_starts`, which has pitch + 1 for it */
    index_range terms[2]; /* by stage */
    int32_t colours[2];
    int32_t first_shape;   /* those terms come last */
    index_range checks[2]; /* after the first stage, and at the end */
} packed_molecule;

typedef struct conformer_place {
    int32_t molecule, number;
    int64_t first_atom;
} conformer_place;

typedef struct batch_view {
    const packed_molecule *molecules;
    const conformer_place *places;
    const void *bounds;
    const int32_t *stiff_starts;
    const stiff_pair *stiff_pairs;
    const quad_term *terms;
    const geometry_check *checks;
    int32_t conformer_count, widest_pitch;
    int32_t team_count; /* that can work at once */
    void *memory;       /* their vectors */
    int32_t *next;      /* the first conformer that no team has taken */
} batch_view;

typedef enum job_kind { JOB_ENERGY, JOB_GRADIENT, JOB_MINIMISE, JOB_EMBED } job_kind;

typedef struct batch_job {
    batch_view batch;
    job_kind kind;
    tern_stage stage;
    tern_embedding_options embedding;
    const void *x;
    void *vectors; /* the gradient, or the new positions */
    void *energies;
    tern_outcome *outcomes;
} batch_job;

/* Fills the view up to its counts, with arrays from `pool`. */
tern_status tern_pack_molecules(tern_pool *pool, tern_pool *scratch, bool double_precision,
                                size_t count, const tern_molecule *molecules, batch_view *out);

typedef void cpu_job(const batch_job *job);
extern cpu_job *const tern_single_job_portable, *const tern_single_job_avx2,
                                                    *const tern_single_job_avx512;
extern cpu_job *const tern_double_job_portable, *const tern_double_job_avx2,
                                                    *const tern_double_job_avx512;

TERN_C_LINKAGE tern_status tern_single_job_cuda(tern_context *ctx, const batch_job *job);
TERN_C_LINKAGE tern_status tern_double_job_cuda(tern_context *ctx, const batch_job *job);

#endif
