# To fuzz for longer than the test's seeded run, from the root of the project:
#   mkdir corpus && FUZZ_CORPUS=corpus build/tests/planner/test_planner
#   clang -D_GNU_SOURCE -g -O1 -fsanitize=fuzzer,address,undefined -Iinclude -Isrc -o fuzz \
#     tests/planner/fuzz_pipeline.c src/base/*.c src/stages/*.c src/plan/*.c
#   ./fuzz -max_total_time=600 corpus
find_library(CMOCKA_LIBRARY cmocka)
if(CMOCKA_LIBRARY)
  add_executable(test_planner test_planner.c fuzz_pipeline.c)
  target_include_directories(test_planner PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(test_planner PRIVATE sweepmill_static ${CMOCKA_LIBRARY} m)
  target_link_options(test_planner PRIVATE LINKER:--wrap=swm_arena_allocate)
  add_test(NAME planner COMMAND test_planner)
endif()
