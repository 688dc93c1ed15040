tern_add_module(fft
    fft.c
    fft_cpu.c
    fft_cuda.cu
    plan.c)
tern_add_simd_sources(fft vectors_simd.c)
