add_executable(mdrun arguments.c main.c terminal.c)
target_link_libraries(mdrun PRIVATE $<IF:$<BOOL:${SKBUILD}>,tern,tern_static>
    ${TERN_OWN_CXX_LIBRARY} m)
add_executable(Tern::mdrun ALIAS mdrun)
