/* The text files of a run: dhdl.xvg, pullx.xvg, pullf.xvg, and those of a PLUMED input. */
#ifndef TERN_MDRUN_TABLES_H
#define TERN_MDRUN_TABLES_H

#include "mdrun/frame.h"
#include "mdrun/steering.h"

typedef struct run_table {
    number_table table;
    const script_file *source; /* NULL for an .xvg file */
    bool is_dhdl;
    tern_file_mark mark; /* with a path if it is appended to */
    bool continues;      /* the mark is the checkpoint's */
    tern_output *file;
} run_table;

struct run_files;

/* Lists the tables, and checks that they can be written. */
tern_status tern_tables_choose(struct run_files *files);

/* Sets each metadynamics bias that does not continue from the checkpoint to the hills that its file
 * will begin with. The message is in the engine's context. */
tern_status tern_tables_read_hills(const struct run_files *files);

/* Adds their marks to a checkpoint, whose lists of files and arrays must have room. */
tern_status tern_tables_mark(const struct run_files *files, tern_pool *scratch, tern_checkpoint *c);

tern_status tern_tables_open(struct run_files *files);
tern_status tern_tables_write(const struct run_files *files, const output_frame *frame);

#endif
