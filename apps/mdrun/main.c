/* mdrun: reads a run input, picks a device and runs. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tern/gpu_utils.h>
#include <tern/mdrun.h>
#include <tern/prepare.h>

#include "arguments.h"
#include "terminal.h"

typedef struct program {
    arguments arguments;
    terminal terminal;
    tern_context *host, *gpu;
    tern_tpr *tpr;
    tern_prepared *prepared;
    char remark[32768]; /* for the log: the command, notes on the input, and why there is no GPU */
} program;

static void add_remark(program *p, const char *before, const char *text)
{
    const size_t used = strlen(p->remark);
    snprintf(p->remark + used, sizeof p->remark - used, "%s%s", before, text);
}

static int print_version(const arguments *a)
{
    tern_device_info info;
    const bool usable =
        tern_device_probe(a->gpu == ANY_GPU ? 0 : (int32_t)a->gpu, &info) == TERN_OK;
    printf("Tern %s\nGPU: %s%s\n", tern_version(), usable ? "" : "none; ",
           usable ? info.name : info.problem);
    return EXIT_SUCCESS;
}

/* Leaves p->gpu NULL for a run on the CPU. */
static int open_gpu(program *p)
{
    const arguments *a = &p->arguments;
    tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
    options.backend = TERN_BACKEND_CUDA;
    options.device = a->gpu == ANY_GPU ? 0 : (int32_t)a->gpu;
    const tern_status status =
        a->device == DEVICE_CPU ? TERN_OK : tern_context_create(&options, &p->gpu);
    if (status == TERN_OK)
        return EXIT_SUCCESS;
    tern_device_info info;
    const char *cause = tern_device_probe(options.device, &info) == TERN_OK
                            ? tern_status_string(status)
                            : info.problem;
    const bool demanded = a->device == DEVICE_GPU || a->gpu != ANY_GPU;
    char *line = p->terminal.greeting;
    snprintf(line, sizeof p->terminal.greeting, "%s: %s",
             demanded ? "cannot use a GPU" : "Running on the CPU", cause);
    if (demanded)
        return terminal_fail(&p->terminal, line);
    add_remark(p, "\n", line);
    return EXIT_SUCCESS;
}

/* As in GROMACS, two files that -deffnm would give one name are told apart. */
static void name_pull_files(arguments *a, const tern_pull *pull)
{
    if (!a->pull_unnamed || !pull || !pull->position_interval || !pull->force_interval)
        return;
    for (int file = PATH_PULL_X; file <= PATH_PULL_F; file++) {
        const size_t stem = strlen(a->paths[file]) - strlen(".xvg");
        snprintf(a->paths[file] + stem, PATH_SIZE - stem, "_pull%c.xvg",
                 file == PATH_PULL_X ? 'x' : 'f');
    }
}

static const char *path_if_given(const arguments *a, int file)
{
    return *a->paths[file] ? a->paths[file] : NULL;
}

/* Returns NULL after a failure. */
static const tern_run_input *read_input(program *p)
{
    const arguments *a = &p->arguments;
    if (!path_if_given(a, PATH_START))
        return tern_tpr_read(p->host, a->paths[PATH_INPUT], &p->tpr) == TERN_OK
                   ? tern_tpr_input(p->tpr)
                   : NULL;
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
    if (tern_prepare(p->host, &sources, &p->prepared) != TERN_OK)
        return NULL;
    p->terminal.notes = tern_prepared_notes(p->prepared);
    if (*p->terminal.notes) {
        add_remark(p, "\n", p->terminal.notes);
        p->remark[strlen(p->remark) - 1] = '\0';
    }
    return tern_prepared_input(p->prepared);
}

static int simulate(program *p)
{
    const arguments *a = &p->arguments;
    tern_context_options host = TERN_CONTEXT_OPTIONS_INIT;
    host.thread_count = (int32_t)a->thread_count;
    host.simd = a->simd;
    const tern_status status = tern_context_create(&host, &p->host);
    if (status == TERN_ERR_UNSUPPORTED)
        return terminal_fail(&p->terminal,
                             "this processor lacks the instructions that -simd names");
    if (status != TERN_OK)
        return terminal_fail(&p->terminal, tern_status_string(status));
    const tern_run_input *input = read_input(p);
    if (!input)
        return terminal_fail(&p->terminal, tern_context_message(p->host));
    if (open_gpu(p) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    if (!p->gpu && a->pin && tern_context_pin(p->host) > 0)
        add_remark(p, "\n", "The threads are pinned to cores.");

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
    name_pull_files(&p->arguments, input->parameters.pull);
    options.pull_positions = a->paths[PATH_PULL_X];
    options.pull_forces = a->paths[PATH_PULL_F];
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
    options.progress = terminal_progress;
    options.notice = terminal_notice;
    options.data = &p->terminal;
    options.keep_mesh = !a->tune_pme;
    options.reset_halfway = a->reset_halfway;
    tern_context *ctx = p->gpu ? p->gpu : p->host;
    if (tern_mdrun(ctx, input, &options) != TERN_OK)
        return terminal_fail(&p->terminal, tern_context_message(ctx));
    return EXIT_SUCCESS;
}

int main(int count, char **words)
{
    program p = {.remark = "Command:"};
    if (!parse_arguments(count, words, &p.arguments))
        return terminal_fail(&p.terminal, p.arguments.problem);
    if (p.arguments.help)
        return fputs(usage, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    if (p.arguments.version)
        return print_version(&p.arguments);
    for (int i = 0; i < count; i++)
        add_remark(&p, " ", words[i]);
    if (*p.arguments.idle_flags)
        add_remark(&p, "\nAccepted without effect:", p.arguments.idle_flags);
    p.terminal = terminal_open(p.arguments.verbose);
    const int result = simulate(&p);
    tern_tpr_destroy(p.tpr);
    tern_prepared_destroy(p.prepared);
    tern_context_destroy(p.gpu);
    tern_context_destroy(p.host);
    return result;
}
