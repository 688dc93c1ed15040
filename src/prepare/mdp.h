/* The options of an .mdp file. Asking for one makes its line the place of the next message. */
#ifndef TERN_PREPARE_MDP_H
#define TERN_PREPARE_MDP_H

#include "prepare/preparer.h"

enum { MAX_KEY_SIZE = 96 };

static inline char lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? (char)(letter + 'a' - 'A') : letter;
}

/* Reads the user's file, if there is one. */
void tern_mdp_read(preparer *p);
/* Adds lines that hold where that file is silent. `path` is where they come from. */
void tern_mdp_add_defaults(preparer *p, char *text, const char *path);

/* Writes a key in lower case without dashes and underscores, in up to MAX_KEY_SIZE bytes. */
void tern_mdp_squash(const char *key, char *out);
/* Returns the key, or its present name. It is a mistake if GROMACS has none such. */
const char *tern_mdp_check_key(preparer *p, const char *key);
/* Refuses the features that Tern lacks. */
void tern_mdp_check_features(preparer *p);

/* NULL for an option that is not set. */
const char *tern_mdp_text(preparer *p, const char *key);
double tern_mdp_double(preparer *p, const char *key, double otherwise);
int64_t tern_mdp_whole(preparer *p, const char *key, int64_t otherwise, int64_t least,
                       int64_t most);
bool tern_mdp_flag(preparer *p, const char *key);
bool tern_mdp_is(preparer *p, const char *key, const char *word);
/* The meaning of a word among an option's values. NULL is the first. */
int tern_mdp_meaning(preparer *p, const char *key, const char *word, const option *o);

static inline int mdp_choice(preparer *p, const option *o)
{
    return tern_mdp_meaning(p, o->name, tern_mdp_text(p, o->name), o);
}

/* GROMACS keeps most numbers in single precision. */
static inline double mdp_real(preparer *p, const char *key, double otherwise)
{
    return (float)tern_mdp_double(p, key, otherwise);
}

static inline int32_t mdp_int(preparer *p, const char *key, int32_t otherwise, int32_t least)
{
    return (int32_t)tern_mdp_whole(p, key, otherwise, least, INT32_MAX);
}

typedef struct word_list {
    size_t count;
    char **words;
} word_list;

word_list tern_mdp_words(preparer *p, const char *key);
/* Reads exactly `count` numbers in single precision; `why` explains that count. */
void tern_mdp_reals(preparer *p, const char *key, size_t count, const char *why, double *out);
/* Reads Y or N for each axis of `count` vectors, as bits 0 to 2. */
void tern_mdp_axes(preparer *p, const char *key, size_t count, uint8_t *out);
/* A value of -1, or none, is drawn from the system's entropy. */
uint64_t tern_mdp_seed(preparer *p, const char *key, bool is_used);

/* Records a mistake in an option's line unless the condition holds. */
#define MDP_REQUIRE(p, key, condition, ...)                                                        \
    do {                                                                                           \
        if (!(condition))                                                                          \
            tern_mdp_text(p, key), tern_mistake(p, __VA_ARGS__);                                   \
    } while (0)

#endif
