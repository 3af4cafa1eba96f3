enable_language(C)

add_library(c_suite OBJECT c_results.c c_options.c c_refusals.c c_values.c)
target_compile_definitions(c_suite PRIVATE
  ABSENT_BACKEND=$<IF:$<BOOL:${Kokkos_ENABLE_HIP}>,KSSCAN_CUDA,KSSCAN_HIP>)
target_link_libraries(c_suite PUBLIC ksscan::c m)

add_executable(c_test c_main.c)
target_link_libraries(c_test PRIVATE c_suite)
add_test(NAME bindings.c COMMAND c_test)

foreach(target c_suite c_test)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${ksscan_ENABLE_WERROR}>:-Werror>)
endforeach()

add_executable(c_in_kokkos_test kokkos_main.cpp)
ksscan_kokkos_target(c_in_kokkos_test)
target_link_libraries(c_in_kokkos_test PRIVATE c_suite)
add_test(NAME bindings.c_in_kokkos COMMAND c_in_kokkos_test)
if(on_gpu)  # ctest counts an abort as a failure whatever the output, but not a shell's exit status
  foreach(mistake IN ITEMS segments offsets)
    add_test(NAME bindings.c_aborts_for_${mistake}
             COMMAND sh -c "\"$0\" ${mistake} || true" $<TARGET_FILE:c_in_kokkos_test>)
    set_tests_properties(bindings.c_aborts_for_${mistake} PROPERTIES PASS_REGULAR_EXPRESSION
      "ksscan_scan: (segments must start .* offset 2 is 2|out cannot hold offset 2)")
  endforeach()
endif()

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_executable(fortran_test fortran_test.f90 ${PROJECT_SOURCE_DIR}/src/bindings/ksscan.f90)
  target_link_libraries(fortran_test PRIVATE ksscan::c)
  add_test(NAME bindings.fortran COMMAND fortran_test)
endif()

# add_pytest(NAME PATH) tests the packages in the build tree.
function(add_pytest name path)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME bindings.${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
                                         ${CMAKE_CURRENT_SOURCE_DIR}/${path})
  set_tests_properties(bindings.${name} PROPERTIES
    ENVIRONMENT XLA_PYTHON_CLIENT_PREALLOCATE=false
    ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python)
endfunction()

if(TARGET ksscan_python)
  add_pytest(python python)
endif()
