tern_add_module(topology
    split.c
    terms.c)
