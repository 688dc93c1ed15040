/* Each thread takes whole conformers. */
#ifndef TERN_CONFORMER_JOB_CPU_H
#define TERN_CONFORMER_JOB_CPU_H

#include <omp.h>

#include "conformer/job.h"
#include "core/simd.h"

static void run_on_cpu(const batch_job *job)
{
#pragma omp parallel for num_threads(job->batch.team_count) schedule(dynamic)
    for (int32_t conformer = 0; conformer < job->batch.conformer_count; conformer++) {
        _Alignas(64) real near[NEAR_VECTORS * 4 * (TERN_MAX_MOLECULE_ATOMS + ROW_UNIT)];
        team t = {.batch = &job->batch, .far = far_memory(&job->batch, omp_get_thread_num())};
        work_on(&t, job, job->kind, conformer, near);
    }
}

#endif
