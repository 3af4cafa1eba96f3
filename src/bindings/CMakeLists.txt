# As many files as `kernel_parts` in kernel_list.hpp.
set(kernel_parts "")
foreach(part RANGE 15)
  file(CONFIGURE OUTPUT kernels/part_${part}.cpp CONTENT
       "#include <ksscan/bindings/typed.hpp>\ntemplate struct ksscan::impl::KernelPart<${part}>;\n")
  list(APPEND kernel_parts ${CMAKE_CURRENT_BINARY_DIR}/kernels/part_${part}.cpp)
endforeach()
add_library(ksscan_c
  ${kernel_parts} c_interface.cpp kernel_list.cpp passes.cpp request.cpp schedule.cpp tensors.cpp)
add_library(ksscan::c ALIAS ksscan_c)
ksscan_kokkos_target(ksscan_c)
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)  # without kernels, the time goes to headers
  set_target_properties(ksscan_c PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
  # Python does without this file, the only one here that calls Kokkos's library.
  set_source_files_properties(c_interface.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
target_include_directories(ksscan_c PUBLIC
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# The C interface only grows, so its library keeps one soname.
set_target_properties(ksscan_c PROPERTIES EXPORT_NAME c SOVERSION 1)
set_property(TARGET ksscan_c APPEND PROPERTY INSTALL_RPATH $ORIGIN)
install(TARGETS ksscan_c EXPORT ksscanTargets)
install(FILES ../ksscan.h ksscan.f90 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ksscan)

if(ksscan_ENABLE_PYTHON OR ksscan_ENABLE_XLA)
  add_subdirectory(python)
endif()
