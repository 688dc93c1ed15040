tern_add_module(nbnxm
    audit.c
    nbnxm.c
    nbnxm_cpu.c
    nbnxm_cuda.cu
    pair_constants.c
    pair_topology.c
    pairs_cuda.cu
    verlet.c)

# The CPU pair kernels, once per instruction set.
function(tern_add_pair_kernels name)
    tern_add_module(pairs_${name} pairs_simd.c)
    string(TOUPPER ${name} upper)
    target_compile_definitions(tern_pairs_${name} PRIVATE
        TERN_PAIR_KERNELS=tern_pair_kernels_${name} TERN_SIMD_${upper}_KERNELS)
    target_compile_options(tern_pairs_${name} PRIVATE ${ARGN})
endfunction()

tern_add_pair_kernels(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    tern_add_pair_kernels(avx2 -mavx2 -mfma)
    tern_add_pair_kernels(avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma)
endif()
