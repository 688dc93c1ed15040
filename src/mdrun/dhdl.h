/* dhdl.xvg, whose headings gmx bar and alchemlyb count on. */
#ifndef TERN_MDRUN_DHDL_H
#define TERN_MDRUN_DHDL_H

#include "fileio/table.h"
#include "mdrun/frame.h"

/* Without a path. `has_pv` says that a barostat with a diagonal pressure made the frames. */
number_table tern_dhdl_table(tern_pool *pool, const tern_parameters *parameters, bool has_pv);

tern_status tern_dhdl_write(tern_output *file, const number_table *table,
                            const tern_alchemy *alchemy, const output_frame *frame);

#endif
