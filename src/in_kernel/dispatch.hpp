// Chooses between the GPU and the portable forms of the scans in a kernel. The choice is made for
// each pass of the compiler, so a host pass never parses the GPU forms.
#pragma once

#include <Kokkos_Macros.hpp>

// Both passes must see the vendor's headers, as these define device variables.
#if defined(KOKKOS_ENABLE_CUDA)
#include "../impl_cuda/in_kernel.hpp"
#elif defined(KOKKOS_ENABLE_HIP)
#include "../impl_hip/in_kernel.hpp"
#endif

#if (defined(KOKKOS_ENABLE_CUDA) && defined(__CUDA_ARCH__)) || \
    (defined(KOKKOS_ENABLE_HIP) && defined(__HIP_DEVICE_COMPILE__))
#include "on_gpu.hpp"
#else
#include "off_gpu.hpp"
#endif
