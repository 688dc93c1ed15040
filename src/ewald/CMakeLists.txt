tern_add_module(ewald
    accuracy.c
    choose.c
    convolve_cuda.cu
    design.c
    lj_passes.c
    pme.c
    pme_cpu.c
    pme_cuda.cu
    sizes.c
    slab.c
    window.c)
tern_add_simd_sources(ewald convolve_simd.c mesh_simd.c)
