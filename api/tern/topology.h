/** @file
 *  The description of a molecular system. All of it is plain data in host memory.
 *  Atoms are counted from 0. */
#ifndef TERN_TOPOLOGY_H
#define TERN_TOPOLOGY_H

#include <tern/parameters.h>
#include <tern/terms.h>

TERN_BEGIN_DECLS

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
    tern_groups energy_groups; /**< With over one, pair energies are reported by pair of groups. */
    const uint8_t *frozen; /**< Per atom, bits 0 to 2 fix x, y and z. NULL: nothing is frozen. */
} tern_system;

TERN_END_DECLS
#endif
