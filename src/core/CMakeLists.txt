tern_add_module(core
    adjacency.c
    status.c)
target_compile_definitions(tern_core PRIVATE TERN_VERSION="${PROJECT_VERSION}")
