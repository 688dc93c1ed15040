/* Uncompressed trajectories. */
#include "fileio/output.h"
#include "fileio/xdr.h"

enum { TRR_MAGIC = 1993, HEADER_SIZE = 84, BOX_SIZE = 36 };

tern_status tern_write_trr(tern_output *file, const tern_frame *frame)
{
    TERN_TRY(tern_output_check_frame(file, frame, false));
    static const char mark[] = "GMX_trn_file";
    const tern_vec3 *const arrays[3] = {frame->x, frame->v, frame->f};
    const size_t array_size = 12 * frame->atom_count;
    const size_t present = (size_t)(!!frame->x + !!frame->v + !!frame->f);
    TERN_TRY(tern_output_reserve(file, HEADER_SIZE + BOX_SIZE + present * array_size));

    uint8_t *to = xdr_put_int(file->record, TRR_MAGIC);
    to = xdr_put_string(xdr_put_int(to, sizeof mark), mark);
    /* The sizes of the parts. All but the box and the arrays have fallen out of use. */
    for (int part = 0; part < 7; part++)
        to = xdr_put_int(to, part == 2 ? BOX_SIZE : 0);
    for (int k = 0; k < 3; k++)
        to = xdr_put_int(to, arrays[k] ? (int64_t)array_size : 0);
    to = xdr_put_int(to, (int64_t)frame->atom_count);
    to = xdr_put_int(to, frame->step);
    to = xdr_put_int(to, 0); /* energies */
    to = xdr_put_float(to, (float)frame->time);
    to = xdr_put_float(to, 0.0f); /* lambda */
    to = xdr_put_box(to, &frame->box);
    for (int k = 0; k < 3; k++)
        if (arrays[k])
            to = xdr_put_vectors(to, arrays[k], frame->atom_count);
    return output_commit(file, to);
}
