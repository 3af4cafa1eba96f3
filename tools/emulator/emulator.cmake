# Follows project() under toolchain.cmake: builds the emulator, and gives Kokkos a HIP back end on it.
include_guard(GLOBAL)
if(CMAKE_BINARY_DIR MATCHES "CMakeScratch|CMakeTmp")  # a try_compile
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_package(Kokkos 5.2 CONFIG REQUIRED)
find_path(ksscan_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ENV ROCM_PATH PATH_SUFFIXES include REQUIRED)

if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "(^|/)ccache$")
  # ccache runs compile.py on a miss, and learns the headers of both halves from its dependency file.
  file(GLOB ksscan_emulator_scripts ${CMAKE_CURRENT_LIST_DIR}/*.py)
  list(JOIN ksscan_emulator_scripts : ksscan_emulator_scripts)
  set(CMAKE_CXX_COMPILER_LAUNCHER env PYTHONPATH=${CMAKE_CURRENT_LIST_DIR} CCACHE_DEPEND=1
    "CCACHE_PREFIX=${Python3_EXECUTABLE} -BPm compile" CCACHE_EXTRAFILES=${ksscan_emulator_scripts}
    ${CMAKE_CXX_COMPILER_LAUNCHER})
else()
  set(CMAKE_CXX_COMPILER_LAUNCHER ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_LIST_DIR}/compile.py)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(Kokkos_ENABLE_HIP ON)

block()
  set(here ${CMAKE_CURRENT_LIST_DIR})
  set(arch ${ksscan_EMULATED_ARCH})
  string(TOUPPER ${arch} ARCH)
  set_property(TARGET Kokkos::kokkoscore APPEND PROPERTY INTERFACE_COMPILE_OPTIONS
    "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-x hip;--offload-arch=${arch};-Wno-unused-command-line-argument>")
  # Not KOKKOS_ARCH_AMD_GPU: it enlarges the header of each allocation, which Kokkos's library makes.
  set_property(TARGET Kokkos::kokkoscore APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS
    KSSCAN_EMULATED KOKKOS_ARCH_AMD_${ARCH})
  get_target_property(headers Kokkos::kokkoscore INTERFACE_INCLUDE_DIRECTORIES)
  foreach(target IN ITEMS kokkos kokkoscore)
    set_property(TARGET Kokkos::${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES
      ${here}/../kokkos_config ${headers})
  endforeach()

  set(sources device intrinsics memory scheduler streams wave)
  list(TRANSFORM sources REPLACE .+ ${here}/\\0.cpp)
  add_library(ksscan_emulator OBJECT ${sources})
  target_compile_features(ksscan_emulator PRIVATE cxx_std_20)
  target_compile_definitions(ksscan_emulator PRIVATE __HIP_PLATFORM_AMD__ KSSCAN_EMULATED_ARCH="${arch}")
  target_compile_options(ksscan_emulator PRIVATE -O2 -Wall -Wextra -Wpedantic -Wshadow
    $<$<BOOL:${ksscan_ENABLE_WERROR}>:-Werror>)
  target_include_directories(ksscan_emulator SYSTEM PRIVATE ${ksscan_HIP_INCLUDE_DIR})
  target_link_libraries(ksscan_emulator PRIVATE Boost::context)

  # Whole, as no symbol leads to the back end's registration, or past the weak stubs of retarget.py.
  add_library(ksscan_emulated_hip STATIC ${here}/kokkos_hip.cpp $<TARGET_OBJECTS:ksscan_emulator>)
  target_link_libraries(ksscan_emulated_hip PRIVATE Kokkos::kokkoscore Boost::context)
  set_property(TARGET Kokkos::kokkos APPEND PROPERTY INTERFACE_LINK_LIBRARIES
    $<LINK_LIBRARY:WHOLE_ARCHIVE,ksscan_emulated_hip>)
endblock()
