tern_add_module(colvar
    checks.c
    colvars.c
    colvars_cuda.cu
    coordination.c
    coordination_cuda.cu
    layout.c
    switching.c)

tern_add_simd_sources(colvar walk_simd.c)
