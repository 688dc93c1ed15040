/* What the parts of the reader of PLUMED inputs share.
 *
 * The reader keeps its first failure. From then on its functions change nothing, and return zeros
 * or their defaults. */
#ifndef TERN_PLUMED_READER_H
#define TERN_PLUMED_READER_H

#include "colvar/layout.h"
#include "plumed/script.h"

enum { MAX_ACTIONS = 10000, MAX_WORDS = 10000, MAX_VALUES = 20000, MAX_SCRIPT_BYTES = 64 << 20 };

/* A word is taken by setting it to NULL. */
typedef struct action {
    const char *name, *label;
    size_t line, word_count;
    char **words;
} action;

typedef struct atom_list {
    size_t count;
    int32_t *atoms;
} atom_list;

/* What a label stands for in a list of atoms. */
typedef struct named_atoms {
    const char *label;
    atom_list group;
    int32_t centre; /* -1 for a group */
} named_atoms;

/* What ARG can name: a variable, or a sum over `count` reports of biases. */
typedef struct named_value {
    const char *name;
    int32_t variable; /* or -1 */
    int32_t bias, count;
    size_t field; /* bytes into a tern_bias_report */
} named_value;

typedef struct reader {
    plumed_script *script;
    tern_pool *scratch;
    const script_request *request;
    tern_status status;
    action now;
    bool restarts;
    bool has_begun, makes_whole; /* an action that sets nothing up, and WHOLEMOLECULES, were seen */
    size_t atom_budget;          /* for all lists together */
    size_t label_count, group_count, value_count;
    const char **labels;
    named_atoms *groups;
    named_value *values;
} reader;

void tern_decline(reader *r, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline bool reader_ok(reader *r)
{
    if (r->status == TERN_OK)
        r->status = r->scratch->status != TERN_OK ? r->scratch->status : r->script->pool.status;
    return r->status == TERN_OK;
}

/* Appends an item to an array of the script's pool. */
#define READER_APPEND(r, array, count, type, ...)                                                  \
    do {                                                                                           \
        type *larger_ =                                                                            \
            tern_array_extend(&(r)->script->pool, array, (size_t)(count), sizeof(type));           \
        if (reader_ok(r) && larger_)                                                               \
            larger_[(count)++] = (__VA_ARGS__), (array) = larger_;                                 \
    } while (0)

/* In words.c. Moves on to the next action in `*rest`; false at the end. */
bool tern_next_action(reader *r, char **rest, size_t *line);

/* Each takes a word of the action. A list's items are cut off one by one, in place. */
bool tern_take_flag(reader *r, const char *key);
char *tern_take_text(reader *r, const char *key);
char *tern_next_item(char **rest);
/* `values` stay as they are if the key is missing, which is a failure if the first is NaN. */
bool tern_take_numbers(reader *r, const char *key, size_t count, double *values);
double tern_take_number(reader *r, const char *key, double otherwise);
int64_t tern_take_integer(reader *r, const char *key, double otherwise, double least, double most);
bool tern_parse_number(const char *text, double *value);
/* Splits a word's value into the words of another action, which begins with its name. */
action tern_split_action(reader *r, char *text);
/* Declines any word that has not been taken. */
void tern_end_action(reader *r);

/* In atoms.c. A list of real atoms; and one of up to `most` centres, which it makes as needed. */
atom_list tern_take_atoms(reader *r, const char *key, bool required);
size_t tern_take_centres(reader *r, const char *key, size_t most, int32_t *centres);
void tern_read_group(reader *r);
void tern_read_centre(reader *r);

/* In script.c. The name is the action's label, a dot and the component if there is one. */
void tern_name_value(reader *r, const char *component, const char *suffix, named_value value);
/* The values of ARG, in the scratch pool. */
size_t tern_take_arguments(reader *r, bool variables_only, named_value **out);

/* In variables.c, biases.c and printing.c. */
void tern_read_distance(reader *r);
void tern_read_angle(reader *r);
void tern_read_torsion(reader *r);
void tern_read_coordination(reader *r);
void tern_read_restraint(reader *r);
void tern_read_moving_restraint(reader *r);
void tern_read_walls(reader *r);
void tern_read_metadynamics(reader *r);
void tern_read_print(reader *r);
/* Lists the hills of the last bias. Heights are written `gain` times too large. */
void tern_add_hills_file(reader *r, double bias_factor, double gain);
/* Once the set is complete, moves the columns of biases behind those of the variables. */
void tern_place_columns(reader *r);

#endif
