# Tests of the HIP code that need no AMD GPU; docs/amd.md describes them.
include(emulator/emulator.cmake)

set(architectures gfx90a gfx942 gfx1100)
add_custom_target(ksscan_hip_tests ALL)

function(ksscan_hip_test name)
  add_test(NAME hip.${name} COMMAND ${ARGN})
  set_tests_properties(hip.${name} PROPERTIES LABELS hip)
endfunction()

# Links the GoogleTest program hip_<name> from the emulator and the targets or objects that follow.
function(ksscan_hip_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_executable(hip_${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(hip_${name} PRIVATE ${arg_LINK} ksscan_emulator GTest::gtest_main Kokkos::kokkoscore)
  add_dependencies(ksscan_hip_tests hip_${name})
endfunction()

# Makes a test for each architecture from HIP source files that use GoogleTest.
function(ksscan_emulated_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ARCHITECTURES;FLAGS")
  if(NOT arg_ARCHITECTURES)
    set(arg_ARCHITECTURES ${architectures})
  endif()
  foreach(arch IN LISTS arg_ARCHITECTURES)
    set(halves "")
    foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
      cmake_path(GET source STEM stem)
      ksscan_emulated_objects(halves ${stem}_${arch} ${source} ${arch} ${arg_FLAGS})
    endforeach()
    ksscan_hip_program(${name}_${arch} ${halves})
    ksscan_hip_test(${name}.${arch} hip_${name}_${arch} --gtest_brief=1)
  endforeach()
endfunction()

ksscan_emulated_test(emulator emulator_test.cpp ARCHITECTURES gfx90a gfx1100)

# The library's kernels. Their tests are plain C++, compiled once for all architectures.
set(src ${PROJECT_SOURCE_DIR}/src)
set(here ${CMAKE_CURRENT_BINARY_DIR})
set(core arrange cache call overlap plan workspace)
list(TRANSFORM core REPLACE .+ ${src}/core/\\0.cpp)
add_library(ksscan_hip_support STATIC ${core} staged_trial.cpp ../support/run.cpp)
target_include_directories(ksscan_hip_support PUBLIC ${PROJECT_BINARY_DIR}/include)
target_compile_options(ksscan_hip_support PUBLIC -O1)
target_link_libraries(ksscan_hip_support PUBLIC ksscan_emulator ksscan_test_cases GTest::gtest Kokkos::kokkoscore)
ksscan_warnings(ksscan_hip_support)

# Runs <name>_test.cpp on the kernels in SOURCES, and checks their assembly. Those of the first
# file, if TUNED, must also be free of spills and move 128 bits at once.
function(ksscan_kernel_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg TUNED "" "SOURCES;ARCHITECTURES")
  add_library(ksscan_hip_${name} OBJECT ${name}_test.cpp)
  target_link_libraries(ksscan_hip_${name} PUBLIC ksscan_hip_support)
  ksscan_warnings(ksscan_hip_${name})

  foreach(arch IN LISTS arg_ARCHITECTURES)
    set(halves "")
    set(listings "")
    foreach(source IN LISTS arg_SOURCES)
      cmake_path(GET source STEM stem)
      ksscan_emulated_objects(halves ${stem}_${arch} ${source} ${arch})
      ksscan_assembly(listings ${stem}_${arch} ${arch})
    endforeach()
    add_library(ksscan_${name}_${arch} STATIC ${halves})
    set_target_properties(ksscan_${name}_${arch} PROPERTIES LINKER_LANGUAGE CXX)
    ksscan_hip_program(${name}_${arch} $<TARGET_OBJECTS:ksscan_hip_${name}>
                       LINK ksscan_${name}_${arch} ksscan_hip_support)
    ksscan_hip_test(${name}.${arch} hip_${name}_${arch} --gtest_brief=1)

    add_custom_target(ksscan_${name}_${arch}_assembly DEPENDS ${listings})
    add_dependencies(ksscan_${name}_${arch}_assembly ksscan_${name}_${arch})
    add_dependencies(ksscan_hip_tests ksscan_${name}_${arch}_assembly)
    if(arg_TUNED)
      list(PREPEND listings --tuned)
    endif()
    ksscan_hip_test(isa.${name}.${arch} ${check_isa} ${listings})
  endforeach()
endfunction()

set(check_isa Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_isa.py)
ksscan_kernel_test(kernels TUNED ARCHITECTURES ${architectures}
                   SOURCES ${src}/compiled/gpu_sums.cpp kernels/shipped.cpp kernels/shrunk.cpp)
ksscan_kernel_test(reproducible ARCHITECTURES gfx90a gfx1100 SOURCES kernels/reproducible.cpp)

foreach(arch IN LISTS architectures)
  ksscan_hipcc(${here}/careless_${arch}.ll kernels/careless.cpp ${arch} ${ksscan_device_half})
  ksscan_assembly(careless careless_${arch} ${arch})
  ksscan_hip_test(isa.finds_faults.${arch} ${check_isa} --tuned careless_${arch}.txt)
  set_tests_properties(hip.isa.finds_faults.${arch} PROPERTIES PASS_REGULAR_EXPRESSION
    "invalidates a cache.*spills.*no 128-bit global load.*no 128-bit global store")
endforeach()
add_custom_target(ksscan_careless_kernels DEPENDS ${careless})
add_dependencies(ksscan_hip_tests ksscan_careless_kernels)

ksscan_emulated_objects(dispatch dispatch dispatch_test.cpp gfx90a)
ksscan_hip_program(dispatch ${dispatch} LINK ksscan_kernels_gfx90a ksscan_hip_support)
ksscan_hip_test(dispatch hip_dispatch --gtest_brief=1)

# The tests must give `symptom` when the kernels come from a copy of src/ with one fault in it.
function(ksscan_mutant name symptom)
  set(copy ${here}/${name})
  add_custom_command(OUTPUT ${copy}/shrunk.cpp DEPENDS mutate.py ksscan_kernels_gfx90a VERBATIM
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/mutate.py ${name} ${src} ${copy}/ksscan
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/kernels/shrunk.cpp ${copy})
  ksscan_hipcc(${copy}.ll ${copy}/shrunk.cpp gfx90a ${ksscan_device_half} -cuid=shrunk_gfx90a
               -I${copy} -I${CMAKE_CURRENT_SOURCE_DIR}/kernels)
  ksscan_retarget(${copy}.device.o ${copy}.ll)
  ksscan_hip_program(${name} ${copy}.device.o $<TARGET_OBJECTS:ksscan_hip_kernels>
                     LINK ksscan_kernels_gfx90a ksscan_hip_support)
  # ctest counts an abort as a failure whatever the output, but not a shell's exit status.
  ksscan_hip_test(mutant.${name} sh -c "\"$0\" --gtest_filter=Shrunk.* --gtest_break_on_failure || true"
                  $<TARGET_FILE:hip_${name}>)
  set_tests_properties(hip.mutant.${name} PROPERTIES PASS_REGULAR_EXPRESSION ${symptom})
endfunction()

ksscan_mutant(dropped_barrier " is .*, not ")
ksscan_mutant(swapped_operands " is .*, not ")
ksscan_mutant(tile_from_block_index "emulator: hang")

# The scans inside a kernel, at both wave sizes.
ksscan_emulated_test(in_kernel
  ../team/block_test.cpp ../team/calls_test.cpp ../team/line_test.cpp ../team/wave_test.cpp
  ARCHITECTURES gfx90a gfx1100 FLAGS -DKSSCAN_TEST_EMULATED)
