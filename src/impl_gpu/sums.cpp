#include <Kokkos_Macros.hpp>

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#include "../problem/compiled.hpp"
#include "path.hpp"

namespace ksscan::impl {

KSSCAN_IMPL_FOR_EACH_COMPILED_TYPE(KSSCAN_IMPL_COMPILED_SUM, template, GpuPath)

}  // namespace ksscan::impl
#endif
