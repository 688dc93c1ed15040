// One block works on a conformer at a time.
#ifndef TERN_CONFORMER_JOB_CUDA_CUH
#define TERN_CONFORMER_JOB_CUDA_CUH

#include "conformer/job.h"
#include "gpu_utils/cuda.cuh"

// Searches differ much in length, so their blocks stay and take the next conformer that is left.
template <job_kind KIND>
static __global__ void __launch_bounds__(TEAM_THREADS, sizeof(real) == 4 ? 6 : 4)
    job_kernel(const __grid_constant__ batch_job job)
{
    extern __shared__ double near[];
    __shared__ real partials[2 * TEAM_WARPS * MOST_SUMS];
    __shared__ int32_t taken;
    team t = {};
    t.batch = &job.batch, t.partials = partials;
    if (KIND == JOB_ENERGY || KIND == JOB_GRADIENT) {
        work_on(&t, &job, KIND, static_cast<int32_t>(blockIdx.x), reinterpret_cast<real *>(near));
        return;
    }
    t.far = far_memory(&job.batch, static_cast<int32_t>(blockIdx.x));
    for (;;) {
        if (threadIdx.x == 0)
            taken = atomicAdd(job.batch.next, 1);
        __syncthreads();
        const int32_t conformer = taken;
        if (conformer >= job.batch.conformer_count)
            return;
        work_on(&t, &job, KIND, conformer, reinterpret_cast<real *>(near));
    }
}

static tern_status run_on_gpu(tern_context *ctx, const batch_job *job)
{
    void (*const kernels[])(batch_job) = {job_kernel<JOB_ENERGY>, job_kernel<JOB_GRADIENT>,
                                          job_kernel<JOB_MINIMISE>, job_kernel<JOB_EMBED>};
    const batch_view &batch = job->batch;
    const bool searches = job->kind >= JOB_MINIMISE;
    const size_t blocks = static_cast<size_t>(searches ? batch.team_count : batch.conformer_count);
    const size_t shared = NEAR_VECTORS * 4 * static_cast<size_t>(batch.widest_pitch) * sizeof(real);
    TERN_TRY(searches ? tern_zero(ctx, batch.next, sizeof *batch.next) : TERN_OK);
    return cuda_launch_with(ctx, kernels[job->kind], blocks * TEAM_THREADS, TEAM_THREADS,
                            {shared, false}, *job);
}

#endif
