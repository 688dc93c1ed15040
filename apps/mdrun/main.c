/* mdrun: reads a run input, picks a device and runs. */
#include <stdio.h>
#include <stdlib.h>

#include "program.h"

static int print_version(const arguments *a)
{
    tern_device_info info;
    const bool usable = tern_device_probe(a->gpus[0], &info) == TERN_OK;
    printf("Tern %s\nGPU: %s%s\n", tern_version(), usable ? "" : "none; ",
           usable ? info.name : info.problem);
    return EXIT_SUCCESS;
}

bool program_falls_back(program *p, const char *cause)
{
    const arguments *a = &p->job.arguments;
    const bool demanded = a->device == DEVICE_GPU || a->gpu_count > 0;
    char *line = p->terminal.greeting;
    snprintf(line, sizeof p->terminal.greeting, "%s: %s",
             demanded ? "cannot use a GPU" : "Running on the CPU", cause);
    if (demanded)
        terminal_fail(&p->terminal, line);
    return !demanded;
}

/* Leaves `*gpu` NULL for a run on the CPU. */
static bool open_gpu(program *p, tern_context **gpu)
{
    const arguments *a = &p->job.arguments;
    tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
    options.backend = TERN_BACKEND_CUDA;
    options.device = a->gpus[0];
    const tern_status status =
        a->device == DEVICE_CPU ? TERN_OK : tern_context_create(&options, gpu);
    if (status == TERN_OK)
        return true;
    tern_device_info info;
    const bool usable = tern_device_probe(options.device, &info) == TERN_OK;
    if (!program_falls_back(p, usable ? tern_status_string(status) : info.problem))
        return false;
    job_add_remark(&p->job, "\n", p->terminal.greeting);
    return true;
}

static int run_one(program *p)
{
    job *j = &p->job;
    tern_context *gpu = NULL;
    if (job_read(j, p->host, p->count, p->words) != TERN_OK)
        return terminal_fail(&p->terminal, tern_context_message(p->host));
    p->terminal.notes = j->notes;
    if (!open_gpu(p, &gpu))
        return EXIT_FAILURE;
    if (!gpu && j->arguments.pin && tern_context_pin(p->host) > 0)
        job_add_remark(j, "\n", "The threads are pinned to cores.");
    j->options.progress = terminal_progress;
    j->options.notice = terminal_notice;
    j->options.data = &p->terminal;
    tern_context *ctx = gpu ? gpu : p->host;
    const int result = tern_mdrun(ctx, j->input, &j->options) == TERN_OK
                           ? EXIT_SUCCESS
                           : terminal_fail(&p->terminal, tern_context_message(ctx));
    tern_context_destroy(gpu);
    return result;
}

static int run_many(program *p)
{
    (void)setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0); /* see tern/ensemble.h */
    const char *problem = NULL;
    const tern_ranks *ranks = ranks_join(p->words, &problem);
    const int result = problem ? terminal_fail(&p->terminal, problem) : run_replicas(p, ranks);
    if (ranks)
        ranks_leave();
    return result;
}

int main(int count, char **words)
{
    program p = {.count = count, .words = words};
    const arguments *a = &p.job.arguments;
    if (!parse_arguments(count, words, &p.job.arguments))
        return terminal_fail(&p.terminal, a->problem);
    if (a->help)
        return fputs(usage, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    if (a->version)
        return print_version(a);
    p.terminal = terminal_open(a->verbose);
    tern_context_options host = TERN_CONTEXT_OPTIONS_INIT;
    host.thread_count = (int32_t)a->thread_count;
    host.simd = a->simd;
    const tern_status status = tern_context_create(&host, &p.host);
    if (status != TERN_OK)
        return terminal_fail(&p.terminal,
                             status == TERN_ERR_UNSUPPORTED
                                 ? "this processor lacks the instructions that -simd names"
                                 : tern_status_string(status));
    const int result = a->folders ? run_many(&p) : run_one(&p);
    job_clear(&p.job);
    tern_context_destroy(p.host);
    return result;
}
