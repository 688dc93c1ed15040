/* The lines of an .mdp file, and their values. */
#include "prepare/mdp.h"

#include <stdio.h>
#include <sys/random.h>

void tern_mdp_squash(const char *key, char *out)
{
    size_t length = 0;
    for (; *key && length + 1 < MAX_KEY_SIZE; key++)
        if (*key != '-' && *key != '_')
            out[length++] = lower_case(*key);
    out[length] = '\0';
}

static const mdp_line *find(const preparer *p, const char *key)
{
    char squashed[MAX_KEY_SIZE];
    tern_mdp_squash(key, squashed);
    const int32_t number = look_up_word(&p->mdp_numbers, squashed);
    return number < 0 ? NULL : &p->mdp[number];
}

static void add(preparer *p, mdp_line line)
{
    char squashed[MAX_KEY_SIZE];
    tern_mdp_squash(line.key, squashed);
    size_t count = p->mdp_numbers.count;
    APPEND(p, p->mdp, count, line);
    enter_word(p, &p->mdp_numbers, squashed, (int32_t)count - 1);
}

/* A line without a value sets nothing. */
static bool split(preparer *p, char *text, mdp_line *line)
{
    text[strcspn(text, ";")] = '\0';
    char *sign = strchr(text, '=');
    if (sign)
        *sign = '\0';
    *line = (mdp_line){tern_text_trim(text), sign ? tern_text_trim(sign + 1) : "", p->at};
    if (!sign && *line->key)
        tern_mistake(p, "there is no = in '%.60s'; a comment begins with ;", line->key);
    else if (sign && !*line->key)
        tern_mistake(p, "there is no option before the =");
    return *line->value && is_ok(p);
}

void tern_mdp_read(preparer *p)
{
    char *rest = p->sources.settings ? tern_load_text(p, p->sources.settings, ".mdp") : NULL;
    mdp_line line;
    for (char *text; (text = tern_next_line(p, &rest));) {
        if (!split(p, text, &line))
            continue;
        line.key = tern_mdp_check_key(p, line.key);
        const mdp_line *earlier = find(p, line.key);
        if (earlier)
            tern_mistake(p, "%.90s is also set in line %d", line.key, earlier->at.line);
        add(p, line);
    }
}

static bool same_value(const char *a, const char *b)
{
    double first, second;
    if (tern_is_number(a, &first) && tern_is_number(b, &second))
        return (float)first == (float)second;
    return tern_same_word(a, b);
}

void tern_mdp_add_defaults(preparer *p, char *text, const char *path)
{
    const mdp_line *spacing = find(p, "fourierspacing");
    const mdp_line own_spacing = spacing ? *spacing : (mdp_line){0};
    mdp_line line;
    for (char *next; text && is_ok(p) && (next = tern_text_line(&text));) {
        p->at = (place){path, 0};
        if (!split(p, next, &line))
            continue;
        const mdp_line *own = find(p, line.key);
        if (!own && spacing && strncmp(line.key, "fourier-n", strlen("fourier-n")) == 0)
            own = &own_spacing;
        if (!own) {
            add(p, line);
        } else if (!same_value(own->value, line.value)) {
            p->at = own->at;
            tern_remark(p, "%.60s = %.60s overrules %s = %s of the XML files", own->key, own->value,
                        line.key, line.value);
        }
    }
}

const char *tern_mdp_text(preparer *p, const char *key)
{
    const mdp_line *line = find(p, key);
    const tern_sources *s = &p->sources;
    const char *file = s->settings ? s->settings : s->system ? s->system : s->topology;
    p->at = line ? line->at : (place){file, 0};
    return line ? line->value : NULL;
}

double tern_mdp_double(preparer *p, const char *key, double otherwise)
{
    const char *text = tern_mdp_text(p, key);
    return text ? tern_number(p, text, key) : otherwise;
}

int64_t tern_mdp_whole(preparer *p, const char *key, int64_t otherwise, int64_t least, int64_t most)
{
    const char *text = tern_mdp_text(p, key);
    return text ? tern_whole_number(p, text, key, least, most) : otherwise;
}

bool tern_mdp_is(preparer *p, const char *key, const char *word)
{
    const char *text = tern_mdp_text(p, key);
    return text && tern_same_word(text, word);
}

int tern_mdp_meaning(preparer *p, const char *key, const char *word, const option *o)
{
    char known[256] = "";
    for (size_t k = 0; k < MAX_CHOICES && o->choices[k].word; k++) {
        const bool refused = o->choices[k].meaning == REFUSE;
        if (!word || tern_same_word(word, o->choices[k].word)) {
            if (refused)
                tern_refuse(p, "%s = %s", key, o->choices[k].word);
            return o->choices[refused ? 0 : k].meaning;
        }
        const size_t used = strlen(known);
        if (!refused)
            snprintf(known + used, sizeof known - used, ", %s", o->choices[k].word);
    }
    tern_mistake(p, "%s cannot be '%.60s'; it takes%s", key, word, known + 1);
    return o->choices[0].meaning;
}

bool tern_mdp_flag(preparer *p, const char *key)
{
    static const option answers = {"", {{"no", 0}, {"yes", 1}, {"false", 0}, {"true", 1}}};
    return tern_mdp_meaning(p, key, tern_mdp_text(p, key), &answers);
}

word_list tern_mdp_words(preparer *p, const char *key)
{
    const char *text = tern_mdp_text(p, key);
    char *rest = text ? tern_copy_bytes(p, text, strlen(text)) : NULL;
    word_list list = {0, NULL};
    for (char *word; rest && (word = tern_text_word(&rest));)
        APPEND(p, list.words, list.count, word);
    return list;
}

void tern_mdp_reals(preparer *p, const char *key, size_t count, const char *why, double *out)
{
    const word_list list = tern_mdp_words(p, key);
    if (list.count != count)
        tern_mistake(p, "%s has %zu values, and needs %zu: %s", key, list.count, count, why);
    for (size_t k = 0; k < list.count && is_ok(p); k++)
        out[k] = (float)tern_number(p, list.words[k], key);
}

void tern_mdp_axes(preparer *p, const char *key, size_t count, uint8_t *out)
{
    static const option answers = {"", {{"N", 0}, {"Y", 1}, {"no", 0}, {"yes", 1}}};
    const word_list list = tern_mdp_words(p, key);
    if (list.count != 3 * count)
        tern_mistake(p, "%s has %zu values, and needs %zu: Y or N for each axis", key, list.count,
                     3 * count);
    for (size_t k = 0; k < list.count && is_ok(p); k++)
        out[k / 3] |= (uint8_t)(tern_mdp_meaning(p, key, list.words[k], &answers) << k % 3);
}

uint64_t tern_mdp_seed(preparer *p, const char *key, bool is_used)
{
    const int64_t given = tern_mdp_whole(p, key, -1, INT64_MIN, INT64_MAX);
    if (given != -1 || !is_used)
        return (uint64_t)given;
    uint32_t drawn = 0;
    if (getentropy(&drawn, sizeof drawn) != 0)
        tern_report(p, TERN_ERR_IO, "the system has no random numbers; set %s", key);
    tern_remark(p, "%s = %u was drawn; set that to repeat this run", key, drawn >> 1);
    return drawn >> 1;
}
