tern_add_module(density
    bricks.c
    bricks_cuda.cu
    cell.c
    density.c
    form_factors.c
    guide.c
    guide_cuda.cu
    model_cuda.cu)

tern_add_simd_sources(density guide_simd.c model_simd.c)
