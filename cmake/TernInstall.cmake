# What `cmake --install` gives: a CMake package and a pkg-config file beside the usual.
include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Tern)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/api/tern TYPE INCLUDE)
install(TARGETS tern mdrun EXPORT TernTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS tern_static EXPORT TernStatic INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT TernTargets NAMESPACE Tern:: DESTINATION ${package})
install(EXPORT TernStatic NAMESPACE Tern:: DESTINATION ${package})

configure_package_config_file(cmake/TernConfig.cmake.in TernConfig.cmake
    INSTALL_DESTINATION ${package})
write_basic_package_version_file(TernConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/TernConfig.cmake ${PROJECT_BINARY_DIR}/TernConfigVersion.cmake
    DESTINATION ${package})

# Paths go from the file's own folder, so that the prefix may be chosen late or moved.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
    ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(pc_private ${TERN_LIBRARY_FILES} ${OpenMP_C_FLAGS} -pthread -lm)
if(TERN_CUDA)
    list(APPEND pc_private ${CUDA_cudart_static_LIBRARY} -lstdc++ -ldl -lrt)
endif()
list(JOIN pc_private " " pc_private)
configure_file(cmake/tern.pc.in tern.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tern.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
