/** @file
 *  The terms of the potential energy, bonded interactions and virtual sites, as plain data. */
#ifndef TERN_TERMS_H
#define TERN_TERMS_H

#include <stdbool.h>

#include <tern/core.h>

TERN_BEGIN_DECLS

/** A term of the potential energy, in the order of GROMACS's energy files. Those that are kinds of
 *  #tern_bonded_list give their atoms, then their parameters in order. Angles are in radians. A
 *  dihedral angle phi is 0 for cis, and psi is phi - pi. */
typedef enum tern_term {
    TERN_TERM_BOND,        /**< 2; r0, k: k/2 (r - r0)^2. */
    TERN_TERM_GROMOS_BOND, /**< 2; r0^2, k: k/4 (r^2 - r0^2)^2. */
    TERN_TERM_MORSE,       /**< 2; r0, D, beta: D (1 - exp(-beta (r - r0)))^2. */
    TERN_TERM_CUBIC_BOND,  /**< 2; r0, k, c: k (r - r0)^2 (1 + c (r - r0)). */
    TERN_TERM_CONNECTION,  /**< 2; none: no energy, but it keeps a molecule together. */
    TERN_TERM_SPRING,      /**< 2; as a bond, and reported apart. */
    TERN_TERM_FENE,        /**< 2; b, k: -k/2 b^2 ln(1 - r^2/b^2). Reaching b is a fault. */
    /** 2; r0, r1, r2, k: zero from r0 to r1, harmonic outside, and linear beyond r2. */
    TERN_TERM_BOND_RESTRAINT,
    TERN_TERM_ANGLE,            /**< 3; theta0, k: k/2 (theta - theta0)^2. */
    TERN_TERM_GROMOS_ANGLE,     /**< 3; cos theta0, k: k/2 (cos theta - cos theta0)^2. */
    TERN_TERM_RESTRICTED_ANGLE, /**< 3; theta0, k: k/2 (cos theta - cos theta0)^2 / sin^2 theta. */
    TERN_TERM_LINEAR_ANGLE,     /**< 3; a, k: k/2 (x_j - a x_i - (1 - a) x_k)^2. */
    TERN_TERM_BOND_BOND,        /**< 3; r1, r2, k: k (r_ij - r1) (r_jk - r2). */
    TERN_TERM_BOND_ANGLE,       /**< 3; r1, r2, r3, k: k (r_ik - r3) (r_ij - r1 + r_jk - r2). */
    TERN_TERM_UREY_BRADLEY,     /**< 3; theta0, k, r0, k13: an angle and a bond between its ends. */
    TERN_TERM_QUARTIC_ANGLE,    /**< 3; theta0, C0 to C4: the sum of Cn (theta - theta0)^n. */
    TERN_TERM_PROPER,           /**< 4; phi0, k, n: k (1 + cos(n phi - phi0)). */
    TERN_TERM_RYCKAERT_BELLEMANS,  /**< 4; C0 to C5: the sum of Cn cos^n psi. */
    TERN_TERM_RESTRICTED_DIHEDRAL, /**< 4; phi0, k: k/2 (cos phi - cos phi0)^2 / sin^2 phi. */
    /** 4; k, a0 to a4: k sin^3 theta_ijk sin^3 theta_jkl times the sum of an cos^n phi. */
    TERN_TERM_BENDING_TORSION,
    TERN_TERM_FOURIER,           /**< 4; F1 to F4: the sum of Fn/2 (1 - (-1)^n cos n phi). */
    TERN_TERM_IMPROPER,          /**< 4; phi0, k: k/2 (phi - phi0)^2. */
    TERN_TERM_PERIODIC_IMPROPER, /**< 4; as a proper dihedral, and reported apart. */
    TERN_TERM_CMAP,              /**< 5; the number of a map in #tern_cmap. */
    TERN_TERM_PAIR_14,           /**< 2; C6, C12, Q: C12/r^12 - C6/r^6, and Q/r as Coulomb-14. */
    TERN_TERM_COULOMB_14,        /**< The Coulomb part of 1-4 pairs. */
    /** 2; as a 1-4 pair, but its energies count as #TERN_TERM_LJ and #TERN_TERM_COULOMB. */
    TERN_TERM_LISTED_PAIR,
    TERN_TERM_LJ,                 /**< Lennard-Jones within the cut-off. */
    TERN_TERM_DISPERSION,         /**< The dispersion correction. */
    TERN_TERM_COULOMB,            /**< Coulomb within the cut-off, with exclusion and self terms. */
    TERN_TERM_MESH,               /**< Reciprocal-space Coulomb, with the net-charge correction. */
    TERN_TERM_LJ_MESH,            /**< Reciprocal-space Lennard-Jones. */
    TERN_TERM_POSITION_RESTRAINT, /**< 1; vectors k, p and s: k/2 (x - p - s box)^2 per axis. */
    /** 1; vectors w, p and s, then R and k. With r the length of x - p - s box after its axes are
     *  multiplied by w: k/2 (r - R)^2 where r > R, or for a negative R, k/2 (r + R)^2 where
     *  0 < r < -R. Ones and zeros in w make a sphere, a cylinder or a layer. */
    TERN_TERM_FLAT_BOTTOM,
    /** 4; theta0, k, n: k (1 - cos n (theta - theta0)), where theta lies between the directions
     *  from i to j and from k to l. The two may share an atom. */
    TERN_TERM_ANGLE_RESTRAINT,
    TERN_TERM_Z_RESTRAINT,        /**< 2; as an angle restraint, with z as the second direction. */
    TERN_TERM_DIHEDRAL_RESTRAINT, /**< 4; phi0, w, k: k/2 (|phi - phi0| - w)^2 beyond w. */
    TERN_TERM_PULL,               /**< From pulling; see #tern_pull. */
    TERN_TERM_DENSITY,            /**< From a map; see #tern_guide. */
    TERN_TERM_CUSTOM,             /**< From force callbacks; see simulation.h. */
    TERN_TERM_COUNT               /**< The number of terms. */
} tern_term;

/** The length of arrays that are indexed by #tern_term; it leaves room for more terms. */
#define TERN_TERM_CAPACITY 64

/** The shape of a term. */
typedef struct tern_term_info {
    const char *name;        /**< As in GROMACS's energy files. */
    int32_t atom_count;      /**< Per entry of a list; 0 if the term is not bonded. */
    int32_t parameter_count; /**< Per entry of a list. */
    bool joins;              /**< Successive atoms of an entry are neighbours in a molecule. */
    bool silent;             /**< Its energy is reported under other terms. */
} tern_term_info;

/** Returns a term's static description, or NULL if there is no such term. */
TERN_API const tern_term_info *tern_term_describe(tern_term term);

/** Bonded interactions of one kind. */
typedef struct tern_bonded_list {
    tern_term term;          /**< The kind. */
    size_t count;            /**< The number of entries. */
    const int32_t *atoms;    /**< The atoms of each entry in turn. */
    const float *parameters; /**< The parameters of each entry in turn. */
} tern_bonded_list;

/** Periodic energy maps over two dihedral angles, both starting at -pi. */
typedef struct tern_cmap {
    int32_t map_count;  /**< The number of maps. */
    int32_t size;       /**< Nodes along each angle. */
    const float *nodes; /**< By map, first angle and second angle: the energy, its derivatives by
                             the first and the second angle, and the mixed derivative. */
} tern_cmap;

/** How a virtual site follows from atoms i, j, k and l; r_ij is x_j - x_i. The digit is the number
 *  of those atoms. */
typedef enum tern_vsite_kind {
    TERN_VSITE_1,    /**< x_i. */
    TERN_VSITE_2,    /**< x_i + a r_ij. */
    TERN_VSITE_2FD,  /**< x_i + a unit(r_ij). */
    TERN_VSITE_3,    /**< x_i + a r_ij + b r_ik. */
    TERN_VSITE_3FD,  /**< x_i + b unit(r_ij + a r_jk). */
    TERN_VSITE_3FAD, /**< x_i + a unit(r_ij) + b unit(the part of r_jk across r_ij). */
    TERN_VSITE_3OUT, /**< x_i + a r_ij + b r_ik + c r_ij x r_ik. */
    TERN_VSITE_4FD,  /**< x_i + c unit(r_ij + a r_jk + b r_jl). */
    TERN_VSITE_4FDN, /**< x_i + c unit((a r_ik - r_ij) x (b r_il - r_ij)). */
    /** The centre of any number of atoms. Successive entries for the same site each give one of
     *  them as i, with the weight a. */
    TERN_VSITE_N
} tern_vsite_kind;

/** A massless site, or one atom's part in a #TERN_VSITE_N. */
typedef struct tern_vsite {
    int32_t atoms[5];     /**< The site, then those of i to l that it needs, which may be sites. */
    tern_vsite_kind kind; /**< The construction. */
    float a;              /**< First coefficient. */
    float b;              /**< Second coefficient. */
    float c;              /**< Third coefficient. */
} tern_vsite;

TERN_END_DECLS
#endif
