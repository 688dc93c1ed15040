/* -multidir: a run in each of some folders. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "program.h"

typedef struct entry {
    program *program;
    const char *folder;
    struct stat identity; /* zeros if it cannot be had */
    job *job;
} entry;

static void tell(void *data, const char *line)
{
    const entry *e = data;
    terminal_tell(&e->program->terminal, "", e->folder, line);
}

/* Every rank finds the same, so none is left waiting. */
static bool write_apart(program *p, entry *entries)
{
    const arguments *a = &p->job.arguments;
    for (int file = PATH_TRAJECTORY; file < PATH_RESUME && a->folder_count > 1; file++) {
        if (*a->paths[file] == '/' && strcmp(a->paths[file], "/dev/null") != 0) {
            terminal_tell(&p->terminal, "mdrun: ", a->paths[file], "all replicas would write this");
            return false;
        }
    }
    for (entry *e = entries; e < entries + a->folder_count; e++) {
        *e = (entry){p, a->folders[e - entries], .job = NULL};
        const bool exists = stat(e->folder, &e->identity) == 0;
        for (const entry *other = entries; other < e && exists; other++) {
            if (other->identity.st_dev == e->identity.st_dev &&
                other->identity.st_ino == e->identity.st_ino) {
                terminal_tell(&p->terminal, "mdrun: ", e->folder, "-multidir names it twice");
                return false;
            }
        }
    }
    return true;
}

/* Returns what is wrong, or NULL. It leaves the process in the folder. */
static const char *read_replica(program *p, const char *folder, entry *e, tern_replica *r)
{
    job *j = e->job = calloc(1, sizeof *j);
    if (!j || chdir(folder) != 0)
        return strerror(errno);
    if (!parse_arguments(p->count, p->words, &j->arguments))
        return j->arguments.problem;
    if (job_read(j, p->host, p->count, p->words) != TERN_OK)
        return tern_context_message(p->host);
    if (*p->terminal.greeting)
        job_add_remark(j, "\n", p->terminal.greeting);
    if (j->notes && *j->notes)
        tell(e, "its log has notes on the input");
    j->options.folder = e->folder, j->options.notice = tell, j->options.data = e;
    r->input = j->input, r->options = &j->options;
    return NULL;
}

/* Those that were named, or else all that can be used. */
static bool find_gpus(program *p, int32_t *gpus, int32_t *count)
{
    const arguments *a = &p->job.arguments;
    tern_device_info info;
    for (int32_t k = 0; k < a->gpu_count; k++)
        if (tern_device_probe(gpus[(*count)++] = a->gpus[k], &info) != TERN_OK)
            return program_falls_back(p, info.problem);
    for (int32_t k = MAX_GPUS - 1; k >= 0 && a->gpu_count == 0 && a->device != DEVICE_CPU; k--)
        if (tern_device_probe(k, &info) == TERN_OK)
            gpus[(*count)++] = k;
    return *count > 0 || a->device == DEVICE_CPU || program_falls_back(p, info.problem);
}

static bool is_own(const program *p, const tern_ranks *ranks, int replica)
{
    const size_t count = (size_t)p->job.arguments.folder_count;
    return !ranks || tern_replica_rank((size_t)replica, count, ranks->count) == ranks->rank;
}

static int conclude(program *p, const tern_ranks *ranks, const tern_replica *replicas,
                    tern_status status)
{
    bool explained = false;
    for (int k = 0; k < p->job.arguments.folder_count; k++) {
        const tern_replica *r = &replicas[k];
        const bool failed = r->status != TERN_OK;
        char speed[64] = "Done";
        if (r->ns_per_day > 0)
            snprintf(speed, sizeof speed, "Performance: %.3f ns/day", r->ns_per_day);
        if (is_own(p, ranks, k) && (failed || r->started || status == TERN_OK))
            terminal_tell(&p->terminal, failed ? "mdrun: " : "", p->job.arguments.folders[k],
                          failed       ? r->message
                          : r->started ? speed
                                       : "Stopped before its turn");
        explained |= failed;
    }
    return status == TERN_OK ? EXIT_SUCCESS
           : explained       ? EXIT_FAILURE
                             : terminal_fail(&p->terminal, tern_context_message(p->host));
}

/* A rank that lacks its GPU still comes to the first meeting, which ends the others too. */
static int run_all(program *p, const tern_ranks *ranks, entry *entries, tern_replica *replicas,
                   int home)
{
    const arguments *a = &p->job.arguments;
    int32_t gpus[MAX_GPUS];
    tern_ensemble_options o = TERN_ENSEMBLE_OPTIONS_INIT;
    const bool placed = find_gpus(p, gpus, &o.gpu_count);
    if (!placed && !ranks)
        return EXIT_FAILURE;
    for (int k = 0; k < a->folder_count; k++) {
        const char *problem = !is_own(p, ranks, k) ? NULL
                              : placed ? read_replica(p, a->folders[k], &entries[k], &replicas[k])
                                       : "it has no GPU";
        replicas[k].status = problem ? TERN_ERR_IO : TERN_OK;
        snprintf(replicas[k].message, sizeof replicas[k].message, "%s", problem ? problem : "");
        if (fchdir(home) != 0)
            return terminal_fail(&p->terminal, "cannot go back to the working folder");
    }
    if (placed)
        terminal_greet(&p->terminal);
    *p->terminal.greeting = '\0';
    const int32_t cores = tern_context_device(p->host)->processor_count;
    if (o.gpu_count == 0 && !ranks && a->thread_count == 0 && 2 * a->folder_count <= cores)
        terminal_notice(&p->terminal,
                        "Each replica has one thread, which leaves cores idle; see -ntomp");
    o.gpus = gpus, o.simd = a->simd, o.core_count = (int32_t)a->core_count;
    o.thread_count = a->thread_count > 0 ? (int32_t)a->thread_count : 1;
    o.exchange_interval = (int32_t)a->exchange_interval;
    o.exchange_trials = (int32_t)a->exchange_trials, o.exchange_seed = a->exchange_seed;
    o.ranks = ranks, o.progress = terminal_ensemble_progress, o.data = &p->terminal;
    return conclude(p, ranks, replicas,
                    tern_ensemble_run(p->host, &o, (size_t)a->folder_count, replicas));
}

int run_replicas(program *p, const tern_ranks *ranks)
{
    const size_t count = (size_t)p->job.arguments.folder_count;
    entry *entries = calloc(count, sizeof *entries);
    tern_replica *replicas = calloc(count, sizeof *replicas);
    const int home = open(".", O_RDONLY | O_CLOEXEC);
    p->terminal.interactive &= !ranks;
    const int result = !entries || !replicas || home < 0
                           ? terminal_fail(&p->terminal, strerror(errno))
                       : write_apart(p, entries) ? run_all(p, ranks, entries, replicas, home)
                                                 : EXIT_FAILURE;
    for (size_t k = 0; entries && k < count; k++) {
        if (entries[k].job)
            job_clear(entries[k].job);
        free(entries[k].job);
    }
    if (home >= 0)
        close(home);
    free(replicas);
    free(entries);
    return result;
}
