add_test(NAME package.layers COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}/src
                                     -P ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.cmake)

add_test(NAME package.version COMMAND ${CMAKE_COMMAND} -E cat ${PROJECT_SOURCE_DIR}/src/version.h)
set_tests_properties(package.version PROPERTIES PASS_REGULAR_EXPRESSION
  "MAJOR ${PROJECT_VERSION_MAJOR}\n.*MINOR ${PROJECT_VERSION_MINOR}\n.*PATCH ${PROJECT_VERSION_PATCH}\n")

add_subdirectory(linking)

if(ksscan_ENABLE_KOKKOS_KERNELS)
  add_executable(sparse_test sparse_test.cpp)
  ksscan_kokkos_target(sparse_test)
  target_link_libraries(sparse_test PRIVATE GTest::gtest)
  add_test(NAME package.sparse COMMAND sparse_test)
endif()

# The rest run the compiler or CMake, and say nothing about the machine that a user tests.
if(NOT ksscan_ENABLE_DEVELOPER_TESTS)
  return()
endif()

add_subdirectory(faults)

# Optional headers whose dependency is off, as a regular expression.
set(unavailable "")
if(NOT ksscan_ENABLE_MPI)
  list(APPEND unavailable "mpi[.]hpp")
endif()
if(NOT ksscan_ENABLE_KOKKOS_KERNELS)
  list(APPEND unavailable "sparse[.]hpp")
endif()
list(JOIN unavailable "|" unavailable)

# Adds sources that only have to compile. They are part of the build, which takes them in parallel.
function(add_compile_test name)
  add_library(${name} OBJECT ${ARGN})
  ksscan_kokkos_target(${name})
  target_compile_options(${name} PRIVATE -O0)
endfunction()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(extract ${CMAKE_CURRENT_SOURCE_DIR}/doc_blocks.awk)
add_custom_command(OUTPUT doc_blocks.cpp DEPENDS ${extract} ${pages} VERBATIM
                   COMMAND awk -v skip=${unavailable} -f ${extract} ${pages} > doc_blocks.cpp)
add_compile_test(doc_blocks ${CMAKE_CURRENT_BINARY_DIR}/doc_blocks.cpp)
target_compile_options(doc_blocks PRIVATE -w)  # snippets leave variables unused

file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/*.hpp)
if(unavailable)
  list(FILTER headers EXCLUDE REGEX ${unavailable})
endif()
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT alone/${header}.cpp CONTENT "#include <ksscan/${header}>\n")
  list(APPEND alone ${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cpp)
endforeach()
add_compile_test(headers_alone ${alone})

# Adds a test that configuring ksscan with these options stops with a message that matches `cure`.
function(add_mismatch_test name cure)
  add_test(NAME package.${name}
           COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${name} -G ${CMAKE_GENERATOR}
                   -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                   -DKokkos_DIR=${CMAKE_CURRENT_SOURCE_DIR}/fake_kokkos ${ARGN})
  set_tests_properties(package.${name} PROPERTIES PASS_REGULAR_EXPRESSION "CMake Error.*${cure}")
endfunction()

add_mismatch_test(no_kokkos "-DKokkos_ROOT" -DCMAKE_DISABLE_FIND_PACKAGE_Kokkos=ON)
add_mismatch_test(old_kokkos "4[.]4[.]1.*-DKokkos_ROOT" -DFAKE_VERSION=4.4.1)
add_mismatch_test(no_pinned_memory "OPENACC.*-DKokkos_ROOT" -DFAKE_VERSION=5.0.0 -DKokkos_ENABLE_OPENACC=ON)
add_mismatch_test(old_nvidia_gpu "sm_61.*sm_70.*-DKokkos_ROOT" -DFAKE_VERSION=5.0.0
                  -DKokkos_ENABLE_CUDA=ON -DKokkos_CUDA_ARCHITECTURES=61)
set(hip -DFAKE_VERSION=5.0.0 -DKokkos_ENABLE_HIP=ON -DCMAKE_DISABLE_FIND_PACKAGE_rocprim=ON)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  add_mismatch_test(no_rocprim "-Drocprim_ROOT" ${hip})
else()
  add_mismatch_test(no_hipcc "-DCMAKE_CXX_COMPILER=hipcc" ${hip})
endif()
