set(stream stream_absent.c)
if(TERN_XML)
    set(stream stream.c)
endif()
tern_add_module(openmm
    bonded.c
    constraints.c
    expressions.c
    labels.c
    maps.c
    nonbonded.c
    pairs.c
    reader.c
    settings.c
    sites.c
    state.c
    system.c
    xml.c
    ${stream})
if(TERN_XML)
    target_include_directories(tern_openmm SYSTEM PRIVATE ${TERN_XML_INCLUDE})
endif()
