tern_add_module(mdlib
    annealing.c
    barostat.c
    checks.c
    leapfrog.c
    lincs.c
    lincs_tiling.c
    mdlib_cuda.cu
    motion.c
    scaling.c
    settle.c
    thermostat.c
    update.c
    update_cuda.cu
    vsites.c)
tern_add_simd_sources(mdlib update_simd.c)
