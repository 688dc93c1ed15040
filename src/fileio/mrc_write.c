#include <math.h>

#include "fileio/mrc.h"
#include "fileio/output.h"

static void put_bits(uint8_t *to, uint32_t bits, size_t size, bool big_endian)
{
    for (size_t k = 0; k < size; k++, bits >>= 8)
        to[big_endian ? size - 1 - k : k] = (uint8_t)bits;
}

static uint32_t bits_of(double value)
{
    const float single = (float)value;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    return bits;
}

/* Rounds a value to what the mode holds, and gives its bits. False if it is out of range. */
static bool encode(int32_t mode, float *value, uint32_t *bits)
{
    if (mode == MODE_FLOAT) {
        *bits = bits_of(*value);
        return true;
    }
    if (mode == MODE_HALF) {
        const uint32_t sign = signbit(*value) ? 0x8000 : 0;
        if (!isfinite(*value)) {
            *bits = sign | (isnan(*value) ? 0x7e00 : 0x7c00);
            return true;
        }
        const int exponent = max_int(ilogbf(*value), -14);
        const float steps = rintf(ldexpf(*value, 10 - exponent));
        *value = ldexpf(steps, exponent - 10);
        *bits = sign | (((uint32_t)(exponent + 14) << 10) + (uint32_t)fabsf(steps));
        return fabsf(*value) <= 65504;
    }
    const float least = mode == MODE_INT8 ? -128.0f : mode == MODE_INT16 ? -32768.0f : 0.0f;
    *value = rintf(*value);
    const bool fits = *value >= least && *value <= least + (mode == MODE_INT8 ? 255.0f : 65535.0f);
    *bits = fits ? (uint32_t)(int32_t)*value : 0;
    return fits;
}

/* Of the finite values, as they are stored. The sums are of differences from the first. */
typedef struct statistics {
    double count, first, least, most, sum, squares;
} statistics;

static void observe(statistics *s, double value)
{
    if (s->count++ == 0)
        s->first = s->least = s->most = value;
    s->least = fmin(s->least, value), s->most = fmax(s->most, value);
    s->sum += value - s->first, s->squares += (value - s->first) * (value - s->first);
}

static void put_header(uint8_t *to, const tern_map *map, const tern_mrc_layout *l,
                       const statistics *s)
{
    const double count = fmax(s->count, 1.0), mean = s->sum / count;
    uint32_t words[MRC_HEADER_BYTES / 4] = {
        [MRC_MODE] = (uint32_t)l->mode,
        [MRC_LEAST] = bits_of(s->least),
        [MRC_MOST] = bits_of(s->most),
        [MRC_MEAN] = bits_of(s->first + mean),
        [MRC_SPACE_GROUP] = (uint32_t)map->space_group,
        [MRC_VERSION] = 20140,
        [MRC_DEVIATION] = bits_of(sqrt(fmax(s->squares / count - mean * mean, 0.0)))};
    for (int k = 0; k < 3; k++) {
        words[MRC_SIZE + k] = (uint32_t)map->size[l->axes[k]];
        words[MRC_START + k] = (uint32_t)map->start[l->axes[k]];
        words[MRC_SAMPLING + k] = (uint32_t)map->sampling[k];
        words[MRC_LENGTHS + k] = bits_of(map->cell.lengths[k]);
        words[MRC_ANGLES + k] = bits_of(map->cell.angles[k]);
        words[MRC_AXES + k] = (uint32_t)l->axes[k] + 1;
        words[MRC_ORIGIN + k] = bits_of(map->origin[k]);
    }
    for (size_t k = 0; k < TERN_COUNT_OF(words); k++)
        put_bits(to + 4 * k, words[k], 4, l->big_endian);
    put_bits(to + 4 * MRC_MAGIC, 0x4d415020, 4, true); /* "MAP " */
    put_bits(to + 4 * MRC_STAMP, l->big_endian ? 0x11110000 : 0x44440000, 4, true);
}

static tern_status encode_map(tern_context *ctx, const tern_map *map, const tern_mrc_layout *l,
                              uint8_t *bytes)
{
    const file_order order = order_of(map->size, l->axes);
    const size_t size = mode_bytes(l->mode);
    statistics s = {0};
    uint8_t *to = bytes + MRC_HEADER_BYTES;
    for (size_t row = 0; row < order.counts[1] * order.counts[2]; row++) {
        const float *from = map->values + row_start(&order, row);
        for (size_t k = 0; k < order.counts[0]; k++, to += size) {
            float value = from[k * order.strides[0]];
            uint32_t bits;
            TERN_REQUIRE(ctx, encode(l->mode, &value, &bits),
                         "mode %d cannot hold the value %g; scale the map", l->mode, value);
            put_bits(to, bits, size, l->big_endian);
            if (isfinite(value))
                observe(&s, value);
        }
    }
    put_header(bytes, map, l, &s);
    return TERN_OK;
}

static tern_status store(tern_context *ctx, const char *path, const uint8_t *bytes, size_t size)
{
    tern_output *file = NULL;
    TERN_TRY(tern_output_open(ctx, path, &file));
    const tern_status status = tern_output_write(file, bytes, size);
    if (status == TERN_OK)
        return tern_output_close(file);
    tern_output_abandon(file);
    return status;
}

tern_status tern_mrc_write(tern_context *ctx, const char *path, const tern_map *map,
                           const tern_mrc_layout *layout)
{
    static const tern_mrc_layout usual = {MODE_FLOAT, {0, 1, 2}, 0};
    if (!ctx)
        return TERN_ERR_ARGUMENT;
    const tern_mrc_layout *l = layout ? layout : &usual;
    TERN_REQUIRE(ctx, map && map->values, "the map or its values are NULL");
    TERN_REQUIRE(ctx, mode_bytes(l->mode) > 0 && is_axis_order(l->axes),
                 "a map needs a mode of 0, 1, 2, 6 or 12, and each axis once");
    double points = 1.0;
    for (int k = 0; k < 3; k++) {
        const double length = map->cell.lengths[k], angle = map->cell.angles[k];
        points *= map->size[k] > 0 && map->sampling[k] > 0 ? map->size[k] : (double)INFINITY;
        TERN_REQUIRE(
            ctx, length >= 0 && length + fabs(map->origin[k]) < 1e30 && angle > 0 && angle < 180,
            "the map's cell or origin makes no sense");
    }
    TERN_REQUIRE(ctx, points <= TERN_MAX_MAP_POINTS,
                 "a map needs a positive size and sampling, and at most %d points",
                 TERN_MAX_MAP_POINTS);
    const size_t size = MRC_HEADER_BYTES + (size_t)points * mode_bytes(l->mode);
    tern_pool scratch = tern_pool_of(ctx);
    uint8_t *bytes = tern_pool_host(&scratch, size, 1);
    tern_status status = bytes ? encode_map(ctx, map, l, bytes) : scratch.status;
    status = status == TERN_OK ? store(ctx, path, bytes, size) : status;
    tern_pool_clear(&scratch);
    return status;
}
