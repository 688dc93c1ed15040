#define CONFORMER_DOUBLE
#include "conformer/job_cuda.cuh"

tern_status tern_double_job_cuda(tern_context *ctx, const batch_job *job)
{
    return run_on_gpu(ctx, job);
}
