# One program per folder, made of its *_test.cpp files.
enable_language(CXX)
find_package(GTest REQUIRED)

file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM tests REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)

foreach(folder IN LISTS folders)
    set(sources ${tests})
    list(FILTER sources INCLUDE REGEX "^${folder}/")
    add_executable(${folder}_tests ${sources})
    target_include_directories(${folder}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_options(${folder}_tests PRIVATE -O1)
    set(library tern)
    if(folder STREQUAL faults)
        # With the static runtime, its own allocations would be wrapped too.
        set(library $<TARGET_NAME_IF_EXISTS:CUDA::cudart> tern_static)
    endif()
    target_link_libraries(${folder}_tests PRIVATE ${library} GTest::gtest_main)
    set_target_properties(${folder}_tests PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
    add_test(NAME ${folder} COMMAND ${folder}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
target_link_options(mdrun_tests PRIVATE -static-libstdc++) # so that it can load any PLUMED
target_link_libraries(fuzz_tests PRIVATE ${TERN_MD_LIBRARY})

set(wrapped malloc calloc posix_memalign free write rename link)
if(TERN_CUDA)
    list(APPEND wrapped cudaMalloc cudaHostAlloc cudaFree cudaFreeHost cudaDriverGetVersion
        cudaGetDeviceCount cudaGetDeviceProperties cudaGetDeviceProperties_v2 cudaSetDevice
        cudaFuncGetAttributes)
endif()
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(faults_tests PRIVATE ${wrapped})
target_sources(faults_tests PRIVATE faults/injection.cpp)
target_compile_definitions(faults_tests PRIVATE TERN_HAVE_CUDA=$<BOOL:${TERN_CUDA}>)

# It skips itself where gmx, MDAnalysis or pyedr is missing.
find_program(TERN_PYTHON python3)
if(TERN_PYTHON AND NOT TERN_SANITIZE)
    add_test(NAME workflow
        COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/workflow/workflow_test.py $<TARGET_FILE:mdrun>)
    set_tests_properties(workflow PROPERTIES SKIP_RETURN_CODE 77)
endif()
