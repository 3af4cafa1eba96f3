# Finds what the library links, and stops with the cure when something does not fit.

if(TARGET kokkoscore)  # built in the same tree
  foreach(name IN ITEMS COMPILE_LANGUAGE CUDA_ARCHITECTURES HIP_ARCHITECTURES)
    get_directory_property(Kokkos_${name} DIRECTORY ${Kokkos_SOURCE_DIR} DEFINITION KOKKOS_${name})
  endforeach()
  get_directory_property(Kokkos_VERSION DIRECTORY ${Kokkos_SOURCE_DIR} DEFINITION Kokkos_VERSION)
else()
  find_package(Kokkos CONFIG)
endif()
if(NOT TARGET Kokkos::kokkos AND SKBUILD)
  message(FATAL_ERROR "ksscan needs Kokkos 4.5 or later, and CMake found none. Install one, such as with\n"
                      "  conda install -c conda-forge kokkos\n"
                      "  spack install kokkos +pic +openmp\n"
                      "or build it with -DCMAKE_POSITION_INDEPENDENT_CODE=ON. Then name its prefix:\n"
                      "  Kokkos_ROOT=/path/to/kokkos pip install ...\n"
                      "On Debian, `./dev exec` runs pip beside a Kokkos that it sets up.")
elseif(NOT TARGET Kokkos::kokkos)
  message(FATAL_ERROR "ksscan needs Kokkos 4.5 or later. Name its prefix with -DKokkos_ROOT=..., "
                      "or use ./dev, which sets one up.")
elseif(Kokkos_VERSION VERSION_LESS 4.5)
  message(FATAL_ERROR "ksscan needs Kokkos 4.5 or later, but ${Kokkos_DIR} holds ${Kokkos_VERSION}. "
                      "Name a newer one with -DKokkos_ROOT=... in a new build folder.")
endif()
set(ksscan_public_dependencies Kokkos::kokkos)

foreach(backend IN ITEMS OPENACC OPENMPTARGET NEXTSILICON)
  if(Kokkos_ENABLE_${backend})
    message(FATAL_ERROR "This Kokkos has the ${backend} back end, and so no SharedHostPinnedSpace, "
                        "which ksscan needs. Name one without it with -DKokkos_ROOT=...")
  endif()
endforeach()

# The kernels' relaxed loads and stores are instructions of compute capability 7.0.
if(Kokkos_ENABLE_CUDA AND Kokkos_CUDA_ARCHITECTURES LESS 70)
  message(FATAL_ERROR "This Kokkos is built for sm_${Kokkos_CUDA_ARCHITECTURES}, but ksscan needs "
                      "sm_70 (Volta) or later. Name one for such a GPU with -DKokkos_ROOT=...")
endif()

if(Kokkos_COMPILE_LANGUAGE STREQUAL "CUDA" AND CMAKE_VERSION VERSION_LESS 3.25.2)
  message(FATAL_ERROR "This Kokkos uses CMake's CUDA language, which has C++20 from CMake 3.25.2. "
                      "Use a newer CMake.")
elseif(NOT Kokkos_COMPILE_LANGUAGE STREQUAL "CXX")
  enable_language(${Kokkos_COMPILE_LANGUAGE})
endif()

if(Kokkos_ENABLE_HIP)
  if(NOT CMAKE_${Kokkos_COMPILE_LANGUAGE}_COMPILER_ID MATCHES "Clang")
    message(FATAL_ERROR "This Kokkos has the HIP back end, which ${CMAKE_CXX_COMPILER} cannot "
                        "compile. Use -DCMAKE_CXX_COMPILER=hipcc in a new build folder.")
  endif()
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
  find_package(hwy 1.2 CONFIG QUIET)
  if(hwy_FOUND)
    set(ksscan_with_highway ON)
  endif()
endif()
message(STATUS "ksscan: Kokkos ${Kokkos_VERSION}, Highway ${ksscan_with_highway}")
