find_library(CMOCKA_LIBRARY cmocka)
if(CMOCKA_LIBRARY)
  set(cli ${PROJECT_SOURCE_DIR}/cli)
  add_executable(test_bench_checks test_bench_checks.c ${cli}/bench_cases.c ${cli}/bench_data.c
                 ${cli}/bench_reference.c ${cli}/bench_timing.c ${cli}/bench_trial.c
                 ${cli}/bench_lines.c ${cli}/bench_loops.c ${cli}/bench_vectors.c)
  target_include_directories(test_bench_checks PRIVATE ${cli})
  target_link_libraries(test_bench_checks PRIVATE formats ${CMOCKA_LIBRARY})
  target_link_options(test_bench_checks PRIVATE LINKER:--wrap=swm_run)
  add_test(NAME bench_checks COMMAND test_bench_checks)
  set_tests_properties(bench_checks PROPERTIES LABELS one_thread)
endif()

# The ring holds all 8 buffers of 256 records, so nothing depends on the machine's speed.
add_test(NAME example_spectrometer COMMAND sh -c
  "$<TARGET_FILE:example_acquisition> --device \${SWEEPMILL_TEST_DEVICE:-cpu} --spectrometer --samples 64 --buffer 0.03125 --rate 0.005 --seconds 0.05")
set_tests_properties(example_spectrometer PROPERTIES LABELS device
  PASS_REGULAR_EXPRESSION " 0 overflows. 2048 records in, 0 lost, 2000 in the spectrum. 2 spectra")
