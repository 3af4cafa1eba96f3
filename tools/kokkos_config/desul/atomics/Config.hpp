#include_next <desul/atomics/Config.hpp>

#if defined(__HIP__)
#define DESUL_ATOMICS_ENABLE_HIP
#elif defined(__CUDACC__)
#define DESUL_ATOMICS_ENABLE_CUDA
#endif
