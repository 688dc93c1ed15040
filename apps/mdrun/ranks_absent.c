/* mdrun itself needs no MPI library. As one of several ranks, it hands over to mdrun_mpi. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "program.h"

/* What Open MPI, MPICH and Slurm tell a rank. */
static bool is_one_of_several(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        const char *count = getenv(names[k]);
        if (count)
            return strtol(count, NULL, 10) > 1;
    }
    return false;
}

const tern_ranks *ranks_join(char **words, const char **problem)
{
    if (!is_one_of_several())
        return NULL;
    char path[PATH_SIZE + sizeof "_mpi"];
    const ssize_t length = readlink("/proc/self/exe", path, PATH_SIZE);
    if (length > 0) {
        memcpy(path + length, "_mpi", sizeof "_mpi");
        execv(path, words);
    }
    *problem = "several ranks need mdrun_mpi beside this program; build Tern where MPI is "
               "installed, or start one process, which runs all replicas";
    return NULL;
}

void ranks_leave(void) {}
