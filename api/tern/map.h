/** @file
 *  Maps, and their MRC or CCP4 files. As in those files, lengths are in Å and angles in degrees.
 *
 *  All arrays are in host memory. The context, of either back end, only holds the error message. */
#ifndef TERN_MAP_H
#define TERN_MAP_H

#include <tern/fileio.h>

TERN_BEGIN_DECLS

/** The most points in a map. */
#define TERN_MAX_MAP_POINTS 2147483647

/** A crystal's cell. Its edge a lies along x, and b in the xy plane. */
typedef struct tern_unit_cell {
    double lengths[3]; /**< a, b and c. */
    double angles[3];  /**< Alpha, beta and gamma. */
} tern_unit_cell;

/** Values on a box of a cell's grid. Point (u, v, w) lies at the fractions (start + (u, v, w)) /
 *  sampling of the cell; or where the origin is not zero, at (u, v, w) / sampling from there. */
typedef struct tern_map {
    tern_unit_cell cell; /**< Its lengths are 0 if the file gives no scale. */
    double origin[3];    /**< Of the first point, as cryo-EM programs give it. */
    int32_t size[3];     /**< Points along a, b and c. */
    int32_t start[3];    /**< The first point's place in the cell's grid. */
    int32_t sampling[3]; /**< Grid spacings in each edge of the cell. */
    int32_t space_group; /**< CCP4's number; 1 for a cryo-EM map. */
    const float *values; /**< At u + size[0] (v + size[1] w). They need not be finite. */
} tern_map;

/** How a file holds a map. */
typedef struct tern_mrc_layout {
    int32_t mode;       /**< 0 (int8), 1 (int16), 2 (float), 6 (uint16) or 12 (half). */
    int32_t axes[3];    /**< The axis, from 0, of columns, rows and sections. */
    int32_t big_endian; /**< Non-zero puts the highest byte first. */
} tern_mrc_layout;

/** The contents of an MRC or CCP4 file. */
typedef struct tern_mrc tern_mrc;

/** Reads a whole file, in any #tern_mrc_layout. The result borrows `ctx`.
 *  @return TERN_ERR_IO; TERN_ERR_FORMAT; TERN_ERR_UNSUPPORTED for other modes, stacks of volumes,
 *  skew matrices and compressed files. */
TERN_API tern_status tern_mrc_read(tern_context *ctx, const char *path, tern_mrc **out);

/** Returns the map, which lives as long as `self`. */
TERN_API const tern_map *tern_mrc_map(const tern_mrc *self);

/** Frees the contents. Accepts NULL. */
TERN_API void tern_mrc_destroy(tern_mrc *self);

/** Writes a map as MRC2014. A NULL layout is floats along a, b and c, lowest byte first. Values are
 *  rounded to the nearest that the mode has. An old file is kept as by tern_output_open().
 *  @return TERN_ERR_ARGUMENT, with no file touched, if one is beyond the mode's range. */
TERN_API tern_status tern_mrc_write(tern_context *ctx, const char *path, const tern_map *map,
                                    const tern_mrc_layout *layout);

TERN_END_DECLS
#endif
