tern_add_module(gpu_utils
    context.c
    memory.c
    pool.c
    probe_cuda.cu
    queue.c
    runtime_cpu.c
    runtime_cuda.cu)
if(NOT TERN_CUDA)
    target_sources(tern_gpu_utils PRIVATE runtime_absent.c)
endif()
