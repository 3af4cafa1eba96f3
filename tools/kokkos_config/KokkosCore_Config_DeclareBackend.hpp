#pragma once

#if defined(KSSCAN_EMULATED)
#include_next <KokkosCore_Config_DeclareBackend.hpp>
#else
#include <decl/Kokkos_Declare_SERIAL.hpp>
#endif

#if defined(KOKKOS_ENABLE_HIP)
#include <decl/Kokkos_Declare_HIP.hpp>
#elif defined(KOKKOS_ENABLE_CUDA)
#include <decl/Kokkos_Declare_CUDA.hpp>
#endif
