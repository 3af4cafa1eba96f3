# Tests of the HIP code that need no AMD GPU; docs/amd.md describes them.
include(emulator/emulator.cmake)

set(architectures gfx90a gfx942 gfx1100)
add_custom_target(ksscan_hip_tests ALL)

# ksscan_emulated_test(name SOURCE [ARCHITECTURES ...]) makes the GoogleTest program hip_<name>_<arch>
# for each architecture, from one HIP source file.
function(ksscan_emulated_test name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" ARCHITECTURES)
  if(NOT arg_ARCHITECTURES)
    set(arg_ARCHITECTURES ${architectures})
  endif()
  foreach(arch IN LISTS arg_ARCHITECTURES)
    set(target hip_${name}_${arch})
    set(halves "")
    ksscan_emulated_objects(halves ${target} ${source} ${arch})
    add_executable(${target} ${halves})
    target_link_libraries(${target} PRIVATE ksscan_emulator GTest::gtest_main Kokkos::kokkoscore)
    add_dependencies(ksscan_hip_tests ${target})
    add_test(NAME hip.${name}.${arch} COMMAND ${target})
    set_tests_properties(hip.${name}.${arch} PROPERTIES LABELS hip)
  endforeach()
endfunction()

ksscan_emulated_test(emulator emulator_test.cpp ARCHITECTURES gfx90a gfx1100)

# The library's kernels. Only the files in kernels/ are compiled for each architecture.
set(core ${PROJECT_SOURCE_DIR}/src/core)
add_library(ksscan_hip_core STATIC ${core}/arrange.cpp ${core}/call.cpp ${core}/overlap.cpp ${core}/plan.cpp)
target_compile_features(ksscan_hip_core PUBLIC cxx_std_20)
target_include_directories(ksscan_hip_core PUBLIC ${PROJECT_BINARY_DIR}/include)

add_library(ksscan_hip_cases OBJECT kernels_test.cpp reproducible_test.cpp staged_trial.cpp ../support/run.cpp)
target_compile_options(ksscan_hip_cases PRIVATE -O1)
target_link_libraries(ksscan_hip_cases PUBLIC
  ksscan_emulator ksscan_hip_core ksscan_test_cases GTest::gtest_main Kokkos::kokkoscore)
ksscan_warnings(ksscan_hip_cases)

foreach(arch IN LISTS architectures)
  set(halves "")
  ksscan_emulated_objects(halves sums_${arch} ${PROJECT_SOURCE_DIR}/src/compiled/gpu_sums.cpp ${arch})
  foreach(file IN ITEMS shipped shrunk reproducible)
    ksscan_emulated_objects(halves ${file}_${arch} kernels/${file}.cpp ${arch})
  endforeach()
  add_executable(hip_kernels_${arch} ${halves})
  target_link_libraries(hip_kernels_${arch} PRIVATE ksscan_emulator ksscan_hip_cases)
  add_dependencies(ksscan_hip_tests hip_kernels_${arch})
  add_test(NAME hip.kernels.${arch} COMMAND hip_kernels_${arch})
endforeach()

# The scans inside a kernel, at both wave sizes.
foreach(arch IN ITEMS gfx90a gfx1100)
  set(halves "")
  foreach(file IN ITEMS block calls line wave)
    ksscan_emulated_objects(halves ${file}_${arch} ../team/${file}_test.cpp ${arch} -DKSSCAN_TEST_EMULATED)
  endforeach()
  add_executable(hip_in_kernel_${arch} ${halves})
  target_link_libraries(hip_in_kernel_${arch} PRIVATE ksscan_emulator GTest::gtest_main Kokkos::kokkoscore)
  add_dependencies(ksscan_hip_tests hip_in_kernel_${arch})
  add_test(NAME hip.in_kernel.${arch} COMMAND hip_in_kernel_${arch})
  set_tests_properties(hip.in_kernel.${arch} PROPERTIES LABELS hip)
endforeach()
