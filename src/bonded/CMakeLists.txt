tern_add_module(bonded
    bonded.c
    bonded_cpu.c
    bonded_cuda.cu)
