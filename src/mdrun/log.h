/* The text of the log. Energies, averages and speed are laid out as GROMACS's are, for the
 * scripts that read them. */
#ifndef TERN_MDRUN_LOG_H
#define TERN_MDRUN_LOG_H

#include "mdrun/columns.h"
#include "mdrun/engine.h"

/* Text gathers in the buffer until a call below ends. The first failure is kept. */
typedef struct run_log {
    tern_output *file; /* NULL drops everything */
    tern_status status;
    size_t length;
    char buffer[4096];
} run_log;

tern_status tern_log_line(run_log *log, const char *line);
tern_status tern_log_settings(run_log *log, const tern_engine *engine, bool dynamics,
                              const char *remark);
tern_status tern_log_energies(run_log *log, const energy_columns *columns, int64_t step,
                              double time, const tern_energy_value *values);
tern_status tern_log_averages(run_log *log, const energy_columns *columns, int64_t sample_count,
                              const double *sums);
/* `steps` were run since the engine's timer started. */
tern_status tern_log_times(run_log *log, const tern_engine *engine, bool dynamics, int64_t steps);

static inline double ns_per_day(const tern_engine *engine, int64_t steps, double seconds)
{
    return seconds > 0 ? 86.4 * engine->input->parameters.time_step * (double)steps / seconds : 0.0;
}

#endif
