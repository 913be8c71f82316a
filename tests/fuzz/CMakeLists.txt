# tools/fuzz builds and runs the fuzz_ targets.
add_executable(fuzz_pipeline EXCLUDE_FROM_ALL ../planner/fuzz_pipeline.c)
target_include_directories(fuzz_pipeline PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_pipeline PRIVATE sweepmill_static -fsanitize=fuzzer)

function(add_fuzzer name)
  add_library(${name}_fuzzer OBJECT fuzz_${name}.c ${ARGN})
  target_include_directories(${name}_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name}_fuzzer PUBLIC sweepmill_static Threads::Threads)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL)
  target_link_libraries(fuzz_${name} PRIVATE ${name}_fuzzer -fsanitize=fuzzer)
  add_executable(seeded_${name} seeded.c)
  target_link_libraries(seeded_${name} PRIVATE ${name}_fuzzer)
endfunction()

add_fuzzer(cache)
add_test(NAME seeded_cache COMMAND seeded_cache 500)

add_fuzzer(runs fenced.c jobs.c pipelines.c)
add_fuzzer(streams fenced.c jobs.c pipelines.c)
set(runs 1000)
if("${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_DEBUG}" MATCHES "-fsanitize")
  set(runs 150)
endif()
foreach(set baseline avx2 best)
  add_test(NAME seeded_runs_${set} COMMAND seeded_runs ${runs})
  set_tests_properties(seeded_runs_${set} PROPERTIES
    ENVIRONMENT "SWEEPMILL_TEST_DEVICE=cpu;SWEEPMILL_CPU=${set}")
endforeach()
add_test(NAME seeded_streams COMMAND seeded_streams ${runs})
# Few, as each compiles its kernels.
add_test(NAME seeded_runs_device COMMAND seeded_runs 12)
set_tests_properties(seeded_runs_device PROPERTIES LABELS device)
