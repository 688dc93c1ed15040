#include "prepare/preprocessor.h"

#include <sys/stat.h>

#include "prepare/mdp.h"

enum { MAX_DEPTH = 64, MAX_INCLUDES = 100000, MAX_GROWTH = 1 << 16, MAX_TEXT_GIB = 8 };

typedef struct macro {
    const char *name;
    const char *value; /* NULL once it is undefined */
    bool unused;       /* it comes from the .mdp file, and nothing has asked for it */
} macro;

typedef struct open_file {
    char *rest;
    place at;
    dev_t device;
    ino_t inode;
    int32_t outer_conditions;
} open_file;

typedef struct condition {
    int32_t line;
    bool holds, enclosing_holds;
} condition;

struct preprocessor {
    preparer *p;
    dictionary numbers;
    macro *macros;
    bool begins_macro[256]; /* by the first byte of those with a value */
    word_list folders;      /* each after its -I */
    open_file files[MAX_DEPTH];
    condition conditions[MAX_DEPTH];
    int32_t file_count, condition_count, include_count;
    uint64_t bytes;
    char *expanded;
    size_t capacity, length, limit;
};

static void define(preprocessor *self, const char *name, const char *value, bool unused)
{
    const int32_t known = look_up_word(&self->numbers, name);
    size_t count = self->numbers.count;
    self->begins_macro[(uint8_t)*name] |= value && *value;
    if (known >= 0) {
        self->macros[known].value = value;
        return;
    }
    APPEND(self->p, self->macros, count, (macro){name, value, unused});
    enter_word(self->p, &self->numbers, name, (int32_t)count - 1);
}

bool tern_is_defined(preprocessor *self, const char *name)
{
    const int32_t known = look_up_word(&self->numbers, name);
    if (known >= 0)
        self->macros[known].unused = false;
    return known >= 0 && self->macros[known].value;
}

/* A file may be open twice, since an #ifndef may end the second time at once. */
static void open_next(preprocessor *self, const char *path)
{
    preparer *p = self->p;
    struct stat info = {0};
    (void)stat(path, &info);
    int open_already = 0;
    for (const open_file *f = self->files; f < self->files + self->file_count; f++)
        open_already += f->device == info.st_dev && f->inode == info.st_ino;
    self->bytes += (uint64_t)info.st_size;
    if (open_already > 1)
        tern_mistake(p, "the includes form a loop: %.300s is being read already", path);
    if (self->file_count == MAX_DEPTH || ++self->include_count > MAX_INCLUDES ||
        self->bytes >> 30 >= MAX_TEXT_GIB)
        tern_refuse(p, "includes that nest over %d deep, are over %d, or add up to %d GiB",
                    MAX_DEPTH, MAX_INCLUDES, MAX_TEXT_GIB);
    char *text = tern_load_text(p, path, "topology");
    if (text)
        self->files[self->file_count++] =
            (open_file){text, p->at, info.st_dev, info.st_ino, self->condition_count};
}

static const char *find_included(preprocessor *self, const char *name)
{
    preparer *p = self->p;
    const char *own = p->at.path;
    const char *path = tern_find_in_folder(p, own, folder_length(own), name);
    for (size_t k = 0; k < self->folders.count && !path; k++) {
        const char *folder = self->folders.words[k] + 2;
        text_builder inside = {.pool = p->scratch}; /* grompp starts from the including file */
        tern_text_add(&inside, "%s/%s", folder, name);
        path = inside.text ? tern_find_in_folder(p, own, folder_length(own), inside.text) : NULL;
        path = path ? path : tern_find_in_folder(p, folder, strlen(folder), name);
    }
    return path ? path : tern_find_in_library(p, name);
}

static void include(preprocessor *self, char *text)
{
    if (*text != '"' && *text != '<') {
        tern_mistake(self->p, "#include needs a file's name in quotes");
        return;
    }
    text[1 + strcspn(text + 1, *text == '<' ? ">" : "\"")] = '\0'; /* grompp needs no closing one */
    const char *path = find_included(self, text + 1);
    if (path)
        open_next(self, path);
    else
        tern_report(self->p, TERN_ERR_IO,
                    "%.200s is not beside this file, in the folders of GMXLIB or of the option "
                    "include, or in an installed GROMACS",
                    text + 1);
}

static bool is_active(const preprocessor *self)
{
    const condition *c =
        self->condition_count ? &self->conditions[self->condition_count - 1] : NULL;
    return !c || (c->holds && c->enclosing_holds);
}

static void open_condition(preprocessor *self, bool wanted, char *text, bool commented)
{
    preparer *p = self->p;
    const bool active = is_active(self);
    const char *name = tern_text_word(&text);
    if (active && (!name || tern_text_word(&text)))
        tern_mistake(p, "#ifdef and #ifndef need one name");
    const bool defined = active && name && tern_is_defined(self, name);
    if (defined && commented)
        tern_remark(p, "%.60s is defined, which grompp would miss because of the comment", name);
    if (self->condition_count == MAX_DEPTH)
        tern_refuse(p, "conditions that nest over %d deep", MAX_DEPTH);
    else
        self->conditions[self->condition_count++] =
            (condition){p->at.line, defined == wanted, active};
}

static void obey(preprocessor *self, char *text)
{
    preparer *p = self->p;
    text += tern_text_blanks(text);
    if (strncmp(text, "include", strlen("include")) == 0) { /* a name may hold a semicolon */
        if (is_active(self))
            include(self, tern_text_trim(text + strlen("include")));
        return;
    }
    const bool commented = strchr(text, ';');
    text[strcspn(text, ";")] = '\0';
    const char *word = tern_text_word(&text), *verb = word ? word : "";
    if (strcmp(verb, "ifdef") == 0 || strcmp(verb, "ifndef") == 0) {
        open_condition(self, verb[2] == 'd', text, commented);
    } else if (strcmp(verb, "else") == 0 || strcmp(verb, "endif") == 0) {
        if (self->condition_count == self->files[self->file_count - 1].outer_conditions)
            tern_mistake(p, "#%s has no #ifdef before it in this file", verb);
        else if (verb[1] == 'l')
            self->conditions[self->condition_count - 1].holds ^= true;
        else
            self->condition_count--;
    } else if (is_active(self) || strcmp(verb, "if") == 0 || strcmp(verb, "elif") == 0) {
        const char *name = tern_text_word(&text);
        if (strcmp(verb, "error") == 0)
            tern_mistake(p, "#error %.200s %.200s", name ? name : "", text);
        else if (strcmp(verb, "define") != 0 && strcmp(verb, "undef") != 0)
            tern_mistake(p,
                         "#%.60s is none of #include, #define, #undef, #ifdef, #ifndef, #else "
                         "and #endif; a comment begins with ;",
                         verb);
        else if (!name)
            tern_mistake(p, "#%s needs a name", verb);
        else
            define(self, name, *verb == 'd' ? tern_text_trim(text) : NULL, false);
    }
}

static bool is_in_name(char c)
{
    return (c >= '0' && c <= '9') || (lower_case(c) >= 'a' && lower_case(c) <= 'z') || c == '_';
}

/* As in grompp, a value is searched only for the macros that were defined after its own. */
static void expand(preprocessor *self, const char *text, int32_t after, int depth)
{
    while (*text && self->length < self->limit) {
        size_t length = 0;
        while (is_in_name(text[length]))
            length++;
        int32_t number = -1;
        if (length > 0 && self->begins_macro[(uint8_t)*text]) {
            size_t whole = length; /* a name may hold signs, as those of ions do */
            while (whole < length + MAX_KEY_SIZE && text[whole] && !tern_text_blanks(text + whole))
                whole++;
            number = whole > length ? tern_look_up(&self->numbers, text, whole) : -1;
            length = number >= 0 ? whole : length;
            number = number >= 0 ? number : tern_look_up(&self->numbers, text, length);
        }
        macro *m = number > after ? &self->macros[number] : NULL;
        if (m && m->value && *m->value) {
            m->unused = false;
            if (depth == MAX_DEPTH)
                self->length = self->limit;
            else
                expand(self, m->value, number, depth + 1);
            text += length;
            continue;
        }
        for (size_t k = 0; k < length + (length == 0) && self->length < self->limit; k++)
            self->expanded[self->length++] = *text++;
    }
}

static char *substitute(preprocessor *self, const char *line)
{
    self->length = 0, self->limit = strlen(line) + MAX_GROWTH;
    if (self->limit >= self->capacity) {
        self->capacity = 2 * self->limit;
        self->expanded = SCRATCH(self->p, char, self->capacity);
    }
    if (!self->expanded)
        return NULL;
    expand(self, line, -1, 0);
    if (self->length == self->limit)
        tern_refuse(self->p, "macros that nest over %d deep, or add over %d bytes to a line",
                    MAX_DEPTH, MAX_GROWTH);
    self->expanded[self->length] = '\0';
    return is_ok(self->p) ? self->expanded : NULL;
}

/* Joins the lines that follow a backslash. As in grompp, one in a comment counts too. */
static char *next_whole_line(preparer *p, open_file *f)
{
    p->at = f->at;
    char *line = tern_next_line(p, &f->rest);
    f->at = p->at;
    bool commented = false;
    for (char *part = line; part;) {
        char *mark = strrchr(part, '\\');
        if (!mark || mark[1 + tern_text_blanks(mark + 1)])
            break;
        *mark = '\0';
        commented |= strchr(part, ';') != NULL;
        part = f->rest[strspn(f->rest, " \t")] == '#' ? NULL : tern_text_line(&f->rest);
        if (!part)
            break;
        f->at.line += f->at.line < INT32_MAX;
        const char first = part[tern_text_blanks(part)];
        if (commented && first && first != ';')
            tern_remark(p, "the comment ends in a backslash, which makes line %d a part of it",
                        f->at.line);
        memset(mark, ' ', (size_t)(part - mark));
    }
    return line;
}

static void close_file(preprocessor *self)
{
    preparer *p = self->p;
    if (self->condition_count > self->files[--self->file_count].outer_conditions) {
        p->at.line = self->conditions[self->condition_count - 1].line;
        tern_mistake(p, "this condition has no #endif in its file");
    }
    for (size_t k = 0; self->file_count == 0 && k < self->numbers.count; k++)
        if (self->macros[k].unused && tern_mdp_text(p, "define"))
            tern_remark(p, "the topology does not use the macro %.60s", self->macros[k].name);
}

char *tern_preprocessor_line(preprocessor *self)
{
    while (self->file_count > 0 && is_ok(self->p)) {
        char *line = next_whole_line(self->p, &self->files[self->file_count - 1]);
        if (!line) {
            close_file(self);
            continue;
        }
        line += tern_text_blanks(line);
        if (*line == '#') {
            obey(self, line + 1);
        } else if (*line && *line != ';' && is_active(self)) {
            line[strcspn(line, ";")] = '\0';
            return substitute(self, line);
        }
    }
    return NULL;
}

static word_list read_flags(preparer *p, const char *key, const char *flag)
{
    const word_list list = tern_mdp_words(p, key);
    for (size_t k = 0; k < list.count; k++)
        if (strncmp(list.words[k], flag, 2) != 0 || !list.words[k][2])
            tern_mistake(p, "'%.60s' in %s must be %s and then a name, without a space",
                         list.words[k], key, flag);
    return is_ok(p) ? list : (word_list){0, NULL};
}

preprocessor *tern_preprocessor_open(preparer *p)
{
    preprocessor *self = SCRATCH(p, preprocessor, 1);
    if (!self)
        return NULL;
    self->p = p;
    self->folders = read_flags(p, "include", "-I");
    const word_list macros = read_flags(p, "define", "-D");
    for (size_t k = 0; k < macros.count; k++) {
        char *name = macros.words[k] + 2, *sign = strchr(name, '=');
        if (sign)
            *sign = '\0';
        define(self, name, sign ? sign + 1 : "", true);
    }
    p->at = (place){p->sources.topology, 0};
    open_next(self, p->sources.topology);
    return is_ok(p) ? self : NULL;
}
