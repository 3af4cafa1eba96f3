include(programs.cmake)
include_directories(. ${PROJECT_SOURCE_DIR}/tools)
add_subdirectory(support)
set(test_libraries ksscan_test_support)

foreach(folder IN ITEMS indexed operators options sweeps)
  ksscan_test_folder(calls/${folder} THREADS 1 2 7)
endforeach()
ksscan_test_folder(calls/arguments)
# On Threads, Kokkos's team_scan may overwrite a broadcast that is still being read. Only devices are
# given this kernel.
if(NOT Kokkos_ENABLE_THREADS)
  ksscan_test_folder(generic THREADS 2 7)
endif()

block()
  set(test_libraries "")
  ksscan_test_folder(in_kernel THREADS 3)
endblock()

# These choose among the instruction sets.
block()
  if(ksscan_with_highway)
    add_library(ksscan_test_highway INTERFACE)
    target_compile_definitions(ksscan_test_highway INTERFACE KSSCAN_HAVE_HIGHWAY)
    target_link_libraries(ksscan_test_highway INTERFACE hwy::hwy)
    list(APPEND test_libraries ksscan_test_highway)
  endif()
  ksscan_test_folder(calls/reproducible THREADS 1 2 7)
  if(NOT ksscan_EMULATED_ARCH)
    ksscan_test_folder(host)
  endif()
endblock()

add_subdirectory(gpu)
add_subdirectory(process)

# The rest test the compiler, the linker or other libraries.
if(ksscan_EMULATED_ARCH)
  return()
endif()
add_subdirectory(package)
if(ksscan_ENABLE_MPI)
  add_subdirectory(mpi)
endif()
if(TARGET ksscan_c)
  add_subdirectory(bindings)
endif()
