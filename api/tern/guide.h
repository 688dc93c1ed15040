/** @file
 *  GROMACS's density-guided simulation, as plain data in host memory. */
#ifndef TERN_GUIDE_H
#define TERN_GUIDE_H

#include <stdbool.h>

#include <tern/core.h>

TERN_BEGIN_DECLS

/** The similarity S of a reference map r and the atoms' map s. */
typedef enum tern_similarity {
    TERN_SIMILARITY_INNER_PRODUCT,    /**< The mean of r s. */
    TERN_SIMILARITY_RELATIVE_ENTROPY, /**< The sum of r ln(s/r) where both are positive. */
    TERN_SIMILARITY_CROSS_CORRELATION /**< Pearson's. */
} tern_similarity;

/** What an atom adds to a map. */
typedef enum tern_amplitude {
    TERN_AMPLITUDE_UNITY, /**< 1. */
    TERN_AMPLITUDE_MASS,  /**< Its mass. */
    TERN_AMPLITUDE_CHARGE /**< Its charge. */
} tern_amplitude;

/** The energy -k S; Igaev et al., eLife 8, e43542 (2019). As in GROMACS, the force on an atom is
 *  that energy's slope times the atom's amplitude, and there is no virial. */
typedef struct tern_guide {
    const char *map;          /**< The path of the reference's MRC or CCP4 file. */
    size_t atom_count;        /**< The length of `atoms`. */
    const int32_t *atoms;     /**< Those that make the map. */
    tern_similarity measure;  /**< The similarity. */
    tern_amplitude amplitude; /**< The weights. */
    double force_constant;    /**< k, kJ/mol. */
    double width;             /**< The standard deviation of an atom's Gaussian, nm. */
    double range;             /**< How many widths that reaches along each axis. */
    double adaptive_time;     /**< The time constant of `adapts`, ps. */
    double shift[3];          /**< nm. A position x counts as matrix x + shift. */
    double matrix[3][3];      /**< By rows. */
    int32_t interval;         /**< Steps between forces, which are that many times as large. */
    bool normalises;          /**< The amplitudes add up to 1, as do the positive values of r. */
    bool adapts;              /**< k falls while S rises, and else grows. */
} tern_guide;

TERN_END_DECLS
#endif
