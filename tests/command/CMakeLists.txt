# Makes a program's calls fail on request.
add_library(faulty_calls OBJECT faults.c)
foreach(call malloc calloc realloc posix_memalign pthread_create strdup strndup realpath open64
             mkstemp64 mkostemp64 fstat64 dup dup2 read pread64 write lseek64 mmap64 fsync close
             rename renameat2)
  target_link_options(faulty_calls INTERFACE LINKER:--wrap=${call})
endforeach()

add_executable(sweepmill_faulty)
set_target_properties(sweepmill_faulty PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(sweepmill_faulty PRIVATE command faulty_calls)

# tools/fuzz builds and runs this.
add_executable(fuzz_readers EXCLUDE_FROM_ALL fuzz_readers.c)
target_link_libraries(fuzz_readers PRIVATE formats -fsanitize=fuzzer)

find_library(CMOCKA_LIBRARY cmocka)
if(CMOCKA_LIBRARY)
  add_executable(test_readers test_readers.c fuzz_readers.c)
  target_link_libraries(test_readers PRIVATE formats ${CMOCKA_LIBRARY})
  target_compile_definitions(test_readers PRIVATE SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
  # Under Wine, each new file takes ten times as long.
  target_compile_definitions(test_readers PRIVATE DAMAGES=$<IF:$<BOOL:${WIN32}>,200,1500>)
  add_test(NAME readers COMMAND test_readers)
  set_tests_properties(readers PROPERTIES LABELS one_thread)
endif()
