/* Uncompressed trajectories. */
#include "fileio/output.h"
#include "fileio/trajectory.h"
#include "fileio/xdr.h"

enum { TRR_MAGIC = 1993, HEADER_SIZE = 84, BOX_SIZE = 36, MAX_MARK_LENGTH = 256 };

/* The parts whose sizes a header gives. All but the box and the arrays have fallen out of use. */
enum { PART_BOX = 2, PART_VIRIAL, PART_PRESSURE, PART_X = 7, PART_V, PART_F, PART_COUNT };

tern_status tern_write_trr(tern_output *file, const tern_frame *frame)
{
    TERN_TRY(tern_output_check_frame(file, frame, false));
    const tern_vec3 *const arrays[3] = {frame->x, frame->v, frame->f};
    const size_t array_size = 12 * frame->atom_count;
    const size_t present = (size_t) !!frame->x + !!frame->v + !!frame->f;
    TERN_TRY(tern_output_reserve(file, HEADER_SIZE + BOX_SIZE + present * array_size));

    uint8_t *to = xdr_put_int(file->record, TRR_MAGIC);
    to = xdr_put_sized_string(to, "GMX_trn_file");
    for (int part = 0; part < PART_X; part++)
        to = xdr_put_int(to, part == PART_BOX ? BOX_SIZE : 0);
    for (int k = 0; k < 3; k++)
        to = xdr_put_int(to, arrays[k] ? (int64_t)array_size : 0);
    to = xdr_put_int(to, (int64_t)frame->atom_count);
    to = xdr_put_int(to, frame->step);
    to = xdr_put_int(to, 0); /* energies */
    to = xdr_put_float(to, (float)frame->time);
    to = xdr_put_float(to, (float)frame->lambda);
    to = xdr_put_box(to, &frame->box);
    for (int k = 0; k < 3; k++)
        if (arrays[k])
            to = xdr_put_vectors(to, arrays[k], frame->atom_count);
    return output_commit(file, to);
}

/* Only the sizes tell the precision. Returns that of a real, or 0 if they contradict each other. */
static size_t find_real_size(const uint64_t sizes[PART_COUNT], size_t atom_count)
{
    for (size_t real_size = 4; real_size <= 8; real_size += 4) {
        bool fits = true, any = false;
        for (int part = 0; part < PART_COUNT; part++) {
            const bool matrix = part >= PART_BOX && part <= PART_PRESSURE;
            const size_t reals = part >= PART_X ? 3 * atom_count : matrix ? 9 : 0;
            fits &= sizes[part] == 0 || sizes[part] == reals * real_size;
            any |= sizes[part] != 0;
        }
        if (fits && any)
            return real_size;
    }
    return 0;
}

void tern_read_trr_frame(tern_trajectory *self)
{
    tern_cursor *c = &self->input.cursor;
    tern_frame *frame = &self->frame;
    tern_trajectory_load(self, 12);
    if (tern_cursor_int(c) != TRR_MAGIC)
        tern_cursor_fail(c, TERN_ERR_FORMAT, "is damaged, or not in the .trr format");
    tern_cursor_int(c);
    const uint64_t mark_words =
        (uint64_t)(tern_cursor_index(c, MAX_MARK_LENGTH, "a length") + 3) / 4;
    tern_trajectory_load(self, 4 * (mark_words + PART_COUNT + 3));
    tern_cursor_skip(c, mark_words, 0);
    uint64_t sizes[PART_COUNT];
    for (int part = 0; part < PART_COUNT; part++)
        sizes[part] = tern_cursor_unsigned(c, 4);
    frame->atom_count = (size_t)tern_cursor_index(c, TERN_MAX_ATOMS + 1, "the number of atoms");
    frame->step = tern_cursor_int(c);
    c->real_size = find_real_size(sizes, frame->atom_count);
    if (c->real_size == 0)
        tern_cursor_damaged(c, "sizes that do not fit %zu atoms", frame->atom_count);
    if (!tern_trajectory_load(self, 2 * c->real_size + sizes[PART_BOX] + sizes[PART_VIRIAL] +
                                        sizes[PART_PRESSURE]))
        return;
    frame->time = tern_cursor_real(c, "the time");
    tern_cursor_skip(c, 0, 1); /* lambda */
    if (sizes[PART_BOX])
        frame->box = tern_input_box(c);

    const uint64_t rest = sizes[PART_X] + sizes[PART_V] + sizes[PART_F], end = self->offset + rest;
    if (tern_trajectory_expect(self, rest) && sizes[PART_X]) {
        frame->x = tern_trajectory_load_vectors(self, &self->x, "a position");
        if (sizes[PART_V])
            frame->v = tern_trajectory_load_vectors(self, &self->v, "a velocity");
    }
    self->offset = end;
}
