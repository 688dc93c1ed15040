/** @file
 *  The settings of a run, as plain data in host memory. */
#ifndef TERN_PARAMETERS_H
#define TERN_PARAMETERS_H

#include <stdbool.h>

#include <tern/alchemy.h>
#include <tern/colvar_set.h>
#include <tern/guide.h>
#include <tern/pair_model.h>

TERN_BEGIN_DECLS

/** What moves the atoms. */
typedef enum tern_integrator {
    TERN_INTEGRATOR_LEAPFROG,          /**< md */
    TERN_INTEGRATOR_LANGEVIN,          /**< sd: leap-frog with friction and noise from the baths. */
    TERN_INTEGRATOR_VELOCITY_VERLET,   /**< md-vv */
    TERN_INTEGRATOR_STEEPEST_DESCENT,  /**< steep */
    TERN_INTEGRATOR_CONJUGATE_GRADIENT /**< cg */
} tern_integrator;

/** A thermostat. */
typedef enum tern_thermostat_kind {
    TERN_THERMOSTAT_NONE,       /**< Velocities are left alone. */
    TERN_THERMOSTAT_BERENDSEN,  /**< Berendsen et al., J. Chem. Phys. 81, 3684 (1984). */
    TERN_THERMOSTAT_V_RESCALE,  /**< Bussi et al., J. Chem. Phys. 126, 014101 (2007). */
    TERN_THERMOSTAT_NOSE_HOOVER /**< Hoover, Phys. Rev. A 31, 1695 (1985). */
} tern_thermostat_kind;

/** The most links in a Nose-Hoover chain. */
#define TERN_MAX_CHAIN 32

/** The heat bath of one group. */
typedef struct tern_bath {
    double degrees_of_freedom; /**< Of the group; need not be whole. */
    double temperature;        /**< K. */
    double time_constant; /**< ps. Negative leaves the group alone; so does 0, but for v-rescale. */
} tern_bath;

/** A bath's temperature, linear in time between points and constant after the last. */
typedef struct tern_annealing {
    int32_t point_count;        /**< 0 keeps the bath's own temperature. */
    bool periodic;              /**< Start again after the last point. */
    const double *times;        /**< ps, ascending. */
    const double *temperatures; /**< K. */
} tern_annealing;

/** A barostat. */
typedef enum tern_barostat_kind {
    TERN_BAROSTAT_NONE,             /**< The box is fixed. */
    TERN_BAROSTAT_BERENDSEN,        /**< Berendsen et al., J. Chem. Phys. 81, 3684 (1984). */
    TERN_BAROSTAT_C_RESCALE,        /**< Bernetti and Bussi, J. Chem. Phys. 153, 114107 (2020). */
    TERN_BAROSTAT_PARRINELLO_RAHMAN /**< Parrinello and Rahman, J. Appl. Phys. 52, 7182 (1981). */
} tern_barostat_kind;

/** Which ways a box can change, and so which elements of a piston's tensors are read. */
typedef enum tern_coupling {
    TERN_COUPLING_ISOTROPIC,      /**< It keeps its shape: XX. */
    TERN_COUPLING_SEMI_ISOTROPIC, /**< Its base and its height apart: XX and ZZ. */
    TERN_COUPLING_ANISOTROPIC,    /**< Freely: all. */
    TERN_COUPLING_SURFACE_TENSION /**< As semi-isotropic; the XX pressure is a tension, bar nm. */
} tern_coupling;

/** A pressure bath. */
typedef struct tern_piston {
    tern_barostat_kind kind;                 /**< The barostat. */
    double pressure[TERN_COMPONENTS];        /**< bar. */
    double compressibility[TERN_COMPONENTS]; /**< 1/bar. */
    double time_constant;                    /**< ps. */
    double temperature;                      /**< K, for the noise of C-rescale. */
    tern_coupling coupling;                  /**< pcoupltype */
} tern_piston;

/** An electric field along one axis: amplitude cos(frequency t), or if the width is positive,
 *  amplitude exp(-(t - centre)^2 / (2 width^2)) cos(frequency (t - centre)). */
typedef struct tern_field {
    double amplitude; /**< V/nm. */
    double frequency; /**< Radians per ps. */
    double centre;    /**< ps. */
    double width;     /**< ps. */
} tern_field;

/** How a minimiser moves and when it stops. */
typedef struct tern_minimiser {
    double force_tolerance;   /**< emtol, kJ/(mol nm). */
    double first_move;        /**< emstep, nm. */
    int32_t restart_interval; /**< nstcgsteep */
} tern_minimiser;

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

/** The settings of a run. */
typedef struct tern_parameters {
    tern_integrator integrator;  /**< The method. */
    int32_t part;                /**< simulation-part */
    int64_t first_step;          /**< The number of the first step. */
    int64_t step_count;          /**< Negative: no end. */
    double time_origin;          /**< The time of step 0, ps. */
    double time_step;            /**< ps. */
    bool continuation;           /**< Take the starting state as it is, unconstrained. */
    bool removes_rotation;       /**< Angular momentum is removed with the drift. */
    bool slab;                   /**< Correct the mesh for a system that is not periodic along z. */
    uint64_t seed;               /**< Of all random numbers. */
    tern_intervals every;        /**< The schedule. */
    float compressed_precision;  /**< Steps per nm in the compressed trajectory. */
    tern_pair_model pair_model;  /**< Non-bonded interactions. */
    double list_radius;          /**< nm; used where `drift_tolerance` is not positive. */
    double drift_tolerance;      /**< From missed pairs, kJ/(mol ps) per atom. */
    double pressure_tolerance;   /**< From missed pairs, bar; not positive: no limit. */
    int32_t mesh[3];             /**< PME points along the box vectors. */
    int32_t mesh_order;          /**< PME points per atom along each. */
    int32_t lincs_order;         /**< Terms of the matrix expansion. */
    int32_t lincs_iterations;    /**< Corrections for rotation. */
    double constraint_tolerance; /**< shake-tol. If positive, it takes the place of those two. */
    tern_thermostat_kind thermostat; /**< The thermostat. */
    int32_t chain_length;            /**< nh-chain-length */
    const tern_bath *baths;          /**< Per temperature group. */
    const tern_annealing *annealing; /**< Per temperature group, or NULL. */
    tern_piston piston;              /**< The barostat. */
    tern_field field[3];             /**< Along x, y and z. */
    tern_minimiser minimiser;        /**< For the two minimisers. */
    const tern_pull *pull;           /**< NULL without pulling. */
    const tern_guide *guide;         /**< NULL unless a map guides the run. */
    const tern_alchemy *alchemy;     /**< NULL without free-energy. */
} tern_parameters;

TERN_END_DECLS
#endif
