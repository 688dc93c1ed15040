tern_add_module(conformer conformers.c double_cuda.cu pack.c single_cuda.cu)

tern_add_simd_sources(conformer double_simd.c single_simd.c)
# Otherwise the choices in the loops over pairs stay branches.
set_source_files_properties(double_simd.c single_simd.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
