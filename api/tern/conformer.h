/** @file
 *  Conformers of many small molecules at once, by distance geometry (DG) and experimental torsions
 *  with basic knowledge (ETK): Riniker and Landrum, J. Chem. Inf. Model. 55, 2562 (2015). The
 *  caller supplies the chemistry. Lengths are in Å.
 *
 *  A conformer's result has the same bits whatever else is in the batch, and at any thread count.
 *  Back ends and instruction sets round differently. */
#ifndef TERN_CONFORMER_H
#define TERN_CONFORMER_H

#include <stdbool.h>

#include <tern/gpu_utils.h>

TERN_BEGIN_DECLS

/** The most atoms in a molecule. */
#define TERN_MAX_MOLECULE_ATOMS 300

/** What ETK knows of an atom's bonds. */
typedef enum tern_atom_shape {
    TERN_SHAPE_OTHER,   /**< Their angles stay as they were at the start. */
    TERN_SHAPE_LINEAR,  /**< Two bonds; max(0, 179 - theta)^2, in degrees. */
    TERN_SHAPE_PLANAR,  /**< Three; 20 (1 - cos omega) for each one's angle to the others' plane. */
    TERN_SHAPE_CARBONYL /**< The same with 500/3. */
} tern_atom_shape;

/** The sum of V (1 + s cos n phi), for n from 1 to 6. */
typedef struct tern_torsion_preference {
    int32_t atoms[4];  /**< Phi is 0 for cis. */
    double signs[6];   /**< s. */
    double heights[6]; /**< V. */
} tern_torsion_preference;

/** Limits on the volume (p1 - p4) . (p2 - p4) x (p3 - p4) at a tetrahedral atom or a chiral axis.
 */
typedef struct tern_stereocentre {
    int32_t atoms[4]; /**< p1 to p4. */
    /** The atom that must lie inside them. It is p4 where there is none to check. */
    int32_t centre;
    double lower; /**< Of the same sign as `upper`. Both are 0 for a centre of either hand. */
    double upper; /**< Å^3. */
    /** For a centre of either hand, the least volume of any three of its bonds' unit vectors. */
    double least_spread;
} tern_stereocentre;

/** A double bond between the second atom and the third. */
typedef struct tern_stereobond {
    int32_t atoms[4]; /**< With a substituent at each end. */
    int32_t is_trans; /**< 0 for cis. */
} tern_stereobond;

/** A molecule, in host memory. */
typedef struct tern_molecule {
    int32_t atom_count;      /**< From 1. */
    int32_t conformer_count; /**< How many conformers share these terms; may be 0. */
    /** A square matrix by rows, with upper bounds on the distances above its diagonal and lower
     *  ones below. */
    const double *bounds;
    const int32_t *shapes;                   /**< A #tern_atom_shape for each atom, or NULL. */
    size_t bond_count;                       /**< Up to 12 at an atom. */
    const int32_t *bonds;                    /**< Pairs of atoms. */
    size_t torsion_count;                    /**< The length of `torsions`. */
    const tern_torsion_preference *torsions; /**< Their end atoms have no bounds in ETK. */
    size_t centre_count;                     /**< The length of `centres`. */
    const tern_stereocentre *centres;        /**< The chirality. */
    size_t stereobond_count;                 /**< The length of `stereobonds`. */
    const tern_stereobond *stereobonds;      /**< Only checked; the bounds must enforce them. */
} tern_molecule;

/** Options of tern_conformers_create(). */
typedef struct tern_conformers_options {
    size_t struct_size;    /**< Set by #TERN_CONFORMERS_OPTIONS_INIT. */
    bool double_precision; /**< Of the arithmetic, and of all positions, gradients and energies. */
} tern_conformers_options;

/** The defaults: single precision. */
#define TERN_CONFORMERS_OPTIONS_INIT                                                               \
    {                                                                                              \
        sizeof(tern_conformers_options), 0                                                         \
    }

/** A batch. Its arrays hold all conformers of the first molecule, then those of the next. */
typedef struct tern_conformers tern_conformers;

/** Checks and copies the molecules, and reserves all memory. The result borrows `ctx`. */
TERN_API tern_status tern_conformers_create(tern_context *ctx,
                                            const tern_conformers_options *options,
                                            size_t molecule_count, const tern_molecule *molecules,
                                            tern_conformers **out);

/** Waits for queued work, then frees `self`. Accepts NULL. */
TERN_API void tern_conformers_destroy(tern_conformers *self);

/** Which energy. */
typedef enum tern_stage_kind {
    /** Four coordinates for each atom. A pair has (d^2/u^2 - 1)^2 above its bounds and
     *  (2 l^2/(l^2 + d^2) - 1)^2 below; a centre the square of its volume's excess; and an atom
     *  the square of its fourth coordinate. */
    TERN_STAGE_DG,
    /** Three coordinates. Beside torsions and shapes, a pair has k/2 times the square of its
     *  excess. That is beyond 0.01 of the start's distance with k = 100 for a bond or an angle;
     *  beyond the bounds with k = 100 for a planar atom's angle; and else with k = 10. */
    TERN_STAGE_ETK
} tern_stage_kind;

/** An energy, and how far to minimise it. */
typedef struct tern_stage {
    size_t struct_size;    /**< Set by #TERN_STAGE_INIT. */
    tern_stage_kind kind;  /**< The energy. */
    int32_t iterations;    /**< The most that a minimisation takes. */
    double tolerance;      /**< It has converged when the gradient is no longer than this. */
    double basin;          /**< DG leaves out the pairs whose bounds are further apart. */
    double chiral_weight;  /**< In DG. */
    double fourth_weight;  /**< In DG. */
    const void *start;     /**< ETK's first positions, in context memory; NULL for those given. */
    const int32_t *active; /**< In context memory, 0 for a conformer to leave out; or NULL. */
} tern_stage;

/** The defaults: the first DG stage of an embedding. */
#define TERN_STAGE_INIT                                                                            \
    {                                                                                              \
        sizeof(tern_stage), TERN_STAGE_DG, 2000, 0.003, 5.0, 1.0, 0.1, NULL, NULL                  \
    }

/** Queues one launch, which overwrites the `energies` and, unless it is NULL, the `gradient`. Both
 *  are 0 for an inactive conformer. All arrays are in context memory. */
TERN_API tern_status tern_conformers_evaluate(tern_conformers *self, const tern_stage *stage,
                                              const void *x, void *energies, void *gradient);

/** How the work on a conformer ended. */
typedef enum tern_ending {
    TERN_ENDING_DONE,       /**< It has converged, or is embedded. */
    TERN_ENDING_INACTIVE,   /**< It was left as it was. */
    TERN_ENDING_STALLED,    /**< Rounding or a kink hides any lower energy, or it is not finite. */
    TERN_ENDING_ITERATIONS, /**< It has taken all. */
    /* The checks that an embedding can fail, in their order. */
    TERN_ENDING_STRAINED,   /**< The DG energy is 0.05 or more per atom. */
    TERN_ENDING_FLAT,       /**< A tetrahedral atom is flat or turned inside out. */
    TERN_ENDING_WRONG_HAND, /**< A volume is below 0.8 of its limit. */
    TERN_ENDING_BENT,       /**< The shapes' energy is over 0.7 for each such atom. */
    TERN_ENDING_DISTORTED,  /**< A bond, an angle or a stereocentre is far from its bounds. */
    TERN_ENDING_WRONG_SIDE  /**< A double bond has the other geometry. */
} tern_ending;

/** What became of a conformer. */
typedef struct tern_outcome {
    int32_t ending; /**< A #tern_ending. Of failed attempts, it is the latest in that list. */
    int32_t count;  /**< The iterations of a minimisation, or the attempts of an embedding. */
} tern_outcome;

/** Queues one launch in which L-BFGS takes each conformer of `x` to a minimum. All arrays are in
 *  context memory. */
TERN_API tern_status tern_conformers_minimise(tern_conformers *self, const tern_stage *stage,
                                              void *x, void *energies, tern_outcome *outcomes);

/** Options of tern_conformers_embed(). */
typedef struct tern_embedding_options {
    size_t struct_size; /**< Set by #TERN_EMBEDDING_OPTIONS_INIT. */
    uint64_t seed;      /**< With a conformer's number in its molecule, it decides the result. */
    int32_t first;      /**< The number of each molecule's first conformer. */
    int32_t attempts;   /**< For a conformer; 0 stands for ten times the atoms. */
    /** Start from points in a cube of 10 Å. Otherwise the first 20 attempts and every second one
     *  after them start from the eigenvectors of random distances. */
    bool random_starts;
} tern_embedding_options;

/** The defaults. */
#define TERN_EMBEDDING_OPTIONS_INIT                                                                \
    {                                                                                              \
        sizeof(tern_embedding_options), 1, 0, 0, 0                                                 \
    }

/** Queues one launch that makes each conformer: a start, one or two DG stages, ETK, and the checks,
 *  again until all hold. `x` gets three coordinates for each atom, centred on the origin, and NaN
 *  for a conformer that fails. Both arrays are in context memory. */
TERN_API tern_status tern_conformers_embed(tern_conformers *self,
                                           const tern_embedding_options *options, void *x,
                                           tern_outcome *outcomes);

TERN_END_DECLS
#endif
