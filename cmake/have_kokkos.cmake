# `cmake -P` on this file succeeds if find_package would find a Kokkos that is new enough.
cmake_minimum_required(VERSION 3.25)
set_property(GLOBAL PROPERTY FIND_LIBRARY_USE_LIB64_PATHS TRUE)
set(CMAKE_SIZEOF_VOID_P 8)
# A script cannot load a package, so ask for a version that none has and see which were turned down.
find_package(Kokkos 0.0.0 EXACT CONFIG QUIET)
foreach(version IN LISTS Kokkos_CONSIDERED_VERSIONS)
  if(version VERSION_GREATER_EQUAL 4.5)
    return()
  endif()
endforeach()
message(FATAL_ERROR "No Kokkos 4.5 or later")
