/* Stands in for the CUDA back end in a build without it. */
#include <stdio.h>

#include "gpu_utils/context.h"

const tern_runtime *tern_runtime_cuda(void)
{
    return NULL;
}

tern_status tern_device_probe(int32_t device, tern_device_info *info)
{
    (void)device;
    if (!info)
        return TERN_ERR_ARGUMENT;
    *info = (tern_device_info){0};
    snprintf(info->problem, sizeof info->problem,
             "Tern was built without CUDA; install the CUDA Toolkit and build again");
    return TERN_ERR_NO_CUDA;
}
