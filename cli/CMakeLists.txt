file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(sweepmill_command ${sources})
set_target_properties(sweepmill_command PROPERTIES OUTPUT_NAME sweepmill
                                                   RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(sweepmill_command PRIVATE formats)
