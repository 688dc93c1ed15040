/* Energy files, in single precision and without data blocks. */
#include "fileio/output.h"
#include "fileio/xdr.h"

enum { FILE_MAGIC = -55555, FRAME_MAGIC = -7777777, EDR_VERSION = 5, FRAME_HEADER_SIZE = 72 };
enum { MAX_COLUMNS = 1000000, MAX_LABEL_LENGTH = 1023 };

/* It stands where early versions had the time, which tells readers the version and precision. */
static const float frame_mark = -2e10f;

static tern_status check_columns(tern_output *file, size_t count, const void *columns)
{
    TERN_REQUIRE(file->pool.ctx, columns, "the columns for %s are NULL", file->path);
    TERN_REQUIRE(file->pool.ctx, count > 0 && count <= MAX_COLUMNS,
                 "%zu columns for %s is not in 1 to %d", count, file->path, MAX_COLUMNS);
    return TERN_OK;
}

tern_status tern_write_edr_header(tern_output *file, size_t column_count,
                                  const tern_energy_label *labels)
{
    if (!file)
        return TERN_ERR_ARGUMENT;
    TERN_TRY(check_columns(file, column_count, labels));
    size_t size = 12;
    for (size_t i = 0; i < column_count; i++) {
        const tern_energy_label *l = &labels[i];
        TERN_REQUIRE(file->pool.ctx,
                     l->name && l->unit && strlen(l->name) <= MAX_LABEL_LENGTH &&
                         strlen(l->unit) <= MAX_LABEL_LENGTH,
                     "column %zu of %s needs a name and a unit of up to %d bytes", i, file->path,
                     MAX_LABEL_LENGTH);
        size += strlen(l->name) + strlen(l->unit) + 16;
    }
    TERN_TRY(tern_output_reserve(file, size));
    uint8_t *to = xdr_put_int(file->record, FILE_MAGIC);
    to = xdr_put_int(to, EDR_VERSION);
    to = xdr_put_int(to, (int64_t)column_count);
    for (size_t i = 0; i < column_count; i++)
        to = xdr_put_string(xdr_put_string(to, labels[i].name), labels[i].unit);
    return output_commit(file, to);
}

tern_status tern_write_edr_frame(tern_output *file, const tern_energy_frame *frame)
{
    if (!file)
        return TERN_ERR_ARGUMENT;
    TERN_REQUIRE(file->pool.ctx, frame, "the frame for %s is NULL", file->path);
    TERN_TRY(check_columns(file, frame->column_count, frame->values));
    TERN_REQUIRE(file->pool.ctx, frame->sample_count <= INT32_MAX,
                 "a frame of %s can sum up to %d samples", file->path, INT32_MAX);
    const bool has_sums = frame->sample_count > 1;
    TERN_TRY(tern_output_reserve(file, FRAME_HEADER_SIZE + 12 * frame->column_count));

    uint8_t *to = xdr_put_float(file->record, frame_mark);
    to = xdr_put_int(to, FRAME_MAGIC);
    to = xdr_put_int(to, EDR_VERSION);
    to = xdr_put_double(to, frame->time);
    to = xdr_put_long(to, frame->step);
    to = xdr_put_int(to, has_sums ? frame->sample_count : 0);
    to = xdr_put_long(to, frame->step_count);
    to = xdr_put_double(to, frame->time_step);
    to = xdr_put_int(to, (int64_t)frame->column_count);
    to = xdr_put_long(to, 0); /* a reserved word, and the number of blocks */
    /* The nominal size of the values, at four floats a column, and two reserved words. */
    to = xdr_put_int(to, 16 * (int64_t)frame->column_count);
    to = xdr_put_long(to, 0);
    for (size_t i = 0; i < frame->column_count; i++) {
        const tern_energy_value *v = &frame->values[i];
        to = xdr_put_float(to, (float)v->value);
        if (has_sums)
            to = xdr_put_float(xdr_put_float(to, (float)v->squares), (float)v->sum);
    }
    return output_commit(file, to);
}
