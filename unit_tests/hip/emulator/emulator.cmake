# Builds the emulator, and says how to compile HIP source files for it.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_program(ksscan_HIPCC hipcc REQUIRED)
find_path(ksscan_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ENV ROCM_PATH PATH_SUFFIXES include REQUIRED)
execute_process(COMMAND ${ksscan_HIPCC} --offload-arch=gfx90a -print-prog-name=llc
                OUTPUT_VARIABLE llc OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(REAL_PATH ${llc} llc)
cmake_path(GET llc PARENT_PATH llvm_dir)
set(ksscan_HIP_LLVM_DIR ${llvm_dir} CACHE PATH "The folder of hipcc's own opt and llc")

add_library(ksscan_emulator OBJECT
  emulator/intrinsics.cpp emulator/runtime.cpp emulator/scheduler.cpp emulator/wave.cpp)
target_compile_features(ksscan_emulator PUBLIC cxx_std_20)
target_compile_definitions(ksscan_emulator PUBLIC __HIP_PLATFORM_AMD__)
target_compile_options(ksscan_emulator PRIVATE -O2)
target_include_directories(ksscan_emulator SYSTEM PUBLIC ${ksscan_HIP_INCLUDE_DIR})
target_link_libraries(ksscan_emulator PUBLIC Boost::context)
ksscan_warnings(ksscan_emulator)

# Makes `output` from one half of `source`, for `arch`. Further arguments are flags, and come first.
function(ksscan_hipcc output source arch)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET output FILENAME name)
  string(TOUPPER ${arch} ARCH)
  set(kokkos "$<TARGET_PROPERTY:Kokkos::kokkoscore,INTERFACE_INCLUDE_DIRECTORIES>")
  add_custom_command(OUTPUT ${output} DEPENDS ${source} DEPFILE ${output}.d
    COMMAND ${ksscan_HIPCC} ${ARGN} -std=c++20 --offload-arch=${arch}
            -Wall -Wextra -Wpedantic -Wshadow -Wno-unused-command-line-argument
            $<$<BOOL:${ksscan_ENABLE_WERROR}>:-Werror>
            "-DKOKKOS_ARCH_AMD_GPU=\"${arch}\"" -DKOKKOS_ARCH_AMD_${ARCH}
            -I${PROJECT_BINARY_DIR}/include -I${PROJECT_SOURCE_DIR}/unit_tests
            -isystem${PROJECT_SOURCE_DIR}/unit_tests/hip/kokkos_config "-isystem$<JOIN:${kokkos},;-isystem>"
            # The driver passes -MD to the host half only.
            -Xclang -dependency-file -Xclang ${output}.d -Xclang -MT -Xclang ${output}
            -x hip ${source} -o ${output}
    COMMENT "hipcc: ${name}" COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

set(ksscan_host_half --cuda-host-only -O0 -fPIC -c)
set(ksscan_device_half --cuda-device-only -O3 -emit-llvm -S)

# Makes an object file for this CPU from a device half.
function(ksscan_retarget object device_half)
  cmake_path(GET object FILENAME name)
  file(GLOB scripts ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/*.py)
  add_custom_command(OUTPUT ${object} DEPENDS ${device_half} ${scripts}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/retarget.py
            ${ksscan_HIP_LLVM_DIR} ${device_half} ${object}
    COMMENT "Retargeting: ${name}" VERBATIM)
endfunction()

# Compiles both halves of `source` for the emulator, into files whose names start with `stem`, and
# appends the two objects to the variable `objects`. Further arguments are flags.
function(ksscan_emulated_objects objects stem source arch)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/${stem})
  ksscan_hipcc(${prefix}.host.o ${source} ${arch} ${ARGN} -cuid=${stem} ${ksscan_host_half})
  ksscan_hipcc(${prefix}.ll ${source} ${arch} ${ARGN} -cuid=${stem} ${ksscan_device_half})
  ksscan_retarget(${prefix}.device.o ${prefix}.ll)
  set(${objects} ${${objects}} ${prefix}.host.o ${prefix}.device.o PARENT_SCOPE)
endfunction()

# Finishes compiling the device half <stem>.ll for the GPU, and appends the file of its assembly to
# the variable `list`.
function(ksscan_assembly list stem arch)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/${stem})
  add_custom_command(OUTPUT ${prefix}.txt DEPENDS ${prefix}.ll
    COMMAND ${ksscan_HIP_LLVM_DIR}/llc -O3 -mcpu=${arch} ${prefix}.ll -o ${prefix}.txt
    COMMENT "Assembly: ${stem}" VERBATIM)
  set(${list} ${${list}} ${prefix}.txt PARENT_SCOPE)
endfunction()
