/* Lines, words and numbers. */
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "prepare/mdp.h"

bool tern_is_number(const char *word, double *value)
{
    const char *end;
    *value = tern_text_number(word, &end);
    return end > word && !*end && fabs(*value) <= FLT_MAX;
}

double tern_number(preparer *p, const char *word, const char *what)
{
    double value;
    if (word && tern_is_number(word, &value))
        return value;
    if (word)
        tern_mistake(p, "%.60s is '%.60s', which is not a number", what, word);
    else
        tern_mistake(p, "%.60s is missing", what);
    return 0.0;
}

int64_t tern_whole_number(preparer *p, const char *word, const char *what, int64_t least,
                          int64_t most)
{
    char *end = NULL;
    errno = 0;
    int64_t value = word ? strtoll(word, &end, 10) : 0;
    bool whole = word && end > word && !*end && errno == 0;
    if (!whole) { /* such as 5e6 */
        const double real = tern_number(p, word, what);
        whole = fabs(real) < 0x1p53 && real == floor(real);
        value = whole ? (int64_t)real : 0;
    }
    if (!whole || value < least || value > most)
        tern_mistake(p, "%.60s is %.60s, and must be a whole number from %" PRId64 " to %" PRId64,
                     what, word ? word : "", least, most);
    return is_ok(p) ? value : least;
}

bool tern_same_word(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "-_"), b += strspn(b, "-_");
        if (lower_case(*a) != lower_case(*b) || !*a)
            return !*a && !*b;
    }
}

bool tern_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

char *tern_load_text(preparer *p, const char *path, const char *kind)
{
    char *text = NULL;
    p->at = (place){path, 0};
    if (is_ok(p))
        keep(p, tern_text_read(p->scratch, path, kind, UINT64_MAX, (uint64_t)8 << 30, &text));
    return is_ok(p) ? text : NULL;
}

char *tern_next_line(preparer *p, char **rest)
{
    char *line = is_ok(p) && *rest ? tern_text_line(rest) : NULL;
    p->at.line += line && p->at.line < INT32_MAX;
    return line;
}
