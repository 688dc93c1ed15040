/* The ranks of mdrun_mpi. MPI's default handler ends the job on any error. */
#include <mpi.h>
#include <stdlib.h>

#include "program.h"

static void merge(void *data, void *bytes, size_t size)
{
    (void)data;
    MPI_Allreduce(MPI_IN_PLACE, bytes, (int)size, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
}

static void transfer(void *data, size_t count, const tern_transfer *transfers)
{
    (void)data;
    static MPI_Request requests[TERN_MAX_REPLICAS];
    for (size_t k = 0; k < count; k++) {
        const tern_transfer *t = &transfers[k];
        if (t->sends)
            MPI_Isend(t->bytes, (int)t->size, MPI_BYTE, t->rank, t->tag, MPI_COMM_WORLD,
                      &requests[k]);
        else
            MPI_Irecv(t->bytes, (int)t->size, MPI_BYTE, t->rank, t->tag, MPI_COMM_WORLD,
                      &requests[k]);
    }
    for (size_t k = 0; k < count; k++)
        MPI_Wait(&requests[k], MPI_STATUS_IGNORE);
}

const tern_ranks *ranks_join(char **words, const char **problem)
{
    (void)words;
    static tern_ranks ranks = {.merge = merge, .transfer = transfer};
    int provided = 0, rank = 0, count = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    if (provided < MPI_THREAD_FUNNELED)
        *problem = "this MPI library does not allow a process to have threads";
    else if (count == 1 && tasks && strtol(tasks, NULL, 10) > 1 && !getenv("OMPI_COMM_WORLD_SIZE"))
        *problem = "srun has started tasks that MPI does not connect; give it --mpi=pmix";
    ranks.rank = rank, ranks.count = count;
    return &ranks;
}

/* It waits for all, so a rank whose replica has failed does not end the others early. */
void ranks_leave(void)
{
    MPI_Finalize();
}
