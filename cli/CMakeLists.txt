file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(command OBJECT ${sources})
target_link_libraries(command PUBLIC formats)

add_executable(sweepmill_command)
set_target_properties(sweepmill_command PROPERTIES OUTPUT_NAME sweepmill
                                                   RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(sweepmill_command PRIVATE command)
