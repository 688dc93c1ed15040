add_library(mdrun_parts OBJECT arguments.c job.c main.c replicas.c terminal.c)
target_include_directories(mdrun_parts PRIVATE ${PROJECT_SOURCE_DIR}/api)

add_executable(mdrun ranks_absent.c $<TARGET_OBJECTS:mdrun_parts>)
target_link_libraries(mdrun PRIVATE $<IF:$<BOOL:${SKBUILD}>,tern,tern_static>
    ${TERN_OWN_CXX_LIBRARY} m)
add_executable(Tern::mdrun ALIAS mdrun)

if(TERN_MPI AND NOT SKBUILD)
    find_package(MPI COMPONENTS C)
endif()
if(MPI_C_FOUND AND TERN_MPI)
    add_executable(mdrun_mpi ranks_mpi.c $<TARGET_OBJECTS:mdrun_parts>)
    target_link_libraries(mdrun_mpi PRIVATE tern_static MPI::MPI_C ${TERN_OWN_CXX_LIBRARY} m)
    install(TARGETS mdrun_mpi)
endif()
