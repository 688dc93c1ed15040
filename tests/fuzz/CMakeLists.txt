# One libFuzzer program per reader; see target.cpp.
enable_language(CXX)
add_library(fuzz_target OBJECT target.cpp)
target_include_directories(fuzz_target PRIVATE ${PROJECT_SOURCE_DIR}/api ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(fuzz_target PRIVATE -fsanitize=${TERN_SANITIZE} -g)

add_custom_target(fuzzers)
foreach(kind tpr cpt xtc trr gro edr dat ndx hills top mdp pdb g96 system state integrator mrc)
    add_executable(fuzz_${kind})
    target_link_libraries(fuzz_${kind} PRIVATE fuzz_target tern_static ${TERN_MD_LIBRARY})
    target_link_options(fuzz_${kind} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${kind})
endforeach()
