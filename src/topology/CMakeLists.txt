tern_add_module(topology
    degrees.c
    pairs.c
    split.c
    terms.c)
