tern_add_module(bonded
    bonded.c
    bonded_cpu.c
    bonded_cuda.cu)
tern_add_simd_sources(bonded batch_simd.c)
