/** @file
 *  The description of a molecular system and of a run. All of it is plain data in host memory.
 *  Atoms are counted from 0. */
#ifndef TERN_TOPOLOGY_H
#define TERN_TOPOLOGY_H

#include <stdbool.h>

#include <tern/core.h>

TERN_BEGIN_DECLS

/** A term of the potential energy. Those before #TERN_TERM_COULOMB_14 are the kinds of
 *  #tern_bonded_list; each gives its atoms, then its parameters in order. A dihedral angle phi
 *  is 0 for cis, and psi is phi - pi. */
typedef enum tern_term {
    TERN_TERM_BOND,         /**< 2; r0, k: k/2 (r - r0)^2. */
    TERN_TERM_GROMOS_BOND,  /**< 2; r0^2, k: k/4 (r^2 - r0^2)^2. */
    TERN_TERM_CONNECTION,   /**< 2; none: no energy, but it keeps a molecule together. */
    TERN_TERM_SPRING,       /**< 2; as a bond, and reported apart. */
    TERN_TERM_ANGLE,        /**< 3; theta0, k: k/2 (theta - theta0)^2. */
    TERN_TERM_GROMOS_ANGLE, /**< 3; cos theta0, k: k/2 (cos theta - cos theta0)^2. */
    TERN_TERM_UREY_BRADLEY, /**< 3; theta0, k, r0, k13: an angle and a bond between its ends. */
    TERN_TERM_PROPER,       /**< 4; phi0, k, n: k (1 + cos(n phi - phi0)). */
    TERN_TERM_RYCKAERT_BELLEMANS, /**< 4; C0 to C5: the sum of Cn cos^n psi. */
    TERN_TERM_FOURIER,            /**< 4; F1 to F4: the sum of Fn/2 (1 - (-1)^n cos n phi). */
    TERN_TERM_IMPROPER,           /**< 4; phi0, k: k/2 (phi - phi0)^2. */
    TERN_TERM_PERIODIC_IMPROPER,  /**< 4; as a proper dihedral, and reported apart. */
    TERN_TERM_CMAP,               /**< 5; the number of a map in #tern_cmap. */
    TERN_TERM_PAIR_14,            /**< 2; C6, C12, Q: C12/r^12 - C6/r^6, and Q/r as Coulomb-14. */
    TERN_TERM_POSITION_RESTRAINT, /**< 1; vectors k, p and s: k/2 (x - p - s box)^2 per axis. */
    TERN_TERM_COULOMB_14,         /**< The Coulomb part of 1-4 pairs. */
    TERN_TERM_LJ,                 /**< Lennard-Jones within the cut-off. */
    TERN_TERM_DISPERSION,         /**< The dispersion correction. */
    TERN_TERM_COULOMB,            /**< Coulomb within the cut-off, with exclusion and self terms. */
    TERN_TERM_MESH,               /**< Reciprocal-space Coulomb, with the net-charge correction. */
    TERN_TERM_COUNT               /**< The number of terms. */
} tern_term;

/** The length of arrays that are indexed by #tern_term; it leaves room for more terms. */
#define TERN_TERM_CAPACITY 64

/** The shape of a term. */
typedef struct tern_term_info {
    const char *name;        /**< As in GROMACS's energy files. */
    int32_t atom_count;      /**< Per entry of a list; 0 if the term is not bonded. */
    int32_t parameter_count; /**< Per entry of a list. */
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

/** A fixed distance. */
typedef struct tern_constraint {
    int32_t atoms[2]; /**< The two ends. */
    float length;     /**< nm, positive. */
} tern_constraint;

/** A rigid three-atom molecule whose two outer atoms have the same mass. */
typedef struct tern_water {
    int32_t atoms[3]; /**< The oxygen, then the hydrogens. */
    float oh;         /**< The O-H distance, nm. */
    float hh;         /**< The H-H distance, nm. */
} tern_water;

/** How a virtual site follows from atoms i, j and k; r_ij is x_j - x_i. */
typedef enum tern_vsite_kind {
    TERN_VSITE_3,    /**< x_i + a r_ij + b r_ik. */
    TERN_VSITE_3FD,  /**< x_i + b unit(r_ij + a r_jk). */
    TERN_VSITE_3FAD, /**< x_i + a unit(r_ij) + b unit(the part of r_jk across r_ij). */
    TERN_VSITE_3OUT  /**< x_i + a r_ij + b r_ik + c r_ij x r_ik. */
} tern_vsite_kind;

/** A massless site. */
typedef struct tern_vsite {
    int32_t atoms[4];     /**< The site, then i, j and k, which may be sites themselves. */
    tern_vsite_kind kind; /**< The construction. */
    float a;              /**< First coefficient. */
    float b;              /**< Second coefficient. */
    float c;              /**< Third coefficient. */
} tern_vsite;

/** Lennard-Jones parameters and exclusions. */
typedef struct tern_pair_topology {
    const int32_t *types;      /**< Per atom, below `type_count`. */
    int32_t type_count;        /**< Up to 4096. */
    const float *c6;           /**< Per pair of types, a symmetric square: V = C12/r^12 - C6/r^6. */
    const float *c12;          /**< As `c6`. */
    size_t exclusion_count;    /**< The number of excluded pairs. */
    const int32_t *exclusions; /**< Two atoms per pair, in either order; repeats count once. */
} tern_pair_topology;

/** A division of the atoms into named groups. */
typedef struct tern_groups {
    int32_t count;            /**< The number of groups. */
    const char *const *names; /**< Per group. */
    const uint8_t *of_atom;   /**< Per atom; `count` and above is in none. NULL: all in group 0. */
} tern_groups;

/** What an atom is called. */
typedef struct tern_atom_label {
    const char *name;       /**< The atom's name. */
    const char *residue;    /**< Its residue's name. */
    int32_t residue_number; /**< Its residue's number. */
} tern_atom_label;

/** A molecular system. */
typedef struct tern_system {
    const char *title;                  /**< Free text. */
    size_t atom_count;                  /**< Virtual sites included. */
    const float *masses;                /**< Per atom, u; 0 for virtual sites. */
    const float *charges;               /**< Per atom, e. */
    const tern_atom_label *labels;      /**< Per atom. */
    tern_pair_topology pairs;           /**< Non-bonded parameters. */
    size_t bonded_count;                /**< The number of lists. */
    const tern_bonded_list *bonded;     /**< Bonded interactions. */
    tern_cmap cmap;                     /**< The maps of #TERN_TERM_CMAP. */
    size_t constraint_count;            /**< The number of constraints. */
    const tern_constraint *constraints; /**< Fixed distances. */
    size_t water_count;                 /**< The number of waters. */
    const tern_water *waters;           /**< Rigid waters. */
    size_t vsite_count;                 /**< The number of virtual sites. */
    const tern_vsite *vsites;           /**< Virtual sites. */
    bool unbounded_molecules; /**< Bonds may span the cell, so molecules cannot be made whole. */
    tern_groups temperature_groups; /**< Groups with their own thermostat. */
    tern_groups momentum_groups;    /**< Groups whose centre-of-mass motion is removed. */
    tern_groups compressed_groups;  /**< Group 0 is written to the compressed trajectory. */
} tern_system;

/** How 1/r is divided between the pairs and the mesh. */
typedef enum tern_split_kind {
    TERN_SPLIT_GAUSSIAN /**< Ewald's: the mesh takes erf(coefficient r)/r. */
} tern_split_kind;

/** A division of 1/r. The pair and mesh modules must be given the same one. */
typedef struct tern_split {
    tern_split_kind kind; /**< The family. */
    double coefficient;   /**< 1/nm. */
} tern_split;

/** Returns the Gaussian split that leaves `tolerance` of 1/r to the pairs at the cut-off. */
TERN_API tern_split tern_split_gaussian(double cutoff, double tolerance);

/** The Coulomb interaction within the cut-off. */
typedef enum tern_coulomb_kind {
    TERN_COULOMB_CUTOFF,         /**< Plain 1/r. */
    TERN_COULOMB_REACTION_FIELD, /**< With a dielectric beyond the cut-off. */
    TERN_COULOMB_EWALD           /**< The short-range part of a split. */
} tern_coulomb_kind;

/** How a potential ends at its cut-off. */
typedef enum tern_modifier {
    TERN_MODIFIER_NONE,        /**< With a step. */
    TERN_MODIFIER_SHIFT,       /**< Shifted to zero. */
    TERN_MODIFIER_FORCE_SWITCH /**< The force goes smoothly to zero. Lennard-Jones only. */
} tern_modifier;

/** Flags of the correction for Lennard-Jones beyond the cut-off. */
enum tern_dispersion {
    TERN_DISPERSION_ENERGY = 1,   /**< Correct the energy. */
    TERN_DISPERSION_PRESSURE = 2, /**< Correct the virial. */
    TERN_DISPERSION_REPULSION = 4 /**< Include C12 beside C6. */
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
    double lj_switch;               /**< Where the force switch starts, nm. */
} tern_pair_model;

/** A plain shifted cut-off at 1 nm. */
#define TERN_PAIR_MODEL_INIT                                                                       \
    {                                                                                              \
        TERN_COULOMB_CUTOFF, TERN_MODIFIER_SHIFT, 1.0, 1.0, 0.0, {TERN_SPLIT_GAUSSIAN, 0.0},       \
            TERN_MODIFIER_SHIFT, 0, 1.0, 0.0                                                       \
    }

/** A thermostat. */
typedef enum tern_thermostat_kind {
    TERN_THERMOSTAT_NONE,      /**< Velocities are left alone. */
    TERN_THERMOSTAT_BERENDSEN, /**< Berendsen et al., J. Chem. Phys. 81, 3684 (1984). */
    TERN_THERMOSTAT_V_RESCALE  /**< Bussi et al., J. Chem. Phys. 126, 014101 (2007). */
} tern_thermostat_kind;

/** The heat bath of one group. */
typedef struct tern_bath {
    double degrees_of_freedom; /**< Of the group; need not be whole. */
    double temperature;        /**< K. */
    double time_constant; /**< ps. Negative leaves the group alone; so does 0 with Berendsen. */
} tern_bath;

/** A barostat. All scale the box isotropically. */
typedef enum tern_barostat_kind {
    TERN_BAROSTAT_NONE,             /**< The box is fixed. */
    TERN_BAROSTAT_BERENDSEN,        /**< Berendsen et al., J. Chem. Phys. 81, 3684 (1984). */
    TERN_BAROSTAT_C_RESCALE,        /**< Bernetti and Bussi, J. Chem. Phys. 153, 114107 (2020). */
    TERN_BAROSTAT_PARRINELLO_RAHMAN /**< Parrinello and Rahman, J. Appl. Phys. 52, 7182 (1981). */
} tern_barostat_kind;

/** A pressure bath. */
typedef struct tern_piston {
    tern_barostat_kind kind; /**< The barostat. */
    double pressure;         /**< bar. */
    double compressibility;  /**< 1/bar. */
    double time_constant;    /**< ps. */
    double temperature;      /**< K, for the noise of C-rescale. */
} tern_piston;

/** How often things happen, in steps; 0 is never. */
typedef struct tern_intervals {
    int32_t search;     /**< nstlist */
    int32_t momentum;   /**< nstcomm */
    int32_t thermostat; /**< nsttcouple */
    int32_t barostat;   /**< nstpcouple */
    int32_t sample;     /**< nstcalcenergy */
    int32_t energies;   /**< nstenergy */
    int32_t log;        /**< nstlog */
    int32_t positions;  /**< nstxout */
    int32_t velocities; /**< nstvout */
    int32_t forces;     /**< nstfout */
    int32_t compressed; /**< nstxout-compressed */
} tern_intervals;

/** The settings of a leap-frog run. */
typedef struct tern_parameters {
    int64_t first_step;              /**< The number of the first step. */
    int64_t step_count;              /**< Negative: no end. */
    double time_origin;              /**< The time of step 0, ps. */
    double time_step;                /**< ps. */
    bool continuation;               /**< Take the starting state as it is, unconstrained. */
    uint64_t seed;                   /**< Of all random numbers. */
    tern_intervals every;            /**< The schedule. */
    float compressed_precision;      /**< Steps per nm in the compressed trajectory. */
    tern_pair_model pair_model;      /**< Non-bonded interactions. */
    double list_radius;              /**< nm; used where `drift_tolerance` is not positive. */
    double drift_tolerance;          /**< From missed pairs, kJ/(mol ps) per atom. */
    double pressure_tolerance;       /**< From missed pairs, bar; not positive: no limit. */
    int32_t mesh[3];                 /**< PME points along the box vectors. */
    int32_t mesh_order;              /**< PME points per atom along each. */
    int32_t lincs_order;             /**< Terms of the matrix expansion. */
    int32_t lincs_iterations;        /**< Corrections for rotation. */
    tern_thermostat_kind thermostat; /**< The thermostat. */
    const tern_bath *baths;          /**< Per temperature group. */
    tern_piston piston;              /**< The barostat. */
} tern_parameters;

TERN_END_DECLS
#endif
