/* The thread that writes frames while the run goes on, and the ring of frames that feeds it. */
#ifndef TERN_MDRUN_WRITER_H
#define TERN_MDRUN_WRITER_H

#include "mdrun/files.h"

typedef struct frame_writer frame_writer;

tern_status tern_writer_create(const tern_engine *engine, frame_writer **out);
/* Writes the frames that were submitted, then ends the thread. */
void tern_writer_destroy(frame_writer *self);

/* Waits for a free frame. It fails if an earlier one could not be written. */
tern_status tern_writer_acquire(frame_writer *self, output_frame **frame);
/* Has that frame written to `files` once the work queued so far is done. */
tern_status tern_writer_submit(frame_writer *self, run_files *files);
/* Waits until all frames are written; the files are then the caller's until the next submit. */
tern_status tern_writer_drain(frame_writer *self);

#endif
