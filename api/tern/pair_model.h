/** @file
 *  The form of the non-bonded interactions, as plain data. */
#ifndef TERN_PAIR_MODEL_H
#define TERN_PAIR_MODEL_H

#include <tern/core.h>

TERN_BEGIN_DECLS

/** How 1/r or r^-6 is divided between the pairs and the mesh. */
typedef enum tern_split_kind {
    TERN_SPLIT_GAUSSIAN,   /**< Ewald's: the mesh takes erf(coefficient r)/r. */
    TERN_SPLIT_DISPERSION, /**< Pairs keep exp(-z) (1 + z + z^2/2) of r^-6; z = (coefficient r)^2.
                            */
    /** The mesh takes the sum of terms[n] coefficient (coefficient r)^2n up to the cut-off, which
     * is 1/coefficient, and all of 1/r beyond. The terms add up to 1. See tern_pme_choose(). */
    TERN_SPLIT_POLYNOMIAL
} tern_split_kind;

/** The terms of a polynomial split. */
#define TERN_SPLIT_TERMS 6

/** A division of a potential. The pair and mesh modules must be given the same one. */
typedef struct tern_split {
    tern_split_kind kind;           /**< The family. */
    double coefficient;             /**< 1/nm. */
    double terms[TERN_SPLIT_TERMS]; /**< For #TERN_SPLIT_POLYNOMIAL. */
} tern_split;

/** Returns the Gaussian split that leaves `tolerance` of 1/r to the pairs at the cut-off. */
TERN_API tern_split tern_split_gaussian(double cutoff, double tolerance);

/** Returns the split that leaves `tolerance` of r^-6 to the pairs at the cut-off. */
TERN_API tern_split tern_split_dispersion(double cutoff, double tolerance);

/** The Coulomb interaction within the cut-off. */
typedef enum tern_coulomb_kind {
    TERN_COULOMB_CUTOFF,         /**< Plain 1/r. */
    TERN_COULOMB_REACTION_FIELD, /**< With a dielectric beyond the cut-off. */
    TERN_COULOMB_EWALD           /**< The short-range part of a split. */
} tern_coulomb_kind;

/** How a potential ends at its cut-off. */
typedef enum tern_modifier {
    TERN_MODIFIER_NONE,            /**< With a step. */
    TERN_MODIFIER_SHIFT,           /**< Shifted to zero. */
    TERN_MODIFIER_FORCE_SWITCH,    /**< The force goes smoothly to zero. Lennard-Jones only. */
    TERN_MODIFIER_POTENTIAL_SWITCH /**< The potential does. Lennard-Jones only. */
} tern_modifier;

/** The rule by which a mesh for Lennard-Jones combines the atoms' C6. */
typedef enum tern_lj_mesh_kind {
    TERN_LJ_MESH_NONE,             /**< Lennard-Jones ends at the cut-off. */
    TERN_LJ_MESH_GEOMETRIC,        /**< The geometric mean. */
    TERN_LJ_MESH_LORENTZ_BERTHELOT /**< From the arithmetic mean of sigma. */
} tern_lj_mesh_kind;

/** Flags of the correction for Lennard-Jones beyond the cut-off. */
enum tern_dispersion {
    TERN_DISPERSION_ENERGY = 1,    /**< Correct the energy. */
    TERN_DISPERSION_PRESSURE = 2,  /**< Correct the virial. */
    TERN_DISPERSION_REPULSION = 4, /**< Include C12 beside C6. */
    /** With a potential switch of 0.01 nm or more, GROMACS's virial in place of the exact one. That
     *  is 1.5% too small for a switch of 0.02 nm. The readers of GROMACS's files set this. */
    TERN_DISPERSION_TABULATED = 8
};

/** The form of the non-bonded interactions. */
typedef struct tern_pair_model {
    tern_coulomb_kind coulomb;      /**< The Coulomb form. */
    tern_modifier coulomb_modifier; /**< A reaction field is always shifted. */
    double coulomb_cutoff;          /**< nm, no less than `lj_cutoff`. */
    double epsilon_r;               /**< Relative permittivity; 0 means infinite. */
    double epsilon_rf;              /**< That of the reaction field; 0 means infinite. */
    tern_split split;               /**< For #TERN_COULOMB_EWALD. */
    tern_modifier lj_modifier;      /**< How Lennard-Jones ends. */
    uint32_t dispersion;            /**< #tern_dispersion flags. */
    double lj_cutoff;               /**< nm. */
    double lj_switch;               /**< Where a switch starts, nm. */
    tern_lj_mesh_kind lj_mesh;      /**< LJ-PME, which rules out a switch. */
    double lj_mesh_tolerance; /**< The share of r^-6 that it leaves to the pairs at the cut-off. */
} tern_pair_model;

/** A plain shifted cut-off at 1 nm. */
#define TERN_PAIR_MODEL_INIT                                                                       \
    {                                                                                              \
        TERN_COULOMB_CUTOFF, TERN_MODIFIER_SHIFT, 1.0, 1.0, 0.0, {TERN_SPLIT_GAUSSIAN, 0.0, {0}},  \
            TERN_MODIFIER_SHIFT, 0, 1.0, 0.0, TERN_LJ_MESH_NONE, 0.001                             \
    }

TERN_END_DECLS
#endif
