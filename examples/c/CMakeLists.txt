# Against an installed Tern: cmake -S examples/c -B DIR -DCMAKE_PREFIX_PATH=PREFIX
# Against its sources: -DTERN_SOURCE=FOLDER
cmake_minimum_required(VERSION 3.22)
project(tern_examples C)

if(TERN_SOURCE)
    add_subdirectory(${TERN_SOURCE} tern EXCLUDE_FROM_ALL)
else()
    find_package(Tern 0.1 REQUIRED)
endif()

foreach(example custom_force foreign_loop neighbours)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE Tern::tern m)
endforeach()

# The two with kernels of their own are CUDA sources as well.
if(Tern_CUDA)
    include(CheckLanguage)
    check_language(CUDA)
endif()
if(Tern_CUDA AND CMAKE_CUDA_COMPILER)
    enable_language(CXX CUDA)
    foreach(example custom_force foreign_loop)
        configure_file(${example}.c ${example}.cu COPYONLY)
        add_executable(${example}_cuda ${PROJECT_BINARY_DIR}/${example}.cu)
        target_include_directories(${example}_cuda PRIVATE ${PROJECT_SOURCE_DIR})
        target_link_libraries(${example}_cuda PRIVATE Tern::tern)
    endforeach()
endif()
