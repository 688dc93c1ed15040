/* A topology as it is read. Molecules keep the numbers and units of the text until they are
 * copied into the system. */
#ifndef TERN_PREPARE_TOP_H
#define TERN_PREPARE_TOP_H

#include "prepare/preprocessor.h"

enum { MAX_ARITY = 5, MAX_VALUES = 6, MAX_FUNCTIONS = 64, MAX_EXCLUDED = 4096, WILDCARD = -1 };

/* The list that a function's entries join. */
typedef enum use { USE_REFUSED, USE_BONDED, USE_CONSTRAINT, USE_WATER, USE_VSITE } use;

enum trait {
    JOINS = 1,        /* a chemical bond, which counts for exclusions */
    STRETCHES = 2,    /* its first value is a length that `constraints` may fix */
    BENDS = 4,        /* its first value is an angle that `constraints` may fix */
    IN_DEGREES = 8,   /* its first value */
    WILDCARDS = 16,   /* X in its types stands for any */
    IDLE_AT_ZERO = 32 /* it is left out if all its values are 0 */
};

typedef struct function {
    const char *directive;
    int number; /* 0 stands for any */
    const char *name;
    int arity;
    int values, b_values; /* of states A and B */
    use use;
    int kind; /* a tern_term or a tern_vsite_kind */
    unsigned traits;
} function;

/* In the order in which a .tpr file lists them. */
extern const function tern_functions[];
extern const size_t tern_function_count;

/* The first function of a directive, or NULL. */
const function *tern_first_function(const char *directive);
/* The one of that number in the directive of `first`; it is a mistake if there is none. */
const function *tern_find_function(preparer *p, const function *first, int64_t number);

static inline bool is_term(const function *f, tern_term term)
{
    return f->use == USE_BONDED && f->kind == (int)term;
}

static inline bool is_site(const function *f, tern_vsite_kind kind)
{
    return f->use == USE_VSITE && f->kind == (int)kind;
}

/* Its values are an angle, a strength and a multiplicity. */
static inline bool is_periodic(const function *f)
{
    return is_term(f, TERN_TERM_PROPER) || is_term(f, TERN_TERM_PERIODIC_IMPROPER) ||
           is_term(f, TERN_TERM_ANGLE_RESTRAINT) || is_term(f, TERN_TERM_Z_RESTRAINT);
}

typedef struct entry {
    const function *f; /* NULL once it is removed */
    int32_t atoms[MAX_ARITY];
    float values[MAX_VALUES], b[MAX_VALUES];
    bool unset;    /* a site whose values follow from bonds and angles */
    bool mirrored; /* a site with a negative function number */
} entry;

typedef struct atom_type {
    const char *name;
    int32_t bonded_type;
    float mass, charge;
    float lj[2];   /* C6 and C12, or sigma and epsilon */
    char particle; /* its letter, in lower case */
    bool has_own_pairs;
} atom_type;

typedef struct atom {
    tern_atom_label label;
    int32_t type;
    float mass, charge;
    struct {
        int32_t type;
        float mass, charge;
    } b;
} atom;

typedef struct molecule {
    const char *name; /* NULL for the interactions between molecules */
    place at;
    int32_t excluded_bonds; /* nrexcl */
    size_t atom_count, entry_count, exclusion_count;
    atom *atoms;
    entry *entries;
    int32_t *exclusions; /* two atoms for each pair; the count is of the atoms */
    bool has_several_residues, restrained, used;
    const char *refusal; /* what rules it out, should it be used */
    place refused_at;
} molecule;

/* Copies of a molecule. */
typedef struct block {
    int32_t molecule;
    size_t copies, first_atom;
} block;

/* The parameters for atoms of some types. A proper dihedral may have several. */
typedef struct type_entry {
    int32_t types[4];
    float values[MAX_VALUES], b[MAX_VALUES];
    int32_t next; /* the number of a further term, or 0 */
} type_entry;

typedef struct cmap_type {
    int32_t types[MAX_ARITY];
    const char *residues[MAX_ARITY]; /* NULL stands for any */
    const float *energies;
} cmap_type;

typedef struct topology {
    preparer *p;
    preprocessor *text;
    const function *pair_function;

    int combination_rule; /* 0 before [ defaults ] */
    bool generates_pairs;
    float lj_scale, charge_scale;
    dictionary type_numbers, bonded_type_numbers, entry_numbers;
    atom_type *types;
    const char **bonded_types;
    size_t entry_count;
    type_entry *entries;
    int32_t last_dihedral; /* the entry that a multiple dihedral may continue, plus 1 */
    size_t map_count;
    int32_t map_size;
    cmap_type *maps;
    dictionary leap_impropers;

    dictionary molecule_numbers;
    molecule *molecules;
    molecule between;
    size_t block_count, atom_count;
    block *blocks;
    bool noted_restraints, has_coupled;
    bool in_state_b; /* while that is expanded */
} topology;

/* Each reads a line of its directive. */
void tern_read_defaults(topology *t, char *line);
void tern_read_atom_type(topology *t, char *line);
void tern_read_nonbonded_pair(topology *t, char *line);
void tern_read_type_entry(topology *t, const function *first, char *line);
void tern_read_cmap_type(topology *t, char *line);
void tern_read_interaction(topology *t, molecule *m, const function *first, char *line);
void tern_read_exclusions(topology *t, molecule *m, char *line);

/* Reads the numbers that are left in a line: none, or those of state A or of both states. B is A
 * unless the run has free-energy and the line has both. Returns how many there were. */
int tern_read_values(topology *t, const function *f, char *line, float *values, float *b);

/* Both are mistakes for an unknown name. */
int32_t tern_atom_type_number(topology *t, const char *name);
int32_t tern_bonded_type_number(topology *t, const char *name);

/* The best parameters for these types, or NULL. `*reversed` says how they match. */
const type_entry *tern_match_types(const topology *t, const function *f, const int32_t *types,
                                   bool *reversed);
/* For two atom types, in the units of the text. The second returns false if there are none. */
void tern_combine_types(const topology *t, int32_t a, int32_t b, float *lj);
bool tern_pair_parameters(const topology *t, int32_t a, int32_t b, float *lj);
/* Turns those into C6 and C12. */
void tern_lj_coefficients(const topology *t, float *lj);

/* The number of the first map for five atoms, or -1. */
int32_t tern_match_cmap(const topology *t, const atom *const *atoms);
void tern_make_cmap(topology *t);

/* Orders a dihedral's atoms as AMBER's LEaP does, given the types that matched. */
void tern_order_like_leap(topology *t, const type_entry *match, bool reversed, entry *e);

/* The lengths of a molecule's bonds and constraints, and its angles, by their atoms. */
typedef struct geometry {
    dictionary numbers;
    float *values;
} geometry;

geometry tern_list_geometry(preparer *p, const molecule *m);
/* Both return NaN for atoms that have none. Angles are in radians. */
double tern_known_length(const geometry *g, int32_t a, int32_t b);
double tern_known_angle(const geometry *g, int32_t a, int32_t centre, int32_t b);
/* Sets the values of a site from them. */
void tern_derive_site(topology *t, const molecule *m, const geometry *g, entry *site);

/* For a molecule that is used: exclusions, constraints from bonds, and sites. */
void tern_finish_molecule(topology *t, molecule *m);
void tern_couple_molecule(topology *t, molecule *m);
void tern_finish_sites(topology *t, molecule *m);
void tern_repartition_masses(topology *t);

/* Fills the system with all copies. */
void tern_expand(topology *t);

#endif
