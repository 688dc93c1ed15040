tern_add_module(alchemy
    alchemy.c
    alchemy_cuda.cu
    checks.c
    inertia.c
    split.c)
