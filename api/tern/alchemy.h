/** @file
 *  The settings of an alchemical run, as plain data in host memory.
 *
 *  The run's system is state A. Non-bonded energies are (1 - lambda) V_A + lambda V_B, with a soft
 *  core. Masses, constraints and the parameters of bonded terms are linear in lambda. */
#ifndef TERN_ALCHEMY_H
#define TERN_ALCHEMY_H

#include <stdbool.h>

#include <tern/core.h>

TERN_BEGIN_DECLS

/** The components of lambda, each from 0 to 1. */
typedef enum tern_lambda_kind {
    TERN_LAMBDA_REST,      /**< It changes nothing, and reports for those that do not. */
    TERN_LAMBDA_MASS,      /**< Masses. */
    TERN_LAMBDA_COULOMB,   /**< Charges. */
    TERN_LAMBDA_VDW,       /**< Lennard-Jones. */
    TERN_LAMBDA_BONDED,    /**< Bonded terms and constraints. */
    TERN_LAMBDA_RESTRAINT, /**< Restraints of positions, distances, angles and dihedrals. */
    TERN_LAMBDA_KINDS      /**< The number of components. */
} tern_lambda_kind;

/** The energy that dhdl.xvg has beside the differences. */
typedef enum tern_printed_energy {
    TERN_PRINT_NOTHING,  /**< None. */
    TERN_PRINT_TOTAL,    /**< With the kinetic energy. */
    TERN_PRINT_POTENTIAL /**< Without. */
} tern_printed_energy;

/** The most lambda states. */
#define TERN_MAX_LAMBDA_STATES 1024

/** Beutler et al., Chem. Phys. Lett. 222, 529 (1994). A pair that lacks repulsion in either state
 *  acts, in a state of weight w, at (r^6 + alpha sigma^6 (1 - w)^power)^(1/6). */
typedef struct tern_soft_core {
    double alpha;  /**< 0 for none. */
    double sigma;  /**< nm, for a pair that lacks C6 or C12; with `coulomb`, also the least. */
    int32_t power; /**< 1 or 2. */
    bool coulomb;  /**< It holds for charges too. */
} tern_soft_core;

/** The settings. */
typedef struct tern_alchemy {
    /** State B. Its masses, charges, types, constraints' lengths and bonded parameters may differ.
     *  It has the same table of types, and lists the same atoms in the same order. */
    const struct tern_system *b;
    int32_t state_count;  /**< The rows of `states`; may be 0. */
    const double *states; /**< Each row has #TERN_LAMBDA_KINDS values. */
    int32_t state;        /**< The row to run at, or -1. */
    double lambda;        /**< Without a row, the value of all components. */
    /** Added at each step from step 0. With `states`, 0 is then the first row and 1 the last. */
    double rate;
    tern_soft_core soft_core;         /**< For pairs. */
    bool reported[TERN_LAMBDA_KINDS]; /**< The components that have their own derivative. */
    int32_t interval;                 /**< Steps between the rows of dhdl.xvg; 0 for none. */
    int32_t neighbours;               /**< States on each side that it has; -1 for all. */
    bool derivatives;                 /**< It has dH/dlambda. */
    tern_printed_energy energy;       /**< And this. */
    bool meant_for_edr;               /**< The input asks for those rows in the energy file. */
} tern_alchemy;

TERN_END_DECLS
#endif
