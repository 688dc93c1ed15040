tern_add_module(pbc
    molecules.c
    pbc.c
    pbc_cuda.cu)
