foreach(example accumulate acquisition)
  add_executable(example_${example} ${example}.c)
  set_target_properties(example_${example} PROPERTIES OUTPUT_NAME ${example})
  target_link_libraries(example_${example} PRIVATE sweepmill_static Threads::Threads m)
endforeach()
target_sources(example_acquisition PRIVATE simulated_card.c)

# Nothing else needs the toolkit, so a faulty one must not stop `make`: this is built on request,
# and with the tests.
find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
if(NVCC)
  add_custom_command(
    OUTPUT user_kernel
    COMMAND ${NVCC} -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/user_kernel.cu
            -L${PROJECT_BINARY_DIR} -lsweepmill -Xlinker -rpath,${PROJECT_BINARY_DIR} -o user_kernel
    DEPENDS user_kernel.cu sweepmill_shared
    VERBATIM)
  add_custom_target(example_user_kernel DEPENDS user_kernel)
endif()
