# The compiled and generated parts of the package ternmd. pip builds this folder.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

add_library(_bridge MODULE bridge.c)
target_include_directories(_bridge PRIVATE ${PROJECT_SOURCE_DIR}/api)
target_link_libraries(_bridge PRIVATE Python::Module)
set_target_properties(_bridge PROPERTIES PREFIX "" SUFFIX .abi3.so)

file(GLOB headers ${PROJECT_SOURCE_DIR}/api/tern/*.h)
add_custom_command(OUTPUT _api.py
    COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/declare.py
        ${PROJECT_SOURCE_DIR}/api/tern/tern.h _api.py
    DEPENDS declare.py ${headers})
add_custom_target(declarations ALL DEPENDS _api.py)

# A wheel holds no links, so each library goes in under the name that the loader asks for.
set_target_properties(tern PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(tern mdrun PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(tern_static PROPERTIES EXCLUDE_FROM_ALL ON)
install(TARGETS tern LIBRARY DESTINATION ternmd NAMELINK_SKIP)
install(TARGETS _bridge mdrun DESTINATION ternmd)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_api.py DESTINATION ternmd)
foreach(library IN LISTS TERN_LIBRARY_FILES)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE fields ERROR_QUIET)
    if(fields MATCHES "SONAME +([^\n]+)")
        file(REAL_PATH ${library} file)
        install(FILES ${file} DESTINATION ternmd RENAME ${CMAKE_MATCH_1})
    endif()
endforeach()
