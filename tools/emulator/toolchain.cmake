# A toolchain file that builds a Kokkos project for emulated HIP, from a host-only Kokkos whose HIP
# headers are installed. -Dksscan_EMULATED_ARCH names the GPU.
set(ksscan_EMULATED_ARCH gfx90a CACHE STRING "The AMD GPU whose code the emulator runs")

find_program(ksscan_HIPCC hipcc REQUIRED)
if(NOT ksscan_HIP_LLVM_DIR)
  execute_process(COMMAND ${ksscan_HIPCC} --offload-arch=gfx90a -print-prog-name=llc
                  OUTPUT_VARIABLE llc OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH ${llc} llc)
  cmake_path(GET llc PARENT_PATH llvm_dir)
  set(ksscan_HIP_LLVM_DIR ${llvm_dir} CACHE PATH "The folder of hipcc's own clang++, opt and llc")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ksscan_HIP_LLVM_DIR)

# hipcc itself would link the real runtime.
set(CMAKE_CXX_COMPILER ${ksscan_HIP_LLVM_DIR}/clang++)
set(CMAKE_PROJECT_INCLUDE ${CMAKE_CURRENT_LIST_DIR}/emulator.cmake)
