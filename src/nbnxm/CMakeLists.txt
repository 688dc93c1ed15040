tern_add_module(nbnxm
    audit.c
    excluded_cuda.cu
    nbnxm.c
    nbnxm_cpu.c
    nbnxm_cuda.cu
    pair_constants.c
    pair_topology.c
    pairs_cuda.cu
    prune_cuda.cu
    verlet.c)

tern_add_simd_sources(nbnxm excluded_simd.c forces_simd.c prune_simd.c search_simd.c)
