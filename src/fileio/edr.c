/* Energy files, in single precision and without data blocks. */
#include "fileio/input.h"
#include "fileio/output.h"
#include "fileio/xdr.h"

enum { FILE_MAGIC = -55555, FRAME_MAGIC = -7777777, EDR_VERSION = 5, FRAME_HEADER_SIZE = 72 };
enum { MAX_COLUMNS = 1000000, MAX_LABEL_LENGTH = 1023 };

/* It stands where early versions had the time, which tells readers the version and precision. */
static const float frame_mark = -2e10f;

static tern_status check_columns(tern_context *ctx, const char *path, size_t count,
                                 const void *columns)
{
    TERN_REQUIRE(ctx, columns, "the columns for %s are NULL", path);
    TERN_REQUIRE(ctx, count > 0 && count <= MAX_COLUMNS, "%zu columns for %s is not in 1 to %d",
                 count, path, MAX_COLUMNS);
    return TERN_OK;
}

tern_status tern_write_edr_header(tern_output *file, size_t column_count,
                                  const tern_energy_label *labels)
{
    if (!file)
        return TERN_ERR_ARGUMENT;
    TERN_TRY(check_columns(file->pool.ctx, file->path, column_count, labels));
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
    TERN_TRY(check_columns(file->pool.ctx, file->path, frame->column_count, frame->values));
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

static tern_status compare_labels(tern_cursor *c, size_t count, const tern_energy_label *labels)
{
    const int32_t magic = tern_cursor_int(c), version = tern_cursor_int(c);
    if (magic != FILE_MAGIC || version != EDR_VERSION)
        return tern_cursor_fail(c, TERN_ERR_FORMAT, "is not an energy file" NO_APPEND);
    const uint64_t found = tern_cursor_unsigned(c, 4);
    for (size_t i = 0; i < count && i < found && c->status == TERN_OK; i++) {
        const tern_text name = tern_input_string(c);
        if (!labels[i].name || !text_is(name, labels[i].name))
            tern_cursor_fail(c, TERN_ERR_FORMAT,
                             "has \"%.*s\" in column %zu, where this run has \"%.64s\"" NO_APPEND,
                             text_shown(name), name.bytes, i + 1,
                             labels[i].name ? labels[i].name : "");
        tern_input_string(c);
    }
    if (found != count)
        tern_cursor_fail(c, TERN_ERR_FORMAT, "has %zu columns, where this run has %zu" NO_APPEND,
                         (size_t)found, count);
    /* A file in double precision has the second half of its frame mark where this magic is. */
    if (c->status == TERN_OK && c->end - c->at >= 8 && int_at(c->at, 1) != FRAME_MAGIC)
        tern_cursor_fail(c, TERN_ERR_FORMAT, "is in double precision, or damaged" NO_APPEND);
    return c->status;
}

static tern_status compare_header(tern_input *input, tern_pool *scratch, size_t count,
                                  const tern_energy_label *labels)
{
    const uint64_t most = 20 + (uint64_t)count * 2 * (MAX_LABEL_LENGTH + 5);
    const size_t size = (size_t)(input->size < most ? input->size : most);
    uint8_t *bytes = tern_pool_host(scratch, size, 1);
    TERN_TRY(scratch->status);
    TERN_TRY(tern_input_load(input, 0, size, bytes));
    return compare_labels(&input->cursor, count, labels);
}

tern_status tern_edr_verify(tern_context *ctx, const char *path, size_t column_count,
                            const tern_energy_label *labels)
{
    if (!ctx)
        return TERN_ERR_ARGUMENT;
    TERN_TRY(check_columns(ctx, path ? path : "an energy file", column_count, labels));
    tern_input input;
    tern_pool scratch = tern_pool_of(ctx);
    tern_status status = tern_input_open(&input, ctx, path, "regular");
    if (status == TERN_OK)
        status = compare_header(&input, &scratch, column_count, labels);
    tern_input_close(&input);
    tern_pool_clear(&scratch);
    return status;
}
