/* Structures in the Protein Data Bank's format, in angstroms, without chains or elements. */
#include "fileio/text.h"

enum { LINE_SIZE = 79, FRAME_EXTRA = 256 };
static const float angstroms_per_nm = 10.0f;

static double dot(tern_vec3 a, tern_vec3 b)
{
    return (double)a.x * b.x + (double)a.y * b.y + (double)a.z * b.z;
}

static double degrees_between(tern_vec3 a, tern_vec3 b)
{
    const double lengths = sqrt(dot(a, a) * dot(b, b));
    return lengths > 0.0 ? acos(dot(a, b) / lengths) * 90.0 / acos(0.0) : 90.0;
}

static char *put_cell(char *to, const tern_triangular *b)
{
    const tern_vec3 rows[3] = {{b->xx, 0.0f, 0.0f}, {b->yx, b->yy, 0.0f}, {b->zx, b->zy, b->zz}};
    to = put_text(to, "REMARK    THIS IS A SIMULATION BOX\nCRYST1");
    for (int k = 0; k < 3; k++)
        to = put_real(to, 9, 3, angstroms_per_nm * sqrt(dot(rows[k], rows[k])));
    for (int k = 0; k < 3; k++)
        to = put_real(to, 7, 2, degrees_between(rows[(k + 1) % 3], rows[(k + 2) % 3]));
    return to ? put_text(to, " P 1           1\n") : NULL;
}

static char *put_label(char *to, size_t atom, const tern_atom_label *label)
{
    to = put_text(put_number(put_text(to, "ATOM  "), 5, (int64_t)atom + 1), " ");
    /* A name keeps its first column free, and a residue's its last, unless they need all four. */
    const bool long_name = label->name && strnlen(label->name, 4) == 4;
    const bool long_residue = label->residue && strnlen(label->residue, 4) == 4;
    to = put_name(put_text(to, long_name ? "" : " "), 3 + long_name, label->name, true);
    to = put_name(put_text(to, " "), 3 + long_residue, label->residue, false);
    to = put_number(put_text(to, long_residue ? " " : "  "), 4, label->residue_number);
    return put_text(to, "    ");
}

tern_status tern_write_pdb(tern_output *file, const tern_system *system, const tern_frame *frame)
{
    TERN_TRY(begin_structure(file, system, frame, FRAME_EXTRA, LINE_SIZE));
    char *to = put_title(put_text((char *)file->record, "TITLE     "), system->title);
    to = put_cell(to, &frame->box);
    if (!to)
        return fail_for_box(file);
    to = put_text(to, "MODEL        1\n");
    for (size_t i = 0; i < frame->atom_count; i++) {
        const tern_vec3 x = frame->x[i];
        const tern_vec3 scaled = {angstroms_per_nm * x.x, angstroms_per_nm * x.y,
                                  angstroms_per_nm * x.z};
        to = put_vector(put_label(to, i, &system->labels[i]), 8, 3, scaled);
        if (!to)
            return fail_for_atom(file, "position", i, x);
        to = put_text(to, "  1.00  0.00            \n");
    }
    return output_commit(file, put_text(to, "TER\nENDMDL\n"));
}
