/* The command line, with GROMACS's spelling and meaning. */
#ifndef TERN_MDRUN_ARGUMENTS_H
#define TERN_MDRUN_ARGUMENTS_H

#include <tern/ensemble.h>

enum {
    PATH_INPUT,
    PATH_TRAJECTORY,
    PATH_COMPRESSED,
    PATH_ENERGIES,
    PATH_LOG,
    PATH_STRUCTURE,
    PATH_CHECKPOINT,
    PATH_PULL_X,
    PATH_PULL_F,
    PATH_DHDL,
    PATH_RESUME,
    PATH_RERUN,
    PATH_PLUMED,
    PATH_SETTINGS, /* from here on, what takes the place of PATH_INPUT */
    PATH_TOPOLOGY,
    PATH_START,
    PATH_INDEX,
    PATH_RESTRAINTS,
    PATH_STATE,
    PATH_SYSTEM,
    PATH_INTEGRATOR,
    PATH_COUNT
};
enum { PATH_SIZE = 4096, MAX_GPUS = 64 };

typedef enum device_choice { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU } device_choice;

typedef struct arguments {
    char paths[PATH_COUNT][PATH_SIZE]; /* those from PATH_RESUME on are empty if unused */
    char last_good[PATH_SIZE + sizeof "_last_good.gro"];
    int64_t step_count, search_interval;
    int64_t thread_count, core_count;  /* with -multidir: of a replica, and of all */
    int32_t gpu_count, gpus[MAX_GPUS]; /* that were named */
    double max_hours, checkpoint_minutes;
    tern_appending append;
    device_choice device;
    tern_plumed_engine plumed_engine;
    bool unnamed[PATH_COUNT]; /* the path comes from -deffnm */
    char **folders;           /* of -multidir */
    int folder_count;
    int64_t exchange_interval, exchange_trials, exchange_seed;
    tern_simd simd;
    bool pin, tune_pme, reset_halfway, write_structure, backup, verbose, help, version;
    char idle_flags[512]; /* those that were accepted and have no effect */
    char problem[512];
} arguments;

extern const char usage[];

/* On failure, `problem` holds one line that says why. */
bool parse_arguments(int count, char **words, arguments *out);

#endif
