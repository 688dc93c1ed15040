# Compiler flags, one object library per folder, and the two libraries made of them.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_POSIX_C_SOURCE=200809L)
# Without contraction, a kernel gives the same force bits with and without its energy terms.
add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-ffp-contract=off;-fno-math-errno>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false;-lineinfo;-Xcompiler=-Wall,-ffp-contract=off>")
if(TERN_WERROR)
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>"
                        "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()
# Reports need only the line tables, and full debugging data takes half as long again to compile.
if(TERN_SANITIZE)
    add_compile_options(
        "$<$<COMPILE_LANGUAGE:C>:-fsanitize=${TERN_SANITIZE};-fno-sanitize-recover=all;-g1>")
    add_link_options(-fsanitize=${TERN_SANITIZE})
endif()

# Adds sources to libtern. Those in CUDA are left out of a build without it.
function(tern_add_module name)
    set(sources ${ARGN})
    if(NOT TERN_CUDA)
        list(FILTER sources EXCLUDE REGEX "\\.cu$")
    endif()
    add_library(tern_${name} OBJECT ${sources})
    target_include_directories(tern_${name} PRIVATE
        ${PROJECT_SOURCE_DIR}/api ${PROJECT_SOURCE_DIR}/src)
    target_include_directories(tern_${name} SYSTEM PRIVATE
        ${TERN_FFTW_INCLUDE} ${TERN_MD_INCLUDE} ${TERN_RANDOM123_INCLUDE})
    target_compile_definitions(tern_${name} PRIVATE TERN_HAVE_CUDA=$<BOOL:${TERN_CUDA}>)
    target_link_libraries(tern_${name} PRIVATE OpenMP::OpenMP_C)
    set_property(GLOBAL APPEND PROPERTY TERN_OBJECTS $<TARGET_OBJECTS:tern_${name}>)
endfunction()

# Adds sources once per instruction set; see src/core/simd.h.
function(tern_add_simd_sources name)
    tern_add_module(${name}_portable ${ARGN})
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
        tern_add_module(${name}_avx2 ${ARGN})
        target_compile_options(tern_${name}_avx2 PRIVATE -DTERN_SIMD_AVX2_KERNELS -mavx2 -mfma)
        tern_add_module(${name}_avx512 ${ARGN})
        target_compile_options(tern_${name}_avx512 PRIVATE -DTERN_SIMD_AVX512_KERNELS
            -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma)
    endif()
    # They read no files, and Clang takes many minutes to instrument them.
    foreach(target tern_${name}_portable tern_${name}_avx2 tern_${name}_avx512)
        if(TERN_FUZZ AND TARGET ${target})
            target_compile_options(${target} PRIVATE -fno-sanitize=all -g0)
        endif()
    endforeach()
endfunction()

function(tern_add_libraries)
    get_property(objects GLOBAL PROPERTY TERN_OBJECTS)
    add_library(tern SHARED ${objects})
    add_library(tern_static STATIC ${objects})
    set_target_properties(tern PROPERTIES
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
    target_link_options(tern PRIVATE LINKER:--exclude-libs,ALL
        LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/libtern.map)
    target_link_libraries(tern PRIVATE ${TERN_OWN_CXX_LIBRARY})
    foreach(library tern tern_static)
        set_target_properties(${library} PROPERTIES OUTPUT_NAME tern)
        add_library(Tern::${library} ALIAS ${library})
        target_include_directories(${library} INTERFACE
            $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api>)
        target_link_libraries(${library} PRIVATE ${TERN_LINK_LIBRARIES})
    endforeach()
endfunction()
