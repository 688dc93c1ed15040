/* The CPU back end's state, and the kernels that are compiled once per instruction set.
 *
 * Atoms meet the mesh as strips. A plane has one for each z, in which element y * order + k stands
 * for the point (y, z + k), with y running on past the edge. An atom's points in a plane are then
 * one contiguous patch. */
#ifndef TERN_EWALD_CPU_STATE_H
#define TERN_EWALD_CPU_STATE_H

#include "ewald/backend.h"

enum { MAX_PATCH = MAX_ORDER * MAX_ORDER };

typedef struct cpu_state {
    /* Per cell: a bit for each of 64 ranges of planes in which its atoms begin. */
    uint64_t *reach;
    float *strips;
    size_t strip_size, plane_size;
    /* The window's coefficients along y and along z, for each element of a patch. */
    float patch[2][MAX_WINDOW_DEGREE + 1][MAX_PATCH];
    /* Per part: two buffers for the transforms, then a plane that takes other parts' charges. */
    float *scratch;
    size_t buffer_size, scratch_size;
    /* Complex vectors: [y][x][wave_vectors] along z. The influence has the same order. */
    float *spectrum;
    int32_t wave_vectors;
    int32_t row_vectors; /* the complex vectors that a real row along y fills */
    fft_plan plans[3];
} cpu_state;

/* One thread's part of a stage. */
typedef struct mesh_task {
    const tern_pme *pme;
    const cpu_state *state;
    const solve_args *solve;
    bool renew; /* whether the influence must be worked out */
    float *scratch;
    int32_t begin, end;
} mesh_task;

typedef void mesh_kernel(const mesh_task *task);

#define MESH_KERNEL(name) mesh_kernel name##_portable, name##_avx2, name##_avx512

/* For a range of cells. */
MESH_KERNEL(tern_find_reach);
MESH_KERNEL(tern_gather);
/* For a range of planes: from the atoms to the strips, from those to the spectrum, and back. */
MESH_KERNEL(tern_spread);
MESH_KERNEL(tern_forward_planes);
MESH_KERNEL(tern_backward_planes);
/* For a range of y. */
MESH_KERNEL(tern_solve_lines);

/* Calls function(arguments, order) with the order as a constant. */
#define WITH_ORDER(order, function, ...)                                                           \
    ((order) == 4   ? function(__VA_ARGS__, 4)                                                     \
     : (order) == 5 ? function(__VA_ARGS__, 5)                                                     \
     : (order) == 6 ? function(__VA_ARGS__, 6)                                                     \
     : (order) == 3 ? function(__VA_ARGS__, 3)                                                     \
     : (order) == 7 ? function(__VA_ARGS__, 7)                                                     \
                    : function(__VA_ARGS__, 8))

#endif
