// Put this folder ahead of a host-only Kokkos on the include path, and Kokkos's headers take on the
// back end of the compiler at hand: HIP under hipcc, CUDA under nvcc. That is enough to compile,
// and with the emulator to run. Kokkos dictates the file names.
#include_next <KokkosCore_config.h>

// A program that runs must keep the host space of Kokkos's library. Serial needs no flags.
#if !defined(KSSCAN_EMULATED)
#undef KOKKOS_ENABLE_OPENMP
#undef KOKKOS_ENABLE_THREADS
#define KOKKOS_ENABLE_SERIAL
#endif

#if defined(__HIP__)
#define KOKKOS_ENABLE_HIP
#elif defined(__CUDACC__)
#define KOKKOS_ENABLE_CUDA
#endif
