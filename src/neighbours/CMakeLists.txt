tern_add_module(neighbours
    domain.c
    neighbours.c
    neighbours_cuda.cu
    skin.c)

tern_add_simd_sources(neighbours walk_simd.c)
