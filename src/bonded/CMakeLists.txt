tern_add_module(bonded
    bonded.c
    bonded_cpu.c
    bonded_cuda.cu
    strongest.c
    targets.c)
tern_add_simd_sources(bonded batch_simd.c)
# Lets the compiler turn the potentials' branches into selections.
set_source_files_properties(batch_simd.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
