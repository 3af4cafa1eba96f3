#pragma once

#if defined(KSSCAN_EMULATED)
#include_next <KokkosCore_Config_FwdBackend.hpp>
#else
#include <fwd/Kokkos_Fwd_SERIAL.hpp>
#endif

#if defined(KOKKOS_ENABLE_HIP)
#include <fwd/Kokkos_Fwd_HIP.hpp>
#elif defined(KOKKOS_ENABLE_CUDA)
#include <fwd/Kokkos_Fwd_CUDA.hpp>
#endif
