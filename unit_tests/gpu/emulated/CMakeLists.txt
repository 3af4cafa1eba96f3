# The tests that only a build for emulated HIP has; docs/amd.md describes them.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(arch ${ksscan_EMULATED_ARCH})

ksscan_test_folder(.)

# Checks the assembly of the device half, whose IR compile.py keeps in an object file.
function(ksscan_isa_test name objects filter)
  add_test(NAME ${prefix}.isa.${name}
    COMMAND sh -c [["$0/llvm-objcopy" --dump-section .device_ir=- "$1" /dev/null |
                    "$0/llc" -O3 -mcpu="$2" -o "$3" && assembly=$3 && shift 3 && "$@" "$assembly"]]
      ${ksscan_HIP_LLVM_DIR} $<FILTER:$<TARGET_OBJECTS:${objects}>,INCLUDE,${filter}> ${arch} ${name}.s
      ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/tools/check_isa.py ${ARGN})
endfunction()

ksscan_isa_test(sums ksscan impl_gpu/sums --tuned)
ksscan_isa_test(small_tiles gpu_test .)
ksscan_isa_test(reproducible reproducible_test .)

add_library(careless OBJECT careless.cpp)
ksscan_kokkos_target(careless)
ksscan_isa_test(finds_faults careless . --tuned)
set_tests_properties(${prefix}.isa.finds_faults PROPERTIES PASS_REGULAR_EXPRESSION
  "invalidates a cache.*spills.*no 128-bit global load.*no 128-bit global store")

# small_tiles_test must give `symptom` when its kernels come from a copy of src/ with one fault.
function(ksscan_mutant name symptom)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/mutants/${name})
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.hpp)
  add_custom_command(OUTPUT ${copy}/ksscan/ksscan.hpp DEPENDS mutate.py ${headers} VERBATIM
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/mutate.py ${name}
            ${PROJECT_SOURCE_DIR}/src ${copy}/ksscan
    COMMAND ${CMAKE_COMMAND} -E touch ${copy}/ksscan/ksscan.hpp)
  add_executable(${name} ../small_tiles_test.cpp ${copy}/ksscan/ksscan.hpp)
  target_include_directories(${name} BEFORE PRIVATE ${copy})
  ksscan_test_target(${name})
  target_link_libraries(${name} PRIVATE ksscan_test_support)
  # ctest counts an abort as a failure whatever the output, but not a shell's exit status.
  add_test(NAME ${prefix}.mutant.${name}
           COMMAND sh -c "\"$0\" --gtest_break_on_failure || true" $<TARGET_FILE:${name}>)
  set_tests_properties(${prefix}.mutant.${name} PROPERTIES PASS_REGULAR_EXPRESSION ${symptom})
endfunction()

if(arch STREQUAL "gfx90a")  # once is enough
  ksscan_mutant(dropped_barrier " is .*, not ")
  ksscan_mutant(swapped_operands " is .*, not ")
  ksscan_mutant(tile_from_block_index "emulator: hang")
endif()
