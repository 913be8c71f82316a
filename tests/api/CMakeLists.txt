find_library(CMOCKA_LIBRARY cmocka)
if(CMOCKA_LIBRARY)
  add_library(api_rig OBJECT rig.c)
  target_link_libraries(api_rig PUBLIC sweepmill_static ${CMOCKA_LIBRARY} Threads::Threads m)
  foreach(topic runs cuts queues live transforms live_spectra)
    add_executable(test_api_${topic} test_${topic}.c)
    target_link_libraries(test_api_${topic} PRIVATE api_rig)
    add_test(NAME api_${topic} COMMAND test_api_${topic})
    set_tests_properties(api_${topic} PROPERTIES LABELS device)
  endforeach()
  set_tests_properties(api_cuts PROPERTIES COST 100) # the longest on the stand-in, so it starts first
  add_executable(test_api_cores test_cores.c)
  target_include_directories(test_api_cores PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(test_api_cores PRIVATE api_rig)
  add_test(NAME api_cores COMMAND test_api_cores)
endif()

add_executable(faults faults.c)
target_link_libraries(faults PRIVATE sweepmill_static)
target_link_options(faults PRIVATE
  LINKER:--wrap=swm_allocate,--wrap=swm_allocate_block,--wrap=swm_reallocate,--wrap=swm_free)
add_test(NAME api_faults COMMAND faults)
set_tests_properties(api_faults PROPERTIES LABELS device)

# It takes a minute and 2.2 GB, so it is run by hand: build/tests/api/huge
add_executable(huge huge.c)
target_link_libraries(huge PRIVATE sweepmill_static)

add_test(NAME example_accumulate COMMAND example_accumulate)
set_tests_properties(example_accumulate PROPERTIES
  PASS_REGULAR_EXPRESSION "^10 12 14 16\n50 52 54 56\n90 92 94 96\n$")

# The ring holds all 8 buffers of 5 records, so nothing depends on the machine's speed.
add_test(NAME example_acquisition COMMAND sh -c
  "$<TARGET_FILE:example_acquisition> --device \${SWEEPMILL_TEST_DEVICE:-cpu} --buffer 0.5 --rate 0.035 --seconds 0.1")
set_tests_properties(example_acquisition PROPERTIES LABELS device
  PASS_REGULAR_EXPRESSION " 0 overflows. 40 records in, 0 lost, 40 in the spectrum. 4[0-9][0-9] peaks")

# A sanitizer's library cannot be linked by nvcc.
if(TARGET example_user_kernel AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize")
  set_target_properties(example_user_kernel PROPERTIES EXCLUDE_FROM_ALL OFF)
  add_test(NAME example_user_kernel COMMAND ${PROJECT_BINARY_DIR}/examples/user_kernel)
  set_tests_properties(example_user_kernel PROPERTIES SKIP_RETURN_CODE 77)
endif()
