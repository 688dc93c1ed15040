tern_add_module(simulation
    access.c
    callbacks.c
    completion.c
    evaluation.c
    potential.c
    simulation.c
    simulation_cuda.cu)
