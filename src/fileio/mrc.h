/* The MRC2014 format: Cheng et al., J. Struct. Biol. 192, 146 (2015). */
#ifndef TERN_FILEIO_MRC_H
#define TERN_FILEIO_MRC_H

#include <string.h>

#include <tern/map.h>

/* The header's words. Sizes and starts are in the file's order of axes, and all else in a, b, c. */
enum {
    MRC_SIZE = 0,
    MRC_MODE = 3,
    MRC_START = 4,
    MRC_SAMPLING = 7,
    MRC_LENGTHS = 10,
    MRC_ANGLES = 13,
    MRC_AXES = 16,
    MRC_LEAST = 19,
    MRC_MOST = 20,
    MRC_MEAN = 21,
    MRC_SPACE_GROUP = 22,
    MRC_EXTENSION = 23,
    MRC_SKEW = 24,
    MRC_VERSION = 27,
    MRC_IMOD_STAMP = 38,
    MRC_IMOD_FLAGS = 39,
    MRC_ORIGIN = 49,
    MRC_MAGIC = 52,
    MRC_STAMP = 53,
    MRC_DEVIATION = 54,
    MRC_HEADER_BYTES = 1024
};

enum { MODE_INT8 = 0, MODE_INT16 = 1, MODE_FLOAT = 2, MODE_UINT16 = 6, MODE_HALF = 12 };

/* 0 for a mode that Tern lacks. */
static inline size_t mode_bytes(int32_t mode)
{
    return mode == MODE_INT8                                                ? 1
           : mode == MODE_INT16 || mode == MODE_UINT16 || mode == MODE_HALF ? 2
           : mode == MODE_FLOAT                                             ? 4
                                                                            : 0;
}

static inline bool is_axis_order(const int32_t *axes)
{
    unsigned seen = 0;
    for (int k = 0; k < 3; k++)
        seen |= axes[k] >= 0 && axes[k] < 3 ? 1u << axes[k] : 0;
    return seen == 7;
}

/* Goes through a map's points in the order of a file. */
typedef struct file_order {
    size_t counts[3], strides[3];
} file_order;

static inline file_order order_of(const int32_t *size, const int32_t *axes)
{
    const size_t strides[3] = {1, (size_t)size[0], (size_t)size[0] * (size_t)size[1]};
    return (file_order){{(size_t)size[axes[0]], (size_t)size[axes[1]], (size_t)size[axes[2]]},
                        {strides[axes[0]], strides[axes[1]], strides[axes[2]]}};
}

static inline size_t row_start(const file_order *order, size_t row)
{
    return row % order->counts[1] * order->strides[1] + row / order->counts[1] * order->strides[2];
}

#endif
