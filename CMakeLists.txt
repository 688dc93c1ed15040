cmake_minimum_required(VERSION 3.22)
project(tern VERSION 0.1.0 DESCRIPTION "Molecular dynamics in C11 and CUDA" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

option(TERN_TESTS "Build the tests, which need GoogleTest" OFF)
option(TERN_FUZZ "Build the fuzzers, which need Clang and no CUDA" OFF)
option(TERN_WERROR "Treat compiler warnings as errors" OFF)
set(TERN_SANITIZE "" CACHE STRING "Sanitizers for the C code, such as address,undefined")
if(TERN_FUZZ)
    set(TERN_SANITIZE address,undefined,fuzzer-no-link)
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(TernCuda)
include(TernDependencies)
include(TernTargets)

foreach(folder core gpu_utils pbc fft topology workspace mdlib nbnxm ewald bonded neighbours
        fileio mdrun)
    add_subdirectory(src/${folder})
endforeach()
tern_add_libraries()

add_subdirectory(apps/mdrun)

if(TERN_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(TERN_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
