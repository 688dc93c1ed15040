add_executable(mdrun arguments.c main.c terminal.c)
target_link_libraries(mdrun PRIVATE tern_static m)
install(TARGETS mdrun)
