tern_add_module(fft
    fft.c
    fft_cpu.c
    fft_cuda.cu)
