# The SIMD kernels are plain host code, kept from the device compiler, which cannot parse them.
add_library(ksscan_host OBJECT
  src/impl_host/memory/streaming.cpp
  src/impl_host/memory/thread_buffer.cpp
  src/impl_host/schedule/scheduler.cpp
  src/impl_host/schedule/tiling.cpp
  src/impl_host/simd/kernel.cpp
  src/impl_host/simd/scalar_target.cpp
  src/impl_host/simd/targets.cpp)
target_compile_features(ksscan_host PRIVATE cxx_std_20)
target_include_directories(ksscan_host PRIVATE src)
ksscan_warnings(ksscan_host)
# These loops are vectorised by hand, and -O3 would only copy them.
set_source_files_properties(src/impl_host/simd/scalar_target.cpp src/impl_host/simd/targets.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>")
if(Kokkos_ENABLE_CUDA)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} --version OUTPUT_VARIABLE compiler_banner)
  if(compiler_banner MATCHES "nvcc")
    target_compile_options(ksscan_host PRIVATE --host-only)
  endif()
elseif(Kokkos_ENABLE_HIP)
  target_compile_options(ksscan_host PRIVATE "SHELL:-x c++")
endif()

add_library(ksscan
  src/arguments/arrange.cpp
  src/arguments/call.cpp
  src/arguments/overlap.cpp
  src/base/kokkos_internals.cpp
  src/base/plan.cpp
  src/impl_gpu/sums.cpp
  src/impl_host/schedule/workers.cpp
  src/impl_host/selection.cpp
  src/impl_host/sums.cpp
  src/scratch/cache.cpp
  src/scratch/workspace.cpp
  $<TARGET_OBJECTS:ksscan_host>)
add_library(ksscan::ksscan ALIAS ksscan)
ksscan_kokkos_target(ksscan)
# Most of these files' time goes to Kokkos's headers, so they are compiled as one.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set_target_properties(ksscan PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP)
  set_source_files_properties(src/impl_gpu/sums.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
target_compile_features(ksscan PUBLIC cxx_std_20)
target_link_libraries(ksscan PUBLIC ${ksscan_public_dependencies} PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(ksscan PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(ksscan_with_highway)
  target_compile_definitions(ksscan_host PRIVATE KSSCAN_HAVE_HIGHWAY)
  target_link_libraries(ksscan_host PRIVATE hwy::hwy)
  target_link_libraries(ksscan PRIVATE hwy::hwy)
endif()

# src/ installs as include/ksscan/, and a link gives the build tree the same spelling.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/include/ksscan SYMBOLIC)
target_include_directories(ksscan PUBLIC
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
