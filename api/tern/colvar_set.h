/** @file
 *  Collective variables and the biases on them, as plain data in host memory. */
#ifndef TERN_COLVAR_SET_H
#define TERN_COLVAR_SET_H

#include <tern/coordination.h>

TERN_BEGIN_DECLS

/** The most centres, variables or biases in a set, and the most points in a schedule. */
#define TERN_MAX_COLVARS 100000

/** The most points in the grid of a metadynamics bias. */
#define TERN_MAX_GRID_POINTS 2000000

/** Which periodic image of each atom a centre takes. */
typedef enum tern_imaging {
    TERN_IMAGING_CHAIN,     /**< That nearest to the atom before it, as in PLUMED. */
    TERN_IMAGING_REFERENCE, /**< That nearest to the reference atom. */
    TERN_IMAGING_PREVIOUS   /**< That nearest to the centre a step ago, which is never wrapped. */
} tern_imaging;

/** A weighted mean position, such as a centre of mass. */
typedef struct tern_centre {
    size_t atom_count;     /**< With none, it stands for the `origin` of a variable. */
    const int32_t *atoms;  /**< From 0. */
    const double *weights; /**< Per atom, with a sum other than 0. NULL: all the same. */
    tern_imaging imaging;  /**< The rule for images. */
    int32_t reference;     /**< An atom, for the last two rules; the third starts from it. */
} tern_centre;

/** What a variable measures. Vector a leads from its first centre to its second, b from the third
 *  to the fourth, and c from the fifth to the sixth; each is the shortest image. */
typedef enum tern_variable_kind {
    TERN_VARIABLE_DISTANCE,  /**< The length of a. */
    TERN_VARIABLE_DIRECTION, /**< The part of a along the axis. */
    /** The same, of the image nearest to the expected value. It adds nothing to the virial. */
    TERN_VARIABLE_PERIODIC_DIRECTION,
    /** As a direction. The first centre's atoms take their images nearest to where the expected
     *  value puts them, and a further weight of (1 - (r/radius)^2)^2 within `radius` of the axis
     *  through the second centre. Only the force along the axis adds to the virial. */
    TERN_VARIABLE_CYLINDER,
    TERN_VARIABLE_ANGLE,       /**< Between a and b, 0 to pi. */
    TERN_VARIABLE_AXIS_ANGLE,  /**< Between a and the axis. */
    TERN_VARIABLE_DIHEDRAL,    /**< Of the chain a, b, c, in -pi to pi; 0 is cis. */
    TERN_VARIABLE_COORDINATION /**< Of its contacts; it has no centres. */
} tern_variable_kind;

/** A collective variable. Zeros are the defaults. */
typedef struct tern_variable {
    tern_variable_kind kind; /**< What it measures. */
    int32_t centres[6];      /**< As many as its kind needs. */
    bool ignored[3];         /**< The components of its vectors that count as 0. */
    /** As in GROMACS's pulling, it is a fault if a vector nears half the box, or the expected value
     *  is one that the variable cannot have. */
    bool guarded;
    double axis[3];                /**< A unit vector, for the kinds that have one. */
    double origin[3];              /**< nm; see #tern_centre. */
    double radius;                 /**< nm, of a cylinder. */
    double expected;               /**< The value that it is held near at time 0. */
    double expected_rate;          /**< The change of that, per ps. */
    const tern_contacts *contacts; /**< Of a coordination number. */
} tern_variable;

/** The form of a bias V. The difference d = value - at of a dihedral is taken in -pi to pi. */
typedef enum tern_bias_kind {
    TERN_BIAS_HARMONIC, /**< strength d^2/2 + slope d. */
    TERN_BIAS_WALL,     /**< strength ((side d + offset)/scale)^power where the base is positive. */
    TERN_BIAS_METADYNAMICS /**< A sum of hills; see #tern_metadynamics. */
} tern_bias_kind;

/** A point in the schedule of a moving restraint, which is linear in between. */
typedef struct tern_waypoint {
    int64_t step;    /**< Not before the last one's. */
    double at;       /**< The centre then. */
    double strength; /**< The force constant then. */
} tern_waypoint;

/** One variable of a metadynamics grid. It is a fault if the variable leaves it. */
typedef struct tern_grid_axis {
    int32_t variable; /**< Its number. */
    int32_t bins;     /**< The number of intervals. */
    double low;       /**< The lower end; -pi for a dihedral. */
    double high;      /**< The upper end; pi for a dihedral. */
    double width;     /**< The standard deviation of a hill. */
} tern_grid_axis;

/** Metadynamics, well-tempered as by Barducci et al., Phys. Rev. Lett. 100, 020603 (2008). As in
 *  PLUMED, a hill is a Gaussian that is stretched to reach 0 where its exponent is -6.25. */
typedef struct tern_metadynamics {
    int32_t axis_count;     /**< 1 or 2. */
    int32_t interval;       /**< A hill follows each multiple of this step, but the first step. */
    tern_grid_axis axes[2]; /**< The grid. */
    double height;          /**< Of a hill where there is no bias yet, kJ/mol. */
    double tempering;       /**< Heights fall by exp(-V/this): kT (bias factor - 1). 0: never. */
} tern_metadynamics;

/** A potential on variables, in kJ/mol and their own units. Zeros are the defaults. */
typedef struct tern_bias {
    tern_bias_kind kind;    /**< Its form. */
    int32_t variable;       /**< What it acts on, unless it is metadynamics. */
    int32_t side;           /**< 1 acts above `at` and -1 below; a harmonic one's 0, both. */
    int32_t waypoint_count; /**< Harmonic: if any, they replace `at` and `strength`. */
    const tern_waypoint *waypoints; /**< The schedule. */
    double at;                      /**< The centre or the wall's place at time 0. */
    double rate;                    /**< The change of that, per ps. */
    double strength;                /**< The force constant. */
    double slope;                   /**< Harmonic. */
    double offset;                  /**< Wall. */
    double scale;                   /**< Wall, positive. */
    double power;                   /**< Wall, positive. */
    tern_metadynamics hills;        /**< Metadynamics. */
} tern_bias;

/** Variables and biases. */
typedef struct tern_colvar_set {
    int32_t centre_count;           /**< The length of `centres`. */
    int32_t variable_count;         /**< The length of `variables`; at least 1. */
    int32_t bias_count;             /**< The length of `biases`. */
    const tern_centre *centres;     /**< What the variables are made of. */
    const tern_variable *variables; /**< What the biases act on. */
    const tern_bias *biases;        /**< Their energies add up. */
} tern_colvar_set;

/** GROMACS's pulling. Each group is a centre, and each coordinate a variable with one bias. */
typedef struct tern_pull {
    tern_colvar_set set;       /**< The groups, from the empty one, and the coordinates. */
    int32_t position_interval; /**< pull-nstxout */
    int32_t force_interval;    /**< pull-nstfout */
    bool prints_centres;       /**< pull-print-com */
    bool prints_references;    /**< pull-print-ref-value */
    bool prints_components;    /**< pull-print-components */
    bool averages_positions;   /**< pull-xout-average */
    bool averages_forces;      /**< pull-fout-average */
    bool follows_centres;      /**< pull-pbc-ref-prev-step-com, so checkpoints hold the centres. */
} tern_pull;

TERN_END_DECLS
#endif
