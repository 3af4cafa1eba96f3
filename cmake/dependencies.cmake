# Finds what the library links, and stops with the cure when something does not fit.

find_package(Kokkos CONFIG)
if(NOT Kokkos_FOUND)
  message(FATAL_ERROR "ksscan needs Kokkos 4.5 or later. Name its prefix with -DKokkos_ROOT=..., "
                      "or use ./dev, which sets one up.")
elseif(Kokkos_VERSION VERSION_LESS 4.5)
  message(FATAL_ERROR "ksscan needs Kokkos 4.5 or later, but ${Kokkos_DIR} holds ${Kokkos_VERSION}. "
                      "Name a newer one with -DKokkos_ROOT=... in a new build folder.")
endif()
set(ksscan_public_dependencies Kokkos::kokkos)

if(NOT Kokkos_COMPILE_LANGUAGE STREQUAL "CXX")
  enable_language(${Kokkos_COMPILE_LANGUAGE})
endif()

if(Kokkos_ENABLE_HIP)
  find_package(rocprim CONFIG HINTS ENV ROCM_PATH)
  if(NOT rocprim_FOUND)
    message(FATAL_ERROR "This Kokkos has the HIP back end, for which ksscan needs rocPRIM. "
                        "Install it and name its prefix with -Drocprim_ROOT=...")
  endif()
  list(APPEND ksscan_public_dependencies roc::rocprim)
endif()

if(ksscan_ENABLE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  list(APPEND ksscan_public_dependencies MPI::MPI_CXX)
endif()

if(ksscan_ENABLE_KOKKOS_KERNELS)
  find_package(KokkosKernels REQUIRED)
  list(APPEND ksscan_public_dependencies KokkosKernels::all_libs)
endif()

set(ksscan_with_highway OFF)
if(ksscan_ENABLE_HIGHWAY)
  find_package(hwy CONFIG QUIET)
  if(hwy_FOUND)
    set(ksscan_with_highway ON)
  endif()
endif()
message(STATUS "ksscan: Kokkos ${Kokkos_VERSION}, Highway ${ksscan_with_highway}")
