/* What the readers of text inputs share.
 *
 * A preparer keeps its first failure. After one, the readers below yield zeros and defaults, so a
 * run of them needs one check, before a value is used as an index. */
#ifndef TERN_PREPARE_PREPARER_H
#define TERN_PREPARE_PREPARER_H

#include <tern/prepare.h>

#include "core/inline.h"
#include "fileio/ndx.h"
#include "fileio/options.h"
#include "fileio/table.h"

/* What a message blames. A line of 0 stands for the whole file. */
typedef struct place {
    const char *path;
    int32_t line;
} place;

/* From keys of any bytes to numbers. Zeros are an empty one. */
typedef struct dictionary {
    struct dictionary_slot *slots;
    size_t count, capacity;
} dictionary;

typedef struct mdp_line {
    const char *key, *value;
    place at;
} mdp_line;

typedef struct preparer {
    tern_pool *pool; /* for the result */
    tern_pool *scratch;
    tern_status status;
    place at;
    tern_sources sources;
    tern_run_input *input;
    tern_alchemy *alchemy; /* the input's */
    text_builder notes;
    dictionary note_counts; /* by their formats */

    char *spare; /* scratch memory for small things */
    size_t spare_size;
    dictionary name_numbers;
    const char **names;

    dictionary mdp_numbers;
    mdp_line *mdp;
    index_file index;
    const uint8_t *residue_kinds; /* per atom, once a default group has been asked for */
    size_t folder_count;          /* of the library */
    const char **folders;
    const uint8_t *restrained; /* per atom: its molecule has position restraints; or NULL */
} preparer;

static inline bool is_ok(preparer *p)
{
    if (p->status == TERN_OK)
        p->status = p->pool->status != TERN_OK ? p->pool->status : p->scratch->status;
    return p->status == TERN_OK;
}

/* Keeps the status of a call that has left its own message. */
static inline bool keep(preparer *p, tern_status status)
{
    if (is_ok(p))
        p->status = status;
    return is_ok(p);
}

/* Each records a line that begins with the place `at`. A refusal takes a noun phrase. */
void tern_report(preparer *p, tern_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define tern_mistake(p, ...) tern_report(p, TERN_ERR_FORMAT, __VA_ARGS__)
#define tern_refuse(p, ...)                                                                        \
    tern_report(p, TERN_ERR_UNSUPPORTED, "Tern does not support " __VA_ARGS__)
#define tern_remark(p, ...) tern_report(p, TERN_OK, __VA_ARGS__)

/* Zeros in the result or in scratch memory; NULL after any failure. */
#define KEPT(p, type, count) ((type *)tern_allocate(p, (p)->pool, count, sizeof(type)))
#define SCRATCH(p, type, count) ((type *)tern_allocate(p, (p)->scratch, count, sizeof(type)))
void *tern_allocate(preparer *p, tern_pool *pool, size_t count, size_t size);

/* Adds to an array in scratch memory, unless there is a failure. */
#define APPEND(p, array, count, ...)                                                               \
    do {                                                                                           \
        void *larger_ = tern_array_extend((p)->scratch, array, count, sizeof *(array));            \
        if (larger_ && is_ok(p))                                                                   \
            (array) = larger_, (array)[count] = (__VA_ARGS__), (count)++;                          \
    } while (0)

/* A terminated copy in scratch memory; NULL after any failure. */
char *tern_copy_bytes(preparer *p, const void *bytes, size_t size);
/* The one copy of a name in the result, or "" after a failure. */
const char *tern_intern(preparer *p, const char *name);

/* Returns -1 for a key that it lacks. */
int32_t tern_look_up(const dictionary *d, const void *key, size_t size);
/* Adds or replaces. The key is copied. */
void tern_enter(preparer *p, dictionary *d, const void *key, size_t size, int32_t number);

static inline int32_t look_up_word(const dictionary *d, const char *word)
{
    return tern_look_up(d, word, strlen(word));
}

static inline void enter_word(preparer *p, dictionary *d, const char *word, int32_t number)
{
    tern_enter(p, d, word, strlen(word), number);
}

/* Whether the whole word is a number that is finite in single precision. */
bool tern_is_number(const char *word, double *value);
/* These record a mistake for any other word, or for NULL. `what` names the value. */
double tern_number(preparer *p, const char *word, const char *what);
int64_t tern_whole_number(preparer *p, const char *word, const char *what, int64_t least,
                          int64_t most);

/* Whether two words are the same but for case, dashes and underscores. */
bool tern_same_word(const char *a, const char *b);
bool tern_has_extension(const char *path, const char *extension);

/* The text of a file in scratch memory, or NULL after a failure. It becomes the place `at`. */
char *tern_load_text(preparer *p, const char *path, const char *kind);
/* Cuts off the next line and counts it; NULL at the end or after a failure. */
char *tern_next_line(preparer *p, char **rest);

/* Lists the library's folders, and finds a file in them; NULL if it is in none. */
void tern_find_library(preparer *p);
const char *tern_find_in_library(preparer *p, const char *name);
/* The path of a regular file in the first `length` bytes of `folder`, or NULL. */
const char *tern_find_in_folder(preparer *p, const char *folder, size_t length, const char *name);

/* The atoms of a .gro, .pdb or .g96 file, which must be as many as the system has. */
typedef struct structure {
    size_t atom_count;
    tern_vec3 *x, *v;        /* `v` may be NULL */
    tern_atom_label *labels; /* may be NULL */
    tern_triangular box;     /* zeros if it has none */
} structure;
void tern_read_structure(preparer *p, const char *path, tern_pool *pool, structure *out);
/* Makes one in the result's pool the start of a system that has its labels. */
void tern_take_structure(preparer *p, const structure *s);

/* A group of the index file, or else a default one. It is a mistake at `at` if there is none. */
index_group tern_find_group(preparer *p, const char *name);
index_group tern_default_group(preparer *p, const char *name);

/* The stages, in order. The XML readers stand in for the topology. */
void tern_read_settings(preparer *p);
void tern_read_alchemy(preparer *p);  /* a part of those */
void tern_read_topology(preparer *p); /* with the structure */
void tern_make_groups(preparer *p);
void tern_make_coupling(preparer *p);
void tern_anchor_restraints(preparer *p);
void tern_make_state(preparer *p);
void tern_choose_mesh(preparer *p);
void tern_make_pull(preparer *p);
void tern_make_guide(preparer *p);

#endif
