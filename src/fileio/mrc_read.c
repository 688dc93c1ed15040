#include <inttypes.h>
#include <math.h>

#include "core/inline.h"
#include "fileio/input.h"
#include "fileio/mrc.h"

struct tern_mrc {
    tern_pool pool;
    tern_map map;
};

typedef struct header {
    uint8_t bytes[MRC_HEADER_BYTES];
    tern_mrc_layout layout;
    bool has_unsigned_bytes;
} header;

static uint32_t bits_at(const uint8_t *bytes, size_t size, bool big_endian)
{
    uint32_t bits = 0;
    for (size_t k = 0; k < size; k++)
        bits = bits << 8 | bytes[big_endian ? k : size - 1 - k];
    return bits;
}

static float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static int32_t word(const header *h, int number)
{
    return (int32_t)bits_at(h->bytes + 4 * number, 4, h->layout.big_endian);
}

static double real(const header *h, int number)
{
    return float_of((uint32_t)word(h, number));
}

static float value_of(const header *h, uint32_t bits)
{
    switch (h->layout.mode) {
    case MODE_INT8:
        return h->has_unsigned_bytes ? (float)bits : (float)(int8_t)bits;
    case MODE_INT16:
        return (int16_t)bits;
    case MODE_UINT16:
        return (float)bits;
    case MODE_HALF: {
        const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
        const float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                          : ldexpf((float)(fraction + (exponent ? 1024 : 0)),
                                                   max_int(exponent, 1) - 25);
        return bits >> 15 ? -size : size;
    }
    default:
        return float_of(bits);
    }
}

/* Many programs get the stamp of the byte order wrong, so the order is the one that makes sense. */
static tern_status read_layout(tern_cursor *c, header *h)
{
    tern_mrc_layout *l = &h->layout;
    for (l->big_endian = 0; l->big_endian < 2; l->big_endian++) {
        for (int k = 0; k < 3; k++)
            l->axes[k] = (int32_t)((uint32_t)word(h, MRC_AXES + k) - 1);
        if (is_axis_order(l->axes))
            break;
    }
    if (l->big_endian == 2)
        return tern_cursor_fail(c, TERN_ERR_FORMAT,
                                "is not an MRC or CCP4 map: its header has no order of axes");
    l->mode = word(h, MRC_MODE);
    h->has_unsigned_bytes = word(h, MRC_IMOD_STAMP) == 1146047817 && !(word(h, MRC_IMOD_FLAGS) & 1);
    const int32_t group = word(h, MRC_SPACE_GROUP);
    if (mode_bytes(l->mode) == 0)
        return tern_cursor_refuse(c, "mode %d, which is none of 0, 1, 2, 6 and 12", l->mode);
    if (group > 400 && group <= 630)
        return tern_cursor_refuse(c, "a stack of volumes");
    return word(h, MRC_SKEW) == 1 ? tern_cursor_refuse(c, "a skew matrix") : TERN_OK;
}

static tern_status read_geometry(tern_cursor *c, const header *h, tern_map *map)
{
    double points = 1.0;
    for (int k = 0; k < 3; k++) {
        points *= map->size[h->layout.axes[k]] = max_int(word(h, MRC_SIZE + k), 0);
        map->start[h->layout.axes[k]] = word(h, MRC_START + k);
    }
    if (points == 0)
        return tern_cursor_damaged(c, "a size that is not positive");
    if (points > TERN_MAX_MAP_POINTS)
        return tern_cursor_refuse(c, "over %d points", TERN_MAX_MAP_POINTS);
    for (int k = 0; k < 3; k++) {
        const int32_t sampling = word(h, MRC_SAMPLING + k);
        const double angle = real(h, MRC_ANGLES + k);
        map->sampling[k] = sampling ? sampling : map->size[k];
        map->cell.lengths[k] = real(h, MRC_LENGTHS + k);
        map->cell.angles[k] = angle == 0 ? 90.0 : angle;
        map->origin[k] = real(h, MRC_ORIGIN + k);
        if (sampling < 0 || !(angle >= 0 && angle < 180 && map->cell.lengths[k] >= 0) ||
            !isfinite(map->cell.lengths[k] + map->origin[k]))
            return tern_cursor_damaged(c, "a cell or an origin that makes no sense");
    }
    map->space_group = word(h, MRC_SPACE_GROUP);
    return TERN_OK;
}

static tern_status read_values(tern_mrc *self, tern_pool *scratch, tern_input *file,
                               const header *h)
{
    const file_order order = order_of(self->map.size, h->layout.axes);
    const size_t size = mode_bytes(h->layout.mode), area = order.counts[0] * order.counts[1];
    const uint64_t start = MRC_HEADER_BYTES + (uint64_t)(uint32_t)word(h, MRC_EXTENSION);
    const uint64_t end = start + area * order.counts[2] * size;
    if (file->size < end)
        return tern_cursor_fail(&file->cursor, TERN_ERR_FORMAT,
                                "is truncated: its header announces %" PRIu64
                                " bytes, and it has %" PRIu64,
                                end, file->size);
    float *values = tern_pool_host(&self->pool, area * order.counts[2], sizeof *values);
    TERN_TRY(self->pool.status);
    uint8_t *section = tern_pool_host(scratch, area, size);
    TERN_TRY(scratch->status);
    const uint8_t *from = section;
    for (size_t row = 0; row < order.counts[1] * order.counts[2]; row++) {
        if (row % order.counts[1] == 0) {
            TERN_TRY(
                tern_input_load(file, start + row * order.counts[0] * size, area * size, section));
            from = section;
        }
        float *to = values + row_start(&order, row);
        for (size_t k = 0; k < order.counts[0]; k++, from += size)
            to[k * order.strides[0]] = value_of(h, bits_at(from, size, h->layout.big_endian));
    }
    self->map.values = values;
    return TERN_OK;
}

static tern_status read_file(tern_mrc *self, tern_pool *scratch, tern_input *file)
{
    header h = {{0}, {0}, false};
    const size_t present = file->size < sizeof h.bytes ? (size_t)file->size : sizeof h.bytes;
    TERN_TRY(tern_input_load(file, 0, present, h.bytes));
    if (memcmp(h.bytes, "\x1f\x8b\x08", 3) == 0)
        return tern_cursor_fail(&file->cursor, TERN_ERR_UNSUPPORTED, "is compressed; gunzip it");
    TERN_TRY(read_layout(&file->cursor, &h));
    TERN_TRY(read_geometry(&file->cursor, &h, &self->map));
    return read_values(self, scratch, file, &h);
}

static tern_status build(void *object, tern_pool *scratch, const void *path)
{
    tern_input file;
    tern_status status = tern_input_open(&file, scratch->ctx, path, "map");
    if (status == TERN_OK)
        status = read_file(object, scratch, &file);
    tern_input_close(&file);
    return status;
}

static const tern_class mrc_class = {sizeof(tern_mrc), build, NULL};

tern_status tern_mrc_read(tern_context *ctx, const char *path, tern_mrc **out)
{
    return tern_object_create(ctx, &mrc_class, path, out);
}

const tern_map *tern_mrc_map(const tern_mrc *self)
{
    return &self->map;
}

void tern_mrc_destroy(tern_mrc *self)
{
    tern_object_destroy(&mrc_class, self);
}
