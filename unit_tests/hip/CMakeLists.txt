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
