#include <Kokkos_Macros.hpp>

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#include "../core/compiled.hpp"
#include "../impl_gpu/path.hpp"

namespace ksscan::impl {

KSSCAN_IMPL_FOR_EACH_COMPILED_TYPE(KSSCAN_IMPL_COMPILED_SUM, template, GpuPath)

}  // namespace ksscan::impl
#endif
