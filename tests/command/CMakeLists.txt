# The command, with calls that fail on request; test_faults.py runs it.
add_executable(sweepmill_faulty faults.c)
set_target_properties(sweepmill_faulty PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(sweepmill_faulty PRIVATE command)
foreach(call malloc calloc realloc strdup strndup realpath open64 mkstemp64 dup dup2 read write
             lseek64 mmap64 rename)
  target_link_options(sweepmill_faulty PRIVATE LINKER:--wrap=${call})
endforeach()

# To fuzz for longer than the test's seeded run, configure a build with clang and
#   -DSWEEPMILL_TESTS=ON -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link,address,undefined
# make its target fuzz_readers, and then:
#   mkdir corpus && FUZZ_CORPUS=corpus build/tests/command/test_readers
#   fuzz_readers -max_total_time=600 corpus
add_executable(fuzz_readers EXCLUDE_FROM_ALL fuzz_readers.c)
target_link_libraries(fuzz_readers PRIVATE formats -fsanitize=fuzzer)

find_library(CMOCKA_LIBRARY cmocka)
if(CMOCKA_LIBRARY)
  add_executable(test_readers test_readers.c fuzz_readers.c)
  target_link_libraries(test_readers PRIVATE formats ${CMOCKA_LIBRARY})
  add_test(NAME readers COMMAND test_readers)
endif()
