# The serial reference and the lists of cases, which need no Kokkos.
add_library(ksscan_test_cases STATIC support/case.cpp support/case_lists.cpp support/trial.cpp)
target_compile_features(ksscan_test_cases PUBLIC cxx_std_20)
target_include_directories(ksscan_test_cases PUBLIC .)
ksscan_warnings(ksscan_test_cases)

if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP)
  set(on_gpu ON)
endif()
set(prefix unit)
set(label unit)
if(ksscan_EMULATED_ARCH)
  set(prefix hip.${ksscan_EMULATED_ARCH})
  set(label hip)
  set_directory_properties(PROPERTIES LABELS ${label})
elseif(on_gpu)
  set(file_by_file ON)  # kernels take the time, and should compile in parallel
endif()
set(test_environment OMP_PROC_BIND=false OMP_WAIT_POLICY=passive OMP_STACKSIZE=64K
                     ASAN_OPTIONS=allocator_may_return_null=1)

# Tests spend longer compiling than running, and the library's own kernels keep their flags. Most of
# that time goes to headers, so a target's files are compiled as one.
function(ksscan_test_target target)
  ksscan_kokkos_target(${target})
  if(NOT file_by_file)
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()
if(Kokkos_ENABLE_CUDA)  # nvcc takes one level only, and applies it to host code alone
  string(REPLACE "-O3" "-O1" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
endif()

# Runs cases through the public calls, and has a main() that starts Kokkos.
file(GLOB runs CONFIGURE_DEPENDS support/runs/*.cpp)
add_library(ksscan_test_support STATIC ${runs} support/device_trial.cpp support/main.cpp
                                       support/run.cpp support/subjects.cpp)
ksscan_test_target(ksscan_test_support)
# tools_test has a main() of its own, which must not meet this one.
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(ksscan_test_support PUBLIC ksscan_test_cases GTest::gtest)

# ksscan_add_test(name [FILES a b...] [THREADS n...] [PROPERTIES ...]) builds name_test.cpp, or
# a_test.cpp and so on. Where the default execution space has threads, it runs once for each count.
# For a real GPU each file is a test of its own.
function(ksscan_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FILES;THREADS;PROPERTIES")
  if(NOT arg_FILES)
    set(arg_FILES ${name})
  elseif(file_by_file)
    foreach(file IN LISTS arg_FILES)
      ksscan_add_test(${file} PROPERTIES ${arg_PROPERTIES})
    endforeach()
    return()
  endif()
  list(TRANSFORM arg_FILES APPEND _test.cpp)
  add_executable(${name}_test ${arg_FILES})
  ksscan_test_target(${name}_test)
  target_link_libraries(${name}_test PRIVATE ksscan_test_support)
  if(on_gpu OR NOT (Kokkos_ENABLE_OPENMP OR Kokkos_ENABLE_THREADS))
    set(arg_THREADS "")
  endif()
  if(NOT arg_THREADS)
    add_test(NAME ${prefix}.${name} COMMAND ${name}_test --gtest_brief=1)
    set(tests ${prefix}.${name})
  endif()
  foreach(count IN LISTS arg_THREADS)
    add_test(NAME ${prefix}.${name}.threads${count}
             COMMAND ${name}_test --gtest_brief=1 --kokkos-num-threads=${count})
    list(APPEND tests ${prefix}.${name}.threads${count})
  endforeach()
  set_tests_properties(${tests} PROPERTIES ${arg_PROPERTIES} ENVIRONMENT "${test_environment}")
endfunction()

if(NOT Kokkos_ENABLE_THREADS)  # which takes work from one thread only
  set(concurrency concurrency)
endif()
ksscan_add_test(sweeps FILES ${concurrency} differential edges long_lines THREADS 1 2 7)
ksscan_add_test(features FILES checked products segments select special_values transform THREADS 1 2 7)
ksscan_add_test(porting FILES compact parallel_scan value_types THREADS 1 2 7)
ksscan_add_test(batches FILES batched_segments boxes complex_sums recurrence THREADS 1 2 7)
ksscan_add_test(interface FILES accumulator arrays errors explain half host_threads routes views)
ksscan_add_test(tools)
if(on_gpu)
  ksscan_add_test(streams)
  ksscan_add_test(small_tiles)
endif()
ksscan_add_test(reproducible THREADS 1 2 7)
# On Threads, Kokkos's team_scan may overwrite a broadcast that is still being read. Only devices are
# given this kernel.
if(NOT Kokkos_ENABLE_THREADS)
  ksscan_add_test(team_chunks THREADS 2 7)
endif()
add_subdirectory(team)

add_executable(first_call_test first_call_test.cpp)
ksscan_test_target(first_call_test)
target_link_libraries(first_call_test PRIVATE ksscan_test_support)
# One process for each test. They are listed by ctest, as a login node may not be able to run them.
include(GoogleTest)
gtest_discover_tests(first_call_test TEST_PREFIX ${prefix}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES ENVIRONMENT OMP_PROC_BIND=false LABELS ${label})

# The rest are too large for the emulator, or test the host, the compiler or the linker.
if(ksscan_EMULATED_ARCH)
  include(hip/emulated.cmake)
  return()
endif()

ksscan_add_test(large PROPERTIES LABELS large RUN_SERIAL ON)
if(NOT Kokkos_ENABLE_CUDA)
  target_compile_options(large_test PRIVATE -O3)
endif()

ksscan_add_test(host_path FILES host_lockstep host_path)
ksscan_add_test(host_scheduler)
if(ksscan_with_highway)
  foreach(target IN ITEMS host_path_test reproducible_test)
    target_compile_definitions(${target} PRIVATE KSSCAN_HAVE_HIGHWAY)
    target_link_libraries(${target} PRIVATE hwy::hwy)
  endforeach()
endif()

add_subdirectory(linking)
add_subdirectory(package)
if(ksscan_ENABLE_DEVELOPER_TESTS)
  add_subdirectory(faults)
endif()
if(ksscan_ENABLE_HIP_EMULATION)
  add_subdirectory(hip)
endif()
if(ksscan_ENABLE_MPI)
  add_subdirectory(mpi)
endif()
if(TARGET ksscan_c)
  add_subdirectory(bindings)
endif()
