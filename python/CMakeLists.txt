# The wheel holds the extension, with the library inside it, and the command.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule)

file(GLOB extension_sources CONFIGURE_DEPENDS extension/*.c)
Python_add_library(_core MODULE USE_SABI 3.11 WITH_SOABI ${extension_sources})
target_link_libraries(_core PRIVATE sweepmill_static)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
# These use private interfaces: Dask's parts, a plan's program, and the GPU that holds an array.
set_source_files_properties(extension/parts.c extension/program.c extension/view.c
                            PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src)

add_custom_target(python_package DEPENDS _core sweepmill_command)
install(TARGETS _core LIBRARY DESTINATION sweepmill COMPONENT python)
install(PROGRAMS $<TARGET_FILE:sweepmill_command> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
