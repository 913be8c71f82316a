set(root ${PROJECT_SOURCE_DIR}/src)
file(GLOB embedded CONFIGURE_DEPENDS RELATIVE ${root} kernels/* ${root}/math/*.h)
list(TRANSFORM embedded PREPEND ${root}/ OUTPUT_VARIABLE embedded_paths)
set(sources_file ${CMAKE_CURRENT_BINARY_DIR}/sources.c)
add_custom_command(
  OUTPUT ${sources_file}
  COMMAND ${CMAKE_COMMAND} -DROOT=${root} "-DFILES=${embedded}" -DOUTPUT=${sources_file}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${embedded_paths} embed.cmake
  COMMENT "Embedding the CUDA kernels"
  VERBATIM)

file(GLOB cuda_sources CONFIGURE_DEPENDS *.c runtime/*.c tilings/*.c)
add_room(cuda_backend ${cuda_sources} ${sources_file})
