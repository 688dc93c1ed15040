tern_add_module(topology
    pairs.c
    split.c
    terms.c)
