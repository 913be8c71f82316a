find_library(CMOCKA_LIBRARY cmocka)
if(CMOCKA_LIBRARY)
  set(cli ${PROJECT_SOURCE_DIR}/cli)
  add_executable(test_bench_checks test_bench_checks.c ${cli}/bench_cases.c ${cli}/bench_data.c
                 ${cli}/bench_reference.c ${cli}/bench_timing.c ${cli}/bench_trial.c
                 ${cli}/bench_vectors.c)
  target_include_directories(test_bench_checks PRIVATE ${cli})
  target_link_libraries(test_bench_checks PRIVATE formats ${CMOCKA_LIBRARY})
  target_link_options(test_bench_checks PRIVATE LINKER:--wrap=swm_run)
  add_test(NAME bench_checks COMMAND test_bench_checks)
  set_tests_properties(bench_checks PROPERTIES LABELS one_thread)
endif()
