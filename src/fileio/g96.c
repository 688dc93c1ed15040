/* Structures in GROMOS-96's format, which has room for a float's full precision. */
#include "fileio/text.h"

enum { WIDTH = 15, DECIMALS = 9, LINE_SIZE = 70, FRAME_EXTRA = 256 };

static tern_status put_block(tern_output *file, char **end, const tern_system *system,
                             const tern_vec3 *vectors, const char *heading, const char *what)
{
    char *to = put_text(*end, heading);
    for (size_t i = 0; i < system->atom_count; i++) {
        const tern_atom_label *label = &system->labels[i];
        to = put_text(put_number(to, 5, label->residue_number), " ");
        to = put_name(put_text(put_name(to, 5, label->residue, true), " "), 5, label->name, true);
        to = put_vector(put_number(to, 7, (int64_t)i + 1), WIDTH, DECIMALS, vectors[i]);
        if (!to)
            return fail_for_atom(file, what, i, vectors[i]);
        *to++ = '\n';
    }
    *end = put_text(to, "END\n");
    return TERN_OK;
}

tern_status tern_write_g96(tern_output *file, const tern_system *system, const tern_frame *frame)
{
    TERN_TRY(begin_structure(file, system, frame, FRAME_EXTRA, 2 * LINE_SIZE));
    char *to =
        put_text(put_title(put_text((char *)file->record, "TITLE\n"), system->title), "END\n");
    TERN_TRY(put_block(file, &to, system, frame->x, "POSITION\n", "position"));
    if (frame->v)
        TERN_TRY(put_block(file, &to, system, frame->v, "VELOCITY\n", "velocity"));
    float values[9];
    const int count = list_box(&frame->box, values);
    to = put_text(to, "BOX\n");
    for (int k = 0; k < count; k++)
        to = put_real(to, WIDTH, DECIMALS, values[k]);
    return to ? output_commit(file, put_text(to, "\nEND\n")) : fail_for_box(file);
}
