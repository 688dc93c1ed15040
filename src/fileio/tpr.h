/* What the parts of the .tpr reader share.
 *
 * A file holds each kind of molecule once, and its settings come last. So a first pass checks
 * the topology and notes where its arrays lie, and a second one expands them atom by atom.
 * Refusals are deferred to the end of the file, so that they are never the result of damage. */
#ifndef TERN_FILEIO_TPR_H
#define TERN_FILEIO_TPR_H

#include <tern/fileio.h>

#include "core/inline.h"
#include "fileio/cursor.h"
#include "fileio/options.h"
#include "gpu_utils/pool.h"

/* The first version of the format with each change. */
enum tpx_version {
    TPX_OLDEST = 112, /* GROMACS 2018 */
    TPX_IMPLICIT_SOLVENT_GONE = 113,
    TPX_PULL_PREVIOUS_CENTRE = 114,
    TPX_PULL_AVERAGE = 116,
    TPX_DENSITY_FITTING = 117, /* and a tree of the modules' internal values */
    TPX_VSITE_2FD = 118,
    TPX_PACKED = 119, /* GROMACS 2020: the body has a stated size, and is no longer XDR */
    TPX_EXCLUSION_GROUP = 120,
    TPX_VSITE_1 = 121,
    TPX_MULTIPLE_STEPS = 122,
    TPX_ACCELERATION_GONE = 123,
    TPX_PULL_EXPRESSION = 124,
    TPX_GAPSYS = 125,
    TPX_ACCELERATION_BACK = 126,
    TPX_SHORTER_THOLE = 127,
    TPX_ELEMENTS_GONE = 128,
    TPX_ENSEMBLE_TEMPERATURE = 129,
    TPX_AWH_GROWTH = 130,
    TPX_MASS_REPARTITION = 131,
    TPX_AWH_METRIC = 132,
    TPX_PRESSURE_TOLERANCE = 133,
    TPX_MARTINI_B_STATE = 134,
    TPX_RESTRAINT_CENTRES = 135,
    TPX_HISTOGRAM_COUNTS = 136,
    TPX_NEURAL_POTENTIAL = 137,
    TPX_AWH_TOLERANCE = 138,
    TPX_NEWEST = 138 /* GROMACS 2026 */
};

/* Interaction functions, numbered as in the newest version. Only those with code are named. */
enum tpr_function_number {
    FUNCTION_PAIR = 33,
    FUNCTION_CHARGED_PAIR = 35,
    FUNCTION_LJ = 37,
    FUNCTION_BUCKINGHAM = 38,
    FUNCTION_FLAT_BOTTOM = 53,
    FUNCTION_COUNT = 95
};

/* The list that a function's entries join. */
typedef enum tpr_use { USE_REFUSED, USE_BONDED, USE_CONSTRAINT, USE_WATER, USE_VSITE } tpr_use;

typedef struct tpr_function {
    const char *name; /* NULL for an energy, which has neither parameters nor entries */
    int arity;
    int reals; /* parameters in the file, with those of the B state */
    int integers;
    tpr_use use;
    int kind;    /* a tern_term or a tern_vsite_kind */
    int since;   /* older versions lack the function and number the later ones lower */
    int resized; /* older versions have `old_reals` */
    int old_reals;
} tpr_function;

const tpr_function *tern_tpr_function(int number);

/* One set of parameters. */
typedef struct tpr_type {
    int function;
    const uint8_t *values;
} tpr_type;

/* Entries of one function: each is a type and then its atoms. */
typedef struct tpr_list {
    size_t count;
    const uint8_t *entries;
} tpr_list;

typedef struct tpr_molecule {
    const char *name;
    size_t atom_count;
    size_t residue_count;
    const uint8_t *atoms;
    const uint8_t *atom_names;
    const uint8_t *residues;
    tpr_list lists[FUNCTION_COUNT];
    const uint8_t *exclusion_starts; /* per atom, and one more */
    const uint8_t *excluded;
    size_t exclusion_count; /* of pairs, each taken once */
} tpr_molecule;

/* The bytes in a record of `residues`: a name, a number and an insertion code. */
static inline size_t residue_size(const tern_cursor *c)
{
    return 8 + cursor_width(c, 1);
}

/* The bytes in a record of `atoms`. */
static inline size_t atom_size(const tern_cursor *c)
{
    return 4 * c->real_size + 2 * cursor_width(c, 2) + 12;
}

/* Copies of a molecule. */
typedef struct tpr_block {
    const tpr_molecule *molecule;
    size_t copies;
    size_t first_atom;
    size_t
        anchor_counts[2]; /* reference positions of restraints, per state and atom of the block */
    const uint8_t *anchors[2];
} tpr_block;

typedef struct tpr_reader {
    tern_cursor cursor;
    int version;
    tern_pool *pool; /* for the result */
    tern_pool *scratch;
    tern_run_input *input;

    size_t symbol_count;
    const char **symbols;
    size_t type_count;
    tpr_type *types;
    double pair_charge_scale; /* fudgeQQ */
    size_t molecule_count;
    tpr_molecule *molecules;
    size_t block_count;
    tpr_block *blocks;
    /* Interactions between molecules, as those of one molecule that spans the system. It has
     * lists only, and its block follows the `block_count` others. */
    tpr_molecule whole;

    /* These are needed further on in the file. */
    tern_groups freeze_groups;
    bool has_fixed_temperature;
    tern_guide *guide; /* once it is known to be active */

    tern_alchemy *alchemy; /* likewise */
    bool in_state_b;       /* the second pass is then repeated for that */

    anchoring anchoring;
    size_t centre_count; /* fractional centres of mass for ANCHOR_CENTRED */
    const uint8_t *centres;
} tpr_reader;

/* Allocates zeros, or fails the cursor. Returns NULL after any failure. */
static inline void *tpr_allocate(tpr_reader *r, tern_pool *pool, size_t count, size_t size)
{
    void *memory = r->cursor.status == TERN_OK ? tern_pool_host(pool, count, size) : NULL;
    if (!memory)
        tern_cursor_fail(&r->cursor, TERN_ERR_MEMORY,
                         "does not fit in memory: there is no room for %zu items of %zu bytes",
                         count, size);
    return memory;
}

static inline const char *tpr_symbol(tpr_reader *r)
{
    const int32_t index = tern_cursor_index(&r->cursor, r->symbol_count, "a name");
    return r->cursor.status == TERN_OK ? r->symbols[index] : "";
}

/* The first pass. Each reads from the cursor and returns its status. */
tern_status tern_tpr_read_topology(tpr_reader *r);
tern_status tern_tpr_read_settings(tpr_reader *r);
/* Defers a refusal for each function that has entries and no use. */
void tern_tpr_check_functions(tpr_reader *r);

/* The second pass, in this order. The interactions must all have a use. */
tern_status tern_tpr_expand_atoms(tpr_reader *r);
void tern_tpr_weigh_pull_groups(tpr_reader *r); /* by their masses */
tern_status tern_tpr_expand_interactions(tpr_reader *r);

/* The most entries of one list after expansion, which is what the modules accept. */
enum { MAX_ENTRIES = INT32_MAX / 8 };

#endif
