/* What the parts of the reader share. Particles are counted from 0, in messages too. */
#ifndef TERN_OPENMM_READER_H
#define TERN_OPENMM_READER_H

#include <math.h>
#include <string.h>

#include "openmm/openmm.h"
#include "openmm/xml.h"

enum { MAX_TYPES = 4096, MAX_GLOBALS = 256 };

/* An array that grows in the scratch pool. */
typedef struct list {
    void *items;
    size_t count;
} list;

typedef struct term_entry {
    int32_t atoms[5];
    float values[6];
} term_entry;

/* The parameters of a particle or an exception, in this order. */
enum { CHARGE, SIGMA, EPSILON, PARAMETERS };

/* A value that a State may replace. */
typedef struct global {
    const char *name;
    double value;
} global;

/* What a global parameter adds to a particle or an exception, for each unit of it. */
typedef struct offset {
    size_t line;
    int32_t global, target;
    double scales[PARAMETERS];
} offset;

/* How Lennard-Jones ends. */
typedef struct lj_range {
    double cutoff, switch_start; /* the start is negative without a switch */
    bool corrected;
} lj_range;

typedef struct ewald_sum {
    double alpha; /* 0 leaves all to the tolerance */
    int32_t mesh[3];
} ewald_sum;

typedef enum method {
    METHOD_NO_CUTOFF,
    METHOD_CUTOFF_OPEN,
    METHOD_CUTOFF_PERIODIC,
    METHOD_EWALD,
    METHOD_PME,
    METHOD_LJ_PME
} method;

typedef struct nonbonded_force {
    size_t line; /* 0 if the system has none */
    method method;
    lj_range range;
    double tolerance;
    ewald_sum coulomb, dispersion;
    bool periodic_exceptions;
    list particles, exceptions; /* double[PARAMETERS] */
    list excluded;              /* int32_t[2], per exception */
    list particle_offsets, exception_offsets;
} nonbonded_force;

/* A CustomNonbondedForce that looks Lennard-Jones up by type. */
typedef struct table_force {
    size_t line; /* 0 if the system has none */
    lj_range range;
    int32_t size;
    list types;    /* int32_t */
    list c12, c6;  /* double */
    list excluded; /* int32_t[2] */
} table_force;

typedef struct barostat {
    const char *type;    /* NULL without one */
    bool isotropic;      /* else the base and the height change apart */
    bool base, height;   /* whether they change */
    int32_t seed;        /* 0: any */
    int32_t pressure;    /* these three are places among the globals */
    int32_t temperature; /* K */
    int32_t tension;     /* -1 without one */
} barostat;

typedef struct integrator {
    double time_step; /* 0 without a file */
    double tolerance, temperature, friction;
    int32_t seed;
} integrator;

typedef struct reader {
    xml_reader xml; /* of the file at hand */
    openmm_model *model;
    tern_system *system;
    const char *system_path;
    tern_triangular default_box;
    int32_t atom_count;
    list masses;      /* float */
    list sites;       /* see sites.c */
    list constraints; /* tern_constraint */
    list terms[TERN_TERM_COUNT];
    list open_bonds; /* int32_t[2]: those that OpenMM takes without periodic images */
    list maps;       /* see maps.c */
    nonbonded_force nonbonded;
    table_force table;
    lj_range range;        /* of whichever of those two holds Lennard-Jones */
    const bool *is_first;  /* per atom: no bond joins it or a later one to an earlier one */
    size_t own_list_count; /* the bonded lists before that of the 1-4 pairs */
    bool has_coupled_constraints;
    uint32_t force_groups;
    int32_t momentum_interval;
    barostat barostat;
    integrator integrator;
    int32_t global_count;
    global globals[MAX_GLOBALS];
} reader;

#define note(o, ...) tern_text_add((o)->model->notes, __VA_ARGS__)

/* reader.c */

/* Opens a file, and returns its root's type, which must end in `kind`. */
const char *tern_openmm_open(reader *o, const char *path, const char *kind);
/* The first failure of the reader or of any pool. */
tern_status tern_openmm_status(reader *o);
void tern_openmm_version(reader *o, int32_t newest);
void tern_openmm_read_box(reader *o, double rows[3][3]);
/* Reads the attributes `prefix`1 and on, which must name different particles. */
void tern_openmm_read_atoms(reader *o, char prefix, int count, int32_t *atoms);
void tern_openmm_append(reader *o, list *to, const void *item, size_t size);
/* Allocates for the input. After a failure the reader is no longer ok. */
void *tern_openmm_keep(reader *o, size_t count, size_t size);
float tern_openmm_narrow(reader *o, double value);
/* The place of a global parameter, or -1. */
int32_t tern_openmm_find_global(const reader *o, const char *name);
int32_t tern_openmm_add_global(reader *o, const char *name, double value);

/* A pair of atoms, whatever their order, and where it came from. */
typedef struct pair_key {
    int32_t low, high, place;
} pair_key;

static inline pair_key key_of(int32_t a, int32_t b, size_t place)
{
    return (pair_key){a < b ? a : b, a < b ? b : a, (int32_t)place};
}

static inline bool same_pair(pair_key a, pair_key b)
{
    return a.low == b.low && a.high == b.high;
}

/* Sorts the pairs with which the items begin. NULL after a failure. */
pair_key *tern_openmm_sort_pairs(reader *o, list from, size_t size);
/* The first of the sorted keys for this pair, or NULL. */
const pair_key *tern_openmm_find_pair(const pair_key *keys, size_t count, pair_key pair);

/* expressions.c */

/* Returns which of the forms the attribute `energy` has, and refuses any other. A # in a form
 * stands for a number, which goes to `number`. */
size_t tern_openmm_match(reader *o, const char *type, const char *const *forms, size_t count,
                         double *number);
/* Reads the declarations of a custom force, which must have just the named parameters per entry,
 * and gives the attribute that holds each. */
void tern_openmm_read_declarations(reader *o, const char *element, int count,
                                   const char *const *names, const char **attributes);
/* Passes an optional element, which must be empty. */
void tern_openmm_refuse_any(reader *o, const char *element);

/* Each reads the rest of a force, after its version. */
void tern_openmm_read_bonds(reader *o);
void tern_openmm_read_angles(reader *o);
void tern_openmm_read_propers(reader *o);
void tern_openmm_read_ryckaert(reader *o);
void tern_openmm_read_custom_bonds(reader *o);
void tern_openmm_read_custom_torsions(reader *o);
void tern_openmm_read_maps(reader *o);
void tern_openmm_read_nonbonded(reader *o);
void tern_openmm_read_table(reader *o);
void tern_openmm_read_barostat(reader *o);
void tern_openmm_read_membrane_barostat(reader *o);
void tern_openmm_read_anisotropic_barostat(reader *o);

/* Reads the site within the particle that is being read, if there is one. */
bool tern_openmm_read_site(reader *o);

/* Each makes a part of the system once the file is read, in this order. */
void tern_openmm_build_constraints(reader *o);
void tern_openmm_build_sites(reader *o);
void tern_openmm_build_maps(reader *o);
void tern_openmm_build_bonded(reader *o);
void tern_openmm_build_labels(reader *o);
void tern_openmm_build_exclusions(reader *o);
/* What depends on the global parameters. It may be called again. */
void tern_openmm_build_pairs(reader *o);

/* Adds a list to the system, unless it is empty. */
void tern_openmm_export_terms(reader *o, tern_term term, list entries);

#endif
