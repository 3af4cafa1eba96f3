# A Kokkos with no code in it, whose version and back ends come from the command line.
add_library(Kokkos::kokkos INTERFACE IMPORTED)
set(Kokkos_VERSION ${FAKE_VERSION})
set(Kokkos_COMPILE_LANGUAGE CXX)
