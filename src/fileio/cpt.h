/* What the reader and the writer of checkpoints share.
 *
 * A file has a header, the entries that its three sets of flags announce, the output files, two
 * key-value trees and an end mark. Tern's trailer follows. */
#ifndef TERN_FILEIO_CPT_H
#define TERN_FILEIO_CPT_H

#include <tern/checkpoint.h>

#include "fileio/input.h"

enum { CPT_MAGIC = 171817, CPT_END_MAGIC = 171819, CPT_MAX_PATH = 1023, CPT_MAX_COLUMNS = 1000000 };

/* The versions of the format, by what they added. GROMACS 2018 wrote the first. */
enum {
    CPT_OLDEST = 17,
    CPT_PULL_FLAGS = 18,
    CPT_MODULE_TREE = 21,
    CPT_SIMULATOR_TREE = 22,
    CPT_NEWEST = 23
};

/* Begins the version string of our files, so that the loss of a whole trailer is noticed. */
#define CPT_WRITER "Tern "

/* An entry is a count, one of these types and the values. */
enum { CPT_INT, CPT_FLOAT, CPT_DOUBLE };

/* The flags of the entries. Those of one set are stored in this order. */
enum {
    STATE_LAMBDA = 1 << 0 | 1 << 24,
    STATE_BOX = 1 << 1,
    STATE_BOX_SHAPE = 1 << 2,
    STATE_BOX_VELOCITY = 1 << 3,
    STATE_PRESSURE = 1 << 4,
    STATE_CHAIN_POSITIONS = 1 << 5,
    STATE_THERMOSTAT_INTEGRALS = 1 << 6,
    STATE_X = 1 << 7,
    STATE_V = 1 << 8,
    STATE_DISTANCE_AVERAGES = 3 << 13,
    STATE_ORIENTATION_AVERAGES = 3 << 15,
    STATE_CHAIN_VELOCITIES = 1 << 18,
    STATE_MTTK = 1 << 17 | 31 << 19,
    STATE_BAROSTAT_INTEGRAL = 1 << 27,
    STATE_PULL_CENTRES = 1 << 28
};
enum {
    KINETIC_COUNT = 1 << 0,
    KINETIC_HALF_STEP = 1 << 1,
    KINETIC_LAMBDA = 1 << 2,
    KINETIC_COSINE = 1 << 3,
    KINETIC_FULL_STEP = 1 << 4,
    KINETIC_OLD_HALF_STEP = 1 << 5,
    KINETIC_SCALES = 7 << 6,
    KINETIC_ALL = (1 << 10) - 1
};
enum {
    HISTORY_COUNT = 1 << 0,
    HISTORY_SQUARES = 1 << 1,
    HISTORY_SUMS = 1 << 2,
    HISTORY_SAMPLES = 1 << 3,
    HISTORY_RUN_SUMS = 1 << 4,
    HISTORY_RUN_SAMPLES = 1 << 5,
    HISTORY_STEPS = 1 << 6,
    HISTORY_RUN_STEPS = 1 << 7,
    HISTORY_ALL = (1 << 8) - 1
};

/* The arrays that reading fills; NULL for those that the file lacks. */
typedef struct cpt_arrays {
    tern_vec3 *x;
    tern_vec3 *v;
    tern_triangular *box_velocity;
    double *chain_positions;
    double *chain_velocities;
    double *thermostat_integrals;
    double *barostat_integral;
} cpt_arrays;

struct tern_cpt {
    tern_pool pool;
    const char *path;
    int32_t lambda_state;
    uint32_t state; /* the flags */
    cpt_arrays arrays;
    double guide_scaling[3];
    tern_checkpoint contents;
};

#define cpt_refuse(c, ...)                                                                         \
    tern_cursor_fail(c, TERN_ERR_UNSUPPORTED, "holds state that Tern cannot continue: " __VA_ARGS__)

/* The state flags that gmx mdrun has with these settings, in its legacy simulator. */
uint32_t tern_cpt_state_flags(const tern_parameters *p);

/* GROMACS's number for an integrator, and the reverse, which refuses those that we lack. */
int32_t tern_cpt_integrator_number(tern_integrator integrator);
tern_integrator tern_cpt_read_integrator(tern_cursor *c);

/* The box in units of its first length, as far as the barostat keeps its shape. */
tern_triangular tern_cpt_box_shape(const tern_checkpoint *state);

/* Returns a terminated copy, or "" after a failure, which the cursor then has. */
const char *tern_cpt_keep_text(tern_cpt *self, tern_cursor *c, tern_text text);
/* Allocates for `count` values that take `least_size` bytes each in the rest of the file.
 * Returns NULL after a failure, which the cursor then has. */
void *tern_cpt_allocate(tern_cpt *self, tern_cursor *c, size_t count, size_t least_size,
                        size_t size);

tern_status tern_cpt_parse(tern_cpt *self, tern_cursor *c, bool has_trailer);

/* The trailer. The check gives an upper bound on its size. Writing needs the file's start. Reading
 * takes a cursor over the whole file, and ends it where the trailer, if there is one, begins. */
tern_status tern_cpt_check_arrays(tern_context *ctx, const tern_checkpoint *state, size_t *size);
uint8_t *tern_cpt_put_trailer(const uint8_t *start, uint8_t *to, const tern_checkpoint *state);
tern_status tern_cpt_read_trailer(tern_cpt *self, tern_cursor *c, bool *found);

/* The tree of GROMACS's modular simulator, whose values override the entries. */
size_t tern_cpt_tree_size(const tern_checkpoint *state);
uint8_t *tern_cpt_put_tree(uint8_t *to, const tern_checkpoint *state, uint32_t flags);
void tern_cpt_read_tree(tern_cpt *self, tern_cursor *c);
/* The tree of its optional modules, of which only a guide may have state. */
uint8_t *tern_cpt_put_modules(uint8_t *to, const tern_checkpoint *state);
void tern_cpt_read_modules(tern_cpt *self, tern_cursor *c);

#endif
