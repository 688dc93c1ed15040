/* Reads the first frame of a .gro, .pdb or .g96 file. */
#include <math.h>
#include <stdlib.h>

#include "core/units.h"
#include "fileio/trajectory.h"
#include "prepare/preparer.h"

enum { FIELD_SIZE = 32 };

/* Copies columns, as far as the line has them, and returns them without blanks around. */
static char *field(const char *line, size_t length, size_t start, size_t width, char *room)
{
    const size_t size = start >= length ? 0 : length - start < width ? length - start : width;
    memcpy(room, line + (size ? start : 0), size);
    room[size] = '\0';
    return tern_text_trim(room);
}

/* Where a format has the parts of a label: the start and the width of each. */
typedef struct label_columns {
    size_t name[2], residue[2], number[2];
} label_columns;

static tern_atom_label read_label(preparer *p, const char *line, size_t length,
                                  const label_columns *c)
{
    char room[FIELD_SIZE];
    tern_atom_label label;
    label.name = tern_intern(p, field(line, length, c->name[0], c->name[1], room));
    label.residue = tern_intern(p, field(line, length, c->residue[0], c->residue[1], room));
    label.residue_number =
        (int32_t)strtol(field(line, length, c->number[0], c->number[1], room), NULL, 10);
    return label;
}

static void allocate(preparer *p, tern_pool *pool, size_t count, structure *s)
{
    s->x = tern_allocate(p, pool, count, sizeof *s->x);
    s->labels = tern_allocate(p, p->sources.system ? pool : p->scratch, count, sizeof *s->labels);
}

static void read_gro(preparer *p, const char *path, tern_pool *pool, structure *s)
{
    static const label_columns columns = {{10, 5}, {5, 5}, {0, 5}};
    tern_trajectory *file = NULL;
    const tern_frame *frame = NULL;
    if (keep(p, tern_trajectory_open(pool->ctx, path, &file)) && file) {
        file->is_structure = true;
        keep(p, tern_trajectory_next(file, &frame));
    }
    if (frame) {
        const size_t count = frame->atom_count;
        allocate(p, pool, count, s);
        s->v = frame->v ? tern_allocate(p, pool, count, sizeof *s->v) : NULL;
        s->atom_count = is_ok(p) ? count : 0, s->box = frame->box;
        const char *labels = file->bytes.memory;
        for (size_t i = 0; i < s->atom_count; i++) {
            s->x[i] = frame->x[i];
            s->labels[i] = read_label(p, labels + i * GRO_LABEL_SIZE, GRO_LABEL_SIZE, &columns);
            if (s->v && frame->v)
                s->v[i] = frame->v[i];
        }
    }
    tern_trajectory_close(file);
}

/* An upper bound on the atoms of a text with a line for each. */
static size_t count_lines(const char *text)
{
    size_t count = 1;
    for (; *text; text++)
        count += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return count;
}

static tern_vec3 read_vector(preparer *p, const char *line, size_t start, size_t width, double unit)
{
    const size_t length = strlen(line);
    char room[FIELD_SIZE];
    double v[3];
    if (length < start + 3 * width)
        tern_mistake(p, "the line ends before its three numbers in columns %zu to %zu do",
                     start + 1, start + 3 * width);
    for (size_t k = 0; k < 3; k++)
        v[k] = unit *
               tern_number(p, field(line, length, start + k * width, width, room), "a coordinate");
    return (tern_vec3){(float)v[0], (float)v[1], (float)v[2]};
}

/* The numbers may leave their columns, as long as blanks part them. */
static tern_triangular read_cell(preparer *p, const char *line)
{
    char room[FIELD_SIZE], *rest = tern_copy_bytes(p, line + 6, strlen(line + 6));
    double v[6] = {0}, edge[3], cosine[3];
    bool free_form = rest;
    for (size_t k = 0; k < 6 && free_form; k++) {
        const char *word = tern_text_word(&rest);
        free_form = word && tern_is_number(word, &v[k]);
    }
    for (size_t k = 0; k < 6 && !free_form; k++)
        v[k] = tern_number(
            p, field(line, strlen(line), k < 3 ? 6 + 9 * k : 12 + 7 * k, k < 3 ? 9 : 7, room),
            "a length or an angle of the cell");
    for (size_t k = 0; k < 3; k++)
        edge[k] = 0.1 * v[k], cosine[k] = v[3 + k] == 90 ? 0.0 : cos(v[3 + k] * TERN_DEGREE);
    if (edge[0] == 0.1 && edge[1] == 0.1 && edge[2] == 0.1) /* the format's mark for no cell */
        return (tern_triangular){0};
    const double sine = sqrt(1.0 - cosine[2] * cosine[2]);
    const double zy = (cosine[0] - cosine[1] * cosine[2]) / sine;
    const double zz = sqrt(1.0 - cosine[1] * cosine[1] - zy * zy);
    if (!(zz > 0 && sine > 0))
        tern_mistake(p, "no cell has these angles");
    return (tern_triangular){.xx = (float)edge[0],
                             .yx = (float)(edge[1] * cosine[2]),
                             .yy = (float)(edge[1] * sine),
                             .zx = (float)(edge[2] * cosine[1]),
                             .zy = (float)(edge[2] * zy),
                             .zz = (float)(edge[2] * zz)};
}

static bool begins(const char *line, const char *word)
{
    return strncmp(line, word, strlen(word)) == 0;
}

static void read_pdb(preparer *p, char *rest, structure *s)
{
    static const label_columns columns = {{12, 4}, {17, 4}, {22, 4}};
    for (char *line; (line = tern_next_line(p, &rest)) && !begins(line, "ENDMDL");) {
        if (begins(line, "CRYST1"))
            s->box = read_cell(p, line);
        if (!begins(line, "ATOM") && !begins(line, "HETATM"))
            continue;
        s->labels[s->atom_count] = read_label(p, line, strlen(line), &columns);
        s->x[s->atom_count++] = read_vector(p, line, 30, 8, 0.1);
    }
}

/* Returns the next line of a block that is no comment, or NULL at its end. */
static char *next_in_block(preparer *p, char **rest)
{
    for (char *line; (line = tern_next_line(p, rest));)
        if (*line != '#' && line[tern_text_blanks(line)])
            return begins(line, "END") && !line[3 + tern_text_blanks(line + 3)] ? NULL : line;
    tern_mistake(p, "the file ends before the END of a block");
    return NULL;
}

static size_t read_g96_vectors(preparer *p, char **rest, bool labelled, tern_vec3 *out,
                               tern_atom_label *labels)
{
    static const label_columns columns = {{12, 5}, {6, 5}, {0, 5}};
    size_t count = 0;
    for (char *line; (line = next_in_block(p, rest)); count++) {
        out[count] = read_vector(p, line, labelled ? 24 : 0, 15, 1.0);
        if (labelled && labels)
            labels[count] = read_label(p, line, strlen(line), &columns);
    }
    return count;
}

static tern_triangular read_g96_box(preparer *p, char **rest)
{
    float m[9] = {0};
    size_t count = 0;
    for (char *line; (line = next_in_block(p, rest));)
        for (const char *word; (word = tern_text_word(&line)); count++)
            m[count % 9] = (float)tern_number(p, word, "an element of the box");
    if ((count != 3 && count != 9) || m[3] != 0 || m[4] != 0 || m[6] != 0)
        tern_mistake(p, "a box needs 3 numbers, or the 9 of a lower triangular matrix");
    return (tern_triangular){m[0], m[5], m[7], m[1], m[8], m[2]};
}

static void read_g96(preparer *p, char *rest, tern_pool *pool, structure *s)
{
    const size_t most = count_lines(rest);
    for (char *line; (line = tern_next_line(p, &rest));) {
        const char *block = tern_text_trim(line);
        const bool labelled = !strstr(block, "RED");
        if (!*block || *block == '#')
            continue;
        if (s->atom_count > 0 && (begins(block, "POSITION") || begins(block, "TIMESTEP")))
            return;
        if (begins(block, "POSITION")) {
            s->labels = labelled ? s->labels : NULL;
            s->atom_count = read_g96_vectors(p, &rest, labelled, s->x, s->labels);
        } else if (begins(block, "VELOCITY") && !s->v) {
            s->v = tern_allocate(p, pool, most, sizeof *s->v);
            if (s->v && read_g96_vectors(p, &rest, labelled, s->v, NULL) != s->atom_count)
                tern_mistake(p, "there are not as many velocities as positions");
        } else if (strcmp(block, "BOX") == 0) {
            s->box = read_g96_box(p, &rest);
            return;
        } else {
            while (next_in_block(p, &rest))
                continue;
        }
    }
}

void tern_read_structure(preparer *p, const char *path, tern_pool *pool, structure *out)
{
    const bool is_g96 = tern_has_extension(path, ".g96");
    *out = (structure){0};
    p->at = (place){path, 0};
    if (tern_has_extension(path, ".gro")) {
        read_gro(p, path, pool, out);
    } else if (is_g96 || tern_has_extension(path, ".pdb") || tern_has_extension(path, ".ent") ||
               tern_has_extension(path, ".brk")) {
        char *text = tern_load_text(p, path, is_g96 ? ".g96" : ".pdb");
        allocate(p, pool, text ? count_lines(text) : 0, out);
        if (text && is_ok(p) && is_g96)
            read_g96(p, text, pool, out);
        else if (text && is_ok(p))
            read_pdb(p, text, out);
    } else {
        tern_refuse(p, "structures that are not called .gro, .pdb or .g96");
    }
    p->at = (place){path, 0};
    if (out->atom_count != p->input->system.atom_count)
        tern_mistake(p, "it has %zu atoms, and %.300s has %zu", out->atom_count,
                     p->sources.system ? p->sources.system : p->sources.topology,
                     p->input->system.atom_count);
}
