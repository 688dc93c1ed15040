/* Reads .gro frames. The decimal points in a frame's first atom give the width of its columns. */
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "fileio/table.h"
#include "fileio/trajectory.h"

enum { LABEL_SIZE = 20, LEAST_LINE_SIZE = LABEL_SIZE + 7, MAX_WIDTH = 63, BOX_DECIMALS = 5 };

typedef struct columns {
    size_t width;
    size_t point; /* where a position's decimal point is in its column */
} columns;

static void fail_in_line(tern_trajectory *self, const char *expected)
{
    tern_cursor_fail(&self->input.cursor, TERN_ERR_FORMAT,
                     "should have %s in line %" PRId64 ", but has \"%.*s\"", expected,
                     self->line_number,
                     text_shown((tern_text){self->line, strcspn(self->line, "\r\n")}), self->line);
}

static bool is_blank(const char *text)
{
    return text[strspn(text, " \t\r\n\f\v")] == '\0';
}

static bool next_line(tern_trajectory *self)
{
    const ssize_t length = getline(&self->line, &self->line_capacity, self->stream);
    if (length < 0 && !feof(self->stream))
        tern_cursor_fail(&self->input.cursor, TERN_ERR_IO, "cannot be read");
    if (length < 0)
        return false;
    self->offset += (uint64_t)length;
    self->line_number++;
    if (strlen(self->line) < (size_t)length)
        tern_cursor_fail(&self->input.cursor, TERN_ERR_FORMAT,
                         "has a null byte in line %" PRId64
                         ": it is damaged, or is not ASCII or UTF-8 text",
                         self->line_number);
    const char *rest = strchr(self->line, '\r');
    if (rest && !is_blank(rest))
        tern_cursor_fail(&self->input.cursor, TERN_ERR_FORMAT,
                         "has a carriage return within line %" PRId64
                         "; end its lines with LF or CRLF",
                         self->line_number);
    return self->input.cursor.status == TERN_OK;
}

static bool need_line(tern_trajectory *self)
{
    return next_line(self) || tern_trajectory_expect(self, UINT64_MAX);
}

/* Returns the end of the number, or NULL if there is no finite one. */
static const char *parse_real(const char *text, double *value)
{
    const char *end;
    const double parsed = tern_text_number(text, &end);
    if (end == text || !(fabs(parsed) <= FLT_MAX))
        return NULL;
    *value = parsed;
    return end;
}

/* Returns the text after a key that begins a word, or "". */
static const char *after_key(const char *title, const char *key)
{
    for (const char *at = strstr(title, key); at; at = strstr(at + 1, key))
        if (at == title || !(isalnum((unsigned char)at[-1]) || at[-1] == '_'))
            return at + strlen(key) + strspn(at + strlen(key), " \xc2\xa0"); /* no-break spaces */
    return "";
}

static void parse_title(tern_trajectory *self)
{
    self->frame.time = 0.0;
    parse_real(after_key(self->line, "t="), &self->frame.time);
    const char *text = after_key(self->line, "step=");
    char *end;
    errno = 0;
    const int64_t step = strtoll(text, &end, 10);
    self->frame.step = end > text && errno == 0 ? step : self->index;
}

/* Returns 0 unless the line holds a number of atoms alone. */
static size_t parse_count(const char *line)
{
    char *end;
    const long long count = strtoll(line, &end, 10);
    return count > 0 && count <= TERN_MAX_ATOMS && is_blank(end) ? (size_t)count : 0;
}

/* A blank line is a title if a count follows it, and is otherwise skipped. */
static bool read_heading(tern_trajectory *self)
{
    self->ended = !next_line(self);
    while (!self->ended) {
        const bool blank = is_blank(self->line);
        parse_title(self);
        if (blank)
            self->ended = !next_line(self);
        else if (!need_line(self))
            break;
        self->frame.atom_count = self->ended ? 0 : parse_count(self->line);
        if (self->frame.atom_count > 0)
            return true;
        if (!blank) {
            fail_in_line(self, "the number of atoms");
            break;
        }
    }
    return false;
}

static bool find_columns(const char *line, columns *out)
{
    const char *first = strlen(line) > LABEL_SIZE ? strchr(line + LABEL_SIZE, '.') : NULL;
    const char *second = first ? strchr(first + 1, '.') : NULL;
    if (!second)
        return false;
    *out = (columns){(size_t)(second - first), (size_t)(first - line) - LABEL_SIZE};
    return out->width <= MAX_WIDTH && out->point < out->width;
}

/* Reads the three columns from `first` on. Positions must line up, since numbers that fill their
 * columns would otherwise be misread in a line that has slipped. */
static bool parse_vector(const char *line, columns layout, size_t first, tern_vec3 *out)
{
    const size_t length = strlen(line);
    double values[3];
    for (size_t k = 0; k < 3; k++) {
        const size_t start = LABEL_SIZE + (first + k) * layout.width;
        if (start + layout.point >= length || (first == 0 && line[start + layout.point] != '.'))
            return false;
        char field[MAX_WIDTH + 1] = {0};
        memcpy(field, line + start, length - start < layout.width ? length - start : layout.width);
        const char *end = parse_real(field, &values[k]);
        if (!end || !is_blank(end))
            return false;
    }
    *out = (tern_vec3){(float)values[0], (float)values[1], (float)values[2]};
    return true;
}

static bool read_atoms(tern_trajectory *self)
{
    tern_frame *frame = &self->frame;
    tern_trajectory_expect(self, LEAST_LINE_SIZE * frame->atom_count);
    tern_vec3 *x = tern_trajectory_vectors(self, &self->x),
              *v = tern_trajectory_vectors(self, &self->v);
    if (!x || !v)
        return false;
    columns layout = {0};
    char *labels = self->is_structure ? tern_trajectory_labels(self) : NULL;
    size_t moving = 0;
    for (size_t i = 0; i < frame->atom_count; i++) {
        /* The box is still to come. */
        if (!need_line(self) || !tern_trajectory_expect(self, 1))
            return false;
        if ((i == 0 && !find_columns(self->line, &layout)) ||
            !parse_vector(self->line, layout, 0, &x[i])) {
            fail_in_line(self, "an atom's position in fixed columns");
            return false;
        }
        v[i] = (tern_vec3){0};
        moving += parse_vector(self->line, layout, 3, &v[i]);
        if (labels)
            memcpy(labels + i * GRO_LABEL_SIZE, self->line, GRO_LABEL_SIZE);
    }
    frame->x = x;
    frame->v = moving >= (self->is_structure ? 1 : frame->atom_count) ? v : NULL;
    return true;
}

static size_t count_decimals(const char *point)
{
    return point ? strspn(point + 1, "0123456789") : 0;
}

static void read_box(tern_trajectory *self)
{
    double m[9] = {0};
    int count = 0;
    const char *rest = self->line, *last = rest;
    for (const char *end; count < 9 && (end = parse_real(rest, &m[count])); count++)
        last = rest, rest = end;
    /* A program gives all numbers the same decimals, so fewer at the very end are a cut. */
    const size_t decimals = count_decimals(strchr(self->line, '.'));
    if (!*rest && decimals >= BOX_DECIMALS && count_decimals(strchr(last, '.')) < decimals)
        tern_trajectory_expect(self, UINT64_MAX);
    if ((count != 3 && count != 9) || !is_blank(rest))
        fail_in_line(self, "the 3 or 9 numbers of the box");
    if (m[3] != 0.0 || m[4] != 0.0 || m[6] != 0.0)
        fail_in_line(self, "a lower triangular box");
    self->frame.box = (tern_triangular){(float)m[0], (float)m[5], (float)m[7],
                                        (float)m[1], (float)m[8], (float)m[2]};
}

void tern_read_gro_frame(tern_trajectory *self)
{
    if (!self->stream) {
        self->stream = fdopen(self->input.descriptor, "r");
        self->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
        self->line = malloc(self->line_capacity = 128);
    }
    if (!self->stream || !self->c_locale || !self->line) {
        tern_cursor_fail(&self->input.cursor, TERN_ERR_MEMORY, "cannot be read: out of memory");
        return;
    }
    locale_t callers = uselocale(self->c_locale);
    if (read_heading(self) && read_atoms(self) && need_line(self))
        read_box(self);
    uselocale(callers);
}
