/** @file
 *  The coordination number: a sum over pairs of a function that falls from 1 to 0 with their
 *  distance. It is PLUMED's COORDINATION (Tribello et al., Comput. Phys. Commun. 185, 604 (2014)).
 *
 *  A pair counts once, at its shortest image. The result has the same bits on every run, for any
 *  number of threads, and the memory grows with the atoms and not with the pairs. */
#ifndef TERN_COORDINATION_H
#define TERN_COORDINATION_H

#include <stdbool.h>

#include <tern/core.h>

TERN_BEGIN_DECLS

/** The highest power in a switching function. */
#define TERN_MAX_SWITCH_POWER 200

/** The form of a switching function s, in y = (r - d0)/r0. All are 1 up to d0. */
typedef enum tern_switch_kind {
    TERN_SWITCH_RATIONAL, /**< (1 - y^n)/(1 - y^m), where m > n. */
    TERN_SWITCH_EXP,      /**< exp(-y) */
    TERN_SWITCH_GAUSSIAN, /**< exp(-y^2/2) */
    TERN_SWITCH_TANH,     /**< 1 - tanh y */
    TERN_SWITCH_SMAP,     /**< (1 + (2^(n/m) - 1) y^n)^(-m/n) */
    TERN_SWITCH_CUBIC,    /**< (y - 1)^2 (1 + 2 y), with the cut-off less d0 in place of r0. */
    TERN_SWITCH_COSINE,   /**< (1 + cos pi y)/2 up to y = 1, and then 0. */
    TERN_SWITCH_Q         /**< 1/(1 + exp(beta (r - r0))); r0 is PLUMED's LAMBDA times REF. */
} tern_switch_kind;

/** A switching function. */
typedef struct tern_switch {
    tern_switch_kind kind; /**< The form. */
    int32_t n;             /**< The first power, of those that have any. */
    int32_t m;             /**< The second; for the rational form, 0 is twice the first. */
    bool unstretched; /**< Leave a step at the cut-off. Otherwise s is scaled to reach 0 there. */
    double r0;        /**< nm. */
    double d0;        /**< nm, not negative. */
    double cutoff;    /**< nm, beyond which s is 0; PLUMED's D_MAX. 0 is none. */
    double beta;      /**< 1/nm. */
} tern_switch;

/** Which pairs count. An atom never pairs with itself. All of it is in host memory. */
typedef struct tern_contacts {
    tern_switch function;  /**< Of each pair's distance. */
    size_t first_count;    /**< The length of `first`. */
    const int32_t *first;  /**< Atoms, from 0. */
    size_t second_count;   /**< 0: each pair within `first` counts once. */
    const int32_t *second; /**< Each of these pairs with each of `first`; the two may overlap. */
    bool one_to_one;       /**< The two are equally long, and pair up in order instead. */
    bool open;             /**< Take positions as they are, whatever the cell. */
} tern_contacts;

/** A coordination number. */
typedef struct tern_coordination tern_coordination;

/** Creates one for a system of `atom_count` atoms, and copies what it needs of `contacts`. */
TERN_API tern_status tern_coordination_create(tern_context *ctx, size_t atom_count,
                                              const tern_contacts *contacts,
                                              tern_coordination **out);

/** Waits for queued work, then frees `self`. Accepts NULL. */
TERN_API void tern_coordination_destroy(tern_coordination *self);

/** Queues its evaluation. All arrays but `cell` are in context memory.
 *  @param self The coordination number.
 *  @param x Per atom. One that counts and is not finite is a fault.
 *  @param cell Three rows of three in host memory, in any orientation; NULL for none.
 *  @param[out] value One number.
 *  @param[out] gradient Per atom, 1/nm; may be NULL.
 *  @param[out] box_derivative Three rows of three, or NULL: minus the sum over pairs of
 *  d (x) ds/dd, as in PLUMED. Under a strain e, the value falls by its product with e. */
TERN_API tern_status tern_coordination_compute(tern_coordination *self, const tern_vec3 *x,
                                               const double *cell, double *value,
                                               tern_vec3 *gradient, double *box_derivative);

TERN_END_DECLS
#endif
