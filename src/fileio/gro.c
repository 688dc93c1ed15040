/* Structures in GROMACS's own text format. */
#include "fileio/text.h"

enum { FIELD = 5, LINE_SIZE = 69, FRAME_EXTRA = 128 };

static char *put_count(char *to, size_t count)
{
    int width = FIELD;
    for (size_t rest = count / 100000; rest > 0; rest /= 10)
        width++;
    to = put_digits(to, width, 0, false, count);
    *to++ = '\n';
    return to;
}

/* The box is in free format, so a wide number gets a wider field. */
static char *put_box(char *to, const tern_triangular *b)
{
    float values[9];
    const int count = list_box(b, values);
    for (int k = 0; to && k < count; k++) {
        *to++ = ' ';
        char *end = put_real(to, 9, 5, values[k]);
        to = end ? end : put_real(to, 11, 5, values[k]);
    }
    return to;
}

tern_status tern_write_gro(tern_output *file, const tern_system *system, const tern_frame *frame)
{
    TERN_TRY(begin_structure(file, system, frame, FRAME_EXTRA, LINE_SIZE));
    char *to = put_count(put_title((char *)file->record, system->title), frame->atom_count);
    for (size_t i = 0; i < frame->atom_count; i++) {
        const tern_atom_label *label = &system->labels[i];
        to = put_name(put_number(to, FIELD, label->residue_number), FIELD, label->residue, true);
        to = put_number(put_name(to, FIELD, label->name, false), FIELD, (int64_t)i + 1);
        to = put_vector(to, 8, 3, frame->x[i]);
        if (!to)
            return fail_for_atom(file, "position", i, frame->x[i]);
        if (frame->v) {
            to = put_vector(to, 8, 4, frame->v[i]);
            if (!to)
                return fail_for_atom(file, "velocity", i, frame->v[i]);
        }
        *to++ = '\n';
    }
    to = put_box(to, &frame->box);
    return to ? output_commit(file, put_text(to, "\n")) : fail_for_box(file);
}
