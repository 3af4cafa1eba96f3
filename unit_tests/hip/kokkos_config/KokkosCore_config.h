// Put this folder ahead of a host-only Kokkos on the include path, and Kokkos's headers take on the
// back end of the compiler at hand: HIP under hipcc, CUDA under nvcc. That is enough to compile,
// but not to link anything that calls the back end's runtime. Kokkos dictates the file names.
#include_next <KokkosCore_config.h>

#undef KOKKOS_ENABLE_OPENMP
#undef KOKKOS_ENABLE_THREADS
#define KOKKOS_ENABLE_SERIAL

#if defined(__HIP__)
#define KOKKOS_ENABLE_HIP
#elif defined(__CUDACC__)
#define KOKKOS_ENABLE_CUDA
#endif
