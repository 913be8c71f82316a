add_library(standin SHARED accesses.c compiler.c driver.c fibres.c harness.c memory.c modules.c
            queues.c ${PROJECT_SOURCE_DIR}/src/base/files.c ${PROJECT_SOURCE_DIR}/src/system/linux.c
            ${PROJECT_SOURCE_DIR}/src/system/cgroups.c)
set_target_properties(standin PROPERTIES C_VISIBILITY_PRESET default)
target_include_directories(standin PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(standin PRIVATE BUILD_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/build-kernels")
# The sanitizers' runtimes do not follow fibres.
target_compile_options(standin PRIVATE -O2 -fno-sanitize=all -fno-semantic-interposition)
target_link_options(standin PRIVATE -Wl,-Bsymbolic)
target_link_libraries(standin PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
