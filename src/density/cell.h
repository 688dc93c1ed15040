/* A cell's grid, and its symmetry. */
#ifndef TERN_DENSITY_CELL_H
#define TERN_DENSITY_CELL_H

#include "density/model_kernels.h"

enum { MAX_OPERATORS = 192, MAX_GRID_SIZE = 4096 };

/* Both check their arguments. */
tern_status tern_grid_of_cell(tern_context *ctx, const tern_unit_cell *cell, const int32_t *size,
                              density_grid *out);
tern_status tern_grid_operators(tern_context *ctx, const int32_t *size, size_t count,
                                const tern_symmetry *operators, grid_operator *out);

#endif
