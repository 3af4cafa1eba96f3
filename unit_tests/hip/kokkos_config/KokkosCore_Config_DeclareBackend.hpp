#pragma once
#include <decl/Kokkos_Declare_SERIAL.hpp>

#if defined(KOKKOS_ENABLE_HIP)
#include <decl/Kokkos_Declare_HIP.hpp>
#elif defined(KOKKOS_ENABLE_CUDA)
#include <decl/Kokkos_Declare_CUDA.hpp>
#endif
