/* Which quantities a run reports, under GROMACS's names and in its order. */
#ifndef TERN_MDRUN_COLUMNS_H
#define TERN_MDRUN_COLUMNS_H

#include "gpu_utils/pool.h"
#include "mdrun/state.h"

enum { MAX_COLUMNS = QUANTITY_CAPACITY + 6 }; /* tensors are written with nine components */

typedef struct energy_columns {
    size_t count;
    size_t summary_count; /* the first ones, which the log shows at each step */
    tern_energy_label labels[MAX_COLUMNS];
    int32_t quantities[MAX_COLUMNS];
} energy_columns;

/* Names that are made up here live in `pool`. */
tern_status tern_choose_columns(tern_pool *pool, const tern_run_input *input,
                                energy_columns *columns);

#endif
