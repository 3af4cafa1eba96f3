# How test programs are built and registered.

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
if(Kokkos_ENABLE_CUDA)  # nvcc takes one level only, and applies it to host code alone
  string(REPLACE "-O3" "-O1" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
endif()

# Tests spend longer compiling than running, and the library's own kernels keep their flags. A
# target's files are compiled as one, so that they share the headers and each kernel.
function(ksscan_test_target target)
  ksscan_kokkos_target(${target})
  if(NOT file_by_file)
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

# ksscan_test_program(NAME SOURCE...) builds NAME_test, at the top of this folder's build tree.
function(ksscan_test_program name)
  add_executable(${name}_test ${ARGN})
  ksscan_test_target(${name}_test)
  target_link_libraries(${name}_test PRIVATE ksscan_test_main ${test_libraries})
  set_target_properties(${name}_test PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit_tests)
endfunction()

# ksscan_register_test(NAME [THREADS n...] [PROPERTIES ...]) has ctest run NAME_test. Where the
# default execution space has threads, it runs once for each count.
function(ksscan_register_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "THREADS;PROPERTIES")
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

# ksscan_test_folder(PATH [THREADS n...]) makes the program FOLDER_test of PATH/*_test.cpp. Each file
# is also a program FOLDER_FILE_test, which is built on request; for a real GPU, those are the tests.
function(ksscan_test_folder path)
  file(REAL_PATH ${path} path)
  cmake_path(GET path FILENAME folder)
  file(GLOB sources CONFIGURE_DEPENDS ${path}/*_test.cpp)
  if(Kokkos_ENABLE_THREADS)  # which takes work from one thread only
    list(FILTER sources EXCLUDE REGEX "/concurrency_test[.]cpp$")
  endif()
  if(NOT file_by_file)
    ksscan_test_program(${folder} ${sources})
    ksscan_register_test(${folder} ${ARGN})
  endif()
  foreach(source IN LISTS sources)
    string(REGEX REPLACE ".*/(.*)_test[.]cpp$" "${folder}_\\1" name ${source})
    ksscan_test_program(${name} ${source})
    if(file_by_file)
      ksscan_register_test(${name} ${ARGN})
    else()
      set_target_properties(${name}_test PROPERTIES
        EXCLUDE_FROM_ALL ON UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
    endif()
  endforeach()
endfunction()
