/* The syntax of a PLUMED input: actions of words, with comments, braces and continued lines. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "plumed/reader.h"

#define BLANKS " \t\v\f"

void tern_decline(reader *r, const char *format, ...)
{
    if (!reader_ok(r))
        return;
    char reason[400];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(reason, sizeof reason, format, values);
    va_end(values);
    r->status = tern_fail(r->scratch->ctx, TERN_ERR_UNSUPPORTED, "%.300s, line %zu: %s",
                          r->request->path, r->now.line, reason);
}

/* Cuts off a word, in which blanks may stand between braces. It loses its outermost braces. */
static char *next_word(reader *r, char **rest)
{
    char *word = *rest + strspn(*rest, BLANKS), *from = word, *to = word;
    size_t depth = 0;
    if (!*word)
        return NULL;
    for (; *from && (depth > 0 || !strchr(BLANKS, *from)); from++) {
        if (*from == '}' && depth == 0)
            tern_decline(r, "a brace is closed that was not opened");
        else if (!(*from == '{' && depth++ == 0) && !(*from == '}' && --depth == 0))
            *to++ = *from;
    }
    if (depth > 0)
        tern_decline(r, "a brace is left open");
    *rest = from + (*from != '\0');
    *to = '\0';
    return word;
}

action tern_split_action(reader *r, char *text)
{
    action a = {.name = "", .line = r->now.line};
    for (char *word; (word = next_word(r, &text)) && reader_ok(r);) {
        const size_t length = strlen(word);
        if (!*a.name && !a.label && length > 1 && word[length - 1] == ':') {
            word[length - 1] = '\0';
            a.label = word;
        } else if (!*a.name) {
            a.name = word;
        } else if (a.word_count == MAX_WORDS) {
            tern_decline(r, "an action has over %d words", MAX_WORDS);
        } else if ((a.words = tern_array_extend(r->scratch, a.words, a.word_count, sizeof word))) {
            a.words[a.word_count++] = word;
        }
    }
    a.word_count = reader_ok(r) ? a.word_count : 0;
    return a;
}

/* Without its comment and the blanks around it. */
static char *next_line(char **rest, size_t *number)
{
    char *line = tern_text_line(rest);
    if (!line)
        return NULL;
    ++*number;
    line += strspn(line, BLANKS);
    size_t length = strcspn(line, "#");
    while (length > 0 && strchr(BLANKS, line[length - 1]))
        length--;
    line[length] = '\0';
    return line;
}

static bool cut_dots(char *line)
{
    const size_t length = strlen(line);
    const bool found =
        length > 3 && strcmp(line + length - 3, "...") == 0 && strchr(BLANKS, line[length - 4]);
    if (found)
        line[length - 3] = '\0';
    return found;
}

/* Lines between two sets of dots are joined where they lie. */
bool tern_next_action(reader *r, char **rest, size_t *line)
{
    char *text;
    do
        text = next_line(rest, line);
    while (text && !*text);
    if (!text || !reader_ok(r))
        return false;
    r->now.line = *line;
    if (cut_dots(text)) {
        char *end = text + strlen(text), *more;
        while ((more = next_line(rest, line)) && strncmp(more, "...", 3) != 0) {
            (void)cut_dots(more);
            const size_t length = strlen(more);
            *end++ = ' ';
            memmove(end, more, length + 1);
            end += length;
        }
        if (!more)
            tern_decline(r, "the lines that follow its dots do not end in dots");
        else if (strpbrk(more + 3 + strspn(more + 3, BLANKS), "=" BLANKS))
            tern_decline(r, "there are keywords after its closing dots");
    }
    r->now = tern_split_action(r, text);
    return reader_ok(r);
}

static char *take(reader *r, const char *key, char after)
{
    const size_t length = strlen(key);
    for (size_t k = 0; k < r->now.word_count && reader_ok(r); k++) {
        char *word = r->now.words[k];
        if (word && strncasecmp(word, key, length) == 0 && word[length] == after) {
            r->now.words[k] = NULL;
            return word + length + (after != '\0');
        }
    }
    return NULL;
}

bool tern_take_flag(reader *r, const char *key)
{
    return take(r, key, '\0') != NULL;
}

char *tern_take_text(reader *r, const char *key)
{
    char *text = take(r, key, '=');
    if (text && !*text)
        tern_decline(r, "%s has no value", key);
    return reader_ok(r) ? text : NULL;
}

char *tern_next_item(char **rest)
{
    char *item = *rest ? *rest + strspn(*rest, "," BLANKS) : NULL;
    if (!item || !*item)
        return NULL;
    char *end = item + strcspn(item, "," BLANKS);
    *rest = end + (*end != '\0');
    *end = '\0';
    return item;
}

/* A decimal number; or such as -pi, 2pi, 0.5*pi and pi/3. */
bool tern_parse_number(const char *text, double *value)
{
    const char *at = text + (*text == '-' || *text == '+');
    const bool digits = isdigit((unsigned char)*at) || *at == '.';
    *value = digits ? tern_text_number(text, &at) : *text == '-' ? -1.0 : 1.0;
    const char *pi = at + (digits && *at == '*');
    if (strncmp(pi, "pi", 2) == 0 || strncmp(pi, "PI", 2) == 0) {
        *value *= TERN_PI;
        at = pi + 2;
        if (at[0] == '/' && isdigit((unsigned char)at[1]))
            *value /= tern_text_number(at + 1, &at);
    } else if (!digits) {
        return false;
    }
    return !*at && !strpbrk(text, "xX") && isfinite(*value);
}

bool tern_take_numbers(reader *r, const char *key, size_t count, double *values)
{
    char *rest = tern_take_text(r, key);
    if (!rest && isnan(values[0]))
        tern_decline(r, "%.60s needs %s", r->now.name, key);
    if (!rest)
        return false;
    size_t found = 0;
    for (char *item; (item = tern_next_item(&rest)); found++)
        if (found < count && !tern_parse_number(item, &values[found]))
            tern_decline(r, "%s has '%.60s', which is not a plain number", key, item);
    if (found != count)
        tern_decline(r, "%s has %zu numbers, and needs %zu", key, found, count);
    return reader_ok(r);
}

double tern_take_number(reader *r, const char *key, double otherwise)
{
    tern_take_numbers(r, key, 1, &otherwise);
    return reader_ok(r) ? otherwise : 0.0;
}

int64_t tern_take_integer(reader *r, const char *key, double otherwise, double least, double most)
{
    double value = otherwise;
    if (tern_take_numbers(r, key, 1, &value) &&
        !(value == floor(value) && value >= least && value <= most))
        tern_decline(r, "%s is not a whole number from %.0f to %.0f", key, least, most);
    return reader_ok(r) ? (int64_t)value : 0;
}

void tern_end_action(reader *r)
{
    for (size_t k = 0; k < r->now.word_count; k++) {
        const char *word = r->now.words[k];
        if (word)
            tern_decline(r, "Tern's %.60s does not take %.*s here", r->now.name,
                         min_int((int32_t)strcspn(word, "="), 60), word);
    }
}
