# Builds this whole project again for each emulated GPU, and adds its tests to these, labelled hip.
include(ExternalProject)
set(ksscan_EMULATED_ARCHS gfx90a gfx1100 CACHE STRING "The AMD GPUs to emulate in the tests")

add_custom_target(ksscan_hip_tests ALL)
foreach(arch IN LISTS ksscan_EMULATED_ARCHS)
  set(build ${CMAKE_CURRENT_BINARY_DIR}/${arch})
  # The host's SIMD kernels are slow to compile, and have nothing to do with HIP.
  ExternalProject_Add(ksscan_on_${arch} SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR ${build}
    CMAKE_ARGS --toolchain ${PROJECT_SOURCE_DIR}/tools/emulator/toolchain.cmake
               -Dksscan_EMULATED_ARCH=${arch} -DKokkos_DIR=${Kokkos_DIR} -Dksscan_ENABLE_TESTS=ON
               -Dksscan_ENABLE_HIGHWAY=OFF -Dksscan_ENABLE_WERROR=${ksscan_ENABLE_WERROR}
               -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}
    BUILD_ALWAYS ON USES_TERMINAL_BUILD ON INSTALL_COMMAND "" STEP_TARGETS configure)
  add_dependencies(ksscan_hip_tests ksscan_on_${arch})
  file(CONFIGURE OUTPUT ${arch}.cmake CONTENT "subdirs(\"${build}\")\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${build}.cmake)
endforeach()
