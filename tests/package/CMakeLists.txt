# A project of its own, in C alone, that links the installed static library.
cmake_minimum_required(VERSION 3.22)
project(tern_static_user C)
find_package(Tern REQUIRED COMPONENTS static)
add_executable(neighbours ../../examples/c/neighbours.c)
target_link_libraries(neighbours PRIVATE Tern::tern_static m)
