# Tests that need a process to themselves, so each file is a program.
ksscan_test_program(process_tools tools_test.cpp)
ksscan_register_test(process_tools)

# One process for each test. They are listed by ctest, as a login node may not be able to run them.
ksscan_test_program(process_first_call first_call_test.cpp)
include(GoogleTest)
gtest_discover_tests(process_first_call_test TEST_PREFIX ${prefix}. DISCOVERY_MODE PRE_TEST
                     DISCOVERY_TIMEOUT 60 PROPERTIES ENVIRONMENT OMP_PROC_BIND=false LABELS ${label})

if(NOT ksscan_EMULATED_ARCH)
  ksscan_test_program(process_large large_test.cpp)
  ksscan_register_test(process_large PROPERTIES LABELS large RUN_SERIAL ON)
  if(NOT Kokkos_ENABLE_CUDA)
    target_compile_options(process_large_test PRIVATE -O3)
  endif()
endif()
