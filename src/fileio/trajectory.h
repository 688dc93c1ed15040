/* The inside of a trajectory that is being read. */
#ifndef TERN_FILEIO_TRAJECTORY_H
#define TERN_FILEIO_TRAJECTORY_H

#include <locale.h>
#include <stdio.h>

#include <tern/trajectory.h>

#include "fileio/input.h"

/* Memory that grows with the frames. */
typedef struct frame_space {
    void *memory;
    size_t size;
} frame_space;

/* Reads a frame, with or without positions, or sets `ended`. Failures stay in the cursor. */
typedef void frame_reader(tern_trajectory *self);

struct tern_trajectory {
    tern_pool pool;
    tern_input input;
    frame_reader *read;
    const char *path;
    char *place;     /* the path and the frame, for messages */
    int64_t index;   /* of the frame, from 0 */
    uint64_t offset; /* of the next byte */
    bool ended;
    tern_frame frame;
    frame_space bytes, x, v;

    /* For text. */
    bool is_structure; /* labels are kept in `bytes`, and an atom without a velocity is at rest */
    FILE *stream;
    locale_t c_locale;
    char *line;
    size_t line_capacity;
    int64_t line_number;
};

/* Points the cursor at the next bytes of the file. Returns false after a failure. */
bool tern_trajectory_load(tern_trajectory *self, uint64_t size);
/* Checks that the file has so many more bytes. */
bool tern_trajectory_expect(tern_trajectory *self, uint64_t size);
/* Room for the frame's atoms, or NULL after a failure. */
tern_vec3 *tern_trajectory_vectors(tern_trajectory *self, frame_space *space);
/* The same for its labels: five bytes each of residue number, residue and name. */
enum { GRO_LABEL_SIZE = 15 };
char *tern_trajectory_labels(tern_trajectory *self);
/* The next vectors of the file, in the cursor's precision. */
const tern_vec3 *tern_trajectory_load_vectors(tern_trajectory *self, frame_space *space,
                                              const char *what);

frame_reader tern_read_xtc_frame, tern_read_trr_frame, tern_read_gro_frame;

#endif
