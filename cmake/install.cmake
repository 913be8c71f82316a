# What `make install` installs. All of it may be moved to another prefix afterwards.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_target_properties(sweepmill_shared PROPERTIES EXPORT_NAME sweepmill)
set_target_properties(sweepmill_static PROPERTIES EXPORT_NAME static)
install(TARGETS sweepmill_shared sweepmill_static EXPORT sweepmill
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS sweepmill_command)
install(FILES include/sweepmill.h TYPE INCLUDE)
install(FILES cli/sweepmill.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES LICENSE TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sweepmill)
write_basic_package_version_file(sweepmill-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT sweepmill NAMESPACE sweepmill:: FILE sweepmill-targets.cmake
        DESTINATION ${package_folder})
install(FILES cmake/sweepmill-config.cmake ${PROJECT_BINARY_DIR}/sweepmill-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(WIN32)
  install(FILES ${PROJECT_BINARY_DIR}/sweepmill.lib ${math_library} TYPE LIB)
  set(private_libraries -lsweepmill_math)
else()
  set(private_libraries "-pthread -lm -ldl")
endif()
configure_file(cmake/sweepmill.pc.in sweepmill.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/sweepmill.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
