#include "job.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void job_add_remark(job *p, const char *before, const char *text)
{
    const size_t used = strlen(p->remark);
    snprintf(p->remark + used, sizeof p->remark - used, "%s%s", before, text);
}

/* As in GROMACS, files that -deffnm would give one name are told apart. */
static void name_tables(arguments *a, const tern_parameters *p)
{
    const bool x = p->pull && p->pull->position_interval && a->unnamed[PATH_PULL_X];
    const bool f = p->pull && p->pull->force_interval && a->unnamed[PATH_PULL_F];
    const bool dhdl = p->alchemy && p->alchemy->interval && a->unnamed[PATH_DHDL];
    for (int file = PATH_PULL_X; file <= PATH_PULL_F && x + f + dhdl > 1; file++) {
        const size_t stem = strlen(a->paths[file]) - strlen(".xvg");
        if (a->unnamed[file])
            snprintf(a->paths[file] + stem, PATH_SIZE - stem, "_pull%c.xvg",
                     file == PATH_PULL_X ? 'x' : 'f');
    }
}

static const char *path_if_given(const arguments *a, int file)
{
    return *a->paths[file] ? a->paths[file] : NULL;
}

static tern_status read_input(job *p, tern_context *host)
{
    const arguments *a = &p->arguments;
    if (!path_if_given(a, PATH_START))
        return tern_tpr_read(host, a->paths[PATH_INPUT], &p->tpr);
    const tern_sources sources = {.struct_size = sizeof sources,
                                  .settings = path_if_given(a, PATH_SETTINGS),
                                  .structure = path_if_given(a, PATH_START),
                                  .topology = path_if_given(a, PATH_TOPOLOGY),
                                  .index = path_if_given(a, PATH_INDEX),
                                  .restraints = path_if_given(a, PATH_RESTRAINTS),
                                  .state = path_if_given(a, PATH_STATE),
                                  .system = path_if_given(a, PATH_SYSTEM),
                                  .integrator = path_if_given(a, PATH_INTEGRATOR),
                                  .library = getenv("GMXLIB"),
                                  .programs = getenv("PATH")};
    const tern_status status = tern_prepare(host, &sources, &p->prepared);
    if (status != TERN_OK)
        return status;
    p->notes = tern_prepared_notes(p->prepared);
    if (*p->notes) {
        job_add_remark(p, "\n", p->notes);
        p->remark[strlen(p->remark) - 1] = '\0';
    }
    return TERN_OK;
}

static tern_mdrun_options options_of(const job *p)
{
    const arguments *a = &p->arguments;
    tern_mdrun_options options = TERN_MDRUN_OPTIONS_INIT;
    options.trajectory = a->paths[PATH_TRAJECTORY];
    options.compressed = a->paths[PATH_COMPRESSED];
    options.energies = a->paths[PATH_ENERGIES];
    options.structure = a->write_structure ? a->paths[PATH_STRUCTURE] : NULL;
    options.last_good = a->last_good;
    options.log = a->paths[PATH_LOG];
    options.checkpoint = a->checkpoint_minutes >= 0 ? a->paths[PATH_CHECKPOINT] : NULL;
    options.checkpoint_minutes = fmax(a->checkpoint_minutes, 0.0);
    options.resume = path_if_given(a, PATH_RESUME);
    options.rerun = path_if_given(a, PATH_RERUN);
    options.pull_positions = a->paths[PATH_PULL_X];
    options.pull_forces = a->paths[PATH_PULL_F];
    options.dhdl = a->paths[PATH_DHDL];
    options.plumed = path_if_given(a, PATH_PLUMED);
    options.plumed_engine = a->plumed_engine;
    options.plumed_kernel = getenv("PLUMED_KERNEL");
    options.plumed_log = "PLUMED.OUT";
    options.append = a->append;
    options.overwrite = !a->backup;
    options.step_count = a->step_count;
    options.remark = p->remark;
    options.max_hours = a->max_hours;
    options.search_interval = a->search_interval;
    options.keep_mesh = !a->tune_pme;
    options.reset_halfway = a->reset_halfway;
    return options;
}

tern_status job_read(job *p, tern_context *host, int count, char **words)
{
    for (int i = 0; i < count; i++)
        job_add_remark(p, i ? " " : "Command: ", words[i]);
    if (*p->arguments.idle_flags)
        job_add_remark(p, "\nAccepted without effect:", p->arguments.idle_flags);
    const tern_status status = read_input(p, host);
    if (status != TERN_OK)
        return status;
    p->input = p->tpr ? tern_tpr_input(p->tpr) : tern_prepared_input(p->prepared);
    name_tables(&p->arguments, &p->input->parameters);
    p->options = options_of(p);
    return TERN_OK;
}

void job_clear(job *p)
{
    tern_tpr_destroy(p->tpr);
    tern_prepared_destroy(p->prepared);
}
