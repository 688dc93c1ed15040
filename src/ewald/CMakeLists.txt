tern_add_module(ewald
    pme.c
    pme_cpu.c
    pme_cuda.cu
    window.c)
tern_add_simd_sources(ewald mesh_simd.c)
